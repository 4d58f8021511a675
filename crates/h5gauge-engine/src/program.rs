//! Where a recorded program's time went.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use h5gauge_model::text::{bytes, counted, duration};
use h5gauge_model::{CauseKind, Evidence, Explanation, Workload};
use h5gauge_record::{Recorded, Usage};
use serde::{Deserialize, Serialize};

/// Metadata is a cause if it takes this share of the time in HDF5, and this many seconds...
const METADATA_SHARE: f64 = 0.4;
const METADATA_SECONDS: f64 = 0.005;
/// ...and there are this many calls for it, or bytes of it.
const METADATA_CALLS: u64 = 200;
const METADATA_BYTES: u64 = 8 << 20;

/// Times and counts are summed over the program's processes.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Program {
    pub evidence: Evidence,
    /// From start to end. `None` if the recording was cut short.
    pub seconds: Option<f64>,
    /// Those that opened, read or wrote something.
    pub processes: u64,
    pub hdf5_seconds: f64,
    pub read_seconds: f64,
    pub selection_seconds: f64,
    pub write_seconds: f64,
    /// Opening, looking up and closing.
    pub metadata_seconds: f64,
    pub file_opens: u64,
    pub object_opens: u64,
    pub lookups: u64,
    pub datasets_opened: u64,
    pub datasets_read: u64,
    pub raw_reads: u64,
    pub raw_bytes: u64,
    pub metadata_reads: u64,
    pub metadata_bytes: u64,
    pub largest_metadata_read: u64,
    pub libraries: Vec<String>,
    pub causes: Vec<ProgramCause>,
    /// Those in which it opened a dataset.
    #[serde(skip)]
    pub(crate) files: BTreeSet<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct ProgramCause {
    pub cause: CauseKind,
    pub detail: String,
}

impl Program {
    pub(crate) fn new(usage: &Usage, datasets: &[Recorded]) -> Self {
        let distinct = |least_reads| {
            let those = datasets.iter().filter(|it| it.selections() >= least_reads);
            those.map(|it| (it.file(), it.dataset())).collect::<HashSet<_>>().len() as u64
        };
        let mut program = Self {
            evidence: Evidence::Measured,
            seconds: usage.seconds,
            processes: usage.processes,
            hdf5_seconds: usage.hdf5_seconds(),
            read_seconds: usage.reads.seconds,
            selection_seconds: usage.selecting.seconds,
            write_seconds: usage.writes.seconds,
            metadata_seconds: usage.metadata_seconds(),
            file_opens: usage.file_opens.count,
            object_opens: usage.object_opens.count,
            lookups: usage.lookups.count,
            datasets_opened: distinct(0),
            datasets_read: distinct(1),
            raw_reads: usage.raw_reads,
            raw_bytes: usage.raw_bytes,
            metadata_reads: usage.metadata_reads,
            metadata_bytes: usage.metadata_bytes,
            largest_metadata_read: usage.largest_metadata_read,
            libraries: usage.libraries.iter().map(|name| (*name).into()).collect(),
            causes: Vec::new(),
            files: datasets.iter().map(|it| it.file().into()).collect(),
        };
        let detail = program.spends_on_metadata().then(|| program.metadata_detail());
        program
            .causes
            .extend(detail.map(|detail| ProgramCause { cause: CauseKind::Metadata, detail }));
        program
    }

    pub(crate) fn spends_on_metadata(&self) -> bool {
        let calls = self.file_opens + self.object_opens + self.lookups;
        self.metadata_seconds >= METADATA_SECONDS.max(METADATA_SHARE * self.hdf5_seconds)
            && (calls >= METADATA_CALLS || self.metadata_bytes >= METADATA_BYTES)
    }

    /// One large block of metadata is most of what was fetched, several times over.
    pub(crate) fn rereads_a_large_block(&self) -> bool {
        self.largest_metadata_read >= 1 << 20
            && self.metadata_bytes / 4 >= self.largest_metadata_read
    }

    pub(crate) fn opens_far_more_than_it_reads(&self) -> bool {
        self.datasets_read > 0 && self.datasets_opened >= 20.max(10 * self.datasets_read)
    }

    pub(crate) fn reopens_files(&self) -> bool {
        !self.files.is_empty() && self.file_opens >= 5 * self.files.len() as u64 * self.processes
    }

    fn metadata_detail(&self) -> String {
        let why = match () {
            _ if self.rereads_a_large_block() => format!(
                " It comes in blocks of up to {}, as the names of a wide group do.",
                bytes(self.largest_metadata_read)
            ),
            _ if self.opens_far_more_than_it_reads() => format!(
                " The program opens {} to read {}.",
                counted(self.datasets_opened, "dataset"),
                self.datasets_read
            ),
            _ if self.reopens_files() => format!(
                " The program opens {} {}.",
                counted(self.files.len() as u64, "file"),
                counted(self.file_opens, "time")
            ),
            _ => String::new(),
        };
        format!(
            "Opening and looking up objects takes {}, and fetches {} of metadata.{why}",
            duration(self.metadata_seconds),
            bytes(self.metadata_bytes)
        )
    }

    /// Takes over from a dataset the causes that lie in the program, each kind once.
    pub(crate) fn add_causes(&mut self, dataset: &str, explanation: &Explanation) {
        for found in &explanation.causes {
            let is_new = self.causes.iter().all(|known| known.cause != found.cause);
            if is_new && matches!(found.cause, CauseKind::ManyCalls | CauseKind::CostlySelection) {
                let detail = format!("{dataset}: {}", found.detail);
                self.causes.push(ProgramCause { cause: found.cause, detail });
            }
        }
    }
}
