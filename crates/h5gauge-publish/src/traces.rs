//! Each study's raw trace and provenance: measured afresh, or taken from what is committed.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use h5gauge_study::{Host, Job, Measurement, RawTrace, sha256, to_compact_json};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::engine::in_parallel;
use crate::typed::read_if_regular;
use crate::workspace::{Study, Workspace};

const VERSION: u32 = 1;

/// Where and when these results were first obtained.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Provenance {
    schema_version: u32,
    source_sha256: String,
    raw_sha256: String,
    pub(crate) host: Host,
    pub(crate) generated_at: String,
}

pub struct Trace {
    pub(crate) raw: RawTrace,
    pub(crate) text: String,
    pub(crate) provenance: Provenance,
    /// The host that has just measured, if it is not the recorded one.
    pub(crate) other_host: Option<Host>,
}

/// Whether `path` is a study's trace or provenance, and the one has the hash that the other records.
/// That shows both to be ours after their folder was copied or renamed, when no manifest lists them.
pub(crate) fn is_vouched_for(root: &Path, path: &str) -> bool {
    let ["research", slug, _] = path.split('/').collect::<Vec<_>>()[..] else { return false };
    let folder = root.join("research").join(slug);
    let pair = Provenance::read(&folder).zip(read_if_regular(&folder.join("raw.json")));
    pair.is_some_and(|(provenance, raw)| provenance.raw_sha256 == sha256(raw))
}

impl Provenance {
    fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&read_if_regular(&folder.join("provenance.json"))?).ok()
    }

    /// The committed provenance, if it is of this `study.toml` and this trace.
    fn committed(workspace: &Workspace, study: &Study, raw: &str) -> Option<Self> {
        let found = Self::read(&workspace.root.join(study.path("")))?;
        (found.schema_version == VERSION
            && found.source_sha256 == sha256(&study.source.text)
            && found.raw_sha256 == sha256(raw))
        .then_some(found)
    }
}

/// Measures every study, on every core. `run` takes a job to `h5gauge measure` and returns its output.
pub fn measure(
    workspace: &Workspace,
    run: impl Fn(&str) -> Result<String> + Sync,
) -> Result<Vec<Trace>> {
    let now = now()?;
    in_parallel(&workspace.studies, |study| {
        let folder = workspace.root.join(study.path("")).into();
        let output =
            run(&serde_json::to_string(&Job::Study { source: study.source.clone(), folder })?)?;
        let Measurement { host, raw } = serde_json::from_str(&output)
            .with_context(|| format!("measuring {} gave no result", study.slug))?;
        let text = to_compact_json(&raw)?;
        let provenance =
            Provenance::committed(workspace, study, &text).unwrap_or_else(|| Provenance {
                schema_version: VERSION,
                source_sha256: sha256(&study.source.text),
                raw_sha256: sha256(&text),
                host: host.clone(),
                generated_at: now.to_string(),
            });
        Ok(Trace {
            raw,
            text,
            other_host: Some(host).filter(|host| *host != provenance.host),
            provenance,
        })
    })
}

/// The traces of the last publish. A study that has changed since is refused.
pub fn committed_traces(workspace: &Workspace) -> Result<Vec<Trace>> {
    let of = |study: &Study| {
        let name = study.path("raw.json");
        let remedy = "Publish without --no-measure";
        let text = std::fs::read_to_string(workspace.root.join(&name))
            .map_err(|error| anyhow!("{name}: cannot read it: {error}. {remedy}"))?;
        let provenance = Provenance::committed(workspace, study, &text).with_context(|| {
            format!(
                "{} or {name} no longer matches {}. {remedy}",
                study.source.name,
                study.path("provenance.json")
            )
        })?;
        let raw: RawTrace = serde_json::from_str(&text)
            .with_context(|| format!("{name} is not a raw trace. {remedy}"))?;
        ensure!(
            raw.schema_version == VERSION,
            "{name} is of version {}. Use a newer h5gauge",
            raw.schema_version
        );
        Ok(Trace { raw, text, provenance, other_host: None })
    };
    workspace.studies.iter().map(of).collect()
}

/// To the second, or as `SOURCE_DATE_EPOCH` says.
pub(crate) fn now() -> Result<Timestamp> {
    let seconds = match std::env::var("SOURCE_DATE_EPOCH") {
        Ok(text) if !text.is_empty() => text.trim().parse().ok(),
        _ => Some(Timestamp::now().as_second()),
    };
    let moment = seconds.and_then(|seconds| Timestamp::from_second(seconds).ok());
    moment
        .context("SOURCE_DATE_EPOCH is not a count of seconds since 1970: correct it, or unset it")
}
