//! A user's file. It is opened read-only.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::{ByteSource, present};

pub(crate) struct Disk {
    file: File,
    length: u64,
    grows: bool,
}

impl Disk {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        // Opening a pipe would wait for ever.
        let facts = std::fs::metadata(path)?;
        if !facts.is_file() {
            let what = if facts.is_dir() { "it is a folder" } else { "it is not a regular file" };
            return Err(io::Error::other(what));
        }
        Ok(Self { file: File::open(path)?, length: facts.len(), grows: false })
    }

    /// The same file, with its length looked up anew each time.
    pub(crate) fn growing(self) -> Self {
        Self { grows: true, ..self }
    }

    /// Whether a program holds the lock that HDF5 takes to write. Ours is let go at once, since it
    /// would keep a writer from opening the file.
    pub(crate) fn is_locked(&self) -> bool {
        let attempt = self.file.try_lock_shared().map(|()| self.file.unlock());
        matches!(attempt, Err(TryLockError::WouldBlock))
    }
}

impl ByteSource for Disk {
    fn len(&self) -> u64 {
        let now = self.grows.then(|| self.file.metadata().ok()).flatten();
        now.map_or(self.length, |facts| facts.len())
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(present(self.len(), offset, buffer), offset)
    }
}
