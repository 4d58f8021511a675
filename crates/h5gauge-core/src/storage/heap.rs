//! The global heap. The library does not size it, so the driver watches it being read.

use anyhow::Result;
use h5gauge_model::{Geometry, Layout, Selection, Span, text};
use h5gauge_study::storage::DatasetStorage;

use super::Tally;
use crate::chunks::each_chunk;
use crate::ffi::{Dataset, File, HeapUse, Kind, Object, Reading};
use crate::tap::{HEAP_SIGNATURE, Tap};
use crate::types::little_endian;
use crate::walk::walk;

const SMALLEST_COLLECTION: u64 = 4096;
/// About as many bytes can be searched in the time that it takes to open one object's attributes.
const SEARCH_BYTES_PER_OBJECT: u64 = 64 << 10;
const SEARCH_BLOCK: usize = 1 << 18;
const ELEMENTS_PER_READ: u64 = 1 << 16;

/// Fills in the heap's part of the tally, and returns warnings.
pub(super) fn account(tally: &mut Tally<'_>) -> Result<Vec<String>> {
    let tap = &tally.file.tap;
    let has_room = tap.len().saturating_sub(tally.space.total()) >= SMALLEST_COLLECTION;
    let quick_to_rule_out = tap.len() / SEARCH_BYTES_PER_OBJECT <= tally.objects;
    let mut warnings = Vec::new();
    if has_room && !(quick_to_rule_out && search(tap)?.is_empty()) {
        let unreadable = read_variable_length_values(tally)?;
        if let Some(first) = unreadable.first() {
            // Live strings must not pass for dead space, so take every collection in the file as live.
            search(&tally.file.tap)?
                .into_iter()
                .try_for_each(|offset| note_collection(&tally.file.tap, offset))?;
            warnings.push(format!(
                "the variable-length values of {}, such as {}, cannot be read, so the global heap was found by its signature",
                text::counted(unreadable.len() as u64, "object"),
                text::printable(first)
            ));
        }
    }

    let mut end = 0;
    for (offset, size) in tally.file.tap.heaps.borrow().iter() {
        let bytes = little_endian(&size[..tally.sizes.length_bytes.min(size.len())]) as u64;
        // A signature inside another collection, or one with no room after it, is only data.
        if *offset >= end && bytes <= tally.file.tap.len().saturating_sub(tally.space.total()) {
            tally.space.global_heap += bytes;
            tally.map.add_global_heap(*offset, bytes);
            end = offset + bytes;
        }
    }
    Ok(warnings)
}

/// The offset of every heap signature in the file.
fn search(tap: &Tap) -> Result<Vec<u64>> {
    let (finder, mut found) = (memchr::memmem::Finder::new(HEAP_SIGNATURE), Vec::new());
    let mut block = vec![0; SEARCH_BLOCK + HEAP_SIGNATURE.len() - 1];
    for start in (0..tap.len()).step_by(SEARCH_BLOCK) {
        tap.peek(start, &mut block)?;
        found.extend(finder.find_iter(&block).map(|at| start + at as u64));
    }
    Ok(found)
}

fn note_collection(tap: &Tap, offset: u64) -> Result<()> {
    let mut header = [0; 16];
    tap.peek(offset, &mut header)?;
    tap.note_heap(offset, &header);
    Ok(())
}

/// Reads every value that lies in the heap, and returns the objects for which that failed.
fn read_variable_length_values(tally: &mut Tally<'_>) -> Result<Vec<String>> {
    let (file, address_bytes) = (tally.file, tally.sizes.address_bytes);
    let (mut datasets, mut unreadable) = (tally.datasets.iter_mut(), Vec::new());
    walk(file, |found| {
        let (name, mut used) = (found.name(), HeapUse::default());
        let mut outcome = read_attributes(&found.object, address_bytes, &mut used);
        if let Some(storage) = (found.kind == Kind::Dataset).then(|| datasets.next()).flatten() {
            used.object_bytes = 0;
            outcome = outcome.and(read_dataset(
                file,
                &Dataset::of(found.object)?,
                storage,
                address_bytes,
                &mut used,
            ));
            storage.heap_bytes = used.object_bytes;
        }
        unreadable.extend(outcome.err().map(|_| name));
        used.collections.dedup();
        used.collections.iter().try_for_each(|address| {
            note_collection(&file.tap, address.saturating_add(tally.sizes.user_block))
        })
    })?;
    Ok(unreadable)
}

fn read_attributes(object: &Object, address_bytes: usize, used: &mut HeapUse) -> Result<()> {
    for name in object.attribute_names()? {
        let attribute = object.attribute(&name)?;
        if attribute.kind.uses_heap() {
            attribute.read(&mut Vec::new())?.add_heap_use(address_bytes, used);
        }
    }
    Ok(())
}

fn read_dataset(
    file: &File,
    dataset: &Dataset,
    storage: &DatasetStorage,
    address_bytes: usize,
    used: &mut HeapUse,
) -> Result<()> {
    if !dataset.kind.uses_heap() {
        return Ok(());
    }
    // The fill value may lie in the heap too, and this reads it.
    dataset.creation()?;
    let Some(shape) = storage
        .shape
        .as_deref()
        .filter(|_| storage.stored_bytes > 0 && storage.layout != Layout::Virtual)
    else {
        return Ok(());
    };
    anyhow::ensure!(!storage.external, "the pointers lie in other files");

    let mut reading = Reading::default();
    let mut read = |origin: &[u64], block: &[u64]| {
        let spans = (0..shape.len()).map(|axis| {
            Span::range(origin[axis], block[axis].min(shape[axis].saturating_sub(origin[axis])))
        });
        dataset
            .read(&Selection::Slab(spans.collect()), &mut reading)
            .map(|values| values.add_heap_use(address_bytes, used))
    };
    if let Some(chunk) = &storage.chunk_shape {
        // The library's index must not be used while it is being listed.
        let (geometry, mut indices) = (Geometry::new(shape, chunk, 1)?, Vec::new());
        each_chunk(file, dataset, &geometry, |chunk| {
            indices.extend(geometry.index_of(chunk.origin));
            Ok(())
        })?;
        return indices.into_iter().try_for_each(|index| read(&geometry.origin_of(index), chunk));
    }
    let (mut block, mut left) = (shape.to_vec(), ELEMENTS_PER_READ);
    for length in block.iter_mut().rev() {
        *length = (*length).clamp(1, left);
        left /= *length;
    }
    let blocks = Geometry::new(shape, &block, 1)?;
    (0..blocks.chunk_count()).try_for_each(|index| read(&blocks.origin_of(index), &block))
}
