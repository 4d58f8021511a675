//! Where a recorded program's time went, summed over its processes.

use anyhow::Result;

use crate::blocks;
use crate::format::totals::{self, Activity};

#[derive(Clone, Copy, Debug, Default)]
pub struct Calls {
    pub count: u64,
    pub seconds: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// From start to end. `None` if the recording was not finished.
    pub seconds: Option<f64>,
    /// Those that opened, read or wrote something.
    pub processes: u64,
    pub file_opens: Calls,
    pub object_opens: Calls,
    /// Of links, attributes and what is known about objects.
    pub lookups: Calls,
    /// Adding to selections that are more than one slab.
    pub selecting: Calls,
    pub reads: Calls,
    pub writes: Calls,
    pub closes: Calls,
    pub raw_reads: u64,
    pub raw_bytes: u64,
    pub metadata_reads: u64,
    pub metadata_bytes: u64,
    /// Outside reads and writes of data.
    pub largest_metadata_read: u64,
    /// The Python packages that it imported, of those that advice speaks to.
    pub libraries: Vec<&'static str>,
}

impl Usage {
    /// `None` if no process used a file, and for a trace of the first release, which holds no totals.
    pub fn parse(trace: &[u8]) -> Result<Option<Self>> {
        let pages = blocks::read(trace)?.totals;
        let all = |at: usize| pages.iter().map(move |page| blocks::total(page, at));
        let sum = |at| all(at).fold(0, u64::saturating_add);
        let seconds = |at| sum(at) as f64 / 1e9;
        let calls = |activity: Activity| Calls {
            count: sum(activity.calls_at()),
            seconds: seconds(activity.calls_at() + 1),
        };
        let imported = all(totals::LIBRARIES).fold(0, |bits, more| bits | more);
        let packages = totals::PYTHON_PACKAGES.iter().enumerate();
        let packages = packages.filter(|(bit, _)| imported >> bit & 1 == 1);
        // Merely importing h5py makes calls of the other kinds.
        let uses = [Activity::OpenFile, Activity::OpenObject, Activity::Read, Activity::Write];
        let is_user = |page: &&&[u8]| uses.iter().any(|it| blocks::total(page, it.calls_at()) > 0);
        let processes = pages.iter().filter(is_user).count() as u64;
        Ok((processes > 0).then(|| Self {
            seconds: Some(seconds(totals::RUN)).filter(|seconds| *seconds > 0.0),
            processes,
            file_opens: calls(Activity::OpenFile),
            object_opens: calls(Activity::OpenObject),
            lookups: calls(Activity::LookUp),
            selecting: calls(Activity::Select),
            reads: calls(Activity::Read),
            writes: calls(Activity::Write),
            closes: calls(Activity::Close),
            raw_reads: sum(totals::RAW),
            raw_bytes: sum(totals::RAW + 1),
            metadata_reads: sum(totals::METADATA),
            metadata_bytes: sum(totals::METADATA + 1),
            largest_metadata_read: all(totals::LARGEST_METADATA).max().unwrap_or(0),
            libraries: packages.map(|(_, (name, _))| *name).collect(),
        }))
    }

    /// Opening, looking up and closing.
    pub fn metadata_seconds(&self) -> f64 {
        [self.file_opens, self.object_opens, self.lookups, self.closes]
            .iter()
            .map(|calls| calls.seconds)
            .sum()
    }

    pub fn hdf5_seconds(&self) -> f64 {
        self.metadata_seconds() + self.selecting.seconds + self.reads.seconds + self.writes.seconds
    }
}
