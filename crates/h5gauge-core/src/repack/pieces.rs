//! What is stored of a dataset, piece by piece: its chunks, or slabs of its one extent.

use std::os::unix::fs::FileExt;

use anyhow::{Result, ensure};
use h5gauge_file::{self as file, FillValue};
use h5gauge_model::{Layout, text};

use super::Budget;
use super::region::{Block, Region};
use super::source::Reader;
use crate::blame::damage;
use crate::chunks::each_chunk;
use crate::codec::{Encoded, Pipeline};
use crate::ffi::{Dataset, Reading};
use crate::progress;

/// Only a chunk has more than an origin.
#[derive(Clone, Default)]
pub(super) struct Piece {
    pub(super) origin: Vec<u64>,
    offset: u64,
    pub(super) bytes: u64,
    mask: u32,
}

pub(super) struct Pieces<'a> {
    pub(super) reader: &'a Reader,
    pub(super) dataset: Dataset,
    pub(super) described: &'a file::Dataset,
    pub(super) array: Region,
    pub(super) shape: Vec<u64>,
    /// `None` if only the library can read the values.
    pipeline: Option<Pipeline>,
}

impl Piece {
    pub(super) fn read(&self, file: &std::fs::File) -> Result<Encoded> {
        let mut bytes = vec![0; self.bytes as usize];
        file.read_exact_at(&mut bytes, self.offset)?;
        Ok(Encoded { bytes, mask: self.mask })
    }
}

impl<'a> Pieces<'a> {
    pub(super) fn open(
        reader: &'a Reader,
        address: u64,
        described: &'a file::Dataset,
    ) -> Result<Self> {
        Ok(Self {
            reader,
            dataset: reader.dataset(address)?,
            described,
            array: Region::whole(described.space.shape()),
            shape: described.piece_shape(),
            pipeline: Pipeline::of_chunks(&described.creation),
        })
    }

    pub(super) fn element_bytes(&self) -> usize {
        self.described.datatype.bytes
    }

    pub(super) fn piece_bytes(&self) -> u64 {
        self.described.bytes_of(&self.shape)
    }

    /// What an element reads as if it was never written. For types that hold no address.
    pub(super) fn background(&self) -> Result<Vec<u8>> {
        let fill = &self.described.creation.fill;
        if matches!(fill.value, FillValue::Set(_)) && !fill.never_written {
            self.dataset.with_fill(|value| Ok(value.bytes().into()))
        } else {
            Ok(vec![0; self.element_bytes()])
        }
    }

    pub(super) fn is_elsewhere(&self) -> bool {
        self.described.creation.layout == Layout::Virtual || self.described.creation.is_external()
    }

    /// The part of the array that a piece holds.
    pub(super) fn region(&self, origin: &[u64]) -> Region {
        Region::new(origin, &self.shape).within(&self.array)
    }

    pub(super) fn each(&self, mut each: impl FnMut(Piece) -> Result<()>) -> Result<()> {
        let creation = &self.described.creation;
        if creation.chunks.is_some() {
            return each_chunk(&self.reader.opened, &self.dataset, &self.shape, |chunk| {
                let (origin, mask) = (chunk.origin.to_vec(), chunk.filter_mask);
                // No read can reach a chunk that lies beyond the extent.
                if origin.iter().zip(&self.array.shape).any(|(start, length)| start >= length) {
                    return Ok(());
                }
                each(Piece { origin, offset: chunk.offset, bytes: chunk.bytes, mask })
            });
        }
        if self.is_elsewhere()
            || self.described.space.dims.is_none()
            || self.dataset.stored_bytes() == 0
        {
            return Ok(());
        }
        self.array
            .cells(&self.shape)
            .try_for_each(|origin| each(Piece { origin, ..Piece::default() }))
    }

    pub(super) fn list(&self) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        self.each(|piece| {
            pieces.push(piece);
            Ok(())
        })?;
        Ok(pieces)
    }

    pub(super) fn regions(&self) -> Result<Vec<Region>> {
        Ok(self.list()?.iter().map(|piece| self.region(&piece.origin)).collect())
    }

    /// Shows the pieces in batches. `size` is the memory that one will take.
    pub(super) fn each_batch(
        &self,
        budget: &Budget,
        size: impl Fn(&Piece) -> u64,
        mut each: impl FnMut(Vec<Piece>) -> Result<()>,
    ) -> Result<()> {
        let (mut batch, mut largest) = (Vec::new(), 0);
        let mut add = |piece: Piece| {
            largest = largest.max(size(&piece));
            if batch.len() >= budget.at_once(largest) {
                largest = size(&piece);
                each(std::mem::take(&mut batch))?;
            }
            batch.push(piece);
            Ok(())
        };
        self.each(&mut add)?;
        each(batch)
    }

    /// Shows the pieces in batches that are fit to decode.
    pub(super) fn each_batch_to_decode(
        &self,
        budget: &Budget,
        mut each: impl FnMut(Vec<Piece>) -> Result<()>,
    ) -> Result<()> {
        let piece_bytes = self.piece_bytes();
        if self.pipeline.is_none() && self.described.creation.chunks.is_some() {
            // The library is not made to read a dataset while it lists that dataset's chunks.
            return self
                .list()?
                .chunks(budget.at_once(piece_bytes))
                .try_for_each(|it| each(it.into()));
        }
        self.each_batch(budget, |_| piece_bytes, each)
    }

    /// Decodes the pieces and works on them, in parallel. A block may reach beyond the array.
    pub(super) fn decode<T: Send>(
        &self,
        pieces: Vec<Piece>,
        budget: &Budget,
        work: impl Fn(Block) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let Some(pipeline) = &self.pipeline else {
            let blocks = pieces.iter().map(|piece| self.read_by_library(piece));
            return budget.map(blocks.collect::<Result<_>>()?, work);
        };
        let (file, array, shape) = (&self.reader.bytes, &self.array, &self.shape);
        let (bytes, raw_edges) = (self.piece_bytes(), self.described.creation.unfiltered_edges);
        budget.map(pieces, |piece| {
            let (frame, mut chunk) = (Region::new(&piece.origin, shape), piece.read(file)?);
            if raw_edges && frame.within(array) != frame {
                chunk.mask = u32::MAX;
            }
            let bytes = pipeline.decode(chunk, bytes as usize).map_err(|error| {
                let at = text::coordinate(&piece.origin);
                damage(format!("the chunk at {at} does not decode, as {error}"))
            })?;
            work(Block { frame, bytes })
        })
    }

    fn read_by_library(&self, piece: &Piece) -> Result<Block> {
        let (frame, mut reading) = (self.region(&piece.origin), Reading::default());
        let bytes = progress::handling(self.piece_bytes(), || {
            anyhow::Ok(self.dataset.read(&frame.selection(), &mut reading)?.bytes().to_vec())
        })?;
        Ok(Block { frame, bytes })
    }

    /// Makes sure that the library finds in this piece what our own codecs do, and in the same place.
    pub(super) fn check_against_library(&self, piece: &Piece, budget: &Budget) -> Result<()> {
        if self.pipeline.is_none() {
            return Ok(());
        }
        let (theirs, width) = (self.read_by_library(piece)?, self.element_bytes());
        let agrees = |ours: Block| Ok(ours.cut_to(&theirs.frame, width).bytes == theirs.bytes);
        ensure!(
            self.decode(vec![piece.clone()], budget, agrees)? == [true],
            "libhdf5 reads other values in the chunk at {}",
            text::coordinate(&piece.origin)
        );
        Ok(())
    }
}
