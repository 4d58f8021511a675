//! Opens a file, or says what keeps it from opening.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use h5gauge_file::{Superblock, Writer};

use crate::blame;
use crate::ffi::{File, Merging};
use crate::medium::Medium;
use crate::source::{Disk, Heartbeat, Parsed, Watched, Watcher};

/// A user's file, or a fixture in memory.
#[derive(Clone, Debug)]
pub enum Origin {
    Path(PathBuf),
    Image(Rc<Vec<u8>>),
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
        match self {
            Self::Path(path) => Medium::at(path),
            Self::Image(image) => Ok(Medium::in_memory(image.clone())),
        }
    }

    pub(crate) fn open(&self) -> Result<Opened> {
        self.open_watched(Vec::new())
    }

    pub(crate) fn open_watched(&self, watchers: Vec<Rc<dyn Watcher>>) -> Result<Opened> {
        self.open_with(watchers, Merging::AsByDefault)
    }

    pub(crate) fn open_with(
        &self,
        watchers: Vec<Rc<dyn Watcher>>,
        merging: Merging,
    ) -> Result<Opened> {
        let medium = self.medium()?;
        let source =
            watchers.into_iter().fold(Heartbeat::around(medium.source.clone()), Watched::around);
        let name = medium.path.as_deref().unwrap_or(Path::new("fixture"));
        let swmr = medium.writer.as_ref().is_some_and(Writer::allows_swmr_readers);
        match File::open(name, source, swmr, merging) {
            Ok(file) => Ok(Opened { file, medium }),
            Err(error) => Err(blame::for_opening(&medium, error)),
        }
    }
}

pub fn looks_like_hdf5(path: &Path) -> bool {
    Disk::open(path).is_ok_and(|disk| Superblock::find(&Parsed(&disk)).is_some())
}
