//! The bytes beneath the driver. A source only supplies them; a [`Watcher`] around it sees them pass.

mod blocks;
mod disk;
mod http;
mod memory;
mod scratch;
mod served;
mod staged;
mod watch;

use std::io;

pub(crate) use disk::Disk;
use h5gauge_file::ReadAt;
pub(crate) use memory::{Draft, Image};
pub(crate) use scratch::Scratch;
pub use scratch::Transfer;
pub(crate) use served::{Allowance, Served, TooDear, leaves_served_file};
pub use served::{skip_for_url, with_url};
pub(crate) use staged::{Staged, folder_of};
pub(crate) use watch::{Heartbeat, Log, Watched, Watcher};

/// What the library says that a read is for. It calls the global heap raw data too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    RawData,
    BTree,
    Other,
}

pub(crate) trait ByteSource {
    fn len(&self) -> u64;

    /// Past the end lie zeros.
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// A read by the library. Only watchers care why it is made.
    fn read_for(&self, _: Purpose, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.read(offset, buffer)
    }
}

/// A source as the pure parsers of the file format take it.
pub(crate) struct Parsed<'a>(pub(crate) &'a dyn ByteSource);

impl ReadAt for Parsed<'_> {
    fn length(&self) -> u64 {
        self.0.len()
    }

    fn bytes_at(&self, offset: u64, length: usize) -> Option<Vec<u8>> {
        let fits = offset.checked_add(length as u64)? <= self.0.len();
        let mut bytes = fits.then(|| vec![0; length])?;
        self.0.read(offset, &mut bytes).ok().map(|()| bytes)
    }
}

/// The part of `buffer` that a source of this length fills from `offset`. The rest is zeroed.
fn present(length: u64, offset: u64, buffer: &mut [u8]) -> &mut [u8] {
    let (present, absent) =
        buffer.split_at_mut(length.saturating_sub(offset).min(buffer.len() as u64) as usize);
    absent.fill(0);
    present
}
