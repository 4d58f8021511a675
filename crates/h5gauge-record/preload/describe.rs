//! Questions to the program's own HDF5 about a dataset or a selection. None asks for data.

use std::ffi::{OsStr, c_int};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::format::{CHUNKED, Opened, VIRTUAL, stamp, tag};
use crate::library::{Api, Dims, Id};
use crate::state::{self, Reader};

const H5T_VLEN: c_int = 9;
/// Smaller "ids" are H5S_ALL and its like.
const FIRST_REAL_ID: Id = 3;
const H5S_ALL: Id = 0;

const SELECT_NONE: c_int = 0;
const SELECT_POINTS: c_int = 1;
const SELECT_HYPERSLABS: c_int = 2;

/// Uses an id that we opened, and closes it.
fn with<T>(id: Id, close: extern "C" fn(Id) -> c_int, ask: impl FnOnce(Id) -> T) -> Option<T> {
    (id >= 0).then(|| (ask(id), close(id)).0)
}

fn name(ask: unsafe extern "C" fn(Id, *mut u8, usize) -> isize, id: Id) -> Vec<u8> {
    // SAFETY: a null buffer asks for the length alone.
    let length = unsafe { ask(id, std::ptr::null_mut(), 0) }.max(0) as usize;
    let mut name = vec![0; length + 1];
    // SAFETY: the buffer is as long as we say.
    unsafe { ask(id, name.as_mut_ptr(), name.len()) };
    name.truncate(length);
    name
}

/// The file's absolute path and the dataset's.
pub(crate) fn names(api: &Api, id: Id) -> (Vec<u8>, Vec<u8>) {
    let file = name(api.H5Fget_name, id);
    let absolute = Path::new(OsStr::from_bytes(&file)).canonicalize();
    (absolute.map_or(file, |path| path.into_os_string().into_vec()), name(api.H5Iget_name, id))
}

fn shape(api: &Api, space: Id) -> Vec<u64> {
    let mut dims = Dims::default();
    let rank = (api.H5Sget_simple_extent_dims)(space, &mut dims, None);
    dims[..rank.max(0) as usize].to_vec()
}

pub(crate) fn dataset(api: &Api, id: Id) -> Option<Opened> {
    let (file, dataset) = names(api, id);
    let [mut major, mut minor, mut release] = [0; 3];
    (api.H5get_libversion)(&mut major, &mut minor, &mut release);
    let stamp = stamp(Path::new(OsStr::from_bytes(&file)));
    let mut opened = Opened {
        file,
        dataset,
        stamp,
        version: [major, minor, release].map(u64::from),
        ..Opened::default()
    };

    let mut chunk = Dims::default();
    with((api.H5Dget_create_plist)(id), api.H5Pclose, |list| {
        opened.layout = if (api.H5Pget_external_count)(list) > 0 {
            VIRTUAL
        } else {
            (api.H5Pget_layout)(list) as u64
        };
        opened.filtered = (api.H5Pget_nfilters)(list) > 0;
        if opened.layout == CHUNKED {
            (api.H5Pget_chunk)(list, chunk.len() as c_int, &mut chunk);
        }
    })?;
    with((api.H5Dget_type)(id), api.H5Tclose, |datatype| {
        opened.element_bytes = (api.H5Tget_size)(datatype);
        opened.variable_length =
            (api.H5Tdetect_class)(datatype, H5T_VLEN) > 0 || (api.H5Tis_variable_str)(datatype) > 0;
    })?;
    // Asking a virtual dataset for its shape would open its sources.
    if opened.layout != VIRTUAL {
        opened.shape = with((api.H5Dget_space)(id), api.H5Sclose, |space| shape(api, space))?;
    }
    opened.chunk = if opened.layout == CHUNKED {
        chunk[..opened.shape.len()].to_vec()
    } else {
        opened.shape.clone()
    };
    opened.cache = with((api.H5Dget_access_plist)(id), api.H5Pclose, |list| {
        let (mut nslots, mut nbytes, mut w0) = (0, 0, 0.0);
        (api.H5Pget_chunk_cache)(list, &mut nslots, &mut nbytes, &mut w0);
        [nslots, nbytes, w0.to_bits()]
    })?;
    Some(opened)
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
        && with((api.H5Dget_type)(dataset), api.H5Tclose, |stored| {
            (api.H5Tequal)(stored, memory_type) > 0
        }) == Some(true)
}

/// Calls `log` with the record's tag and numbers.
#[inline]
pub(crate) fn selection(
    api: &Api,
    dataset: Id,
    space: Id,
    reader: &Reader,
    log: impl FnOnce(u64, &[u64]),
) {
    let rank = reader.rank;
    let has_selection = space >= FIRST_REAL_ID && rank > 0;
    // Reads of one element are the ones that come by the million, and two questions settle them.
    if has_selection && (api.H5Sget_select_npoints)(space) == 1 {
        let (mut first, mut last, mut numbers) = (Dims::default(), Dims::default(), [1; 2 * 32]);
        (api.H5Sget_select_bounds)(space, &mut first, &mut last);
        (0..rank).for_each(|axis| numbers[2 * axis] = first[axis]);
        return log(tag::BOX, &numbers[..2 * rank]);
    }
    let kind = if has_selection { (api.H5Sget_select_type)(space) } else { -1 };
    let mut numbers = [0; 4 * 32];
    match kind {
        SELECT_HYPERSLABS if (api.H5Sis_regular_hyperslab)(space) > 0 => {
            let [mut start, mut stride, mut count, mut block] = [Dims::default(); 4];
            (api.H5Sget_regular_hyperslab)(space, &mut start, &mut stride, &mut count, &mut block);
            if (0..rank).all(|axis| count[axis] == 1 || stride[axis] == block[axis]) {
                (0..rank).for_each(|axis| {
                    numbers[2 * axis..][..2]
                        .copy_from_slice(&[start[axis], count[axis] * block[axis]])
                });
                log(tag::BOX, &numbers[..2 * rank]);
            } else {
                (0..rank).for_each(|axis| {
                    numbers[4 * axis..][..4].copy_from_slice(&[
                        start[axis],
                        stride[axis],
                        count[axis],
                        block[axis],
                    ])
                });
                log(tag::STRIDED, &numbers[..4 * rank]);
            }
        }
        SELECT_HYPERSLABS => {
            let blocks = (api.H5Sget_select_hyper_nblocks)(space);
            list(api, space, api.H5Sget_select_hyper_blocklist, blocks, 2, |numbers| {
                log(tag::UNION, numbers)
            });
        }
        SELECT_POINTS => {
            let points = (api.H5Sget_select_npoints)(space);
            list(api, space, api.H5Sget_select_elem_pointlist, points, 1, |numbers| {
                log(tag::POINTS, numbers)
            });
        }
        SELECT_NONE => log(tag::POINTS, &[0]),
        _ if rank == 0 => log(tag::BOX, &[]),
        _ => {
            let whole = with((api.H5Dget_space)(dataset), api.H5Sclose, |space| shape(api, space))
                .unwrap_or_default();
            whole.iter().enumerate().for_each(|(axis, length)| numbers[2 * axis + 1] = *length);
            log(tag::BOX, &numbers[..2 * rank]);
        }
    }
}

/// Logs a count, then `corners` coordinates for each item.
fn list(
    api: &Api,
    space: Id,
    ask: unsafe extern "C" fn(Id, u64, u64, *mut u64) -> c_int,
    items: i64,
    corners: usize,
    log: impl FnOnce(&[u64]),
) {
    let items = items.max(0) as usize;
    let length = items.saturating_mul(corners * shape(api, space).len()).saturating_add(1);
    let mut numbers = Vec::new();
    if numbers.try_reserve_exact(length).is_err() {
        return state::give_up();
    }
    numbers.resize(length, items as u64);
    // SAFETY: after the count, the buffer has room for every coordinate of this dataspace's rank.
    if items == 0 || unsafe { ask(space, 0, items as u64, numbers[1..].as_mut_ptr()) } >= 0 {
        log(&numbers);
    }
}
