//! A dataset in a file, as the model and the measurement need to know it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Result, ensure};
use h5gauge_file::storage::ChunkRecord;
use h5gauge_file::{Creation, Filter, Name, Type, Writer};
use h5gauge_model::{Geometry, Layout, Stored, text};

use crate::chunks::each_affordable_chunk;
use crate::ffi::{self, Dataset, Kind};
use crate::open::Opened;
use crate::source::skip_for_url;
use crate::walk::{METADATA_CACHE_BYTES, find_dataset, walk};
use crate::{Origin, blame};

/// A stored chunk, or the whole of a contiguous dataset.
#[derive(Clone, Copy)]
pub(super) struct StoredPiece {
    pub(super) offset: u64,
    pub(super) bytes: u64,
    pub(super) index: u64,
    filter_mask: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Chunks {
    Listed,
    Assumed,
}

pub struct Target {
    pub(super) origin: Origin,
    pub(super) path: Name,
    address: u64,
    writer: Option<Writer>,
    pub(crate) datatype: Type,
    pub(crate) creation: Creation,
    /// By offset.
    pub(super) pieces: Vec<StoredPiece>,
    pub model: h5gauge_model::Dataset,
}

impl Target {
    pub fn open(origin: &Origin, name: &OsStr) -> Result<Self> {
        Self::find(origin, name, Chunks::Listed)
    }

    /// Without a walk of the chunk index, so every chunk is taken as stored.
    #[doc(hidden)]
    pub fn outline(origin: &Origin, name: &OsStr) -> Result<Self> {
        Self::find(origin, name, Chunks::Assumed)
    }

    fn find(origin: &Origin, name: &OsStr, chunks: Chunks) -> Result<Self> {
        let opened = origin.open()?;
        opened.file.limit_metadata_cache(METADATA_CACHE_BYTES)?;
        let (path, object) = find_dataset(&opened, name.as_bytes())?;
        let blame = |error| blame::for_reading(&opened.medium, Some(&path), error);
        let dataset = Dataset::of(object).map_err(blame)?;
        let creation = dataset.creation().map_err(blame)?;
        let shown = text::printable(&path.to_string()).into_owned();
        ensure!(
            creation.layout != Layout::Virtual,
            "{shown} is a virtual dataset. Run h5gauge on its source files"
        );
        ensure!(
            !creation.is_external(),
            "{shown} lies in external raw files, whose reads h5gauge cannot see. They use no chunk cache"
        );
        ensure!(
            dataset.space().dims.is_some(),
            "{shown} has a null dataspace, so there is nothing to read"
        );
        ensure!(
            fits_the_model(&dataset),
            "{shown} spans more bytes than h5gauge can model reads of. `h5gauge storage` shows what it holds"
        );
        Self::of(origin, &opened, path.clone(), &dataset, creation, chunks).map_err(blame)
    }

    fn of(
        origin: &Origin,
        opened: &Opened,
        path: Name,
        dataset: &Dataset,
        creation: Creation,
        chunks: Chunks,
    ) -> Result<Self> {
        let shape = dataset.space().shape();
        let element_bytes =
            dataset.datatype().bytes_in_file(opened.medium.superblock.addressing.address_bytes);
        let (mut pieces, mut is_listed) = (Vec::new(), true);
        let geometry = match &creation.chunks {
            Some(chunk) if chunks == Chunks::Assumed => Geometry::new(shape, chunk, element_bytes)?,
            Some(chunk) => {
                let geometry = Geometry::new(shape, chunk, element_bytes)?;
                is_listed = each_affordable_chunk(opened, dataset, chunk, |chunk| {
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
        if !is_listed {
            skip_for_url(
                "Where a dataset's chunks were too dear to list, reads are predicted as if all were written.",
            );
        }
        let sizes = pieces.iter().map(|piece| (piece.index, piece.bytes));
        let model = h5gauge_model::Dataset {
            geometry,
            layout: creation.layout,
            filtered: !creation.filters.is_empty(),
            unfiltered_edges: creation.unfiltered_edges,
            fills_missing: creation.chunks.is_none() || !creation.fill.never_written,
            stored: match chunks {
                Chunks::Listed if is_listed => Stored::Known(sizes.collect()),
                _ => Stored::Everywhere,
            },
            unchecked: dataset.datatype().uses_heap().then(|| "variable-length types".into()),
        };
        Ok(Self {
            origin: origin.clone(),
            path,
            address: dataset.object().identity()?.address,
            writer: opened.medium.writer.clone(),
            datatype: dataset.datatype().clone(),
            creation,
            pieces,
            model,
        })
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    pub fn name(&self) -> String {
        self.path.to_string()
    }

    /// The path by which it was named, byte for byte.
    #[doc(hidden)]
    pub fn path(&self) -> &Name {
        &self.path
    }

    #[doc(hidden)]
    pub fn address(&self) -> u64 {
        self.address
    }

    #[doc(hidden)]
    pub fn writer(&self) -> Option<&Writer> {
        self.writer.as_ref()
    }

    pub fn type_name(&self) -> String {
        self.datatype.short_name()
    }

    pub fn filter_names(&self) -> Vec<String> {
        self.creation.filters.iter().map(Filter::name).collect()
    }

    /// The first filter that the linked library cannot decode, by name and id.
    pub fn missing_filter(&self) -> Option<String> {
        let missing = ffi::first_missing(&self.creation.filters)?;
        let codec = missing.blosc_codec().map(|codec| format!(" with {codec}")).unwrap_or_default();
        Some(format!("{}{codec} (id {})", text::printable(&missing.name()), missing.id))
    }

    /// In row-major order.
    pub(crate) fn chunks(&self) -> Vec<ChunkRecord> {
        let mut chunks: Vec<_> =
            self.pieces.iter().filter(|_| self.creation.chunks.is_some()).collect();
        chunks.sort_unstable_by_key(|piece| piece.index);
        let record = |piece: &StoredPiece| ChunkRecord {
            coordinate: self.model.geometry.origin_of(piece.index),
            offset: piece.offset,
            stored_bytes: piece.bytes,
            filter_mask: piece.filter_mask,
        };
        chunks.into_iter().map(record).collect()
    }
}

/// A sparse array may span far more than any file holds.
fn fits_the_model(dataset: &Dataset) -> bool {
    Geometry::unchunked(dataset.space().shape(), dataset.datatype().bytes_in_file(8).max(1)).is_ok()
}

/// Calls `each` with every chunked dataset of a file that the model can hold.
pub fn chunked_datasets(origin: &Origin, each: impl FnMut(Target) -> Result<()>) -> Result<()> {
    survey_datasets(origin, each).map(drop)
}

/// What a survey of a file's datasets should own up to.
pub struct Caveats {
    pub writer: Option<Writer>,
    /// The datasets that span too much to model.
    pub too_large: Vec<Name>,
}

pub fn survey_datasets(
    origin: &Origin,
    mut each: impl FnMut(Target) -> Result<()>,
) -> Result<Caveats> {
    let (opened, mut too_large) = (origin.open()?, Vec::new());
    walk(&opened, |found| {
        if found.kind != Kind::Dataset {
            return Ok(());
        }
        let dataset = Dataset::of(found.object)?;
        let creation = dataset.creation()?;
        if creation.chunks.is_some() && fits_the_model(&dataset) {
            each(Target::of(origin, &opened, found.path, &dataset, creation, Chunks::Listed)?)?;
        } else if creation.chunks.is_some() {
            too_large.push(found.path);
        }
        Ok(())
    })?;
    Ok(Caveats { writer: opened.medium.writer.clone(), too_large })
}
