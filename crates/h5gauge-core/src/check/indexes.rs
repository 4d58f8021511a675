//! What only a dataset's list of chunks can tell.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use h5gauge_file::check::Packing;
use h5gauge_file::{Creation, Description};

use crate::chunks::each_affordable_chunk;
use crate::ffi::{ChunkEntry, Dataset, Object};
use crate::open::Opened;
use crate::source::{Purpose, Watcher, skip_for_url};
use crate::{Origin, blame};

/// Shows each chunk of the chosen datasets, with the dataset's address. Gives the addresses of
/// those that were too dear to list to the end.
fn each_chunk_of(
    opened: &Opened,
    file: &Description,
    is_chosen: impl Fn(&Creation) -> bool,
    mut each: impl FnMut(u64, ChunkEntry<'_>),
) -> Result<Vec<u64>> {
    let mut unlisted = Vec::new();
    for (object, described) in file.datasets().filter(|it| is_chosen(&it.1.creation)) {
        let Some(shape) = &described.creation.chunks else { continue };
        let mut list = || {
            let dataset = Dataset::of(Object::at_address(&opened.file, object.address)?)?;
            each_affordable_chunk(opened, &dataset, shape, |chunk| {
                each(object.address, chunk);
                Ok(())
            })
        };
        let blame = |error| blame::for_reading(&opened.medium, Some(&object.path), error);
        unlisted.extend((!list().map_err(blame)?).then_some(object.address));
    }
    Ok(unlisted)
}

/// A chunk's mask has a bit for each filter that it skipped.
pub(super) fn unused_filters(opened: &Opened, file: &Description) -> Result<HashMap<u64, u32>> {
    let is_unusual = |it: &Creation| it.filters.iter().any(|filter| !filter.is_universal());
    let unusual = file.datasets().filter(|it| is_unusual(&it.1.creation));
    let mut unused: HashMap<_, _> = unusual.map(|it| (it.0.address, u32::MAX)).collect();
    let unlisted = each_chunk_of(opened, file, is_unusual, |address, chunk| {
        unused.entry(address).and_modify(|mask| *mask &= chunk.filter_mask);
    })?;
    unused.retain(|address, _| !unlisted.contains(address));
    Ok(unused)
}

/// The offset of the last structure of a chunk index that the library has read.
#[derive(Default)]
struct LastIndexNode(Cell<Option<u64>>);

impl Watcher for LastIndexNode {
    fn saw(&self, purpose: Purpose, offset: u64, bytes: &[u8]) {
        // B-trees serve groups and attributes too, so their type must say "chunks".
        let is_index = matches!(
            bytes.split_first_chunk(),
            Some(
                (b"TREE", [1, ..])
                    | (b"BTHD" | b"BTIN" | b"BTLF", [_, 10 | 11, ..])
                    | (b"FAHD" | b"FADB" | b"EAHD" | b"EAIB" | b"EASB" | b"EADB", _)
            )
        );
        if is_index && purpose != Purpose::RawData {
            self.0.update(|last| last.max(Some(offset)));
        }
    }
}

pub fn packing(origin: &Origin, file: &Description) -> Result<Packing> {
    let (nodes, mut first_chunk) = (Rc::<LastIndexNode>::default(), None::<u64>);
    let opened = origin.open_watched(vec![nodes.clone()])?;
    opened.file.limit_metadata_cache(crate::walk::METADATA_CACHE_BYTES)?;
    let unlisted = each_chunk_of(
        &opened,
        file,
        |_| true,
        |_, chunk| {
            first_chunk = Some(first_chunk.map_or(chunk.offset, |first| first.min(chunk.offset)));
        },
    )?;
    if !unlisted.is_empty() {
        skip_for_url("CMIP7's rule on metadata was held only against the chunks that were listed.");
    }
    Ok(Packing { first_chunk, last_index_node: nodes.0.get() })
}
