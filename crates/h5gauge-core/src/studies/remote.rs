//! Studies of remote reads: each file is made once, and each of its cases is traced as `remote` does.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use h5gauge_model::remote::{Client, Network, Priced, Settings};
use h5gauge_model::{Evidence, limits, text};
use h5gauge_study::remote::{Case, Run, Spec, Stored, Trial};
use h5gauge_study::{Blame, Problem};

use super::size_and_hash;
use crate::reads::Target;
use crate::{Origin, fixture, remote};

struct File {
    origin: Origin,
    sha256: Option<String>,
}

pub(super) fn observe(spec: &Spec, folder: &Path) -> Result<Vec<Run>, Problem> {
    let mut by_case = vec![Vec::new(); spec.cases.len()];
    for (name, file) in &spec.files {
        let made = file.stored().and_then(|stored| match stored {
            Stored::Generated(it) => fixture::generate_for_a_bucket(&it)
                .map(|image| File { origin: Origin::image(image), sha256: None })
                .at("fixture"),
            Stored::At(path) => own(folder, path).at("path"),
        });
        let file = made.at(name.as_str()).at("files")?;
        for (nth, case) in spec.cases.iter().enumerate().filter(|(_, case)| case.file == *name) {
            let runs = spec.trial(case).and_then(|trial| runs(case, &trial, &file).at("id"));
            by_case[nth] = runs.at(nth).at("cases")?;
        }
    }
    Ok(by_case.concat())
}

fn own(folder: &Path, path: &str) -> Result<File> {
    let origin = Origin::Path(folder.join(path));
    let (_, sha256) = size_and_hash(&origin).with_context(|| path.to_owned())?;
    Ok(File { origin, sha256: Some(sha256) })
}

fn runs(case: &Case, trial: &Trial<'_>, file: &File) -> Result<Vec<Run>> {
    let trail = match &trial.reads {
        None => remote::listing(&file.origin)?.trail,
        Some((dataset, pattern)) => {
            let target = Target::outline(&file.origin, dataset.as_ref())?;
            remote::reading(&target, pattern, case.reader, trial.overrides)?
        }
    };
    ensure!(
        trail.evidence() != Evidence::Extrapolated,
        "this case takes the work of over {} reads: shorten its loops",
        text::count(limits::REMOTE_READS)
    );
    let has_buffer = trial.clients.iter().any(|(_, it)| it.page_buffer_bytes.is_some());
    ensure!(
        !(has_buffer && trail.page_buffer_may_fail),
        "a chunk index is larger than a page, so reads through a page buffer may fail: give `page_buffer = 0`"
    );
    let run = |(name, settings): &(Client, Settings)| {
        // The network bears only on the seconds, which are left out.
        let Priced { settings, cost } = trail.priced(*settings, &Network::default());
        Run {
            case: case.id.clone(),
            file: case.file.clone(),
            sha256: file.sha256.clone(),
            file_bytes: trail.file_bytes,
            page_bytes: trail.page_bytes,
            reads: trial.reads.as_ref().map(|(dataset, pattern)| format!("{dataset}: {pattern}")),
            name: *name,
            settings,
            driver_reads: trail.driver_reads(),
            driver_bytes: trail.driver_bytes(),
            requests: cost.requests,
            fetched_bytes: cost.fetched_bytes,
        }
    };
    Ok(trial.clients.iter().map(run).collect())
}
