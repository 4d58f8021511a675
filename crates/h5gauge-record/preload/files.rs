//! What HDF5 will not say later about a file: where a relative name led, and how it is written.

use std::collections::BTreeMap;

/// An open file, as its library knows it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FileKey {
    pub(crate) library: usize,
    /// HDF5 numbers files as it opens them.
    pub(crate) number: u64,
    /// As the program gave it.
    pub(crate) name: Vec<u8>,
}

#[derive(Clone)]
pub(crate) struct File {
    pub(crate) path: Vec<u8>,
    pub(crate) writable: bool,
    pub(crate) swmr: bool,
}

#[derive(Default)]
pub(crate) struct Files {
    by_key: BTreeMap<FileKey, File>,
    /// The last number for each library, name and path.
    latest: BTreeMap<(usize, Vec<u8>, Vec<u8>), u64>,
}

impl Files {
    pub(crate) fn insert(&mut self, key: FileKey, file: File) {
        // A file keeps its number until it is closed, so a new one shows that the old is done with.
        let place = (key.library, key.name.clone(), file.path.clone());
        if let Some(number) = self.latest.insert(place, key.number) {
            self.by_key.remove(&FileKey { number, ..key.clone() });
        }
        self.by_key.insert(key, file);
    }

    pub(crate) fn start_swmr(&mut self, key: &FileKey) {
        self.by_key.get_mut(key).into_iter().for_each(|file| file.swmr = true);
    }

    pub(crate) fn get(&self, key: &FileKey) -> Option<File> {
        self.by_key.get(key).cloned()
    }
}
