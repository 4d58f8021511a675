//! The set of generated files.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use h5gauge_model::text;
use serde::Serialize;

/// The folder that is deployed.
pub const SITE: &str = "site/public";
pub(crate) const DATASETS: &str = "data/datasets";
pub(crate) const MANIFEST: &str = "data/manifest.json";
pub(crate) const DATA_PACKAGE: &str = "data/datapackage.json";
pub(crate) const CITATION: &str = "CITATION.cff";

/// Bytes by path from the workspace's root. `publish` writes them and `verify` compares them.
#[derive(Default)]
pub struct Artifacts {
    pub(crate) files: BTreeMap<String, Vec<u8>>,
    /// The columns that tell rows apart, by the path of a CSV.
    pub(crate) keys: BTreeMap<String, Vec<&'static str>>,
    /// The studies that were first measured on another kind of host, in words.
    pub(crate) other_hosts: Vec<(String, String)>,
    pub(crate) warnings: Vec<String>,
}

pub(crate) fn pretty(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

impl Artifacts {
    pub(crate) fn add(&mut self, path: impl Into<String>, bytes: impl Into<Vec<u8>>) {
        self.files.insert(path.into(), bytes.into());
    }

    /// `path` is from the site's root, and starts with a slash.
    pub(crate) fn add_to_site(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.add(format!("{SITE}{path}"), bytes);
    }

    /// A file of the site, by its path from the site's root.
    pub fn site_file(&self, path: &str) -> Option<&[u8]> {
        self.files.get(&format!("{SITE}{path}")).map(Vec::as_slice)
    }

    /// What looks like a slip in the written files. Each may take several lines.
    #[doc(hidden)]
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let printable = |it: &String| text::joined(it.lines().map(text::printable), "\n");
        self.warnings.iter().map(move |warning| format!("warning: {}", printable(warning)))
    }

    pub(crate) fn has_folder(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        self.files.range(folder.clone()..).next().is_some_and(|(it, _)| it.starts_with(&folder))
    }

    /// Fails if `site/static` has a file where the site has a folder, or the reverse.
    pub(crate) fn check_paths(&self) -> Result<()> {
        match self.files.keys().find(|path| self.has_folder(path)) {
            Some(path) => bail!(
                "{}: the site would have both a file and a folder of this name. Rename it",
                path.replacen(SITE, "site/static", 1)
            ),
            None => Ok(()),
        }
    }
}
