//! What a rewrite did, or would do.

use h5gauge_model::{Evidence, Layout};
use serde::{Deserialize, Serialize};

use super::cloud::Cloud;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RepackReport {
    pub file: String,
    pub output: String,
    /// The copy was compared with the source, and exists. Only a dry run says no.
    pub verified: bool,
    pub before: FileSize,
    pub after: FileSize,
    /// Groups that are now in the style of HDF5 1.8.
    pub indexed_groups: Vec<String>,
    /// With a profile: the rules of it that the source broke, and the copy meets.
    pub fixed: Option<Vec<Fixed>>,
    /// With the profile `cloud`.
    pub cloud: Option<Cloud>,
    pub warnings: Vec<String>,
    pub datasets: Vec<RepackedDataset>,
}

#[derive(Serialize, Deserialize)]
pub struct Fixed {
    pub finding: Rule,
    /// Empty if it is about the whole file.
    pub datasets: Vec<String>,
}

/// Each has the name of the finding with which `check` reports a breach.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    Cmip7Metadata,
    Cmip7Time,
    Cmip7Chunks,
    ScatteredMetadata,
    SmallChunks,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileSize {
    pub file_bytes: u64,
    pub evidence: Evidence,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RepackedDataset {
    pub path: String,
    /// It has new chunks or filters.
    pub changed: bool,
    pub before: Stored,
    pub after: Stored,
    /// The predicted cost of the given reads before, over that after.
    pub gain: Option<f64>,
    /// Why a flag for all datasets was not applied to it.
    pub left_because: Option<String>,
}

/// How a dataset is stored.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stored {
    pub layout: Layout,
    pub chunk_shape: Option<Vec<u64>>,
    pub filter: String,
    pub stored_bytes: u64,
    pub index_bytes: u64,
    pub evidence: Evidence,
}
