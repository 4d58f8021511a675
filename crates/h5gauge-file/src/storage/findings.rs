//! What wastes space, how much, and what to do. `docs/storage.md` gives the thresholds.

use h5gauge_model::text::{bytes, count, rounded, shape};
use serde::{Deserialize, Serialize};

use super::{DatasetStorage, Space};
use crate::filter::{FLETCHER32, LZ4, LZF, NBIT, SCALE_OFFSET, SHUFFLE, SZIP};

/// Less than this is not worth anyone's attention.
const NOTABLE_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FindingKind {
    Padding,
    TinyChunks,
    UselessFilter,
    HeapData,
    DeadSpace,
    PagePadding,
    ManyObjects,
    WideGroup,
}

impl FindingKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Padding => "Chunks are mostly padding",
            Self::TinyChunks => "The index outweighs its chunks",
            Self::UselessFilter => "A filter does not shrink the data",
            Self::HeapData => "Variable-length data is never compressed",
            Self::DeadSpace => "Dead space",
            Self::PagePadding => "Pages are mostly empty",
            Self::ManyObjects => "Many small objects",
            Self::WideGroup => "A wide group in the old style",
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
    /// For dead space a command, which is empty, and `null` in JSON, if there is none. For the rest
    /// a line of words, and then a line with a command if a rewrite would mend it.
    #[serde(with = "crate::null_if_empty")]
    pub remedy: String,
}

/// How a file that hands out space in pages uses them.
#[derive(Clone, Copy, Debug)]
pub struct Pages {
    pub page_bytes: u64,
    /// The pages in which some raw data or global heap lies.
    pub with_data: u64,
}

impl Pages {
    /// The most that a file with this content could take if it were fresh. Nothing crosses the border
    /// of a page unless it must, so metadata can take up to twice its size.
    fn fresh_bytes(self, space: &Space) -> u64 {
        let metadata = space.chunk_indexes + space.object_headers + space.groups + space.superblock;
        let pages = self.with_data + 2 * metadata.div_ceil(self.page_bytes);
        pages.saturating_mul(self.page_bytes)
    }
}

/// Largest first.
pub(super) fn find(
    space: &Space,
    pages: Option<Pages>,
    datasets: &[DatasetStorage],
) -> Vec<Finding> {
    let mut findings: Vec<Finding> = datasets.iter().flat_map(of_dataset).collect();
    let unused = space.unreferenced + space.free_space;
    let dead = pages
        .map_or(unused, |pages| unused.min(space.total().saturating_sub(pages.fresh_bytes(space))));
    let mut report = |finding, bytes, message, remedy: &str| {
        if bytes >= 2 * NOTABLE_BYTES && bytes >= space.total() / 10 {
            findings.push(Finding {
                finding,
                dataset: None,
                bytes,
                message,
                remedy: remedy.into(),
            });
        }
    };
    let message = format!(
        "{} is free or unreferenced. Deleting, rewriting and aligning all leave such gaps.",
        bytes(dead)
    );
    report(FindingKind::DeadSpace, dead, message, "");
    if let Some(pages) = pages {
        let message = format!(
            "The file is made of whole pages of {}, and {} is the unused part of those. A plain rewrite keeps it.",
            bytes(pages.page_bytes),
            bytes(unused - dead)
        );
        let remedy =
            "If the file is not for remote reading, write it with smaller pages or with none.";
        report(FindingKind::PagePadding, unused - dead, message, remedy);
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.bytes));
    findings
}

/// About how many bytes of one repeated value a filter turns into one.
fn shrinks_runs_by(filter: u32) -> u64 {
    match filter {
        SHUFFLE | FLETCHER32 | NBIT | SCALE_OFFSET => 1,
        LZF | SZIP => 88,
        LZ4 => 255,
        // The bound of deflate, which stronger compressors exceed.
        _ => 1000,
    }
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
        let shrunk_by = dataset.filters.iter().copied().map(shrinks_runs_by).max().unwrap_or(1);
        let on_disk =
            ((stored as f64 * share).round() as u64).min(dataset.padding_bytes / shrunk_by);
        let shapes = format!(
            "the chunks are {} and the array is {}",
            shape(chunks),
            shape(dataset.shape.as_deref().unwrap_or_default())
        );
        let percent = rounded(100.0 * share);
        let message = match shrunk_by {
            1 => format!("{percent}% of each stored byte is padding: {shapes}."),
            _ => format!(
                "{percent}% of what each read decodes is padding: {shapes}. Compressed, it takes only about {}.",
                bytes(on_disk)
            ),
        };
        let remedy = "Choose chunks that divide the shape and are no longer than it.";
        report(FindingKind::Padding, on_disk, message, remedy);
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
    let compresses = dataset.is_compressed();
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
