//! Turns blocks into what the copy stores.

use std::sync::OnceLock;

use anyhow::Result;

use super::region::{Block, Region};
use crate::codec::{Encoded, Pipeline};
use crate::ffi::Dataset;
use crate::progress;

pub(super) struct Packer {
    pub(super) array: Region,
    /// Of the chunks, or of the slabs of a contiguous dataset.
    pub(super) shape: Vec<u64>,
    /// One element. It also pads the edge chunks, where it shows if the dataset grows.
    pub(super) background: Vec<u8>,
    /// `None` if the library must write the values.
    pipeline: Option<Pipeline>,
    /// A chunk of nothing but background, which masked and sparse data has many of.
    blank: OnceLock<Encoded>,
}

pub(super) enum Packed {
    Chunk(Vec<u64>, Encoded),
    Values(Block),
}

impl Packer {
    pub(super) fn new(
        array: Region,
        shape: Vec<u64>,
        background: Vec<u8>,
        pipeline: Option<Pipeline>,
    ) -> Self {
        Self { array, shape, background, pipeline, blank: OnceLock::new() }
    }

    pub(super) fn piece_bytes(&self) -> u64 {
        self.shape.iter().product::<u64>() * self.background.len() as u64
    }

    pub(super) fn blank_at(&self, origin: &[u64]) -> Block {
        Block::filled(Region::new(origin, &self.shape), &self.background)
    }

    /// A whole chunk, from a block that starts where one does and holds all its values.
    pub(super) fn padded(&self, block: Block) -> Block {
        let part = block.frame.within(&self.array);
        if part.shape == self.shape {
            return block;
        }
        let mut chunk = self.blank_at(&part.origin);
        let width = self.background.len();
        part.copy((&block.frame, &block.bytes), (&chunk.frame, &mut chunk.bytes), width);
        chunk
    }

    /// Takes a whole chunk.
    pub(super) fn pack(&self, chunk: Block) -> Result<Packed> {
        let Some(pipeline) = &self.pipeline else {
            return Ok(Packed::Values(chunk.cut_to(&self.array, self.background.len())));
        };
        let is_blank = repeats(&chunk.bytes, &self.background);
        let encoded = match self.blank.get() {
            Some(blank) if is_blank => blank.clone(),
            _ => pipeline.encode(chunk.bytes)?,
        };
        if is_blank {
            self.blank.get_or_init(|| encoded.clone());
        }
        Ok(Packed::Chunk(chunk.frame.origin, encoded))
    }
}

/// Whether the elements are all this one.
pub(super) fn repeats(elements: &[u8], element: &[u8]) -> bool {
    elements.strip_prefix(element).is_some_and(|rest| elements.starts_with(rest))
}

impl Packed {
    pub(super) fn write(&self, dataset: &Dataset) -> Result<()> {
        match self {
            Self::Chunk(origin, chunk) => dataset.write_chunk(origin, chunk.mask, &chunk.bytes),
            Self::Values(Block { frame, bytes }) => {
                progress::unwatched(|| dataset.write_block(&frame.selection(), &frame.shape, bytes))
            }
        }
    }
}
