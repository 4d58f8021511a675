//! The proof of one dataset.

use std::cell::Cell;
use std::mem::discriminant;
use std::rc::Rc;

use anyhow::Result;
use h5gauge_file::filter::{BLOSC, LZF, SHUFFLE};
use h5gauge_file::rewrite::{Change, Holding, Recipe};
use h5gauge_file::{self as file, Creation, FillValue, Filter};
use h5gauge_model::Layout;
use xxhash_rust::xxh3::Xxh3;

use super::{Proof, same};
use crate::Origin;
use crate::chunks::each_chunk;
use crate::ffi::{Dataset, Object, Reading};
use crate::repack::fingerprint::Fingerprinter;
use crate::repack::indirect;
use crate::repack::pieces::Pieces;
use crate::repack::region::Region;
use crate::source::{Purpose, Watcher};

pub(super) fn compare(
    proof: &Proof<'_>,
    address: u64,
    described: &file::Dataset,
) -> Result<Holding> {
    let (new_address, change) = (proof.moved[&address], proof.job.plan.changes.get(&address));
    let made = proof.copy.dataset(new_address)?;
    let copied = made.describe(made.creation()?);
    let old = Pieces::open(&proof.job.source.reader, address, described)?;
    let new = Pieces::open(proof.copy, new_address, &copied)?;

    proof.types(old.dataset.stored_type(), new.dataset.stored_type(), "its type")?;
    // A virtual dataset that can grow is as long as the sources that are found from where it lies.
    let is_elastic =
        described.creation.layout == Layout::Virtual && described.space.max_dims.contains(&None);
    same(described.space.max_dims == copied.space.max_dims, "its largest shape")?;
    same(is_elastic || described.space.dims == copied.space.dims, "its shape")?;
    same(has_planned_layout(described, change, &copied.creation), "its layout")?;
    compare_fill(proof, &old, &new)?;
    compare_data_elsewhere(&old, &new)?;

    let are_equal = if described.datatype.is_indirect() {
        indirect_values_agree(proof, &old, &new)?
    } else if described.creation.chunks.is_some() && change.is_none() {
        stored_digest(proof, &old)? == stored_digest(proof, &new)?
    } else if old.is_elsewhere() {
        true
    } else {
        let (background, array) = (old.background()?, old.array.clone());
        let fingerprinter = Fingerprinter::new(array, background.clone());
        background == new.background()?
            && fingerprint(proof, &old, &fingerprinter)?
                == fingerprint(proof, &new, &fingerprinter)?
    };
    same(are_equal, "its values")?;
    proof.copy.holding(&new.dataset, &copied)
}

fn has_planned_layout(source: &file::Dataset, change: Option<&Change>, new: &Creation) -> bool {
    let old = &source.creation;
    let Some(change) = change else {
        // lzf and blosc put the versions of their code among their parameters, and need none to decode.
        // On variable-length data, only some releases give shuffle its parameter.
        let varies =
            |id| [LZF, BLOSC].contains(&id) || id == SHUFFLE && source.datatype.is_indirect();
        let decisive = |it: &Filter| (it.id, (!varies(it.id)).then(|| it.parameters.clone()));
        return (old.layout, &old.chunks, old.unfiltered_edges)
            == (new.layout, &new.chunks, new.unfiltered_edges)
            && old.filters.iter().map(decisive).eq(new.filters.iter().map(decisive));
    };
    let ids = |creation: &Creation| creation.filters.iter().map(|it| it.id).collect::<Vec<_>>();
    change.chunks == new.chunks
        && match &change.recipe {
            Some(recipe) => Recipe::of(&new.filters).as_ref() == Some(recipe),
            None => ids(old) == ids(new),
        }
}

fn compare_fill(proof: &Proof<'_>, old: &Pieces<'_>, new: &Pieces<'_>) -> Result<()> {
    let (expected, found) = (&old.described.creation.fill, &new.described.creation.fill);
    let is_equal = discriminant(&expected.value) == discriminant(&found.value)
        && expected.never_written == found.never_written
        && (!matches!(expected.value, FillValue::Set(_))
            || old.dataset.with_fill(|value| proof.digest_of_source(value))?
                == new.dataset.with_fill(|value| proof.digest_of_copy(value))?);
    same(is_equal, "its fill value")
}

fn compare_data_elsewhere(old: &Pieces<'_>, new: &Pieces<'_>) -> Result<()> {
    let (expected, found) = (&old.described.creation, &new.described.creation);
    same(expected.raw_files == found.raw_files, "the files that hold its data")?;
    let count = expected.sources.len();
    let is_equal = expected.sources == found.sources
        && (count == 0 || old.dataset.mappings(count)? == new.dataset.mappings(count)?);
    same(is_equal, "its virtual sources")
}

/// Of each chunk's place, filter mask and stored bytes, in whatever order the chunks are listed.
fn stored_digest(proof: &Proof<'_>, pieces: &Pieces<'_>) -> Result<u128> {
    let (budget, file, mut sum) = (proof.job.budget, &pieces.reader.bytes, 0);
    pieces.each_batch(
        budget,
        |piece| piece.bytes,
        |batch| {
            proof.job.meter.add(batch.iter().map(|piece| piece.bytes).sum())?;
            let digests = budget.map(batch, |piece| {
                let (chunk, mut hash) = (piece.read(file)?, Xxh3::new());
                piece.origin.iter().for_each(|start| hash.update(&start.to_le_bytes()));
                hash.update(&chunk.mask.to_le_bytes());
                hash.update(&chunk.bytes);
                Ok(hash.digest128())
            })?;
            sum = digests.into_iter().fold(sum, u128::wrapping_add);
            Ok(())
        },
    )?;
    Ok(sum)
}

fn fingerprint(
    proof: &Proof<'_>,
    pieces: &Pieces<'_>,
    fingerprinter: &Fingerprinter,
) -> Result<u64> {
    let (budget, mut sum, mut first, mut last) = (proof.job.budget, 0, None, None);
    pieces.each_batch_to_decode(budget, |batch| {
        proof.job.meter.add(batch.len() as u64 * pieces.piece_bytes())?;
        first = first.take().or(batch.first().cloned());
        last = batch.last().cloned();
        let parts = pieces.decode(batch, budget, |block| Ok(fingerprinter.of(&block)))?;
        sum = parts.into_iter().fold(sum, u64::wrapping_add);
        Ok(())
    })?;
    // Our codecs have both written the copy and read it, so they need a witness.
    last.take_if(|last| first.as_ref().is_some_and(|first| first.origin == last.origin));
    first.iter().chain(&last).try_for_each(|piece| pieces.check_against_library(piece, budget))?;
    Ok(sum)
}

fn indirect_values_agree(proof: &Proof<'_>, old: &Pieces<'_>, new: &Pieces<'_>) -> Result<bool> {
    let mut regions = indirect::touched(new, &new.shape)?;
    let expected = indirect::touched(old, &new.shape)?;
    // What is contiguous is stored whole or not at all.
    let is_filled_up = new.described.creation.chunks.is_none() && !expected.is_empty();
    let mut agree =
        regions == expected || (!regions.is_empty() && is_filled_up) || expected.is_empty();
    regions.extend(an_unwritten_element(old)?);
    let mut reading = Reading::default();
    for region in regions {
        indirect::read(old, region, proof.job.budget, &mut |part, values| {
            proof.job.meter.add(2 * values.bytes().len() as u64)?;
            let expected = proof.digest_of_source(values)?;
            agree &= expected
                == proof.digest_of_copy(new.dataset.read(&part.selection(), &mut reading)?)?;
            Ok(())
        })?;
    }
    Ok(agree)
}

/// Reading one is the only way to see a fill value that has variable-length parts.
fn an_unwritten_element(pieces: &Pieces<'_>) -> Result<Option<Region>> {
    if pieces.described.creation.fill.value != FillValue::SetInHeap || pieces.is_elsewhere() {
        return Ok(None);
    }
    let mut stored = indirect::touched(pieces, &pieces.shape)?.into_iter();
    let mut origins = pieces.array.cells(&pieces.shape);
    let gap = origins.find(|origin| stored.next().is_none_or(|region| region.origin != *origin));
    Ok(gap.map(|origin| Region::new(&origin, &vec![1; origin.len()])))
}

/// The offset of the last B-tree node that the library has read.
#[derive(Default)]
struct LastNode(Cell<u64>);

impl Watcher for LastNode {
    fn saw(&self, purpose: Purpose, offset: u64, _: &[u8]) {
        if purpose == Purpose::BTree {
            self.0.update(|last| last.max(offset));
        }
    }
}

pub(super) fn check_indexes_come_first(proof: &Proof<'_>) -> Result<()> {
    let (last_node, mut first_chunk) = (Rc::<LastNode>::default(), u64::MAX);
    let path = proof.copy.opened.medium.path.clone().unwrap_or_default();
    let opened = Origin::Path(path).open_watched(vec![last_node.clone()])?;
    for (object, _) in proof.job.source.description.datasets() {
        let dataset = Dataset::of(Object::at_address(&opened.file, proof.moved[&object.address])?)?;
        if let Some(shape) = dataset.creation()?.chunks {
            each_chunk(&opened, &dataset, &shape, |chunk| {
                first_chunk = first_chunk.min(chunk.offset);
                Ok(())
            })?;
        }
    }
    anyhow::ensure!(last_node.0.get() < first_chunk, "a chunk lies before a part of some index");
    Ok(())
}
