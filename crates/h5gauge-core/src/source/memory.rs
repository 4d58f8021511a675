//! Fixtures, which never touch the disk.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;

use super::{ByteSource, present};

pub(crate) struct Image(pub(crate) Rc<Vec<u8>>);

/// A fixture that is being written.
#[derive(Default)]
pub(crate) struct Draft(RefCell<Vec<u8>>);

fn copy(bytes: &[u8], offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    let present = present(bytes.len() as u64, offset, buffer);
    present.copy_from_slice(&bytes[bytes.len().min(offset as usize)..][..present.len()]);
    Ok(())
}

impl ByteSource for Image {
    fn len(&self) -> u64 {
        self.0.len() as u64
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        copy(&self.0, offset, buffer)
    }
}

impl ByteSource for Draft {
    fn len(&self) -> u64 {
        self.0.borrow().len() as u64
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        copy(&self.0.borrow(), offset, buffer)
    }
}

impl Draft {
    pub(crate) fn write(&self, offset: u64, bytes: &[u8]) {
        self.resize(self.len().max(offset + bytes.len() as u64));
        self.0.borrow_mut()[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    pub(crate) fn resize(&self, length: u64) {
        self.0.borrow_mut().resize(length as usize, 0);
    }

    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.0.into_inner()
    }
}
