//! The set of generated files, and the manifest that says which files are ours.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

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
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    schema_version: u32,
    files: BTreeSet<String>,
}

pub(crate) fn pretty(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

pub(crate) fn manifest(files: BTreeSet<String>) -> Result<String> {
    pretty(&Manifest { schema_version: 1, files })
}

/// Whether publishing could have made this path. No manifest can make us remove any other.
fn could_be_generated(path: &str) -> bool {
    let parts: Vec<&str> = path.split('/').collect();
    let generated = match parts[..] {
        ["research", _, "raw.json" | "provenance.json"]
        | ["site", "public", _, ..]
        | ["data", "datasets", _] => true,
        _ => [DATA_PACKAGE, CITATION].contains(&path),
    };
    generated && parts.iter().all(|part| !matches!(*part, "" | "." | ".."))
}

/// The files that earlier runs generated. A manifest that cannot be read claims none.
pub(crate) fn generated_before(root: &Path) -> Result<BTreeSet<String>> {
    let bytes = std::fs::read(root.join(MANIFEST)).unwrap_or_default();
    let Ok(Manifest { schema_version, mut files }) = serde_json::from_slice(&bytes) else {
        return Ok(BTreeSet::new());
    };
    ensure!(schema_version == 1, "{MANIFEST} is of version {schema_version}. Use a newer h5gauge");
    // Nor may it lead through a link, to some other folder.
    files.retain(|path| {
        could_be_generated(path)
            && !Path::new(path)
                .ancestors()
                .skip(1)
                .any(|folder| folder != "" && root.join(folder).is_symlink())
    });
    Ok(files)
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

    /// The files that were generated before and are no longer.
    pub(crate) fn orphans(&self, root: &Path) -> Result<Vec<String>> {
        let lingers = |path: &String| {
            !self.files.contains_key(path)
                && root.join(path).symlink_metadata().is_ok_and(|facts| !facts.is_dir())
        };
        Ok(generated_before(root)?.into_iter().filter(lingers).collect())
    }

    /// The files in the generated folders that publishing never made.
    pub(crate) fn strays(&self, root: &Path) -> Result<Vec<String>> {
        let (before, mut strays) = (generated_before(root)?, Vec::new());
        for folder in
            [DATASETS, SITE].map(|folder| root.join(folder)).iter().filter(|folder| folder.is_dir())
        {
            for entry in walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name() {
                let entry = entry.with_context(|| format!("cannot list {}", folder.display()))?;
                let path = entry.path().strip_prefix(root)?.to_string_lossy().into_owned();
                if !entry.file_type().is_dir()
                    && !self.files.contains_key(&path)
                    && !before.contains(&path)
                {
                    strays.push(path);
                }
            }
        }
        Ok(strays)
    }
}
