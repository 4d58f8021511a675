//! What can be learnt of a file without the library.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use h5gauge_file::{Superblock, Unreadable, Writer};

use crate::source::{ByteSource, Disk, Image, Parsed};
use crate::writers;

/// A file's bytes, and what is known of it before the library has seen them.
pub(crate) struct Medium {
    pub(crate) path: Option<PathBuf>,
    /// Reads from here are not watched.
    pub(crate) source: Rc<dyn ByteSource>,
    /// All zeros if there is none.
    pub(crate) superblock: Superblock,
    pub(crate) writer: Option<Writer>,
}

impl Medium {
    pub(crate) fn on_disk(path: &Path) -> Result<Self> {
        let disk = Disk::open(path).map_err(|error| Unreadable::CannotOpen(error.to_string()))?;
        let (superblock, locked) =
            (Superblock::read(&Parsed(&disk)).unwrap_or_default(), disk.is_locked());
        // The search is too slow to make for each file of an archive, so it waits for a sign.
        let writer = Writer::of(&superblock, locked, None)
            .and_then(|_| Writer::of(&superblock, locked, writers::process_writing(path)));
        let source = Rc::new(if writer.is_some() { disk.growing() } else { disk });
        Ok(Self { path: Some(path.into()), source, superblock, writer })
    }

    pub(crate) fn in_memory(bytes: Rc<Vec<u8>>) -> Self {
        let image = Image(bytes);
        let superblock = Superblock::read(&Parsed(&image)).unwrap_or_default();
        let writer = Writer::of(&superblock, false, None);
        Self { path: None, source: Rc::new(image), superblock, writer }
    }
}
