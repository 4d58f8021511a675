//! Carries out a study's measurements. Each kind turns its spec into observations.

mod attrs;
mod environment;
mod reads;
mod remote;
mod writes;

use std::path::Path;

use anyhow::{Context, Result};
use h5gauge_file::check::{self, Policy};
use h5gauge_file::observed::KNOWN_READERS;
use h5gauge_study::{Blame, Job, Measurement, Problem, RawTrace, Source, Spec, opens, storage};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::check::{Share, decode, examine};
use crate::{Origin, fixture};

/// The answer to a job, as JSON.
pub fn run(job: &Job) -> Result<Value> {
    match job {
        Job::Study { source, folder } => Ok(json!(measure(source, folder.as_ref())?)),
        Job::Probes { studies, folder } => {
            Ok(json!(attrs::write_probes(studies, folder.as_ref())?))
        }
    }
}

fn measure(source: &Source, folder: &Path) -> Result<Measurement> {
    let spec = Spec::parse(source)?;
    let observations = match &spec {
        Spec::Reads(spec) => reads::observe(spec, folder).map(|observations| json!(observations)),
        Spec::Storage(spec) => each_case(&spec.cases, |case| observe_storage(case, folder))
            .map(|observations| json!(observations)),
        Spec::Opens(spec) => each_case(&spec.cases, |case| observe_opens(case, folder))
            .map(|cases| json!(opens::Observations::new(cases))),
        Spec::Writes(spec) => each_case(&spec.cases, |case| writes::observe(spec, case))
            .map(|by_case| json!(by_case.concat())),
        Spec::Remote(spec) => remote::observe(spec, folder).map(|runs| json!(runs)),
        Spec::Attributes(spec) => attrs::observe(spec).map(|observations| json!(observations)),
    };
    let raw = RawTrace {
        schema_version: 1,
        library: environment::library(spec.format_bounds()),
        locked: environment::locked(),
        observations: observations.map_err(|problem| source.locate(problem))?,
    };
    Ok(Measurement { host: environment::host(), raw })
}

/// Observes each case, and blames a failure on that case's line.
fn each_case<'a, C, T>(
    cases: &'a [C],
    mut observe: impl FnMut(&'a C) -> Result<T, Problem>,
) -> Result<Vec<T>, Problem> {
    cases.iter().enumerate().map(|(nth, case)| observe(case).at(nth).at("cases")).collect()
}

/// Gives `observe` a case's file, its name and its hash.
fn with_file<T>(
    case: &storage::Case,
    folder: &Path,
    observe: impl FnOnce(&Origin, &str, String) -> Result<T>,
) -> Result<T, Problem> {
    let name = case.file.as_deref().unwrap_or("fixture.h5");
    let observe = || {
        let origin = match &case.fixture {
            Some(array) => Origin::image(fixture::generate(array)?),
            None => Origin::Path(folder.join(name)),
        };
        size_and_hash(&origin)
            .and_then(|it| observe(&origin, name, it.1))
            .with_context(|| name.to_owned())
    };
    observe().at(if case.file.is_some() { "file" } else { "fixture" })
}

fn observe_storage(case: &storage::Case, folder: &Path) -> Result<storage::Observation, Problem> {
    with_file(case, folder, |origin, name, sha256| {
        let report = crate::storage::scan(origin, name, None, None)?;
        Ok(storage::Observation { case: case.id.clone(), sha256, report })
    })
}

fn observe_opens(case: &storage::Case, folder: &Path) -> Result<opens::Observation, Problem> {
    let policy = Policy { readers: KNOWN_READERS.map(Into::into).into(), ..Policy::default() };
    with_file(case, folder, |origin, name, sha256| {
        let mut examined = examine(origin, name, false)?;
        // A command depends on what lies beside the file.
        examined.rewrites.command = Err(String::new());
        let mut report = check::Report::of(&examined, &policy);
        report.add_decoded(decode(origin, Share::WHOLE)?);
        // The rest is about space.
        report.findings.retain(|finding| finding.outcome.is_some());
        report.settle(&policy);
        Ok(opens::Observation::new(case, sha256, report))
    })
}

fn size_and_hash(origin: &Origin) -> Result<(u64, String)> {
    const BLOCK: u64 = 1 << 20;
    let (source, mut hash, mut block) = (origin.medium()?.source, Sha256::new(), Vec::new());
    for start in (0..source.len()).step_by(BLOCK as usize) {
        block.resize(BLOCK.min(source.len() - start) as usize, 0);
        source.read(start, &mut block)?;
        hash.update(&block);
    }
    Ok((source.len(), hex::encode(hash.finalize())))
}
