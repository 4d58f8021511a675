//! Writes a file whole or not at all.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

fn cannot_write(path: &Path) -> String {
    format!(
        "cannot write {}. Check that its folder exists, is writable and has room",
        path.display()
    )
}

/// A temporary file beside `path`, with the permissions that a new file would get.
pub(crate) fn staged(path: &Path) -> Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    let staged = tempfile::Builder::new()
        .prefix(".h5gauge")
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile_in(folder);
    staged.map_err(|error| std::io::Error::from(error.kind())).with_context(|| cannot_write(path))
}

pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut staged = staged(path)?;
    staged
        .as_file_mut()
        .write_all(bytes)
        .and_then(|()| Ok(staged.persist(path)?))
        .map(drop)
        .with_context(|| cannot_write(path))
}
