//! What wastes space, how much, and what to do. `docs/storage.md` gives the thresholds.

use h5gauge_model::text::{bytes, count, rounded, shape};
use serde::{Deserialize, Serialize};

use super::{DatasetStorage, Space};
use crate::quoted;

/// Less than this is not worth anyone's attention.
const NOTABLE_BYTES: u64 = 4096;
/// Shuffle and fletcher32 are not meant to shrink anything.
const NOT_COMPRESSORS: [u32; 2] = [2, 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    Padding,
    TinyChunks,
    UselessFilter,
    HeapData,
    DeadSpace,
}

impl FindingKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Padding => "Chunks are mostly padding",
            Self::TinyChunks => "The index outweighs its chunks",
            Self::UselessFilter => "A filter does not shrink the data",
            Self::HeapData => "Variable-length data is never compressed",
            Self::DeadSpace => "Dead space",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub finding: FindingKind,
    /// `None` if it is about the whole file.
    pub dataset: Option<String>,
    /// The bytes at stake.
    pub bytes: u64,
    pub message: String,
    pub remedy: String,
}

/// Largest first.
pub(super) fn find(file: &str, space: &Space, datasets: &[DatasetStorage]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = datasets.iter().flat_map(of_dataset).collect();
    let dead = space.unreferenced + space.free_space;
    if dead >= 2 * NOTABLE_BYTES && dead >= space.total() / 10 {
        let file = if file.starts_with('-') { format!("./{file}") } else { file.to_owned() };
        findings.push(Finding {
            finding: FindingKind::DeadSpace,
            dataset: None,
            bytes: dead,
            message: format!(
                "{} is free or unreferenced, as deleting and rewriting leave it.",
                bytes(dead)
            ),
            remedy: format!("h5repack {} repacked.h5", quoted(&file)),
        });
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.bytes));
    findings
}

fn of_dataset(dataset: &DatasetStorage) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut report = |finding, bytes, message: String, remedy: &str| {
        findings.push(Finding {
            finding,
            dataset: Some(dataset.path.clone()),
            bytes,
            message,
            remedy: remedy.into(),
        });
    };
    let (stored, unfiltered) = (dataset.stored_bytes, dataset.unfiltered_bytes());
    let chunks = dataset.chunk_shape.as_deref().unwrap_or_default();

    if dataset.padding_bytes >= NOTABLE_BYTES && dataset.padding_bytes > unfiltered / 2 {
        let share = dataset.padding_bytes as f64 / unfiltered as f64;
        let squeezed = if dataset.filters.is_empty() {
            ""
        } else {
            " Filters shrink it on disk, but every read decodes it."
        };
        let message = format!(
            "{}% of each stored byte is padding: the chunks are {} and the array is {}.{squeezed}",
            rounded(100.0 * share),
            shape(chunks),
            shape(dataset.shape.as_deref().unwrap_or_default())
        );
        let remedy = "Choose chunks that divide the shape and are no longer than it.";
        report(FindingKind::Padding, (stored as f64 * share).round() as u64, message, remedy);
    }
    if dataset.chunk_count >= 32 && dataset.index_bytes >= stored.max(NOTABLE_BYTES / 4) {
        let message = format!(
            "{} chunks of {} hold {}, and their index takes {}.",
            count(dataset.chunk_count),
            shape(chunks),
            bytes(stored),
            bytes(dataset.index_bytes)
        );
        report(
            FindingKind::TinyChunks,
            dataset.index_bytes,
            message,
            "Use larger chunks; `h5gauge advise` ranks shapes for your reads.",
        );
    }
    let compresses = dataset.filters.iter().any(|id| !NOT_COMPRESSORS.contains(id));
    if compresses
        && stored >= NOTABLE_BYTES
        && dataset.filter_ratio.is_some_and(|ratio| ratio < 1.05)
    {
        let filters = dataset.filter_names.join(" + ");
        let message = format!(
            "{filters} turns {} into {}, and every read pays to decode it.",
            bytes(unfiltered),
            bytes(stored)
        );
        report(
            FindingKind::UselessFilter,
            stored,
            message,
            "Drop the filter, or try shuffle, larger chunks or fewer digits.",
        );
    }
    if dataset.heap_bytes >= NOTABLE_BYTES && dataset.heap_bytes > stored {
        let seen = if compresses { "the filter sees only" } else { "a filter would see only" };
        let message = format!(
            "{} lies in the global heap; {seen} the {} of pointers to it.",
            bytes(dataset.heap_bytes),
            bytes(unfiltered)
        );
        let remedy = "Store fixed-length strings, or one array of bytes with another of offsets, and compress those.";
        report(FindingKind::HeapData, dataset.heap_bytes, message, remedy);
    }
    findings
}
