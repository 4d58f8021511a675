//! The files that a file draws on, at any remove.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use h5gauge_file::{Description, Name};

use crate::source::folder_of;
use crate::{Origin, describe};

/// Every file that the library might take for one of them, in whichever place it looks.
pub(super) fn files(path: &Path, file: &Description) -> BTreeSet<PathBuf> {
    let named_by = |path: &Path, file: &Description| {
        Vec::from_iter(
            file.other_files().into_iter().flat_map(|it| candidates(it, folder_of(path))),
        )
    };
    let (mut waiting, mut found) = (named_by(path, file), BTreeSet::new());
    while let Some(path) = waiting.pop() {
        let is_new = path.canonicalize().is_ok_and(|real| found.insert(real));
        // What cannot be described, such as a raw file, leads no further.
        if is_new && let Ok(file) = describe(&Origin::Path(path.clone()), 0) {
            waiting.extend(named_by(&path, &file));
        }
    }
    found
}

fn candidates(name: &Name, folder: &Path) -> Vec<PathBuf> {
    let (whole, leaf) = (OsStr::from_bytes(&name.0), OsStr::from_bytes(name.leaf()));
    let places = [whole.into(), folder.join(whole), leaf.into(), folder.join(leaf)];
    places.iter().flat_map(|place: &PathBuf| matching(place)).collect()
}

/// In the name of a virtual dataset's source, `%b` stands for a number and `%%` for a per cent sign.
fn matching(pattern: &Path) -> Vec<PathBuf> {
    pattern.iter().fold(vec![PathBuf::new()], |starts, part| {
        let mut pieces = part.as_bytes().split(|byte| *byte == b'%');
        let (first, last) = (pieces.next().unwrap_or_default(), pieces.next_back());
        let Some(last) = last.map(|it| it.strip_prefix(b"b").unwrap_or(it)) else {
            return starts.iter().map(|start| start.join(part)).collect();
        };
        let entries = starts.iter().filter_map(|start| Path::new(".").join(start).read_dir().ok());
        let fits = |name: &[u8]| {
            name.starts_with(first) && name.ends_with(last) || name == part.as_bytes()
        };
        entries
            .flatten()
            .flatten()
            .filter(|it| fits(it.file_name().as_bytes()))
            .map(|it| it.path())
            .collect()
    })
}
