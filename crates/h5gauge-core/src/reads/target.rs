//! A dataset in a file, as the model and the measurement need to know it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, ensure};
use h5gauge_model::{Geometry, Layout, Stored, text};
use h5gauge_study::reads::{ChunkRecord, FixtureFacts};

use crate::Origin;
use crate::chunks::each_chunk;
use crate::ffi::{self, Creation, Dataset, File, Kind};
use crate::open::DAMAGED;
use crate::storage::filter_name;
use crate::types::Type;
use crate::walk::{METADATA_CACHE_BYTES, find_dataset, walk};

/// A stored chunk, or the whole of a contiguous dataset.
#[derive(Clone, Copy)]
pub(super) struct StoredPiece {
    pub(super) offset: u64,
    pub(super) bytes: u64,
    pub(super) index: u64,
    filter_mask: u32,
}

pub struct Target {
    pub(super) origin: Origin,
    pub(super) path: Vec<u8>,
    pub(crate) kind: Type,
    creation: Creation,
    /// By offset.
    pub(super) pieces: Vec<StoredPiece>,
    pub model: h5gauge_model::Dataset,
}

impl Target {
    pub fn open(origin: &Origin, name: &OsStr) -> Result<Self> {
        let file = origin.open()?;
        file.limit_metadata_cache(METADATA_CACHE_BYTES as usize)?;
        let (path, object) = find_dataset(&file, name.as_bytes())?;
        let dataset = Dataset::of(object).context(DAMAGED)?;
        let creation = dataset.creation().context(DAMAGED)?;
        let shown = text::printable(&String::from_utf8_lossy(&path)).into_owned();
        ensure!(
            creation.layout != Layout::Virtual,
            "{shown} is a virtual dataset. Run h5gauge on its source files"
        );
        ensure!(
            !creation.external,
            "{shown} lies in external raw files, whose reads h5gauge cannot see. They use no chunk cache"
        );
        ensure!(
            dataset.space.dims.is_some(),
            "{shown} has a null dataspace, so there is nothing to read"
        );
        Self::of(origin, &file, path, &dataset, creation).context(DAMAGED)
    }

    fn of(
        origin: &Origin,
        file: &File,
        path: Vec<u8>,
        dataset: &Dataset,
        creation: Creation,
    ) -> Result<Self> {
        let shape = dataset.space.dims.as_deref().unwrap_or_default();
        let element_bytes = dataset.kind.bytes_in_file(file.sizes()?.address_bytes);
        let mut pieces = Vec::new();
        let geometry = match &creation.chunks {
            Some(chunk) => {
                let geometry = Geometry::new(shape, chunk, element_bytes)?;
                each_chunk(file, dataset, &geometry, |chunk| {
                    let piece = |index| StoredPiece {
                        offset: chunk.offset,
                        bytes: chunk.bytes,
                        index,
                        filter_mask: chunk.filter_mask,
                    };
                    pieces.extend(geometry.index_of(chunk.origin).map(piece));
                    Ok(())
                })?;
                geometry
            }
            None => {
                let whole = dataset.offset().map(|offset| StoredPiece {
                    offset,
                    bytes: dataset.stored_bytes(),
                    index: 0,
                    filter_mask: 0,
                });
                pieces.extend(whole.filter(|whole| whole.bytes > 0));
                Geometry::unchunked(shape, element_bytes)?
            }
        };
        pieces.sort_unstable_by_key(|piece| piece.offset);
        let model = h5gauge_model::Dataset {
            geometry,
            layout: creation.layout,
            filtered: !creation.filters.is_empty(),
            unfiltered_edges: creation.unfiltered_edges,
            fills_missing: creation.fills_missing,
            stored: Stored::Known(pieces.iter().map(|piece| (piece.index, piece.bytes)).collect()),
            unchecked: dataset.kind.uses_heap().then(|| "variable-length types".into()),
        };
        Ok(Self {
            origin: origin.clone(),
            path,
            kind: dataset.kind.clone(),
            creation,
            pieces,
            model,
        })
    }

    pub fn name(&self) -> String {
        String::from_utf8_lossy(&self.path).into_owned()
    }

    pub fn type_name(&self) -> String {
        self.kind.short_name()
    }

    pub fn filter_names(&self) -> Vec<String> {
        self.creation.filters.iter().map(filter_name).collect()
    }

    /// The first filter that the linked library cannot decode, by name and id.
    pub fn missing_filter(&self) -> Option<String> {
        let missing = self.creation.filters.iter().find(|filter| !ffi::is_available(filter.id))?;
        Some(format!("{} (id {})", text::printable(&filter_name(missing)), missing.id))
    }

    /// With `list_chunks`, the chunks are listed in row-major order.
    pub(crate) fn facts(&self, list_chunks: bool) -> FixtureFacts {
        let geometry = &self.model.geometry;
        let mut chunks: Vec<_> =
            self.pieces.iter().filter(|_| list_chunks && self.creation.chunks.is_some()).collect();
        chunks.sort_unstable_by_key(|piece| piece.index);
        let record = |piece: &StoredPiece| ChunkRecord {
            coordinate: geometry.origin_of(piece.index),
            offset: piece.offset,
            stored_bytes: piece.bytes,
            filter_mask: piece.filter_mask,
        };
        let gzip = self.creation.filters.iter().find(|filter| filter.id == 1);
        FixtureFacts {
            shape: geometry.shape().into(),
            chunk_shape: self.creation.chunks.clone(),
            dtype: self.type_name(),
            chunk_bytes: geometry.chunk_bytes(),
            compression: gzip.map(filter_name),
            compression_level: gzip.and_then(|gzip| gzip.first_parameter),
            other_filters: self.filter_names().into_iter().filter(|name| name != "gzip").collect(),
            chunks: chunks.into_iter().map(record).collect(),
            payload_sha256: None,
        }
    }
}

/// Calls `each` with every chunked dataset of a file.
pub fn chunked_datasets(origin: &Origin, mut each: impl FnMut(Target) -> Result<()>) -> Result<()> {
    let file = origin.open()?;
    walk(&file, |found| {
        if found.kind != Kind::Dataset {
            return Ok(());
        }
        let dataset = Dataset::of(found.object)?;
        let creation = dataset.creation()?;
        if creation.chunks.is_some() {
            each(Target::of(origin, &file, found.path, &dataset, creation)?)
        } else {
            Ok(())
        }
    })
}
