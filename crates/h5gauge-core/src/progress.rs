//! Signs of life, by which a watchdog can tell slow work from a library that is stuck.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// Far less than any filter decodes in a second, even on a busy machine.
const SLOWEST_DECODING: u64 = 8 << 20;

static BEATS: AtomicU64 = AtomicU64::new(0);
static IN_LIBRARY: AtomicU64 = AtomicU64::new(0);
static SILENT_BYTES: AtomicU64 = AtomicU64::new(0);

/// One thread does the work, so these need no atomic increments.
#[inline]
pub(crate) fn beat() {
    BEATS.store(BEATS.load(Relaxed).wrapping_add(1), Relaxed);
}

#[inline]
pub(crate) fn set_in_library(inside: bool) -> bool {
    beat();
    let before = IN_LIBRARY.load(Relaxed);
    IN_LIBRARY.store(inside.into(), Relaxed);
    before != 0
}

/// Runs `work` for the library, which is not stuck however long that takes. It is no sign of life.
pub(crate) fn outside_library<T>(work: impl FnOnce() -> T) -> T {
    let before = IN_LIBRARY.swap(0, Relaxed);
    let result = work();
    IN_LIBRARY.store(before, Relaxed);
    result
}

/// While a call into libhdf5 is under way, a number that changes whenever the call gets somewhere.
pub fn library_pulse() -> Option<u64> {
    (IN_LIBRARY.load(Relaxed) != 0).then(|| BEATS.load(Relaxed))
}

/// Runs `work`, in which the library may handle this many bytes at a stretch with no sign of life.
#[inline]
pub(crate) fn handling<T>(bytes: u64, work: impl FnOnce() -> T) -> T {
    let before = SILENT_BYTES.load(Relaxed);
    SILENT_BYTES.store(bytes, Relaxed);
    let result = work();
    SILENT_BYTES.store(before, Relaxed);
    result
}

/// Runs `work`, which gives the library only what we made ourselves. However slow, it is not stuck.
pub(crate) fn unwatched<T>(work: impl FnOnce() -> T) -> T {
    handling(u64::MAX, work)
}

/// How long the call that is under way may rightly go without a pulse.
#[doc(hidden)]
pub fn grace() -> Duration {
    Duration::from_secs(SILENT_BYTES.load(Relaxed) / SLOWEST_DECODING)
}
