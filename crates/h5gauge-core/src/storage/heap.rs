//! The global heap. The library does not size it, so the driver watches it being read.

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::Result;
use h5gauge_file::Name;
use h5gauge_file::datatype::little_endian;
use h5gauge_file::global_heap::SIGNATURE;
use h5gauge_model::text;

use super::{Tally, heap_values};
use crate::ffi::{Dataset, HeapUse, Kind};
use crate::header_attributes::Shortcut;
use crate::source::{Allowance, ByteSource, Purpose, TooDear, Watcher, skip_for_url};
use crate::walk::walk;

const SMALLEST_COLLECTION: u64 = 4096;
/// About as many bytes can be searched in the time that it takes to open one object's attributes.
const SEARCH_BYTES_PER_OBJECT: u64 = 64 << 10;
const SEARCH_BLOCK: usize = 1 << 18;

/// The collections that have been read: the size field of each, by its offset.
#[derive(Default)]
pub(super) struct Collections(RefCell<BTreeMap<u64, [u8; 8]>>);

impl Watcher for Collections {
    fn saw(&self, purpose: Purpose, offset: u64, bytes: &[u8]) {
        let size = bytes.strip_prefix(SIGNATURE).and_then(<[u8]>::first_chunk);
        if let (Purpose::RawData, Some(size)) = (purpose, size) {
            self.0.borrow_mut().insert(offset, *size);
        }
    }
}

impl Collections {
    /// Takes in a collection that the library has not read.
    fn look_at(&self, source: &dyn ByteSource, offset: u64) -> Result<()> {
        let mut header = [0; 16];
        source.read(offset, &mut header)?;
        self.saw(Purpose::RawData, offset, &header);
        Ok(())
    }
}

/// Fills in the heap's part of the tally. False if some of it may have been missed.
pub(super) fn account(tally: &mut Tally<'_>, collections: &Collections) -> Result<bool> {
    let (source, is_served) = (&*tally.opened.medium.source, tally.opened.medium.is_served);
    let has_room = source.len().saturating_sub(tally.space.total()) >= SMALLEST_COLLECTION;
    let quick_to_rule_out =
        !is_served && source.len() / SEARCH_BYTES_PER_OBJECT <= tally.structure.objects;
    let mut is_whole = true;
    if has_room && !(quick_to_rule_out && search(source)?.is_empty()) {
        let unreadable = read_variable_length_values(tally, collections)?;
        if let Some(first) = unreadable.first().filter(|_| is_served) {
            is_whole = false;
            skip_for_url(format!(
                "The variable-length values of {}, such as {}, were not read, so the global heap may be larger than is said, and dead space was not sought.",
                text::counted(unreadable.len() as u64, "object"),
                text::printable(&first.to_string())
            ));
        } else if let Some(first) = unreadable.first() {
            // Live strings must not pass for dead space, so take every collection in the file as live.
            search(source)?
                .into_iter()
                .try_for_each(|offset| collections.look_at(source, offset))?;
            tally.warnings.push(format!(
                "the variable-length values of {}, such as {}, cannot be read, so the global heap was found by its signature",
                text::counted(unreadable.len() as u64, "object"),
                text::printable(&first.to_string())
            ));
        }
    }

    let mut end = 0;
    for (offset, size) in collections.0.borrow().iter() {
        let bytes = little_endian(&size[..tally.sizes.length_bytes.min(size.len())]) as u64;
        // A signature inside another collection, or one with no room after it, is only data.
        if *offset >= end && bytes <= source.len().saturating_sub(tally.space.total()) {
            tally.space.global_heap += bytes;
            tally.map.add_global_heap(*offset, bytes);
            tally.use_pages(*offset, bytes);
            end = offset + bytes;
        }
    }
    Ok(is_whole)
}

/// The offset of every heap signature in the file.
fn search(source: &dyn ByteSource) -> Result<Vec<u64>> {
    let (finder, mut found) = (memchr::memmem::Finder::new(SIGNATURE), Vec::new());
    let mut block = vec![0; SEARCH_BLOCK + SIGNATURE.len() - 1];
    for start in (0..source.len()).step_by(SEARCH_BLOCK) {
        source.read(start, &mut block)?;
        found.extend(finder.find_iter(&block).map(|at| start + at as u64));
    }
    Ok(found)
}

/// Reads every value that lies in the heap, and returns the objects for which that failed.
fn read_variable_length_values(
    tally: &mut Tally<'_>,
    collections: &Collections,
) -> Result<Vec<Name>> {
    let (opened, address_bytes) = (tally.opened, tally.sizes.address_bytes);
    let (mut datasets, mut unreadable) = (tally.datasets.iter_mut().peekable(), Vec::new());
    let (mut allowance, mut is_used_up) = (Allowance::from_now(), false);
    let mut shortcut = Shortcut::new(&opened.medium);
    walk(opened, |found| {
        let mut used = HeapUse::default();
        let mut outcome =
            heap_values::of_attributes(&found, &mut shortcut, address_bytes, &mut used);
        // A writer may have added a dataset since the first walk.
        let tallied =
            datasets.next_if(|it| found.kind == Kind::Dataset && it.path == found.path.to_string());
        if let Some(storage) = tallied {
            used.object_bytes = 0;
            let dataset = Dataset::of(found.object)?;
            let values = match dataset.datatype().uses_heap() {
                false => Ok(()),
                true if is_used_up => Err(TooDear.into()),
                true => {
                    heap_values::of_dataset(opened, &dataset, storage, &mut used, &mut allowance)
                }
            };
            is_used_up |= values.as_ref().is_err_and(|error| error.is::<TooDear>());
            outcome = outcome.and(values);
            storage.heap_bytes = used.object_bytes;
        }
        unreadable.extend(outcome.err().map(|_| found.path));
        used.collections.dedup();
        used.collections.iter().try_for_each(|address| {
            collections
                .look_at(&*opened.medium.source, address.saturating_add(tally.sizes.user_block))
        })
    })?;
    Ok(unreadable)
}
