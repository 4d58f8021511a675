//! A dataset's chunks, at their true coordinates.

use anyhow::Result;

use crate::blame::damage;
use crate::ffi::{ChunkEntry, Dataset, IndexKind};
use crate::open::Opened;
use crate::source::{Allowance, TooDear};

/// This many chunks of a served dataset are listed whatever that costs. They fill one node of an index.
const ALWAYS_LISTED: u64 = 64;

impl IndexKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::BTreeV1 => "B-tree v1",
            Self::SingleChunk => "single chunk",
            Self::Implicit => "implicit",
            Self::FixedArray => "fixed array",
            Self::ExtensibleArray => "extensible array",
            Self::BTreeV2 => "B-tree v2",
        }
    }
}

pub(crate) fn each_chunk(
    opened: &Opened,
    dataset: &Dataset,
    chunk_shape: &[u64],
    mut each: impl FnMut(ChunkEntry<'_>) -> Result<()>,
) -> Result<()> {
    let max_dims = &dataset.space().max_dims;
    if chunk_shape.len() != max_dims.len() || chunk_shape.contains(&0) {
        return Err(damage("its chunks do not fit its shape"));
    }
    let unlimited = max_dims.iter().position(Option::is_none).filter(|axis| *axis > 0);
    let misplaced =
        if dataset.index_kind()? == IndexKind::ExtensibleArray { unlimited } else { None };
    let max_grid: Vec<u64> = max_dims
        .iter()
        .zip(chunk_shape)
        .map(|(max, step)| max.map_or(1, |max| max.div_ceil(*step).max(1)))
        .collect();

    let mut total = 0_u64;
    let mut origin = vec![0; max_dims.len()];
    dataset.each_listed_chunk(&mut |chunk| {
        // This also ends the listing of an index that runs in a circle.
        total = total.saturating_add(chunk.bytes.max(1));
        if total.max(chunk.offset.saturating_add(chunk.bytes)) > opened.medium.source.len() {
            return Err(damage("its chunks do not fit in the file"));
        }
        let Some(unlimited) = misplaced else { return each(chunk) };
        untangle(chunk.origin, unlimited, chunk_shape, &max_grid, &mut origin);
        each(ChunkEntry { origin: &origin, ..chunk })
    })
}

/// As [`each_chunk`], but gives false if it has stopped, since the rest would be too dear to fetch.
pub(crate) fn each_affordable_chunk(
    opened: &Opened,
    dataset: &Dataset,
    chunk_shape: &[u64],
    mut each: impl FnMut(ChunkEntry<'_>) -> Result<()>,
) -> Result<bool> {
    if !opened.medium.is_served {
        return each_chunk(opened, dataset, chunk_shape, each).map(|()| true);
    }
    let (mut listed, mut allowance) = (0, None);
    let outcome = each_chunk(opened, dataset, chunk_shape, |chunk| {
        listed += 1;
        if listed >= ALWAYS_LISTED {
            allowance.get_or_insert_with(Allowance::from_now).check()?;
        }
        each(chunk)
    });
    match outcome {
        Err(error) if error.is::<TooDear>() => Ok(false),
        other => other.map(|()| true),
    }
}

/// An extensible array numbers its chunks with the unlimited axis outermost, but the library's
/// iterator (1.14 to 2.3 at least) counts as if that axis stood in its usual place. This recovers
/// the chunk's number from the coordinate that it gives, and takes it apart in the right order.
fn untangle(listed: &[u64], unlimited: usize, chunk: &[u64], max_grid: &[u64], origin: &mut [u64]) {
    let axes = 0..listed.len();
    let mut number = (unlimited..axes.end).fold(0_u64, |number, axis| {
        number.wrapping_mul(max_grid[axis]).wrapping_add(listed[axis] / chunk[axis])
    });
    for axis in axes.rev().filter(|axis| *axis != unlimited) {
        origin[axis] = (number % max_grid[axis]).saturating_mul(chunk[axis]);
        number /= max_grid[axis];
    }
    origin[unlimited] = number.saturating_mul(chunk[unlimited]);
}
