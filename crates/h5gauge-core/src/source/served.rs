//! A file that is read by its URL, for the length of one question.
//!
//! The question names it without its signature, and every opening of that name shares one cache.

use std::cell::{Cell, OnceCell, RefCell};
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use h5gauge_file::{Fetching, Unfetched};
use h5gauge_model::{limits, url};

use super::ByteSource;
use super::blocks::Blocks;
use super::http::Http;
use crate::progress;

thread_local! {
    static CURRENT: RefCell<Option<Rc<Served>>> = const { RefCell::new(None) };
}

pub(crate) struct Served {
    name: String,
    blocks: RefCell<Blocks>,
    /// The first. libhdf5 would make damage of it, and some callers pass over a read that fails.
    failure: OnceCell<Unfetched>,
    skipped: RefCell<Vec<String>>,
    /// What has gone on work that can be done without.
    spent: Cell<Cost>,
    other_files_sought: Cell<u64>,
}

/// Runs `work`, in which [`url::concealed`] names the file at `url`. If any range could not be
/// fetched, whatever `work` made of that is thrown away.
pub fn with_url<T>(
    url: &str,
    timeout: Duration,
    work: impl FnOnce() -> T,
) -> Result<(T, Fetching), Unfetched> {
    let served = Rc::new(Served {
        name: url::concealed(url),
        blocks: Blocks::open(Http::new(url, timeout)?)?.into(),
        failure: OnceCell::new(),
        skipped: RefCell::default(),
        spent: Cell::default(),
        other_files_sought: Cell::new(0),
    });
    CURRENT.set(Some(served.clone()));
    let outcome = work();
    CURRENT.set(None);
    let fetching =
        Fetching { fetched: served.blocks.borrow().fetched(), skipped: served.skipped.take() };
    served.failure.get().cloned().map_or(Ok((outcome, fetching)), Err)
}

/// Owns up, in a sentence, to what was left out because the file is read by its URL.
pub fn skip_for_url(sentence: impl Into<String>) {
    if let Some(served) = Served::current() {
        let (sentence, mut skipped) = (sentence.into(), served.skipped.borrow_mut());
        if !skipped.contains(&sentence) {
            skipped.push(sentence);
        }
    }
}

impl Served {
    pub(crate) fn current() -> Option<Rc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }

    pub(crate) fn named(path: &Path) -> Option<Rc<Self>> {
        Self::current().filter(|served| path.as_os_str() == served.name.as_str())
    }

    /// Notes that the library wants a file that this one names, which is not on this disk.
    pub(crate) fn refuse_other_file(&self) {
        self.other_files_sought.update(|count| count + 1);
        skip_for_url(
            "Other files that it names were not sought, so a virtual dataset that grows with its sources may be longer than is said.",
        );
    }

    fn cost(&self) -> Cost {
        let blocks = self.blocks.borrow();
        Cost { requests: blocks.fetched().requests, bytes: blocks.needed_bytes() }
    }
}

/// What `work` gives, and whether it came to another file that a served one names.
pub(crate) fn leaves_served_file<T>(work: impl FnOnce() -> T) -> (T, bool) {
    let sought = || Served::current().map(|served| served.other_files_sought.get());
    let (before, outcome) = (sought(), work());
    (outcome, sought() != before)
}

impl ByteSource for Served {
    fn len(&self) -> u64 {
        self.blocks.borrow().len()
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if self.failure.get().is_none() {
            // The network has timeouts of its own, and waiting for it is not a library that is stuck.
            let read = progress::outside_library(|| self.blocks.borrow_mut().read(offset, buffer));
            read.unwrap_or_else(|failure| _ = self.failure.set(failure));
        }
        self.failure.get().cloned().map_or(Ok(()), |failure| Err(io::Error::other(failure)))
    }
}

#[derive(Clone, Copy, Default)]
struct Cost {
    requests: u64,
    bytes: u64,
}

/// A piece of work has been given up, since it would fetch too much.
#[derive(Debug)]
pub(crate) struct TooDear;

impl std::fmt::Display for TooDear {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("those reads would fetch its data. Download it, and give its path")
    }
}

impl std::error::Error for TooDear {}

/// Charges one piece of work that can be done without to an allowance that all such work shares.
/// It never runs out for a local file.
pub(crate) struct Allowance(Option<(Rc<Served>, Cost)>);

impl Allowance {
    pub(crate) fn from_now() -> Self {
        Self(Served::current().map(|served| (served.clone(), served.cost())))
    }

    /// Fails if it is used up, and the work has fetched something since it last asked.
    pub(crate) fn check(&mut self) -> Result<(), TooDear> {
        let Some((served, last)) = &mut self.0 else { return Ok(()) };
        let (now, spent) = (served.cost(), served.spent.get());
        let before = std::mem::replace(last, now);
        let spent = Cost {
            requests: spent.requests + now.requests - before.requests,
            bytes: spent.bytes + now.bytes - before.bytes,
        };
        served.spent.set(spent);
        let is_used_up =
            spent.requests > limits::URL_SPARE_REQUESTS || spent.bytes > limits::URL_SPARE_BYTES;
        if is_used_up && now.requests > before.requests { Err(TooDear) } else { Ok(()) }
    }

    /// The share of all of it that the work has taken since it last asked.
    pub(crate) fn share_taken(&mut self) -> f64 {
        let Some((served, last)) = &mut self.0 else { return 0.0 };
        let before = std::mem::replace(last, served.cost());
        let of_requests =
            (last.requests - before.requests) as f64 / limits::URL_SPARE_REQUESTS as f64;
        of_requests.max((last.bytes - before.bytes) as f64 / limits::URL_SPARE_BYTES as f64)
    }

    /// Fails if this much more would be more than all of it.
    pub(crate) fn check_room_for(&self, bytes: u64) -> Result<(), TooDear> {
        if self.0.is_some() && bytes > limits::URL_SPARE_BYTES { Err(TooDear) } else { Ok(()) }
    }
}
