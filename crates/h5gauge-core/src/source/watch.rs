//! Counting, logging and signs of life, as adapters around any source.

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;

use h5gauge_file::storage::Extent;

use super::{ByteSource, Purpose};
use crate::progress;

/// Reading a file this many times over is a loop, not progress.
const PASSES_THAT_COUNT: u64 = 64;

pub(crate) trait Watcher {
    /// The library has just been given `bytes`.
    fn saw(&self, purpose: Purpose, offset: u64, bytes: &[u8]);
}

/// A source that shows each of the library's reads to a watcher.
pub(crate) struct Watched {
    source: Rc<dyn ByteSource>,
    watcher: Rc<dyn Watcher>,
}

impl Watched {
    pub(crate) fn around(
        source: Rc<dyn ByteSource>,
        watcher: Rc<dyn Watcher>,
    ) -> Rc<dyn ByteSource> {
        Rc::new(Self { source, watcher })
    }
}

impl ByteSource for Watched {
    fn len(&self) -> u64 {
        self.source.len()
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.source.read(offset, buffer)
    }

    fn read_for(&self, purpose: Purpose, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.source.read_for(purpose, offset, buffer)?;
        self.watcher.saw(purpose, offset, buffer);
        Ok(())
    }
}

/// Every read since it was last drained.
#[derive(Default)]
pub(crate) struct Log(RefCell<Vec<(Purpose, Extent)>>);

impl Log {
    pub(crate) fn drain(&self, mut each: impl FnMut(Purpose, Extent)) {
        self.0.borrow_mut().drain(..).for_each(|(purpose, extent)| each(purpose, extent));
    }
}

impl Watcher for Log {
    fn saw(&self, purpose: Purpose, offset: u64, bytes: &[u8]) {
        self.0.borrow_mut().push((purpose, Extent { offset, bytes: bytes.len() as u64 }));
    }
}

/// Tells the watchdog that the library is getting somewhere.
pub(crate) struct Heartbeat {
    bytes_left: Cell<u64>,
}

impl Heartbeat {
    pub(crate) fn around(source: Rc<dyn ByteSource>) -> Rc<dyn ByteSource> {
        let bytes_left = source.len().saturating_mul(PASSES_THAT_COUNT).into();
        Watched::around(source, Rc::new(Self { bytes_left }))
    }
}

impl Watcher for Heartbeat {
    fn saw(&self, purpose: Purpose, _: u64, bytes: &[u8]) {
        self.bytes_left.update(|left| left.saturating_sub(bytes.len() as u64));
        if purpose == Purpose::RawData || self.bytes_left.get() > 0 {
            progress::beat();
        }
    }
}
