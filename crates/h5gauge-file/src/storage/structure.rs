//! Findings on how a file's objects are arranged, and not on any one dataset.

use h5gauge_model::text::{bytes, count, counted, rounded};

use super::{Finding, FindingKind, Report};
use crate::Name;

const MANY_OBJECTS: u64 = 32;
const NOTABLE_OVERHEAD: u64 = 64 << 10;
/// Twice the metadata cache that a reader starts with.
const WIDE_HEAP: u64 = 4 << 20;

/// What a walk of the file has seen of its objects.
#[derive(Default)]
pub struct Structure {
    pub objects: u64,
    wide_groups: Vec<Finding>,
}

impl Structure {
    /// Notes a group that keeps all its names in one heap.
    pub fn add_old_group(&mut self, path: &Name, links: usize, heap_bytes: u64) {
        self.wide_groups.extend((heap_bytes >= WIDE_HEAP).then(|| Finding {
            finding: FindingKind::WideGroup,
            dataset: Some(path.to_string()),
            bytes: heap_bytes,
            message: format!(
                "Its {} lie in one heap of {}. A reader loads all of that to look up one name, and again for each look-up if it does not stay in the metadata cache.",
                counted(links as u64, "name"),
                bytes(heap_bytes)
            ),
            remedy: "Write the group in the style of HDF5 1.8, as h5py does with libver=\"v108\" or track_order=True, or spread its members over several groups.".into(),
        }));
    }

    /// Adds its findings to those of the report, largest first.
    pub fn report(self, report: &mut Report) {
        let many = self.many_objects(report);
        report.findings.extend(many.into_iter().chain(self.wide_groups));
        report.findings.sort_by_key(|finding| std::cmp::Reverse(finding.bytes));
    }

    fn many_objects(&self, report: &Report) -> Option<Finding> {
        let space = &report.space;
        let has_own_finding =
            |it: &&Finding| matches!(it.finding, FindingKind::TinyChunks | FindingKind::WideGroup);
        let explained = report.findings.iter().chain(&self.wide_groups).filter(has_own_finding);
        let overhead = (space.chunk_indexes + space.object_headers + space.groups)
            .saturating_sub(explained.map(|finding| finding.bytes).sum());
        let share = |part: u64| rounded((100.0 * part as f64 / report.file_bytes as f64).round());
        let is_heavy = overhead >= NOTABLE_OVERHEAD.max(report.file_bytes / 2);
        (self.objects >= MANY_OBJECTS && is_heavy).then(|| Finding {
            finding: FindingKind::ManyObjects,
            dataset: None,
            bytes: overhead,
            message: format!(
                "{} objects hold {} of data. Their chunk indexes are {}% of the file, and their headers and groups {}%.",
                count(self.objects),
                bytes(space.raw_data + space.global_heap),
                share(space.chunk_indexes),
                share(space.object_headers + space.groups)
            ),
            remedy: if space.chunk_indexes >= overhead / 4 {
                "Store small datasets without chunks or filters, since each index takes about 2 KiB."
            } else {
                "Keep like datasets as the rows of one array, and like attributes as one table."
            }
            .into(),
        })
    }
}
