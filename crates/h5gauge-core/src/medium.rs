//! What can be learnt of a file without the library.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use h5gauge_file::{Superblock, Unreadable, Writer};

use crate::source::{ByteSource, Disk, Image, Parsed, Served};
use crate::writers;

/// A file's bytes, and what is known of it before the library has seen them.
pub(crate) struct Medium {
    pub(crate) path: Option<PathBuf>,
    /// Reads from here are not watched.
    pub(crate) source: Rc<dyn ByteSource>,
    /// All zeros if there is none.
    pub(crate) superblock: Superblock,
    pub(crate) writer: Option<Writer>,
    /// It is read by its URL.
    pub(crate) is_served: bool,
}

impl Medium {
    pub(crate) fn at(path: &Path) -> Result<Self> {
        match Served::named(path) {
            Some(served) => Ok(Self { is_served: true, ..Self::off_disk(served) }),
            None => Self::on_disk(path),
        }
    }

    fn on_disk(path: &Path) -> Result<Self> {
        let disk = Disk::open(path).map_err(|error| Unreadable::CannotOpen(error.to_string()))?;
        let (superblock, locked) =
            (Superblock::read(&Parsed(&disk)).unwrap_or_default(), disk.is_locked());
        // The search is too slow to make for each file of an archive, so it waits for a sign.
        let writer = Writer::of(&superblock, locked, None)
            .and_then(|_| Writer::of(&superblock, locked, writers::process_writing(path)));
        let source = Rc::new(if writer.is_some() { disk.growing() } else { disk });
        Ok(Self { path: Some(path.into()), source, superblock, writer, is_served: false })
    }

    pub(crate) fn in_memory(bytes: Rc<Vec<u8>>) -> Self {
        Self::off_disk(Rc::new(Image(bytes)))
    }

    fn off_disk(source: Rc<dyn ByteSource>) -> Self {
        let superblock = Superblock::read(&Parsed(&*source)).unwrap_or_default();
        let writer = Writer::of(&superblock, false, None);
        Self { path: None, source, superblock, writer, is_served: false }
    }
}
