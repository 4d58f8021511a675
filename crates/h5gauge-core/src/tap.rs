//! The storage behind the tracing driver, and what it has seen pass.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::rc::Rc;

use crate::progress;

/// How a global heap collection starts: a signature, a version and three reserved bytes.
pub(crate) const HEAP_SIGNATURE: &[u8; 8] = b"GCOL\x01\0\0\0";
/// Reading a file this many times over is a loop, not progress.
const PASSES_THAT_COUNT: u64 = 64;

/// What the library says that a read is for. It calls the global heap raw data too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    RawData,
    BTree,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub(crate) offset: u64,
    pub(crate) bytes: u64,
    pub(crate) purpose: Purpose,
}

enum Backing {
    File(std::fs::File, u64),
    Image(Rc<Vec<u8>>),
    /// A fixture that is being written.
    Draft(RefCell<Vec<u8>>),
}

pub(crate) struct Tap {
    backing: Backing,
    /// Every read since the log was last emptied, if there is a log.
    pub(crate) log: RefCell<Option<Vec<Access>>>,
    pub(crate) btree_bytes: Cell<u64>,
    /// The offsets of the global heap collections that have been read, and their size fields.
    pub(crate) heaps: RefCell<BTreeMap<u64, [u8; 8]>>,
    bytes_read: Cell<u64>,
}

impl Tap {
    fn new(backing: Backing) -> Rc<Self> {
        let (log, btree_bytes, heaps, bytes_read) = Default::default();
        Rc::new(Self { backing, log, btree_bytes, heaps, bytes_read })
    }

    /// Read-only: a user's file is never written to.
    pub(crate) fn on_file(path: &Path) -> io::Result<Rc<Self>> {
        // Opening a pipe would wait for ever.
        let facts = std::fs::metadata(path)?;
        if !facts.is_file() {
            return Err(io::Error::other(if facts.is_dir() {
                "it is a folder"
            } else {
                "it is not a regular file"
            }));
        }
        Ok(Self::new(Backing::File(std::fs::File::open(path)?, facts.len())))
    }

    pub(crate) fn on_image(image: Rc<Vec<u8>>) -> Rc<Self> {
        Self::new(Backing::Image(image))
    }

    pub(crate) fn draft() -> Rc<Self> {
        Self::new(Backing::Draft(RefCell::default()))
    }

    pub(crate) fn is_draft(&self) -> bool {
        matches!(self.backing, Backing::Draft(_))
    }

    pub(crate) fn len(&self) -> u64 {
        match &self.backing {
            Backing::File(_, length) => *length,
            Backing::Image(image) => image.len() as u64,
            Backing::Draft(draft) => draft.borrow().len() as u64,
        }
    }

    /// Reads without being seen. Past the end lie zeros.
    pub(crate) fn peek(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let (present, absent) = buffer
            .split_at_mut(self.len().saturating_sub(offset).min(buffer.len() as u64) as usize);
        absent.fill(0);
        let mut copy = |image: &[u8]| {
            present.copy_from_slice(&image[image.len().min(offset as usize)..][..present.len()])
        };
        match &self.backing {
            Backing::File(file, _) => file.read_exact_at(present, offset)?,
            Backing::Image(image) => copy(image),
            Backing::Draft(draft) => copy(&draft.borrow()),
        }
        Ok(())
    }

    pub(crate) fn read(&self, purpose: Purpose, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.peek(offset, buffer)?;
        let bytes = buffer.len() as u64;
        match purpose {
            Purpose::BTree => self.btree_bytes.set(self.btree_bytes.get() + bytes),
            Purpose::RawData => self.note_heap(offset, buffer),
            Purpose::Other => {}
        }
        if let Some(log) = &mut *self.log.borrow_mut() {
            log.push(Access { offset, bytes, purpose });
        }
        self.bytes_read.set(self.bytes_read.get().saturating_add(bytes));
        if purpose == Purpose::RawData || self.bytes_read.get() / PASSES_THAT_COUNT <= self.len() {
            progress::beat();
        }
        Ok(())
    }

    /// Remembers a heap collection, if `bytes` at `offset` start one.
    pub(crate) fn note_heap(&self, offset: u64, bytes: &[u8]) {
        if let Some(size) = bytes.strip_prefix(HEAP_SIGNATURE).and_then(<[u8]>::first_chunk) {
            self.heaps.borrow_mut().insert(offset, *size);
        }
    }

    /// Changes a draft. `None` on anything else.
    pub(crate) fn edit<T>(&self, change: impl FnOnce(&mut Vec<u8>) -> T) -> Option<T> {
        let Backing::Draft(draft) = &self.backing else { return None };
        progress::beat();
        Some(change(&mut draft.borrow_mut()))
    }
}
