//! A seeded sample of a dataset's chunks: those that it has, or those that a new shape would give it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Budget;
use super::fingerprint::mix;
use super::pieces::{Piece, Pieces};
use super::region::{Block, Region};

const MOST_CHUNKS: u64 = 4096;
/// For a sample in a new shape, about this much is decoded: a few seconds' work.
const MOST_DECODED_BYTES: u64 = 1 << 30;

/// How much of a dataset to look at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Enough to tell whether a closer look would pay.
    Glance,
    Estimate,
}

impl Effort {
    /// The most of one chunk that is tried. gzip looks back 32 KiB, so a part fares much as the whole.
    pub(super) fn longest_part(self) -> usize {
        if self == Self::Glance { 32 << 10 } else { usize::MAX }
    }

    fn chunks(self, chunk_bytes: u64) -> usize {
        // So many bytes, and so many chunks unless they would take more than the last figure.
        let (bytes, fewest, largest) = match self {
            Self::Glance => (128 << 10, 4, 4 << 20),
            Self::Estimate => (8 << 20, 24, 64 << 20),
        };
        let within = |bytes: u64| bytes / chunk_bytes.max(1);
        within(bytes).max(within(largest).min(fewest)).clamp(2, MOST_CHUNKS) as usize
    }
}

/// One chunk from each of some equal shares. Chunks that are alike in stored size, or else in
/// place, tend to be alike under any filter, so the shares are made in that order.
pub(super) fn as_stored(all: &[Piece], piece_bytes: u64, effort: Effort) -> Vec<Piece> {
    let wanted = effort.chunks(piece_bytes);
    if all.len() <= if effort == Effort::Estimate { 2 * wanted } else { wanted } {
        return all.into();
    }
    let mut sorted: Vec<&Piece> = all.iter().collect();
    sorted.sort_by_key(|piece| piece.bytes);
    (0..wanted).map(|share| sorted[pick(share, wanted, all.len())].clone()).collect()
}

/// A place in one of `shares` equal parts of a list.
fn pick(share: usize, shares: usize, length: usize) -> usize {
    (share * length + mix(share as u64 + 1) as usize % length) / shares
}

/// Some chunks of this shape, and how many stored elements they hold.
pub(super) fn reshaped(
    pieces: &Pieces<'_>,
    all: &[Piece],
    shape: &[u64],
    budget: &Budget,
) -> Result<(Vec<Block>, u64)> {
    let shape = affordable_part(pieces, shape);
    let bytes = pieces.described.bytes_of(&shape);
    let wanted =
        Effort::Estimate.chunks(bytes).min((budget.sample_bytes() / bytes).max(1) as usize);
    let (origins, needed) = choose_cells(pieces, all, &shape, wanted);

    let (background, width, mut elements) = (pieces.background()?, pieces.element_bytes(), 0);
    let blank = |origin: Vec<u64>| {
        (origin.clone(), Block::filled(Region::new(&origin, &shape), &background))
    };
    let mut chunks: BTreeMap<_, _> = origins.into_iter().map(blank).collect();
    for batch in needed.chunks(budget.at_once(pieces.piece_bytes())) {
        for block in pieces.decode(batch.into(), budget, Ok)? {
            let stored = block.frame.within(&pieces.array);
            for origin in stored.cells(&shape) {
                let Some(chunk) = chunks.get_mut(&origin) else { continue };
                let part = stored.within(&chunk.frame);
                part.copy((&block.frame, &block.bytes), (&chunk.frame, &mut chunk.bytes), width);
                elements += part.elements();
            }
        }
    }
    Ok((chunks.into_values().collect(), elements))
}

/// One new chunk can take a little from every old one. Then a shorter one must stand in for it.
fn affordable_part(pieces: &Pieces<'_>, shape: &[u64]) -> Vec<u64> {
    let mut shape = shape.to_vec();
    loop {
        let spanned =
            |axis: usize| shape[axis].min(pieces.array.shape[axis]).div_ceil(pieces.shape[axis]);
        let decoded = (0..shape.len()).map(spanned).fold(pieces.piece_bytes(), u64::saturating_mul);
        match (0..shape.len()).filter(|axis| spanned(*axis) > 1).max_by_key(|axis| spanned(*axis)) {
            Some(axis) if decoded > MOST_DECODED_BYTES / 2 => shape[axis] = shape[axis].div_ceil(2),
            _ => return shape,
        }
    }
}

/// The origins of up to `wanted` cells, each around a stored element, and the pieces that fill them.
fn choose_cells(
    pieces: &Pieces<'_>,
    all: &[Piece],
    shape: &[u64],
    wanted: usize,
) -> (BTreeSet<Vec<u64>>, Vec<Piece>) {
    let stored: BTreeMap<&[u64], &Piece> = all.iter().map(|it| (&it.origin[..], it)).collect();
    let (mut origins, mut needed) = (BTreeSet::new(), BTreeMap::<&[u64], &Piece>::new());
    for nth in (0..4 * wanted).take_while(|_| !all.is_empty()) {
        let has_room =
            (needed.len() as u64).saturating_mul(pieces.piece_bytes()) < MOST_DECODED_BYTES / 2;
        let dice = mix(nth as u64 + 1);
        let again = || needed.values().nth(dice as usize % needed.len()).copied();
        let piece = if has_room { all.get(pick(nth % wanted, wanted, all.len())) } else { again() };
        let Some(Region { origin: start, shape: lengths }) =
            piece.map(|it| pieces.region(&it.origin))
        else {
            continue;
        };
        let corner = |axis: usize| {
            let position = start[axis] + mix(dice.wrapping_add(axis as u64)) % lengths[axis];
            position - position % shape[axis]
        };
        let origin: Vec<u64> = (0..shape.len()).map(corner).collect();
        let cell = Region::new(&origin, shape).within(&pieces.array);
        let parts = cell.cells(&pieces.shape).filter_map(|it| stored.get_key_value(&it[..]));
        let new: Vec<_> = parts.filter(|(origin, _)| !needed.contains_key(*origin)).collect();
        if origins.len() < wanted && (has_room || new.is_empty()) {
            needed.extend(new);
            origins.insert(origin);
        }
    }
    (origins, needed.into_values().cloned().collect())
}
