//! Questions to the program's own HDF5 about what a call selected.

use std::ffi::c_int;

use crate::api::{Api, Dims, FIRST_REAL_ID, Id, using};
use crate::describe::shape;
use crate::format::tag;
use crate::state;

const H5S_ALL: Id = 0;
const SELECT_POINTS: c_int = 1;
const SELECT_HYPERSLABS: c_int = 2;

/// A selection as the trace holds it.
pub(crate) struct Selection<'a> {
    pub(crate) tag: u64,
    pub(crate) numbers: &'a [u64],
    /// The greatest coordinate on each axis. Empty if nothing is selected.
    pub(crate) far_corner: &'a [u64],
}

/// Whether a read fills its buffer from end to end, with no conversion.
pub(crate) fn is_plain(
    api: &Api,
    dataset: Id,
    memory_type: Id,
    memory_space: Id,
    file_space: Id,
) -> bool {
    let space = if memory_space == H5S_ALL { file_space } else { memory_space };
    let dense = space < FIRST_REAL_ID
        || (api.H5Sget_select_npoints)(space) == (api.H5Sget_simple_extent_npoints)(space);
    dense
        && using((api.H5Dget_type)(dataset), api.H5Tclose, |stored| {
            (api.H5Tequal)(stored, memory_type) > 0
        }) == Some(true)
}

#[inline]
pub(crate) fn describe(
    api: &Api,
    dataset: Id,
    space: Id,
    rank: usize,
    log: impl FnOnce(Selection<'_>),
) {
    if rank == 0 {
        return log(Selection { tag: tag::BOX, numbers: &[], far_corner: &[] });
    }
    if space < FIRST_REAL_ID {
        return whole(api, dataset, log);
    }
    let elements = (api.H5Sget_select_npoints)(space);
    if elements <= 0 {
        return log(Selection { tag: tag::POINTS, numbers: &[0], far_corner: &[] });
    }
    // Of all that HDF5 tells about a selection, only its bounds include what H5Soffset_simple set.
    let (mut first, mut last) = (Dims::default(), Dims::default());
    (api.H5Sget_select_bounds)(space, &mut first, &mut last);
    let (first, far_corner) = (&first[..rank], &last[..rank]);
    // Reads of one element are the ones that come by the million, and two questions settle them.
    if elements == 1 {
        let mut numbers = [1; 2 * 32];
        (0..rank).for_each(|axis| numbers[2 * axis] = first[axis]);
        return log(Selection { tag: tag::BOX, numbers: &numbers[..2 * rank], far_corner });
    }
    let (tag, numbers) = match (api.H5Sget_select_type)(space) {
        SELECT_HYPERSLABS if (api.H5Sis_regular_hyperslab)(space) > 0 => {
            let (tag, numbers) = regular(api, space, first);
            (tag, Some(numbers))
        }
        SELECT_HYPERSLABS => {
            let blocks = (api.H5Sget_select_hyper_nblocks)(space);
            (tag::UNION, list(api, space, api.H5Sget_select_hyper_blocklist, blocks, 2, first))
        }
        SELECT_POINTS => {
            (tag::POINTS, list(api, space, api.H5Sget_select_elem_pointlist, elements, 1, first))
        }
        _ => return whole(api, dataset, log),
    };
    match numbers {
        Some(numbers) => log(Selection { tag, numbers: &numbers, far_corner }),
        None => state::with(|state| state.caches.give_up()),
    }
}

fn whole(api: &Api, dataset: Id, log: impl FnOnce(Selection<'_>)) {
    let shape = using((api.H5Dget_space)(dataset), api.H5Sclose, |space| shape(api, space));
    let Some(shape) = shape else { return };
    let numbers: Vec<u64> = shape.iter().flat_map(|length| [0, *length]).collect();
    let far_corner: Option<Vec<u64>> = shape.iter().map(|length| length.checked_sub(1)).collect();
    log(Selection {
        tag: tag::BOX,
        numbers: &numbers,
        far_corner: &far_corner.unwrap_or_default(),
    });
}

fn regular(api: &Api, space: Id, first: &[u64]) -> (u64, Vec<u64>) {
    let [mut start, mut stride, mut count, mut block] = [Dims::default(); 4];
    (api.H5Sget_regular_hyperslab)(space, &mut start, &mut stride, &mut count, &mut block);
    let axes = 0..first.len();
    if axes.clone().all(|axis| count[axis] == 1 || stride[axis] == block[axis]) {
        (tag::BOX, axes.flat_map(|axis| [first[axis], count[axis] * block[axis]]).collect())
    } else {
        let span = |axis: usize| [first[axis], stride[axis], count[axis], block[axis]];
        (tag::STRIDED, axes.flat_map(span).collect())
    }
}

/// A count, then `corners` coordinates for each item, moved so that they start at `first`.
fn list(
    api: &Api,
    space: Id,
    ask: unsafe extern "C-unwind" fn(Id, u64, u64, *mut u64) -> c_int,
    items: i64,
    corners: usize,
    first: &[u64],
) -> Option<Vec<u64>> {
    let (items, rank) = (usize::try_from(items).ok()?, shape(api, space).len());
    let length = items.checked_mul(corners * rank)?.checked_add(1)?;
    let mut numbers = Vec::new();
    numbers.try_reserve_exact(length).ok()?;
    numbers.resize(length, items as u64);
    let coordinates = &mut numbers[1..];
    // SAFETY: the buffer has room for every coordinate of this dataspace's rank.
    if unsafe { ask(space, 0, items as u64, coordinates.as_mut_ptr()) } < 0 {
        return None;
    }
    for (axis, first) in first.iter().enumerate() {
        let least = *coordinates.iter().skip(axis).step_by(rank).min()?;
        coordinates.iter_mut().skip(axis).step_by(rank).for_each(|at| *at = *at - least + first);
    }
    Some(numbers)
}
