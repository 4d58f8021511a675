//! Where the copy goes, and what it must not replace.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow, bail, ensure};
use h5gauge_model::text::printable;

use super::{Source, linked};
use crate::source::{Staged, folder_of};

pub struct Output {
    pub path: PathBuf,
    /// A file that is there already may be replaced.
    pub force: bool,
}

/// Whether both paths lead to one file, by whatever links.
fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|it: Metadata| (it.dev(), it.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

impl Output {
    fn shown(&self) -> String {
        printable(&self.path.to_string_lossy()).into_owned()
    }

    pub fn check(&self, source: &Source) -> Result<()> {
        let shown = self.shown();
        ensure!(
            !is_same_file(&self.path, &source.path),
            "{shown} is this very file, which is never written to. Name another output"
        );
        let is_no_file = self.path.metadata().is_ok_and(|found| !found.is_file());
        if is_no_file || self.path.as_os_str().as_bytes().ends_with(b"/") {
            bail!("{shown} is not a regular file. Name the file to write");
        }
        match self.path.symlink_metadata() {
            Ok(_) if !self.force => bail!("{shown} exists. Name another output, or give --force"),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(self.cannot_write(&error)),
            _ => folder_of(&self.path).metadata().map(drop).map_err(|it| self.cannot_write(&it)),
        }
    }

    /// Fails if replacing the output would take data from the source.
    pub fn check_is_not_linked(&self, source: &Source) -> Result<()> {
        let is_linked = self.path.exists()
            && linked::files(&source.path, &source.description)
                .iter()
                .any(|it| is_same_file(it, &self.path));
        ensure!(
            !is_linked,
            "{} holds data that this file links to. Name another output",
            self.shown()
        );
        Ok(())
    }

    /// Whether names that are relative to the source lead to the same files from here.
    pub fn lies_beside(&self, source: &Source) -> bool {
        is_same_file(folder_of(&self.path), folder_of(&source.path))
    }

    /// The copy is no more open to others than its source.
    pub(super) fn stage(&self, source: &Source) -> Result<Staged> {
        self.check(source)?;
        let mode = source.reader.bytes.metadata()?.mode() & 0o666 | 0o600;
        Staged::in_folder(folder_of(&self.path), mode).map_err(|error| self.cannot_write(&error))
    }

    pub(super) fn publish(&self, staged: Staged, source: &Source) -> Result<()> {
        self.check(source)?;
        staged.publish(&self.path, self.force).map_err(|error| self.cannot_write(&error))
    }

    pub(super) fn cannot_write(&self, error: &io::Error) -> Error {
        anyhow!(
            "cannot write {}: {error}. Check that its folder exists, is writable and has room",
            self.shown()
        )
    }
}

/// Whether something has this path already, be it a link that leads nowhere.
pub fn is_taken(path: &[u8]) -> bool {
    Path::new(OsStr::from_bytes(path)).symlink_metadata().is_ok()
}
