//! A dataset's creation properties.

use std::ffi::{c_char, c_uint};
use std::ptr::null_mut;

use anyhow::{Result, bail};
use h5gauge_file::datatype::Class;
use h5gauge_file::{Creation, Fill, FillValue, Filter, Name, RawFile, Type, VirtualSource};
use h5gauge_model::Layout;
use h5gauge_model::limits::RANK;
use hdf5::globals::H5P_DATASET_CREATE;
use hdf5_sys::h5d::{H5D_fill_time_t, H5D_fill_value_t, H5D_layout_t};
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5p::*;

use super::file::timeless;
use super::{Datatype, Elements, Id, SpaceId, ask, asked_text, checked, filters, plain, text};

pub(super) const DONT_FILTER_PARTIAL_CHUNKS: c_uint = 0x2;
/// The library refuses to be asked for more parameters of a filter than this.
const MOST_PARAMETERS: usize = 256;
/// PATH_MAX
const LONGEST_PATH: usize = 4096;

/// What a fixture is created with.
#[derive(Default)]
pub(crate) struct DatasetOptions<'a> {
    pub(crate) chunks: Option<&'a [u64]>,
    pub(crate) counts_decodes: bool,
    pub(crate) shuffle: bool,
    pub(crate) gzip: Option<u8>,
    pub(crate) fletcher32: bool,
    pub(crate) unfiltered_edges: bool,
}

impl DatasetOptions<'_> {
    pub(super) fn list(&self) -> Result<Id> {
        let list = timeless(|| *H5P_DATASET_CREATE)?;
        if let Some(chunks) = self.chunks {
            // SAFETY: the array is as long as the rank given.
            checked(|| unsafe { H5Pset_chunk(list.0, chunks.len() as i32, chunks.as_ptr()) })?;
        }
        if self.counts_decodes {
            // SAFETY: there are no parameters to read.
            checked(|| unsafe { H5Pset_filter(list.0, filters::COUNTER, 0, 0, std::ptr::null()) })?;
        }
        if self.shuffle {
            plain!(H5Pset_shuffle(list.0))?;
        }
        if let Some(level) = self.gzip {
            plain!(H5Pset_deflate(list.0, c_uint::from(level)))?;
        }
        if self.fletcher32 {
            plain!(H5Pset_fletcher32(list.0))?;
        }
        if self.unfiltered_edges {
            plain!(H5Pset_chunk_opts(list.0, DONT_FILTER_PARTIAL_CHUNKS))?;
        }
        Ok(list)
    }
}

/// `list` is that of a dataset of this type.
pub(super) fn read(list: &Id, datatype: (&Type, &Datatype)) -> Result<Creation> {
    let layout = match ask!(H5Pget_layout(list.0)) {
        H5D_layout_t::H5D_COMPACT => Layout::Compact,
        H5D_layout_t::H5D_CONTIGUOUS => Layout::Contiguous,
        H5D_layout_t::H5D_CHUNKED => Layout::Chunked,
        H5D_layout_t::H5D_VIRTUAL => Layout::Virtual,
        _ => bail!("a dataset has an unknown layout"),
    };
    let filters = (0..plain!(H5Pget_nfilters(list.0))?).map(|nth| filter(list, nth as c_uint));
    let raw_files =
        (0..plain!(H5Pget_external_count(list.0))?).map(|nth| raw_file(list, nth as c_uint));
    let mut creation = Creation {
        layout,
        filters: filters.collect::<Result<_>>()?,
        raw_files: raw_files.collect::<Result<_>>()?,
        fill: fill(list, datatype)?,
        ..Creation::contiguous()
    };
    if layout == Layout::Chunked {
        let (mut chunks, mut options) = ([0; RANK], 0);
        // SAFETY: the array has room for the highest rank.
        let rank = unsafe {
            checked(|| H5Pget_chunk_opts(list.0, &mut options))?;
            checked(|| H5Pget_chunk(list.0, RANK as i32, chunks.as_mut_ptr()))?
        };
        creation.chunks = Some(chunks[..RANK.min(rank as usize)].to_vec());
        creation.unfiltered_edges = options & DONT_FILTER_PARTIAL_CHUNKS != 0;
    } else if layout == Layout::Virtual {
        creation.sources = sources(list)?;
    }
    Ok(creation)
}

fn filter(list: &Id, nth: c_uint) -> Result<Filter> {
    let (mut flags, mut count) = (0, MOST_PARAMETERS);
    let (mut parameters, mut name) = ([0; MOST_PARAMETERS], [0 as c_char; 65]);
    // SAFETY: there is room for the parameters and the 64 bytes of name that are asked for.
    let id = checked(|| unsafe {
        H5Pget_filter2(
            list.0,
            nth,
            &mut flags,
            &mut count,
            parameters.as_mut_ptr(),
            64,
            name.as_mut_ptr(),
            null_mut(),
        )
    })?;
    Ok(Filter {
        id: id as u32,
        // SAFETY: the last byte of the name is still NUL.
        stored_name: unsafe { text(name.as_ptr()) },
        optional: flags & hdf5_sys::h5z::H5Z_FLAG_OPTIONAL != 0,
        parameters: parameters[..count.min(MOST_PARAMETERS)].to_vec(),
    })
}

fn fill(list: &Id, (kind, datatype): (&Type, &Datatype)) -> Result<Fill> {
    let (mut status, mut time) = (0_i32, 0_i32);
    // SAFETY: both enums are read as integers, since a damaged file can give values outside them.
    unsafe {
        checked(|| H5Pfill_value_defined(list.0, (&raw mut status).cast()))?;
        checked(|| H5Pget_fill_time(list.0, (&raw mut time).cast()))?;
    }
    let value = if status == H5D_fill_value_t::H5D_FILL_VALUE_UNDEFINED as i32 {
        FillValue::Undefined
    } else if status != H5D_fill_value_t::H5D_FILL_VALUE_USER_DEFINED as i32 {
        FillValue::Zeros
    } else if kind.uses_heap() && !matches!(kind.class, Class::String { .. }) {
        FillValue::SetInHeap
    } else {
        let value = with_fill(list, (kind, datatype), |it| Ok(it.decode(usize::MAX).pop()))?;
        value.map_or(FillValue::Undefined, FillValue::Set)
    };
    Ok(Fill { value, never_written: time == H5D_fill_time_t::H5D_FILL_TIME_NEVER as i32 })
}

/// Shows the fill value that has been set in `list`.
pub(super) fn with_fill<T>(
    list: &Id,
    (kind, datatype): (&Type, &Datatype),
    show: impl FnOnce(Elements<'_>) -> Result<T>,
) -> Result<T> {
    let scalar = SpaceId::new(Some(&[]), &[])?;
    let get = |buffer: *mut u8| {
        // SAFETY: the buffer has room for one element of this type.
        checked(|| unsafe { H5Pget_fill_value(list.0, datatype.0.0, buffer.cast()) })
    };
    show(Elements::read(&mut Vec::new(), (kind, datatype), &scalar, get)?)
}

fn up_to_nul(mut name: Vec<u8>) -> Name {
    name.truncate(name.iter().position(|byte| *byte == 0).unwrap_or(name.len()));
    Name(name)
}

fn raw_file(list: &Id, nth: c_uint) -> Result<RawFile> {
    let (mut name, mut offset, mut bytes) = (vec![0_u8; LONGEST_PATH], 0, 0);
    // SAFETY: the name has the room that we say, and the two numbers are valid to write to.
    checked(|| unsafe {
        H5Pget_external(list.0, nth, name.len(), name.as_mut_ptr().cast(), &mut offset, &mut bytes)
    })?;
    Ok(RawFile { name: up_to_nul(name), offset: offset as u64, bytes })
}

fn sources(list: &Id) -> Result<Vec<VirtualSource>> {
    type Ask = unsafe extern "C" fn(hid_t, usize, *mut c_char, usize) -> isize;
    let name = |ask: Ask, nth| {
        // SAFETY: the name is given the room that it has asked for.
        let name = asked_text(|name, room| unsafe { ask(list.0, nth, name, room) })?;
        anyhow::Ok(Name(name.into_bytes()))
    };
    let mut count = 0;
    // SAFETY: a valid number to write to.
    checked(|| unsafe { H5Pget_virtual_count(list.0, &mut count) })?;
    let source = |nth| {
        Ok(VirtualSource {
            file: name(H5Pget_virtual_filename, nth)?,
            dataset: name(H5Pget_virtual_dsetname, nth)?,
        })
    };
    (0..count).map(source).collect()
}
