//! `data/manifest.json`, which says which files earlier runs generated.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::artifacts::{CITATION, DATA_PACKAGE, MANIFEST, SITE, pretty};
use crate::dataset::GENERATOR_PATH;
use crate::markers;
use crate::typed::read_if_regular;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Manifest {
    schema_version: u32,
    files: BTreeSet<String>,
}

pub(crate) fn text(files: BTreeSet<String>) -> Result<String> {
    pretty(&Manifest { schema_version: 1, files })
}

/// The files that earlier runs generated, or `None` if there is no manifest of ours. One that a merge
/// left in conflict claims what either side does.
pub(crate) fn read(root: &Path) -> Result<Option<BTreeSet<String>>> {
    let bytes = read_if_regular(&root.join(MANIFEST)).unwrap_or_default();
    let text = String::from_utf8(bytes).unwrap_or_default();
    // Other programs write manifests with these keys, but only ours all list this file.
    let signature = format!("{SITE}{GENERATOR_PATH}");
    let ours = markers::sides(&text)
        .into_iter()
        .filter_map(|side| serde_json::from_str::<Manifest>(&side).ok())
        .filter(|manifest| manifest.files.contains(&signature));
    let mut listed: Option<BTreeSet<String>> = None;
    for Manifest { schema_version, files } in ours {
        ensure!(
            schema_version == 1,
            "{MANIFEST} is of version {schema_version}. Use a newer h5gauge"
        );
        listed
            .get_or_insert_default()
            .extend(files.into_iter().filter(|it| could_be_generated(it)));
    }
    Ok(listed)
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
