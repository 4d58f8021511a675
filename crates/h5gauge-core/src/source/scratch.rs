//! A file in memory on which writes are measured.

use std::cell::{Cell, RefCell};
use std::io;

use super::{ByteSource, Draft, Purpose};

/// One request for raw data, with what it carried.
#[derive(Debug)]
pub struct Transfer {
    /// The position of the operation that made it. The last close comes after them all.
    pub op: u64,
    pub is_write: bool,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Scratch {
    pub(crate) file: Draft,
    pub(crate) raw_writes: Cell<u64>,
    pub(crate) raw_reads: Cell<u64>,
    pub(crate) op: Cell<u64>,
    /// `None` if requests are only counted.
    pub(crate) log: Option<RefCell<Vec<Transfer>>>,
}

impl Scratch {
    pub(crate) fn write(&self, is_raw: bool, offset: u64, bytes: &[u8]) {
        self.file.write(offset, bytes);
        if is_raw {
            self.note(true, bytes);
        }
    }

    fn note(&self, is_write: bool, bytes: &[u8]) {
        let count = if is_write { &self.raw_writes } else { &self.raw_reads };
        count.update(|count| count + 1);
        if let Some(log) = &self.log {
            log.borrow_mut().push(Transfer { op: self.op.get(), is_write, bytes: bytes.into() });
        }
    }
}

impl ByteSource for Scratch {
    fn len(&self) -> u64 {
        self.file.len()
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read(offset, buffer)
    }

    fn read_for(&self, purpose: Purpose, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.read(offset, buffer)?;
        if purpose == Purpose::RawData {
            self.note(false, buffer);
        }
        Ok(())
    }
}
