//! Opens a file, or says what keeps it from opening.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use h5gauge_file::{Superblock, Unreadable, Writer};

use crate::ffi::File;
use crate::source::{ByteSource, Disk, Heartbeat, Image, Parsed, Watched, Watcher};
use crate::{blame, writers};

/// A user's file, or a fixture in memory.
#[derive(Clone, Debug)]
pub enum Origin {
    Path(PathBuf),
    Image(Rc<Vec<u8>>),
}

/// A file's bytes, and what is known of it before the library has seen them.
pub(crate) struct Medium {
    pub(crate) path: Option<PathBuf>,
    /// Reads from here are not watched.
    pub(crate) source: Rc<dyn ByteSource>,
    /// All zeros if there is none.
    pub(crate) superblock: Superblock,
    pub(crate) writer: Option<Writer>,
}

/// A file that the library has open.
pub(crate) struct Opened {
    pub(crate) file: File,
    pub(crate) medium: Medium,
}

impl Origin {
    pub fn image(bytes: Vec<u8>) -> Self {
        Self::Image(Rc::new(bytes))
    }

    pub(crate) fn medium(&self) -> Result<Medium> {
        let superblock_of = |source| Superblock::read(&Parsed(source)).unwrap_or_default();
        match self {
            Self::Image(image) => {
                let image = Image(image.clone());
                let superblock = superblock_of(&image);
                let writer = Writer::of(&superblock, false, None);
                Ok(Medium { path: None, source: Rc::new(image), superblock, writer })
            }
            Self::Path(path) => {
                let disk =
                    Disk::open(path).map_err(|error| Unreadable::CannotOpen(error.to_string()))?;
                let (superblock, locked) = (superblock_of(&disk), disk.is_locked());
                // The search is too slow to make for each file of an archive, so it waits for a sign.
                let writer = Writer::of(&superblock, locked, None)
                    .and_then(|_| Writer::of(&superblock, locked, writers::process_writing(path)));
                let source = Rc::new(if writer.is_some() { disk.growing() } else { disk });
                Ok(Medium { path: Some(path.clone()), source, superblock, writer })
            }
        }
    }

    pub(crate) fn open(&self) -> Result<Opened> {
        self.open_watched(&[])
    }

    pub(crate) fn open_watched(&self, watchers: &[Rc<dyn Watcher>]) -> Result<Opened> {
        let medium = self.medium()?;
        let source = watchers
            .iter()
            .cloned()
            .fold(Heartbeat::around(medium.source.clone()), Watched::around);
        let name = medium.path.as_deref().unwrap_or(Path::new("fixture"));
        let swmr = medium.writer.as_ref().is_some_and(Writer::allows_swmr_readers);
        match File::open(name, source, swmr) {
            Ok(file) => Ok(Opened { file, medium }),
            Err(error) => Err(blame::for_opening(&medium, error)),
        }
    }
}

pub fn looks_like_hdf5(path: &Path) -> bool {
    Disk::open(path).is_ok_and(|disk| Superblock::find(&Parsed(&disk)).is_some())
}
