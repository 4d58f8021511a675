//! A file that is being written, and has no name until it is whole.

use std::cell::{Cell, OnceCell};
use std::fs::{File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD};
use tempfile::{Builder, TempPath};

use super::{ByteSource, present};
use crate::progress;

const HIDDEN_PREFIX: &str = ".h5gauge";

pub(crate) struct Staged {
    file: File,
    /// Only where a file cannot be nameless. This one is left behind by a kill.
    hidden_name: Option<TempPath>,
    length: Cell<u64>,
    /// libhdf5 copes badly with a write that fails, so it is never told of one.
    failure: OnceCell<io::Error>,
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

fn path_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

#[cfg(target_os = "linux")]
fn nameless(folder: &Path, mode: u32) -> Option<File> {
    use rustix::fs::{Mode, OFlags};
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(mode)).ok()?.into();
    Some(file).filter(|file| path_of(file).exists())
}

#[cfg(not(target_os = "linux"))]
fn nameless(_: &Path, _: u32) -> Option<File> {
    None
}

impl Staged {
    pub(crate) fn in_folder(folder: &Path, mode: u32) -> io::Result<Self> {
        let (file, hidden_name) = match nameless(folder, mode) {
            Some(file) => (file, None),
            None => {
                let permissions = Permissions::from_mode(mode);
                let made = Builder::new()
                    .prefix(HIDDEN_PREFIX)
                    .permissions(permissions)
                    .tempfile_in(folder);
                let (file, name) = made.map_err(|error| error.kind())?.into_parts();
                (file, Some(name))
            }
        };
        Ok(Self { file, hidden_name, length: Cell::new(0), failure: OnceCell::new() })
    }

    /// A path by which this process can open it again.
    pub(crate) fn path(&self) -> PathBuf {
        self.hidden_name.as_deref().map_or_else(|| path_of(&self.file), Path::to_path_buf)
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    pub(crate) fn write(&self, offset: u64, bytes: &[u8]) {
        let end = self.length.get().max(offset + bytes.len() as u64);
        self.attempt(end, || self.file.write_all_at(bytes, offset));
    }

    pub(crate) fn resize(&self, length: u64) {
        self.attempt(length, || self.file.set_len(length));
    }

    fn attempt(&self, new_length: u64, change: impl FnOnce() -> io::Result<()>) {
        // A slow disk is not a library that is stuck.
        let was_in_library = progress::set_in_library(false);
        if self.failure.get().is_none() {
            match change() {
                Ok(()) => self.length.set(new_length),
                Err(error) => _ = self.failure.set(error),
            }
        }
        progress::set_in_library(was_in_library);
    }

    /// The first write that failed.
    pub(crate) fn failure(&self) -> Option<&io::Error> {
        self.failure.get()
    }

    /// Gives it its name in one step. Unless `replace`, that fails if the name is taken.
    pub(crate) fn publish(self, path: &Path, replace: bool) -> io::Result<()> {
        let (own_path, folder) = (self.path(), folder_of(path));
        let link = |name: &Path| {
            io::Result::Ok(rustix::fs::linkat(CWD, &own_path, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
        };
        match (self.hidden_name, replace) {
            (Some(name), true) => name.persist(path)?,
            (Some(name), false) => name.persist_noclobber(path)?,
            (None, true) => {
                Builder::new().prefix(HIDDEN_PREFIX).make_in(folder, link)?.persist(path)?
            }
            (None, false) => link(path)?,
        }
        // Not every file system can sync a folder.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl ByteSource for Staged {
    fn len(&self) -> u64 {
        self.length.get()
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        progress::beat();
        self.file.read_exact_at(present(self.len(), offset, buffer), offset)
    }
}
