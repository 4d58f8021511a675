//! Datasets whose elements hold addresses: variable-length values and references. Only the library
//! can read and write these.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Budget;
use super::pieces::Pieces;
use super::region::Region;
use crate::ffi::{Elements, OverBudget, Reading};
use crate::progress;

/// Each element costs the library about this much, beside its value.
const ELEMENT_OVERHEAD: u64 = 64;
/// Smaller reads only cost time.
const LEAST_READ_BYTES: usize = 1 << 20;

/// Reads a region in parts that fit the budget. A single element is read whatever its size.
pub(super) fn read(
    pieces: &Pieces<'_>,
    region: Region,
    budget: &Budget,
    each: &mut dyn FnMut(&Region, Elements<'_>) -> Result<()>,
) -> Result<()> {
    let room = budget.batch_bytes().max(LEAST_READ_BYTES);
    let mut most_elements = room as u64 / (pieces.element_bytes() as u64 + ELEMENT_OVERHEAD);
    let (mut waiting, mut reading) = (vec![region], Reading::default());
    while let Some(part) = waiting.pop() {
        let halves = part.halves();
        if halves.is_none() || part.elements() <= most_elements {
            reading.budget = halves.as_ref().map(|_| room);
            let read = progress::handling(pieces.piece_bytes().saturating_add(room as u64), || {
                each(&part, pieces.dataset.read(&part.selection(), &mut reading)?)
            });
            match read {
                Err(error) if error.is::<OverBudget>() => most_elements = part.elements() / 2,
                other => {
                    other?;
                    continue;
                }
            }
        }
        waiting.extend(halves.into_iter().flatten().rev());
    }
    Ok(())
}

/// The pieces of this shape in which some element is stored, cut to the array.
pub(super) fn touched(pieces: &Pieces<'_>, shape: &[u64]) -> Result<Vec<Region>> {
    let mut origins = BTreeSet::new();
    pieces.each(|piece| {
        origins.extend(pieces.region(&piece.origin).cells(shape));
        Ok(())
    })?;
    Ok(origins.iter().map(|origin| Region::new(origin, shape).within(&pieces.array)).collect())
}
