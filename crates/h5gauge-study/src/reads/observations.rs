//! The raw trace of a study of reads.

use std::collections::BTreeMap;

use h5gauge_file::storage::{ChunkRecord, Extent};
use h5gauge_model::{CacheSettings, Counts, Evidence, Reader};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Observations {
    /// What the first case reads.
    pub fixture: FixtureFacts,
    /// Its size and hash, unless it is only predicted.
    pub file_bytes: Option<u64>,
    pub file_sha256: Option<String>,
    /// The hashes of the recorded traces that serve as patterns, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub recorded: BTreeMap<String, String>,
    pub runs: Vec<Run>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FixtureFacts {
    pub shape: Vec<u64>,
    pub chunk_shape: Option<Vec<u64>>,
    pub dtype: String,
    pub chunk_bytes: u64,
    pub compression: Option<String>,
    pub compression_level: Option<u32>,
    /// The other filters, by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_filters: Vec<String>,
    /// Listed in a full trace only.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chunks: Vec<ChunkRecord>,
    pub payload_sha256: Option<String>,
}

/// One case at one setting, in one repetition.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub repetition: u64,
    pub case: String,
    pub pattern: String,
    pub reader: Reader,
    pub shape: Vec<u64>,
    /// How `counts` were obtained.
    pub evidence: Evidence,
    /// In a measured run, as the library reported them after opening the dataset.
    pub cache: CacheSettings,
    pub counts: Counts,
    /// Counted by a pass-through filter in a twin of the fixture.
    pub filter_calls: Option<u64>,
    pub predicted_reads: Option<u64>,
    pub lru_reads: u64,
    pub distinct_chunks: u64,
    pub causes: Vec<String>,
    /// The reads made before the first selection.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub opening_metadata_reads: Vec<Extent>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub selections: Vec<TracedSelection>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TracedSelection {
    pub select: String,
    /// Of the first element selected, with its value.
    pub coordinate: Vec<u64>,
    pub value: serde_json::Value,
    /// The stored chunks that the selection touches.
    pub chunks: Vec<Vec<u64>>,
    pub raw_reads: Vec<RawRead>,
    pub metadata_reads: Vec<Extent>,
    pub filter_calls: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RawRead {
    pub offset: u64,
    pub bytes: u64,
    /// The chunk that the read lies in...
    pub chunk: Option<Vec<u64>>,
    /// ...and whether it is that chunk exactly.
    pub whole: bool,
}
