//! What a rewrite is to change. The engine draws up a [`Plan`], and the core carries it out.

mod command;
mod narrow;
mod recipe;

use std::collections::{BTreeMap, BTreeSet};

pub use command::Command;
use h5gauge_model::Layout;
use h5gauge_model::text::printable;
pub use narrow::ValueRange;
pub use recipe::{Recipe, Step};

use crate::filter::FLETCHER32;
use crate::header::Header;
use crate::{Dataset, Description, Format, Link, LinkTarget, Name, Object, Type};

/// Contiguous data is handled in slabs of this size, and gets chunks of it if it needs some.
const SLAB_BYTES: u64 = 1 << 20;

/// Past this, chunks serve partial reads too.
const LARGEST_TO_UNCHUNK: u64 = 64 << 10;

/// Objects go by their addresses in the source. All that is not named here is copied as stored.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub changes: BTreeMap<u64, Change>,
    /// Groups to write in the style of HDF5 1.8, which indexes their names.
    pub indexed_groups: BTreeSet<u64>,
    /// Every chunk index is a version 1 B-tree, and lies before the first chunk.
    pub indexes_first: bool,
    /// Every chunk index is of the kinds that HDF5 1.10 added, which are small for few chunks.
    pub newer_indexes: bool,
    /// Space is not handed out in pages, even if the source's is.
    pub drops_pages: bool,
    /// Space is handed out in pages of this size, and the metadata fills the first ones.
    pub page_bytes: Option<u64>,
}

/// A dataset's new layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// `None` makes it contiguous.
    pub chunks: Option<Vec<u64>>,
    /// `None` keeps its filters.
    pub recipe: Option<Recipe>,
}

/// What a file stores of one dataset.
#[derive(Clone, Debug, Default)]
pub struct Holding {
    pub stored_bytes: u64,
    pub chunks: u64,
    pub largest_chunk_bytes: u64,
    pub index_bytes: u64,
    /// The name of a filter of the dataset's that cannot be decoded here.
    pub missing_filter: Option<String>,
}

/// What a version 1 B-tree over this many chunks takes, if a split leaves `per_node` in each node.
pub fn btree_bytes(chunks: u64, rank: usize, per_node: u64) -> u64 {
    const NODE_ENTRIES: u64 = 64;
    let (mut entries, mut nodes) = (chunks, u64::from(chunks > 0));
    while entries > NODE_ENTRIES {
        entries = entries.div_ceil(per_node) + 1;
        nodes += entries;
    }
    let key_bytes = 16 + 8 * rank as u64;
    nodes.saturating_mul(24 + key_bytes + NODE_ENTRIES * (8 + key_bytes))
}

impl Plan {
    /// The chunks that a dataset is to have, changed or not.
    pub fn chunks_of<'a>(&'a self, object: &Object, dataset: &'a Dataset) -> Option<&'a [u64]> {
        self.changes
            .get(&object.address)
            .map_or(&dataset.creation.chunks, |it| &it.chunks)
            .as_deref()
    }

    /// No data gets its place before it is written, which would be among the metadata.
    pub fn allocates_late(&self) -> bool {
        self.indexes_first || self.page_bytes.is_some()
    }

    /// The oldest release that reads what has been asked for.
    pub fn oldest_reader(&self) -> Format {
        match (self.newer_indexes || self.page_bytes.is_some(), self.indexed_groups.is_empty()) {
            (true, _) => Format::V110,
            (false, false) => Format::V108,
            (false, true) => Format::Earliest,
        }
    }
}

impl Description {
    /// The files that its links, virtual datasets and external storage name.
    pub fn other_files(&self) -> BTreeSet<&Name> {
        let linked = self.links().filter_map(|(_, link)| match &link.target {
            LinkTarget::External { file, .. } => Some(file),
            _ => None,
        });
        let holding_data = self.datasets().flat_map(|(_, Dataset { creation, .. })| {
            let sources = creation.sources.iter().map(|source| &source.file);
            sources.chain(creation.raw_files.iter().map(|file| &file.name))
        });
        linked.chain(holding_data).filter(|name| **name != *".").collect()
    }
}

impl Link {
    /// Why no copy of it can be made, as a clause.
    pub fn obstacle_to_copying(&self) -> Option<String> {
        let LinkTarget::UserDefined(class) = self.target else { return None };
        Some(format!("it is a link of class {class}, which only its own program can make"))
    }
}

impl Type {
    /// Whether its stored bytes hold addresses, and so mean nothing in another file.
    pub fn is_indirect(&self) -> bool {
        self.uses_heap() || self.holds_references()
    }
}

impl Dataset {
    /// Why it can be given no other chunks or filters, as a clause.
    pub fn obstacle_to_changing(&self, holding: &Holding) -> Option<String> {
        Some(match &holding.missing_filter {
            _ if self.creation.layout == Layout::Virtual => "it is virtual".into(),
            _ if self.creation.is_external() => "its data lies in other files".into(),
            _ if self.space.shape().is_empty() => "it has no axes".into(),
            Some(filter) => format!("it uses {}, which h5gauge cannot decode", printable(filter)),
            None if self.space.max_dims.contains(&Some(0)) => "it can hold no element".into(),
            None => return None,
        })
    }

    /// Why no copy of it can be made, as a clause. Addresses must be read, and written anew.
    pub fn obstacle_to_copying(&self, holding: &Holding) -> Option<String> {
        match &holding.missing_filter {
            _ if !self.datatype.is_indirect() => None,
            _ if self.creation.is_external() => {
                Some("it keeps addresses of this file in other files".into())
            }
            Some(filter) if holding.stored_bytes > 0 => Some(format!(
                "it holds addresses under {}, which h5gauge cannot decode",
                printable(filter)
            )),
            _ => None,
        }
    }

    pub fn has_filter(&self, id: u32) -> bool {
        self.creation.filters.iter().any(|filter| filter.id == id)
    }

    /// `None` unless it is small, and can be contiguous in no more than the bytes that it now takes.
    pub fn saving_if_unchunked(&self, chunked_bytes: u64) -> Option<u64> {
        let bytes = self.space.elements()?.saturating_mul(self.datatype.bytes_in_file(8));
        let is_free =
            bytes <= LARGEST_TO_UNCHUNK && !self.can_grow() && !self.has_filter(FLETCHER32);
        chunked_bytes.checked_sub(bytes).filter(|_| is_free)
    }

    /// Only a chunked dataset can.
    pub fn can_grow(&self) -> bool {
        self.growing_axis().is_some()
    }

    /// The first axis along which it can grow.
    pub(crate) fn growing_axis(&self) -> Option<usize> {
        let mut axes = self.space.shape().iter().zip(&self.space.max_dims);
        axes.position(|(length, max)| Some(*length) != *max)
    }

    /// Its chunks, or else the slabs in which it is handled.
    pub fn piece_shape(&self) -> Vec<u64> {
        self.creation.chunks.clone().unwrap_or_else(|| self.slab_shape())
    }

    /// The shape of one chunk that holds it all.
    pub fn whole_shape(&self) -> Vec<u64> {
        self.space.shape().iter().map(|length| (*length).max(1)).collect()
    }

    /// A shape whose elements lie together in row-major order, and that divides the array evenly.
    pub fn slab_shape(&self) -> Vec<u64> {
        let mut room = (SLAB_BYTES / self.datatype.bytes.max(1) as u64).max(1);
        let mut shape = self.space.shape().to_vec();
        for length in shape.iter_mut().rev() {
            let whole = (*length).max(1);
            *length = whole.div_ceil(whole.div_ceil(room));
            room = (room / whole).max(1);
        }
        shape
    }

    /// The bytes that a block of this shape takes in memory.
    pub fn bytes_of(&self, shape: &[u64]) -> u64 {
        shape.iter().fold(self.datatype.bytes as u64, |bytes, length| bytes.saturating_mul(*length))
    }

    /// The bytes that a block of this shape takes in a file, with no filter.
    pub fn stored_bytes_of(&self, shape: &[u64]) -> u64 {
        shape.iter().copied().fold(self.datatype.bytes_in_file(8), u64::saturating_mul)
    }

    /// How many chunks of this shape cover the array.
    pub fn chunks_to_cover(&self, chunk: &[u64]) -> u64 {
        let along = self.space.shape().iter().zip(chunk).map(|(all, one)| all.div_ceil(*one));
        along.fold(1, u64::saturating_mul)
    }

    /// No more chunks of this shape than these are needed for what is stored.
    pub fn chunks_at_most(&self, holding: &Holding, chunk: &[u64]) -> u64 {
        let Some(old) = &self.creation.chunks else {
            return if holding.stored_bytes > 0 { self.chunks_to_cover(chunk) } else { 0 };
        };
        let straddles = |old: u64, new: u64| !old.is_multiple_of(new) && !new.is_multiple_of(old);
        let touched = old
            .iter()
            .zip(chunk)
            .map(|(old, new)| old.div_ceil(*new) + u64::from(straddles(*old, *new)));
        touched.fold(holding.chunks, u64::saturating_mul).min(self.chunks_to_cover(chunk))
    }

    /// What its stored values take once they are decoded.
    pub fn decoded_bytes(&self, holding: &Holding) -> u64 {
        match &self.creation.chunks {
            Some(chunk) => self.bytes_of(chunk).saturating_mul(holding.chunks),
            None => holding.stored_bytes,
        }
    }
}

impl Header {
    /// The oldest release that reads these versions.
    pub fn oldest_reader(&self) -> Format {
        match (self.layout_version.unwrap_or(0), self.datatype_version.unwrap_or(0)) {
            _ if self.mapping_version > Some(0) => Format::V200,
            (5.., _) | (_, 5..) => Format::V200,
            (_, 4) => Format::V112,
            (4, _) => Format::V110,
            (_, 3) => Format::V108,
            _ if self.version > 1 || self.dataspace_version > Some(1) => Format::V108,
            _ => Format::Earliest,
        }
    }
}
