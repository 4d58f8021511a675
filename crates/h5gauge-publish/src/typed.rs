//! Reads the files that people type, or might have replaced.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use h5gauge_model::{limits, text};
use h5gauge_report::source::Source;

use crate::markers;

/// Reads a file that people type. Errors call it `name`.
pub fn read_source(path: &Path, name: &str) -> Result<Source> {
    read_source_up_to(path, name, limits::TYPED_FILE_BYTES)
}

#[doc(hidden)]
pub fn read_source_up_to(path: &Path, name: &str, most_bytes: u64) -> Result<Source> {
    let name = &*text::printable(name);
    let read = || {
        ensure!(std::fs::metadata(path)?.is_file(), "it is not a regular file");
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(most_bytes + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = read()
        .map_err(|error| anyhow!("{name}: cannot read it: {error}. Create or restore the file"))?;
    ensure!(
        bytes.len() as u64 <= most_bytes,
        "{name}: it is over {}. Shorten it",
        text::bytes(most_bytes)
    );
    let valid = std::str::from_utf8(&bytes).map_or_else(|error| error.valid_up_to(), str::len);
    // UTF-16 without a byte-order mark passes for UTF-8, but is full of NULs.
    let valid = bytes[..valid].iter().position(|byte| *byte == 0).unwrap_or(valid);
    let line = bytes[..valid].iter().filter(|byte| **byte == b'\n').count() + 1;
    ensure!(valid == bytes.len(), "{name}:{line}: this is not UTF-8 text. Save the file as UTF-8");
    Ok(Source::new(name, &String::from_utf8_lossy(&bytes)))
}

/// Reads a typed file whose words will be published, by its path from the root.
pub(crate) fn read_typed(root: &Path, name: &str) -> Result<Source> {
    let source = read_source(&root.join(name), name)?;
    markers::check(&source.name, source.text.as_bytes()).map(|()| source)
}

/// Opens only a regular file, since a pipe would wait for ever.
pub(crate) fn read_if_regular(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| std::fs::read(path).ok())?
}
