//! What one dataset takes.

use anyhow::Result;
use h5gauge_file::storage::{ChunkRecord, DatasetStorage};
use h5gauge_file::{Creation, Filter};
use h5gauge_model::{Layout, text};

use super::{ChunkSink, Tally, add};
use crate::chunks::{each_affordable_chunk, each_chunk};
use crate::ffi::{ChunkEntry, Dataset, IndexKind, first_missing};

/// The library sizes an extensible array's index block before it knows the number of super blocks,
/// and so leaves out an address for each. A test fails if a later release mends that.
const UNCOUNTED_ADDRESSES: u64 = 29;
/// The least that any index takes for a chunk.
const ENTRY_BYTES: u64 = 8;

impl Tally<'_> {
    pub(super) fn add_dataset(
        &mut self,
        path: String,
        dataset: &Dataset,
        chunks: Option<ChunkSink<'_>>,
    ) -> Result<()> {
        // Copying the creation properties is the dearest step, and an offset says all that they would.
        // With a user block, the library adds its size even to the address that means "none".
        let offset = dataset.offset().filter(|offset| *offset >= self.sizes.user_block);
        let creation =
            if offset.is_some() { Creation::contiguous() } else { dataset.creation()? };
        let element_bytes = dataset.datatype().bytes_in_file(self.sizes.address_bytes);
        let elements = dataset.space().elements().unwrap_or(u64::MAX);
        if elements.checked_mul(element_bytes).is_none_or(|bytes| bytes == u64::MAX) {
            self.warnings.push(format!(
                "{} spans 2^64 bytes or more, so its nominal size and its ratio are only lower bounds",
                text::printable(&path)
            ));
        }
        let mut storage = DatasetStorage {
            path,
            shape: dataset.space().dims.clone(),
            chunk_shape: creation.chunks.clone(),
            layout: creation.layout,
            filters: creation.filters.iter().map(|filter| filter.id).collect(),
            element_bytes,
            nominal_bytes: elements.saturating_mul(element_bytes),
            stored_bytes: 0,
            chunk_count: 0,
            datatype: dataset.datatype().short_name(),
            elements,
            compression_ratio: None,
            filter_ratio: None,
            filter_names: creation.filters.iter().map(Filter::name).collect(),
            index_kind: None,
            index_bytes: 0,
            heap_bytes: 0,
            unwritten_bytes: 0,
            padding_bytes: 0,
            external: creation.is_external(),
            unallocated: false,
            netcdf_shape: None,
        };

        let mut sizes = dataset.object().sizes(false)?;
        let mut needs_structures = sizes.may_have_dense_attributes || creation.is_external();
        let index_kind = creation.chunks.as_ref().map(|_| dataset.index_kind()).transpose()?;
        if let Some(index_kind) = index_kind {
            // Listing reads each node of a version 1 B-tree once, which spares a second walk to size it.
            let before = self.nodes_read.0.get();
            let is_listed = self.add_chunks(&mut storage, dataset, chunks)?;
            storage.index_bytes = self.nodes_read.0.get() - before;
            storage.index_kind = Some(index_kind.name().into());
            needs_structures |= index_kind != IndexKind::BTreeV1;
            if !is_listed {
                // Sizing its structures may walk the whole index.
                needs_structures = false;
                storage.index_bytes = storage.index_bytes.max(storage.chunk_count * ENTRY_BYTES);
                let lengths = dataset.space().shape().iter().zip(creation.chunks.iter().flatten());
                let all = lengths.map(|(all, one)| all.div_ceil(*one)).fold(1, u64::saturating_mul);
                self.unlisted.0.push((self.datasets.len(), all));
            }
        } else {
            storage.stored_bytes = dataset.stored_bytes();
            if creation.layout == Layout::Contiguous && storage.stored_bytes == 0 {
                storage.unwritten_bytes = storage.nominal_bytes;
            }
        }
        if needs_structures {
            sizes = dataset.object().sizes(true)?;
            storage.index_bytes = sizes.index;
            if index_kind == Some(IndexKind::ExtensibleArray) && storage.chunk_count > 0 {
                add(
                    &mut storage.index_bytes,
                    &[UNCOUNTED_ADDRESSES * self.sizes.address_bytes as u64],
                );
            }
        }
        storage.unallocated = storage.stored_bytes == 0
            && storage.nominal_bytes > 0
            && creation.layout != Layout::Virtual;

        if creation.chunks.is_some() || creation.is_external() {
            let missing = first_missing(&creation.filters).map(Filter::name);
            self.rewrites.add_dataset(&dataset.describe(creation.clone()), &storage, missing);
        }
        if let Some(offset) = offset {
            self.add_raw_data(offset, storage.stored_bytes);
        }
        // Compact data lies inside the header. A virtual dataset's heap is global, and counted there.
        let inside_header =
            if creation.layout == Layout::Compact { storage.stored_bytes } else { 0 };
        let external_names = if creation.is_external() { sizes.heap } else { 0 };
        add(
            &mut self.space.object_headers,
            &[sizes.header.saturating_sub(inside_header), sizes.dense_attributes, external_names],
        );
        add(
            &mut self.space.raw_data,
            &[if creation.is_external() { 0 } else { storage.stored_bytes }],
        );
        add(&mut self.space.chunk_indexes, &[storage.index_bytes]);
        self.growing.note(&storage, dataset.space());
        self.datasets.push(storage);
        Ok(())
    }

    /// False if some are left out, which never happens to a `sink`.
    fn add_chunks(
        &mut self,
        storage: &mut DatasetStorage,
        dataset: &Dataset,
        mut sink: Option<ChunkSink<'_>>,
    ) -> Result<bool> {
        let (shape, chunk_shape) =
            (dataset.space().shape(), storage.chunk_shape.clone().unwrap_or_default());
        // Nothing here may overflow, since a sparse array can span more than 2^64 bytes.
        let element_bytes = storage.element_bytes;
        let bytes_of = |lengths: &mut dyn Iterator<Item = u64>| {
            lengths.fold(element_bytes, u64::saturating_mul)
        };
        let (mut written, opened, wants_all) = (0_u64, self.opened, sink.is_some());
        let add = |chunk: ChunkEntry<'_>| {
            storage.chunk_count += 1;
            storage.stored_bytes += chunk.bytes;
            let axes = shape.iter().zip(chunk.origin).zip(&chunk_shape);
            let mut inside =
                axes.map(|((length, start), step)| length.saturating_sub(*start).min(*step));
            written = written.saturating_add(bytes_of(&mut inside));
            self.add_raw_data(chunk.offset, chunk.bytes);
            sink.as_mut().map_or(Ok(()), |sink| {
                sink(ChunkRecord {
                    coordinate: chunk.origin.to_vec(),
                    offset: chunk.offset,
                    stored_bytes: chunk.bytes,
                    filter_mask: chunk.filter_mask,
                })
            })
        };
        let is_listed = match wants_all {
            true => each_chunk(opened, dataset, &chunk_shape, add).map(|()| true)?,
            false => each_affordable_chunk(opened, dataset, &chunk_shape, add)?,
        };
        storage.unwritten_bytes = storage.nominal_bytes.saturating_sub(written);
        storage.padding_bytes =
            storage.chunk_count.saturating_mul(bytes_of(&mut chunk_shape.iter().copied()))
                - written;
        Ok(is_listed)
    }
}
