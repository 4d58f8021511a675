//! Questions to the program's own HDF5 about a dataset and its file. None asks for data.

use std::ffi::{OsStr, c_int, c_uint};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::api::{Api, Dims, Id, ObjectInfo, using};
use crate::caches::Handle;
use crate::files::{File, FileKey};
use crate::format::{CHUNKED, Opened, VIRTUAL, stamp, without_secrets};
use crate::state;

const H5T_VLEN: c_int = 9;
const H5O_INFO_BASIC: c_uint = 1;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Names {
    pub(crate) dataset: Vec<u8>,
    /// Absolute, with links resolved, if there is such a file.
    pub(crate) file: Vec<u8>,
}

impl Names {
    pub(crate) fn of(opened: &Opened) -> Self {
        Self { dataset: opened.dataset.clone(), file: opened.file.clone() }
    }
}

pub(crate) fn name(
    ask: unsafe extern "C-unwind" fn(Id, *mut u8, usize) -> isize,
    id: Id,
) -> Vec<u8> {
    // SAFETY: a null buffer asks for the length alone.
    let length = unsafe { ask(id, std::ptr::null_mut(), 0) }.max(0) as usize;
    let mut name = vec![0; length + 1];
    // SAFETY: the buffer is as long as we say.
    unsafe { ask(id, name.as_mut_ptr(), name.len()) };
    name.truncate(length);
    name
}

/// Where a file's name leads from the present working folder.
pub(crate) fn resolved(name: &[u8]) -> Option<Vec<u8>> {
    Some(Path::new(OsStr::from_bytes(name)).canonicalize().ok()?.into_os_string().into_vec())
}

/// The key of the file that holds an object.
pub(crate) fn file_key(api: &Api, Handle { library, id }: Handle) -> Option<FileKey> {
    let mut info = ObjectInfo::default();
    ((api.H5Oget_info)(id, &mut info, H5O_INFO_BASIC) >= 0).then(|| FileKey {
        library,
        number: info[0],
        name: name(api.H5Fget_name, id),
    })
}

pub(crate) fn remembered_file(api: &Api, object: Handle) -> Option<File> {
    let key = file_key(api, object)?;
    state::with(|state| state.files.get(&key))
}

pub(crate) fn names(api: &Api, dataset: Handle) -> Names {
    let file = name(api.H5Fget_name, dataset.id);
    // The program may have changed its working folder since it opened the file.
    let remembered = if file.starts_with(b"/") { None } else { remembered_file(api, dataset) };
    Names {
        dataset: name(api.H5Iget_name, dataset.id),
        file: remembered
            .map(|it| it.path)
            .or_else(|| resolved(&file))
            .unwrap_or_else(|| without_secrets(file)),
    }
}

pub(crate) fn shape(api: &Api, space: Id) -> Vec<u64> {
    let mut dims = Dims::default();
    let rank = (api.H5Sget_simple_extent_dims)(space, &mut dims, None);
    dims[..rank.max(0) as usize].to_vec()
}

pub(crate) fn dataset(api: &Api, id: Id, Names { file, dataset }: Names) -> Option<Opened> {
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
    using((api.H5Dget_create_plist)(id), api.H5Pclose, |list| {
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
    using((api.H5Dget_type)(id), api.H5Tclose, |datatype| {
        opened.element_bytes = (api.H5Tget_size)(datatype);
        opened.variable_length =
            (api.H5Tdetect_class)(datatype, H5T_VLEN) > 0 || (api.H5Tis_variable_str)(datatype) > 0;
    })?;
    // Asking a virtual dataset for its shape would open its sources.
    if opened.layout != VIRTUAL {
        opened.shape = using((api.H5Dget_space)(id), api.H5Sclose, |space| shape(api, space))?;
    }
    opened.chunk = if opened.layout == CHUNKED {
        chunk[..opened.shape.len()].to_vec()
    } else {
        opened.shape.clone()
    };
    opened.cache = using((api.H5Dget_access_plist)(id), api.H5Pclose, |list| {
        let (mut nslots, mut nbytes, mut w0) = (0, 0, 0.0);
        (api.H5Pget_chunk_cache)(list, &mut nslots, &mut nbytes, &mut w0);
        [nslots, nbytes, w0.to_bits()]
    })?;
    Some(opened)
}
