//! What the core finds out about a file for a check.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::cloud::Listing;
use crate::storage::{self, DatasetStorage, Rewrites};
use crate::{Dataset, Description, Name, Object};

pub struct Examined {
    pub description: Description,
    pub storage: storage::Report,
    pub rewrites: Rewrites,
    /// Where each soft or external link leads, by its path.
    pub leads: HashMap<Name, Lead>,
    /// What virtual and external datasets draw on.
    pub elsewhere: Vec<(Name, Elsewhere)>,
    /// For a dataset with an unusual filter, by its address: a bit for each step that no chunk went through.
    pub unused_filters: HashMap<u64, u32>,
    /// Only if the rules of CMIP7 were asked for.
    pub packing: Option<Packing>,
    /// Only if the rules for a bucket were.
    pub listing: Option<Listing>,
}

pub enum Lead {
    Nowhere,
    /// The address of an object in this file.
    Here(u64),
    /// A dataset in another file.
    Dataset(Box<Object>),
    /// A group or a type in another file.
    Other,
    /// Into a file that a served one names.
    Unfollowed,
}

pub enum Elsewhere {
    /// A virtual dataset's sources in other files: one for each way in which they are stored.
    Sources(Vec<Object>),
    /// The first of a virtual dataset's sources that is not found, and how many are not.
    MissingSource {
        file: Name,
        dataset: Name,
        count: u64,
    },
    /// Its sources are named by a pattern, or are virtual themselves.
    UnfollowedSources,
    /// It lies in a served file, and its data in others.
    UnfollowedFiles,
    MissingRawFile(Name, Absence),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    Gone,
    /// It lies beside the HDF5 file, where the library does not look.
    Beside,
}

/// The order of a file's chunks and their indexes. Each is `None` if the file has none.
#[derive(Clone, Copy, Default)]
pub struct Packing {
    pub first_chunk: Option<u64>,
    pub last_index_node: Option<u64>,
}

impl Packing {
    pub fn has_late_index(self) -> bool {
        self.first_chunk.is_some_and(|chunk| self.last_index_node > Some(chunk))
    }
}

/// What came of decoding a share of a file's chunks.
#[derive(Default, Serialize, Deserialize)]
pub struct Decoded {
    pub chunks: u64,
    pub corrupt: Vec<Corrupt>,
    /// Datasets, each with the filter that h5gauge lacks.
    pub undecodable: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub struct Corrupt {
    pub dataset: String,
    pub count: u64,
    pub stored_bytes: u64,
    /// The coordinates of the first few.
    pub first: Vec<Vec<u64>>,
}

impl Corrupt {
    pub const NAMED: usize = 100;
}

impl Decoded {
    /// Adds another share of the same file.
    pub fn merge(&mut self, share: Self) {
        self.chunks += share.chunks;
        self.undecodable = share.undecodable;
        self.corrupt.extend(share.corrupt);
        self.corrupt.sort_by(|a, b| a.dataset.cmp(&b.dataset));
        self.corrupt.dedup_by(|later, kept| {
            let is_same = later.dataset == kept.dataset;
            if is_same {
                kept.count += later.count;
                kept.stored_bytes += later.stored_bytes;
                kept.first.append(&mut later.first);
            }
            is_same
        });
        for corrupt in &mut self.corrupt {
            corrupt.first.sort();
            corrupt.first.truncate(Corrupt::NAMED);
        }
    }
}

impl Examined {
    /// The description and the storage report list datasets in one order.
    pub fn datasets(&self) -> impl Iterator<Item = (&Object, &Dataset, &DatasetStorage)> {
        let both = self.description.datasets().zip(&self.storage.datasets);
        both.map(|((object, dataset), storage)| (object, dataset, storage))
    }
}
