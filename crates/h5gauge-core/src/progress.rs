//! Signs of life, by which a watchdog can tell slow work from a library that is stuck.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static BEATS: AtomicU64 = AtomicU64::new(0);
static IN_LIBRARY: AtomicU64 = AtomicU64::new(0);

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

/// While a call into libhdf5 is under way, a number that changes whenever the call gets somewhere.
pub fn library_pulse() -> Option<u64> {
    (IN_LIBRARY.load(Relaxed) != 0).then(|| BEATS.load(Relaxed))
}
