//! Fills the copy's datasets.

use anyhow::Result;
use h5gauge_file as file;
use h5gauge_file::rewrite::btree_bytes;

use super::packer::{Packed, Packer};
use super::pieces::Pieces;
use super::regroup::Regrouper;
use super::structure::{cannot_copy, format_for};
use super::{Job, Moved, indirect};
use crate::codec::Pipeline;
use crate::ffi::{Dataset, File, Object};

/// A node of an index that has been split is still about half full.
const FEWEST_IN_A_NODE: u64 = 30;

/// At most what the chunk indexes take, as version 1 B-trees.
pub(super) fn most_index_bytes(job: &Job<'_>) -> u64 {
    let of_dataset = |(object, dataset): (&file::Object, &file::Dataset)| {
        let chunk = job.plan.chunks_of(object, dataset)?;
        let chunks = dataset.chunks_at_most(job.source.holding(object.address), chunk);
        Some(btree_bytes(chunks, chunk.len(), FEWEST_IN_A_NODE))
    };
    // The library takes a request as large as the whole block for one that belongs outside it.
    job.source.description.datasets().filter_map(of_dataset).fold(8, u64::saturating_add)
}

pub(super) fn copy(job: &Job<'_>, copy: &File, moved: &Moved) -> Result<()> {
    let mut datasets: Vec<_> = job.source.description.datasets().collect();
    if job.plan.indexes_first {
        // The first index node claims the room for all, before any data has claimed some.
        datasets.sort_by_key(|(object, dataset)| {
            (job.plan.chunks_of(object, dataset).is_none(), dataset.datatype.is_indirect())
        });
    }
    for (object, described) in datasets {
        let fill = || {
            let pieces = Pieces::open(&job.source.reader, object.address, described)?;
            let target = Dataset::of(Object::at_address(copy, moved[&object.address])?)?;
            let chunks = job.plan.chunks_of(object, described);
            if described.datatype.is_indirect() {
                copy.write_in(format_for(object, job.plan))?;
                through_library(job, &pieces, chunks, (copy, &target), moved)
            } else if chunks.is_some() && !job.plan.changes.contains_key(&object.address) {
                as_stored(job, &pieces, &target)
            } else {
                let stored_chunks = job.source.holding(object.address).chunks;
                recoded(job, &pieces, stored_chunks, &target)
            }
        };
        if job.source.holding(object.address).stored_bytes > 0 {
            fill().map_err(|error| cannot_copy(object, error))?;
        }
    }
    Ok(())
}

fn as_stored(job: &Job<'_>, pieces: &Pieces<'_>, target: &Dataset) -> Result<()> {
    pieces.each_batch(
        job.budget,
        |piece| piece.bytes,
        |batch| {
            for piece in &batch {
                let chunk = piece.read(&pieces.reader.bytes)?;
                target.write_chunk(&piece.origin, chunk.mask, &chunk.bytes)?;
            }
            job.meter.add(2 * batch.iter().map(|piece| piece.bytes).sum::<u64>())
        },
    )
}

fn recoded(job: &Job<'_>, pieces: &Pieces<'_>, stored_chunks: u64, target: &Dataset) -> Result<()> {
    // The library has completed the filters' parameters.
    let creation = target.creation()?;
    let pipeline = Pipeline::of_chunks(&creation);
    let shape = creation.chunks.clone().unwrap_or_else(|| pieces.described.slab_shape());
    let packer = Packer::new(pieces.array.clone(), shape, pieces.background()?, pipeline);

    let has_gaps = (1..pieces.described.chunks_to_cover(&pieces.shape)).contains(&stored_chunks);
    if has_gaps && creation.chunks.is_none() {
        for origin in pieces.array.cells(&packer.shape) {
            packer.pack(packer.blank_at(&origin))?.write(target)?;
        }
    }
    let mut unreported = 0;
    let mut write = |packed: Packed| {
        unreported += packer.piece_bytes();
        if unreported >= 1 << 20 {
            job.meter.add(std::mem::take(&mut unreported))?;
        }
        packed.write(target)
    };
    let mut regrouper = Regrouper::new(&packer, pieces.piece_bytes(), job.budget, job.spill_folder);
    pieces.each_batch_to_decode(job.budget, |batch| {
        job.meter.add(batch.len() as u64 * pieces.piece_bytes())?;
        if packer.shape == pieces.shape {
            let packed =
                pieces.decode(batch, job.budget, |block| packer.pack(packer.padded(block)))?;
            packed.into_iter().try_for_each(&mut write)
        } else {
            regrouper.add(pieces.decode(batch, job.budget, Ok)?, &mut write)
        }
    })?;
    regrouper.finish(&mut write)
}

fn through_library(
    job: &Job<'_>,
    pieces: &Pieces<'_>,
    chunks: Option<&[u64]>,
    (copy, target): (&File, &Dataset),
    moved: &Moved,
) -> Result<()> {
    let regions = match chunks {
        Some(shape) => indirect::touched(pieces, shape)?,
        None => vec![pieces.array.clone()],
    };
    regions.into_iter().try_for_each(|region| {
        indirect::read(pieces, region, job.budget, &mut |part, mut values| {
            values.retarget((&pieces.reader.opened.file, copy), moved)?;
            crate::progress::unwatched(|| target.write_elements(&part.selection(), &values))?;
            job.meter.add(2 * values.bytes().len() as u64)
        })
    })
}
