//! A request is a line of JSON. Each line of the reply starts with a mark that says what it is.

/// One of a list that is too long for memory. Filters may print too, so no mark is plain text.
pub(super) const ITEM: u8 = 1;
/// Steps done, and steps in all.
pub(super) const PROGRESS: u8 = 2;
pub(super) const ANSWER: u8 = 3;
pub(super) const FAILURE: u8 = 4;
/// Comes before the answer about a URL.
pub(super) const FETCHING: u8 = 5;

/// The exit status of a worker that its watchdog has ended.
pub(super) const STALLED: i32 = 124;
/// That of a worker that has panicked.
pub(super) const PANICKED: i32 = 101;
/// That of a worker that a signal has ended inside libhdf5, less the signal's number.
pub(super) const CRASHED_IN_LIBRARY: i32 = 160;
/// Asks for the library's error stack, and for whatever else a worker prints.
pub(super) const DEBUG_VARIABLE: &str = "H5GAUGE_DEBUG";
