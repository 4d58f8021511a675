//! Where this process's time in HDF5 goes, as running totals in a page of each trace.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::format::totals::{self, Activity};
use crate::log::{Block, Log};
use crate::system::Clock;

/// What the libraries that the program has loaded are, as bits.
pub(crate) static LIBRARIES: AtomicU64 = AtomicU64::new(0);

/// Reads after so many are timed by the clock that only ticks. Whichever call a tick falls in gets
/// all of it, which is fair on the whole, and much cheaper.
const READS_TIMED_EXACTLY: u64 = 20_000;
static READS: AtomicU64 = AtomicU64::new(0);

/// The requests for a file's bytes that one call has made.
#[derive(Clone, Copy, Default)]
struct Requests {
    /// Each as a count and its bytes.
    raw: [u64; 2],
    metadata: [u64; 2],
    largest_metadata: u64,
    /// Spent on them while the call's clock was stopped.
    untimed_nanoseconds: u64,
}

#[derive(Clone, Copy)]
struct Inside {
    activity: Activity,
    /// When the program first called HDF5 from a callback of this call's.
    called_back: Option<u64>,
}

thread_local! {
    /// Set while this thread is inside HDF5.
    static CURRENT: Cell<Option<Inside>> = const { Cell::new(None) };
    static REQUESTS: Cell<Option<Requests>> = const { Cell::new(None) };
}

/// How the blocks of a chunk index and of the global heap start. A read of data fetches these too.
const METADATA_MARKS: [&[u8]; 11] = [
    b"TREE", b"BTHD", b"BTIN", b"BTLF", b"FAHD", b"FADB", b"EAHD", b"EAIB", b"EASB", b"EADB",
    b"GCOL",
];

/// Counts bytes that were just read from a file, if HDF5 asked for them.
pub(crate) fn note_request(bytes: &[u8]) {
    let Some(Inside { activity, .. }) = CURRENT.get() else { return };
    let moves_data = matches!(activity, Activity::Read | Activity::Write);
    let is_raw = moves_data && !METADATA_MARKS.iter().any(|mark| bytes.starts_with(mark));
    let (mut requests, length) = (REQUESTS.get().unwrap_or_default(), bytes.len() as u64);
    let [count, total] = if is_raw { &mut requests.raw } else { &mut requests.metadata };
    (*count, *total) = (*count + 1, *total + length);
    if !moves_data {
        requests.largest_metadata = requests.largest_metadata.max(length);
    }
    REQUESTS.set(Some(requests));
}

/// Adds the wait for a request that a walk made after its clock had stopped.
pub(crate) fn note_wait(nanoseconds: u64) {
    if CURRENT.get().is_some_and(|it| it.called_back.is_some()) {
        let mut requests = REQUESTS.get().unwrap_or_default();
        requests.untimed_nanoseconds += nanoseconds;
        REQUESTS.set(Some(requests));
    }
}

/// Runs the program's own code for a read of HDF5's, so that what that code reads is not counted too.
pub(crate) fn uncounted<T>(work: impl FnOnce() -> T) -> T {
    let inside = CURRENT.take();
    let result = work();
    CURRENT.set(inside);
    result
}

/// Runs during one call. A call made inside another is part of that one's time. But a walk over
/// links hands control to the program, so its clock stops at the first such call, and each has its own.
pub(crate) struct Stopwatch {
    activity: Activity,
    outer: Option<Inside>,
    clock: Clock,
    started: Option<u64>,
}

/// What one call took.
pub(crate) struct Lap {
    activity: Activity,
    nanoseconds: u64,
    requests: Option<Requests>,
}

impl Stopwatch {
    #[inline]
    pub(crate) fn start(activity: Activity) -> Self {
        let outer = CURRENT.replace(Some(Inside { activity, called_back: None }));
        let clock = match activity {
            Activity::Read if READS.load(Ordering::Relaxed) >= READS_TIMED_EXACTLY => {
                Clock::Ticking
            }
            Activity::Read => {
                READS.fetch_add(1, Ordering::Relaxed);
                Clock::Exact
            }
            _ => Clock::Exact,
        };
        let is_walk = |outer: &Inside| outer.activity == Activity::LookUp;
        let started = outer.as_ref().is_none_or(is_walk).then(|| clock.nanoseconds());
        let outer = outer.map(|it| match it.called_back {
            None if is_walk(&it) => Inside { called_back: Some(Clock::Exact.nanoseconds()), ..it },
            _ => it,
        });
        Self { activity, outer, clock, started }
    }

    #[inline]
    pub(crate) fn stop(self) -> Lap {
        let end = || {
            CURRENT.get().and_then(|it| it.called_back).unwrap_or_else(|| self.clock.nanoseconds())
        };
        let nanoseconds = self.started.map_or(0, |started| end().saturating_sub(started));
        Lap { activity: self.activity, nanoseconds, requests: REQUESTS.take() }
    }
}

impl Drop for Stopwatch {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.outer);
    }
}

/// The totals in one trace.
pub(crate) struct Meter {
    log: Log,
    /// Claimed at the first call, so that a process that never uses HDF5 takes no room.
    page: Option<Block>,
}

impl Meter {
    pub(crate) fn new(log: Log) -> Self {
        Self { log, page: None }
    }

    /// A child counts from zero, in a page of its own.
    pub(crate) fn forked(&mut self) {
        self.page = None;
    }

    #[inline]
    pub(crate) fn add(&mut self, lap: &Lap) {
        if self.page.is_none() {
            self.page = self.log.claim_totals();
        }
        let Some(page) = self.page.as_mut().map(Block::totals) else { return };
        page[totals::LIBRARIES] = LIBRARIES.load(Ordering::Relaxed);
        page[lap.activity.calls_at()] += 1;
        page[lap.activity.calls_at() + 1] += lap.nanoseconds;
        if let Some(Requests { raw, metadata, largest_metadata, untimed_nanoseconds }) =
            lap.requests
        {
            page[lap.activity.calls_at() + 1] += untimed_nanoseconds;
            for (at, [count, bytes]) in [(totals::RAW, raw), (totals::METADATA, metadata)] {
                page[at] += count;
                page[at + 1] += bytes;
            }
            page[totals::LARGEST_METADATA] = page[totals::LARGEST_METADATA].max(largest_metadata);
        }
    }
}
