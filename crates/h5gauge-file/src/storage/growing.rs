//! Dead space that a logger has left: a compressed chunk moves each time that it is written again.

use std::collections::HashSet;

use h5gauge_model::text::{counted, printable};

use super::{DatasetStorage, FindingKind, Report};
use crate::Dataspace;

/// The compressed datasets that can grow, each with its stored bytes.
#[derive(Default)]
pub struct Growing(Vec<(u64, String)>);

impl Growing {
    pub fn note(&mut self, storage: &DatasetStorage, space: &Dataspace) {
        if storage.is_compressed() && storage.chunk_count > 0 && space.max_dims.contains(&None) {
            self.0.push((storage.stored_bytes, storage.path.clone()));
        }
    }

    /// Names the cause of dead space, and takes back advice that would make more.
    pub fn explain(&self, report: &mut Report) {
        let dead = report.findings.iter_mut().find(|it| it.finding == FindingKind::DeadSpace);
        let Some((dead, (_, largest))) = dead.zip(self.0.iter().max()) else { return };
        let others = match self.0.len() as u64 - 1 {
            0 => String::new(),
            more => format!(", like {}", counted(more, "other dataset")),
        };
        dead.message += &format!(
            " The likely cause is a flush, or a close, while a chunk is partly filled: {} grows and is compressed{others}. Such a chunk is stored anew each time, and under SWMR its old place is never used again. Flush when a chunk is full, or use smaller chunks; `h5gauge record` on the writer shows what that would save.",
            printable(largest)
        );
        let paths: HashSet<_> = self.0.iter().map(|(_, path)| path).collect();
        for finding in &mut report.findings {
            let is_growing = finding.dataset.as_ref().is_some_and(|path| paths.contains(path));
            if is_growing && finding.finding == FindingKind::UselessFilter {
                finding.remedy = "Drop the filter, or try shuffle or fewer digits. Larger chunks would leave more dead space at each flush.".into();
            }
        }
    }
}
