//! Reads variable-length values to learn what they take, a little at a time.

use anyhow::{Result, ensure};
use h5gauge_file::storage::DatasetStorage;
use h5gauge_model::{Layout, Selection, Span};

use crate::chunks::each_chunk;
use crate::ffi::{Dataset, HeapUse, OverBudget, Reading};
use crate::header_attributes::Shortcut;
use crate::open::Opened;
use crate::progress;
use crate::source::Allowance;
use crate::walk::Found;

const MOST_ELEMENTS: u64 = 1 << 16;
/// What the values of one read may take, unless it is of a single element.
const BUDGET_BYTES: usize = 1 << 20;

pub(super) fn of_attributes(
    Found { object, address, .. }: &Found,
    shortcut: &mut Shortcut<'_>,
    address_bytes: usize,
    used: &mut HeapUse,
) -> Result<()> {
    let names = object.attribute_names()?;
    if names.is_empty() {
        return Ok(());
    }
    let done = shortcut.add_collections(object, *address, &mut used.collections);
    for (name, _) in names.into_iter().filter(|(name, _)| done.binary_search(name).is_err()) {
        let attribute = object.attribute(&name)?;
        if attribute.datatype().uses_heap() {
            attribute.read(&mut Vec::new())?.add_heap_use(address_bytes, used);
        }
    }
    Ok(())
}

/// For one whose type uses the heap.
pub(super) fn of_dataset(
    opened: &Opened,
    dataset: &Dataset,
    storage: &DatasetStorage,
    used: &mut HeapUse,
    allowance: &mut Allowance,
) -> Result<()> {
    // The fill value may lie in the heap too, and this reads it.
    dataset.creation()?;
    if storage.stored_bytes == 0 || storage.layout == Layout::Virtual {
        return Ok(());
    }
    ensure!(!storage.external, "the pointers lie in other files");
    allowance.check_room_for(storage.stored_bytes)?;

    let shape = dataset.space().shape();
    let address_bytes = opened.medium.superblock.addressing.address_bytes;
    let mut reader = Batches {
        dataset,
        address_bytes,
        used,
        allowance,
        reading: Reading::default(),
        elements: MOST_ELEMENTS,
    };
    let Some(chunk_shape) = &storage.chunk_shape else {
        return reader.read(shape.iter().map(|length| Span::range(0, *length)).collect());
    };
    // The library's index must not be used while it is being listed.
    let mut origins = Vec::new();
    each_chunk(opened, dataset, chunk_shape, |chunk| {
        reader.allowance.check()?;
        origins.extend_from_slice(chunk.origin);
        Ok(())
    })?;
    let chunk_bytes = chunk_shape.iter().copied().fold(storage.element_bytes, u64::saturating_mul);
    origins.chunks(shape.len().max(1)).try_for_each(|origin| {
        let inside = |axis: usize| chunk_shape[axis].min(shape[axis].saturating_sub(origin[axis]));
        let spans = (0..shape.len()).map(|axis| Span::range(origin[axis], inside(axis))).collect();
        progress::handling(chunk_bytes, || reader.read(spans))
    })
}

/// Reads boxes of a dataset in batches that shrink and grow with the size of its values.
struct Batches<'a> {
    dataset: &'a Dataset,
    address_bytes: usize,
    used: &'a mut HeapUse,
    allowance: &'a mut Allowance,
    reading: Reading,
    /// The most to read at once.
    elements: u64,
}

impl Batches<'_> {
    fn read(&mut self, spans: Vec<Span>) -> Result<()> {
        let elements = spans.iter().map(Span::elements).fold(1, u64::saturating_mul);
        if elements <= self.elements && self.try_whole(&spans, elements)? {
            return Ok(());
        }
        let Some(axis) = spans.iter().position(|span| span.count > 1) else { return Ok(()) };
        let Span { start, count, .. } = spans[axis];
        for half in
            [Span::range(start, count / 2), Span::range(start + count / 2, count - count / 2)]
        {
            let mut spans = spans.clone();
            spans[axis] = half;
            self.read(spans)?;
        }
        Ok(())
    }

    /// False if the values take too much memory.
    fn try_whole(&mut self, spans: &[Span], elements: u64) -> Result<bool> {
        self.allowance.check()?;
        self.reading.budget = (elements > 1).then_some(BUDGET_BYTES);
        let before = self.used.object_bytes;
        match self.dataset.read(&Selection::Slab(spans.into()), &mut self.reading) {
            Ok(values) => values.add_heap_use(self.address_bytes, self.used),
            Err(error) if error.is::<OverBudget>() => {
                self.elements = (elements / 4).max(1);
                return Ok(false);
            }
            Err(error) => return Err(error),
        }
        if self.used.object_bytes - before < BUDGET_BYTES as u64 / 4 {
            self.elements = (2 * elements).clamp(self.elements, MOST_ELEMENTS);
        }
        Ok(true)
    }
}
