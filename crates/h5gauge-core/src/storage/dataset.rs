//! What one dataset takes.

use anyhow::{Context, Result};
use h5gauge_model::{Geometry, Layout};
use h5gauge_study::reads::ChunkRecord;
use h5gauge_study::storage::DatasetStorage;

use super::{ChunkSink, Tally, add, filter_name};
use crate::chunks::each_chunk;
use crate::ffi::{Creation, Dataset, IndexKind};

/// The library sizes an extensible array's index block before it knows the number of super blocks,
/// and so leaves out an address for each. A test fails if a later release mends that.
const UNCOUNTED_ADDRESSES: u64 = 29;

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
        let creation = if offset.is_some() { Creation::CONTIGUOUS } else { dataset.creation()? };
        let element_bytes = dataset.kind.bytes_in_file(self.sizes.address_bytes);
        let elements = dataset.space.elements().context("its shape is too large")?;
        let mut storage = DatasetStorage {
            path,
            shape: dataset.space.dims.clone(),
            chunk_shape: creation.chunks.clone(),
            layout: creation.layout,
            filters: creation.filters.iter().map(|filter| filter.id).collect(),
            element_bytes,
            nominal_bytes: elements.saturating_mul(element_bytes),
            stored_bytes: 0,
            chunk_count: 0,
            datatype: dataset.kind.short_name(),
            elements,
            compression_ratio: None,
            filter_ratio: None,
            filter_names: creation.filters.iter().map(filter_name).collect(),
            index_kind: None,
            index_bytes: 0,
            heap_bytes: 0,
            unwritten_bytes: 0,
            padding_bytes: 0,
            external: creation.external,
            unallocated: false,
            netcdf_shape: None,
        };

        let mut sizes = dataset.object.sizes(false)?;
        let mut needs_structures = sizes.may_have_dense_attributes || creation.external;
        let index_kind = creation.chunks.as_ref().map(|_| dataset.index_kind()).transpose()?;
        if let Some(index_kind) = index_kind {
            // Listing reads each node of a version 1 B-tree once, which spares a second walk to size it.
            let before = self.file.tap.btree_bytes.get();
            self.add_chunks(&mut storage, dataset, chunks)?;
            storage.index_bytes = self.file.tap.btree_bytes.get() - before;
            storage.index_kind = Some(index_kind.name().into());
            needs_structures |= index_kind != IndexKind::BTreeV1;
        } else {
            storage.stored_bytes = dataset.stored_bytes();
            if creation.layout == Layout::Contiguous && storage.stored_bytes == 0 {
                storage.unwritten_bytes = storage.nominal_bytes;
            }
        }
        if needs_structures {
            sizes = dataset.object.sizes(true)?;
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

        if let Some(offset) = offset {
            self.map.add_raw_data(offset, storage.stored_bytes);
        }
        // Compact data lies inside the header. A virtual dataset's heap is global, and counted there.
        let inside_header =
            if creation.layout == Layout::Compact { storage.stored_bytes } else { 0 };
        let external_names = if creation.external { sizes.heap } else { 0 };
        add(
            &mut self.space.object_headers,
            &[sizes.header.saturating_sub(inside_header), sizes.dense_attributes, external_names],
        );
        add(&mut self.space.raw_data, &[if creation.external { 0 } else { storage.stored_bytes }]);
        add(&mut self.space.chunk_indexes, &[storage.index_bytes]);
        self.datasets.push(storage);
        Ok(())
    }

    fn add_chunks(
        &mut self,
        storage: &mut DatasetStorage,
        dataset: &Dataset,
        mut sink: Option<ChunkSink<'_>>,
    ) -> Result<()> {
        let (shape, chunk) = (
            storage.shape.as_deref().unwrap_or_default(),
            storage.chunk_shape.as_deref().unwrap_or_default(),
        );
        let geometry = Geometry::new(shape, chunk, storage.element_bytes)?;
        let mut written = 0_u64;
        each_chunk(self.file, dataset, &geometry, |chunk| {
            storage.chunk_count += 1;
            storage.stored_bytes += chunk.bytes;
            written = written.saturating_add(geometry.bytes_inside(chunk.origin));
            self.map.add_raw_data(chunk.offset, chunk.bytes);
            sink.as_mut().map_or(Ok(()), |sink| {
                sink(ChunkRecord {
                    coordinate: chunk.origin.to_vec(),
                    offset: chunk.offset,
                    stored_bytes: chunk.bytes,
                    filter_mask: chunk.filter_mask,
                })
            })
        })?;
        storage.unwritten_bytes = storage.nominal_bytes.saturating_sub(written);
        storage.padding_bytes =
            storage.chunk_count.saturating_mul(geometry.chunk_bytes()) - written;
        Ok(())
    }
}
