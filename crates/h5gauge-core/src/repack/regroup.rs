//! Turns blocks of one shape into chunks of another, decoding and encoding each once.
//!
//! The array is divided into tiles of a few new chunks each. Every block is cut into a fragment for
//! each tile that it touches. A tile's fragments wait until it has them all, in memory or, when
//! there are too many, in a file. So the work grows in step with the data, whatever the two shapes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Error, Result, anyhow};
use h5gauge_model::text::printable;

use super::Budget;
use super::packer::{Packed, Packer};
use super::region::{Block, Region};

const WORD: usize = size_of::<u64>();
/// About what the allocator and a tile's list add to a parcel.
const PARCEL_OVERHEAD: usize = 64;

/// Fragments, one after the other: each is an origin, a shape, and the elements.
type Parcel = Vec<u8>;
type Corner = Vec<u64>;

/// Where a record lies in the spill file. It starts with the place of the tile's record before it,
/// so that memory holds only the last. A length of 0 ends the chain.
#[derive(Clone, Copy, Default)]
struct Place {
    offset: u64,
    length: u64,
}

struct Tile {
    parcels: Vec<Parcel>,
    spilled: Place,
    missing_elements: u64,
}

pub(super) struct Regrouper<'a> {
    packer: &'a Packer,
    budget: &'a Budget,
    tile_shape: Vec<u64>,
    tiles: BTreeMap<Corner, Tile>,
    waiting_bytes: usize,
    most_waiting_bytes: usize,
    spill_folder: &'a Path,
    spill: Option<File>,
    /// While there is none, the file can be used again from its start.
    tiles_spilled: usize,
}

impl<'a> Regrouper<'a> {
    pub(super) fn new(
        packer: &'a Packer,
        block_bytes: u64,
        budget: &'a Budget,
        spill_folder: &'a Path,
    ) -> Self {
        // It grows along the last axes first, so that fragments have long rows.
        let mut room = (budget.tile_bytes() / packer.piece_bytes()).max(1);
        let mut tile_shape = packer.shape.clone();
        for (length, whole) in tile_shape.iter_mut().zip(&packer.array.shape).rev() {
            let chunks = whole.div_ceil(*length).max(1);
            *length *= chunks.div_ceil(chunks.div_ceil(room));
            room = (room / chunks).max(1);
        }
        Self {
            packer,
            budget,
            tile_shape,
            tiles: BTreeMap::new(),
            waiting_bytes: 0,
            most_waiting_bytes: budget.waiting_bytes(block_bytes.max(packer.piece_bytes())),
            spill_folder,
            spill: None,
            tiles_spilled: 0,
        }
    }

    /// Hands on the chunks of each tile that these blocks complete.
    pub(super) fn add(
        &mut self,
        blocks: Vec<Block>,
        write: &mut dyn FnMut(Packed) -> Result<()>,
    ) -> Result<()> {
        let mut complete = Vec::new();
        for (origin, parcel, elements) in self.cut(blocks)? {
            let missing_elements = self.tile(&origin).elements();
            let new = || Tile { parcels: Vec::new(), spilled: Place::default(), missing_elements };
            let tile = self.tiles.entry(origin.clone()).or_insert_with(new);
            self.waiting_bytes += parcel.len() + PARCEL_OVERHEAD;
            tile.parcels.push(parcel);
            tile.missing_elements = tile.missing_elements.saturating_sub(elements);
            if tile.missing_elements == 0 {
                complete.extend(self.tiles.remove_entry(&origin));
            }
        }
        self.hand_on(complete, write)?;
        if self.waiting_bytes > self.most_waiting_bytes {
            self.spill().map_err(|error| self.cannot_spill(&error))?;
        }
        Ok(())
    }

    /// Hands on the tiles of which some part was never written.
    pub(super) fn finish(mut self, write: &mut dyn FnMut(Packed) -> Result<()>) -> Result<()> {
        let rest = std::mem::take(&mut self.tiles).into_iter().collect();
        self.hand_on(rest, write)
    }

    fn tile(&self, origin: &[u64]) -> Region {
        Region::new(origin, &self.tile_shape).within(&self.packer.array)
    }

    /// One parcel for each tile that the blocks touch, with the number of its elements.
    fn cut(&self, blocks: Vec<Block>) -> Result<Vec<(Corner, Parcel, u64)>> {
        let mut touching: BTreeMap<Corner, Vec<&Block>> = BTreeMap::new();
        for block in &blocks {
            for origin in block.frame.within(&self.packer.array).cells(&self.tile_shape) {
                touching.entry(origin).or_default().push(block);
            }
        }
        let width = self.packer.background.len();
        self.budget.map(touching.into_iter().collect(), |(origin, blocks)| {
            let tile = self.tile(&origin);
            let parts: Vec<Region> = blocks.iter().map(|block| block.frame.within(&tile)).collect();
            let elements: u64 = parts.iter().map(Region::elements).sum();
            let headers = parts.len() * 2 * origin.len() * WORD;
            let mut parcel = Vec::with_capacity(headers + elements as usize * width);
            for (part, block) in parts.iter().zip(blocks) {
                parcel
                    .extend(part.origin.iter().chain(&part.shape).flat_map(|it| it.to_ne_bytes()));
                let start = parcel.len();
                parcel.resize(start + part.elements() as usize * width, 0);
                part.copy((&block.frame, &block.bytes), (part, &mut parcel[start..]), width);
            }
            Ok((origin, parcel, elements))
        })
    }

    fn hand_on(
        &mut self,
        tiles: Vec<(Corner, Tile)>,
        write: &mut dyn FnMut(Packed) -> Result<()>,
    ) -> Result<()> {
        for (_, tile) in &tiles {
            self.waiting_bytes -=
                tile.parcels.iter().map(|it| it.len() + PARCEL_OVERHEAD).sum::<usize>();
            self.tiles_spilled -= usize::from(tile.spilled.length > 0);
        }
        let tile_bytes =
            Region::whole(&self.tile_shape).elements() * self.packer.background.len() as u64;
        let (at_once, mut tiles) = (self.budget.at_once(tile_bytes), tiles.into_iter().peekable());
        while tiles.peek().is_some() {
            let packed = self.budget.map(tiles.by_ref().take(at_once).collect(), |(_, tile)| {
                self.budget.map(self.assemble(tile)?, |chunk| self.packer.pack(chunk))
            })?;
            packed.into_iter().flatten().try_for_each(&mut *write)?;
        }
        Ok(())
    }

    /// The chunks that some fragment touches.
    fn assemble(&self, Tile { parcels, mut spilled, .. }: Tile) -> Result<Vec<Block>> {
        let mut chunks = BTreeMap::new();
        parcels.into_iter().for_each(|parcel| self.scatter(&parcel, &mut chunks));
        let mut record = Vec::new();
        while let Some(file) = self.spill.as_ref().filter(|_| spilled.length > 0) {
            record.resize(spilled.length as usize, 0);
            file.read_exact_at(&mut record, spilled.offset).map_err(|it| self.cannot_spill(&it))?;
            let mut rest = &record[..];
            let before = take_words(&mut rest, 2);
            self.scatter(rest, &mut chunks);
            spilled = Place { offset: before[0], length: before[1] };
        }
        Ok(chunks.into_values().collect())
    }

    fn scatter(&self, mut parcel: &[u8], chunks: &mut BTreeMap<Corner, Block>) {
        let (rank, width) = (self.tile_shape.len(), self.packer.background.len());
        while !parcel.is_empty() {
            let (origin, shape) = (take_words(&mut parcel, rank), take_words(&mut parcel, rank));
            let fragment = Region { origin, shape };
            let elements;
            (elements, parcel) = parcel.split_at(fragment.elements() as usize * width);
            for origin in fragment.cells(&self.packer.shape) {
                let chunk = chunks.entry(origin).or_insert_with_key(|it| self.packer.blank_at(it));
                let part = fragment.within(&chunk.frame);
                part.copy((&fragment, elements), (&chunk.frame, &mut chunk.bytes), width);
            }
        }
    }

    /// Moves every waiting parcel to the file, which has no name and so cannot be left behind.
    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.spill {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(self.spill_folder)?),
        };
        if self.tiles_spilled == 0 {
            file.rewind()?;
        }
        let mut offset = file.stream_position()?;
        let mut out = BufWriter::with_capacity(1 << 18, file);
        for tile in self.tiles.values_mut().filter(|tile| !tile.parcels.is_empty()) {
            self.tiles_spilled += usize::from(tile.spilled.length == 0);
            let before = [tile.spilled.offset, tile.spilled.length].map(u64::to_ne_bytes).concat();
            tile.spilled = Place { offset, length: 0 };
            for part in [before].into_iter().chain(std::mem::take(&mut tile.parcels)) {
                out.write_all(&part)?;
                tile.spilled.length += part.len() as u64;
            }
            offset += tile.spilled.length;
        }
        self.waiting_bytes = 0;
        out.flush()
    }

    fn cannot_spill(&self, error: &io::Error) -> Error {
        anyhow!(
            "what does not fit in memory cannot be kept in {}: {error}. Make room there, or raise --max-memory",
            printable(&self.spill_folder.to_string_lossy())
        )
    }
}

fn take_words(bytes: &mut &[u8], count: usize) -> Vec<u64> {
    let words;
    (words, *bytes) = bytes.split_at(count * WORD);
    words.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect()
}
