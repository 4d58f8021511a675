//! Builds every artifact in memory. Nothing here touches the disk.

use anyhow::{Context, Result};
use h5gauge_study::{CheckFailed, sha256};

use crate::artifacts::{Artifacts, CITATION, DATA_PACKAGE, DATASETS, MANIFEST, pretty};
use crate::dataset::{self, GENERATOR_PATH, Published};
use crate::pages::{self, Teaser};
use crate::replications::SCRIPT_PATH;
use crate::story::Story;
use crate::traces::Trace;
use crate::workspace::{Study, Workspace};
use crate::{engine, manifest, metadata, warnings};

/// `traces` are those of the workspace's studies, in order.
pub fn render(workspace: &Workspace, traces: &[Trace]) -> Result<Artifacts> {
    let (site, generator) = (&workspace.site, workspace.theme.fingerprint());
    let pairs: Vec<_> = workspace.studies.iter().zip(traces).collect();
    let mut artifacts = Artifacts::default();
    let (mut datasets, mut teasers) = (Vec::new(), Vec::new());
    for (own, dataset, teaser) in engine::in_parallel(&pairs, |(study, trace)| {
        render_study(workspace, study, trace, &generator)
    })? {
        artifacts.files.extend(own.files);
        artifacts.keys.extend(own.keys);
        artifacts.other_hosts.extend(own.other_hosts);
        artifacts.warnings.extend(own.warnings);
        datasets.push(dataset);
        teasers.push(teaser);
    }
    let unread = |flaw| format!("{flaw}\nNo study cites from this file, so it was passed over.");
    artifacts.warnings.extend(workspace.bibliography.flaw().map(unread));
    let datasets: Vec<&Published> = datasets.iter().collect();

    let index = engine::on_a_deep_stack(|| pages::index(workspace, &teasers))?;
    artifacts.add_to_site("/index.html", index);
    for (path, page) in engine::on_a_deep_stack(|| pages::of_manual(workspace))? {
        artifacts.add_to_site(&path, page);
    }
    artifacts.add_to_site(GENERATOR_PATH, generator);
    workspace
        .theme
        .assets()
        .for_each(|(path, bytes)| artifacts.add_to_site(&format!("/{path}"), bytes));
    let package = metadata::data_package(site, &datasets, &artifacts)?;
    artifacts.add_to_site("/data/datapackage.json", package.clone());
    artifacts.add(DATA_PACKAGE, package);
    artifacts.add(CITATION, metadata::citation_file(site, &datasets));
    if site.base_url.is_some() {
        artifacts.add_to_site("/sitemap.xml", metadata::sitemap(site, &datasets));
    }
    metadata::add_schemas(&mut artifacts)?;
    artifacts.add_to_site("/SHA256SUMS", metadata::checksums(&artifacts));
    artifacts.add(MANIFEST, manifest::text(artifacts.files.keys().cloned().collect())?);
    artifacts.check_paths().map(|()| artifacts)
}

fn render_study(
    workspace: &Workspace,
    study: &Study,
    trace: &Trace,
    generator: &str,
) -> Result<(Artifacts, Published, Teaser)> {
    let results = study.spec.tabulate(&study.source, &trace.raw)?;
    let csv = dataset::csv(&results)?;
    let claim = study.about.check_claim(&sha256(&csv));
    claim.map_err(|problem| CheckFailed(study.about_source.locate(problem).to_string()))?;
    let story = Story::of(workspace, study, &results, &dataset::environment(trace)?)?;
    let published =
        Published::new(&workspace.site, study, trace, &results, &story, &csv, generator)
            .context(study.slug.clone())?;
    let (json, slug) = (pretty(&published)?, &study.slug);
    let pages = pages::of_study(workspace, study, &results, story, &published)?;

    let mut own = Artifacts::default();
    own.add(study.path("raw.json"), trace.text.clone());
    own.add(study.path("provenance.json"), pretty(&trace.provenance)?);
    own.add(format!("{DATASETS}/{slug}.csv"), csv.clone());
    own.add(format!("{DATASETS}/{slug}.json"), json.clone());
    own.add_to_site(&published.download_path, csv);
    own.add_to_site(&published.json_path(), json);
    own.add_to_site(&published.raw_path, trace.text.clone());
    own.add_to_site(&published.code_path, study.source.text.clone());
    own.add_to_site(&published.requirements_path, dataset::requirements(trace));
    own.add_to_site(&format!("/analyses/{slug}/index.html"), pages.page);
    own.add_to_site(&format!("/analyses/{slug}/trace.html"), pages.trace);
    if let Some(script) = study.spec.replication_script() {
        own.add_to_site(SCRIPT_PATH, script);
    }
    own.warnings = warnings::about_dates(study, &published.citations);
    own.warnings.extend(published.citations.iter().filter_map(warnings::about_tex));
    if let Err(flaw) = &study.replications {
        let remedy = "Record it again with `cargo xtask replicate`, or delete it";
        own.warnings.push(format!(
            "{flaw}, so the page says that nobody has replicated the study. {remedy}"
        ));
    }
    own.keys.insert(format!("{DATASETS}/{slug}.csv"), results.key);
    let moved = |host| {
        (
            study.path("provenance.json"),
            format!("first measured on {}; this host is {host}", trace.provenance.host),
        )
    };
    own.other_hosts.extend(trace.other_host.as_ref().map(moved));
    Ok((own, published, pages.teaser))
}
