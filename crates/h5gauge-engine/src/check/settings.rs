//! The settings file of `h5gauge check`.

use std::path::Path;

use anyhow::Result;
use h5gauge_file::check::{FINDINGS, PATTERNS, Policy};
use h5gauge_file::observed::KNOWN_READERS;
use h5gauge_model::text::{did_you_mean, printable};
use h5gauge_publish::read_source;
use h5gauge_report::source::{Blame, Problem};
use h5gauge_study::check_version;
use serde::Deserialize;

use crate::settings::Size;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SettingsFile {
    version: u32,
    #[serde(default)]
    readers: Vec<String>,
    #[serde(default)]
    ignore: Vec<String>,
    patterns: Option<Vec<String>>,
    profile: Option<String>,
    #[serde(default)]
    thresholds: Thresholds,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Thresholds {
    bytes: Option<Size>,
    #[serde(default)]
    slowdown: f64,
}

pub fn read(path: &Path) -> Result<Policy> {
    let source = read_source(path, &path.to_string_lossy())?;
    let parsed: SettingsFile = source.parse()?;
    parsed.check().map_err(|problem| source.locate(problem))
}

impl SettingsFile {
    fn check(self) -> Result<Policy, Problem> {
        check_version(self.version)?;
        among(&self.readers, &KNOWN_READERS, "reader").at("readers")?;
        among(&self.ignore, &FINDINGS, "finding").at("ignore")?;
        among(self.patterns.as_deref().unwrap_or_default(), &PATTERNS, "pattern").at("patterns")?;
        among(self.profile.as_slice(), &["cloud", "cmip7"], "profile").at("profile")?;
        let Thresholds { bytes, slowdown } = self.thresholds;
        let least_bytes = bytes.map_or(Ok(0), |size| size.bytes()).at("bytes").at("thresholds")?;
        Problem::unless(slowdown >= 0.0, "slowdown", "give a ratio, such as 10")
            .at("thresholds")?;
        Ok(Policy {
            readers: self.readers,
            ignore: self.ignore,
            patterns: self.patterns,
            least_bytes,
            least_slowdown: slowdown,
            cmip7: self.profile.as_deref() == Some("cmip7"),
            cloud: self.profile.as_deref() == Some("cloud"),
        })
    }
}

fn among(names: &[String], known: &[&str], noun: &str) -> Result<(), Problem> {
    let Some(nth) = names.iter().position(|name| !known.contains(&name.as_str())) else {
        return Ok(());
    };
    let nearest = did_you_mean(&names[nth], known.iter().copied());
    Err(Problem::new(nth, format!("unknown {noun} `{}`. {nearest}", printable(&names[nth]))))
}
