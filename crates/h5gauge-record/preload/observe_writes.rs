//! What is done after each hooked call that creates, writes, resizes or flushes.

use std::ffi::{c_int, c_uint};

use crate::api::{Api, Id, using};
use crate::caches::{Handle, ReadFacts};
use crate::format::{CHUNKED, tag, traits};
use crate::hooks::Call;
use crate::observe::{H5P_DEFAULT, describe_again, log_selection, object_opened, tracked};
use crate::{describe, state};

const ALLOC_TIME_INCR: c_int = 3;
const FILL_TIME_NEVER: c_int = 1;
const FILL_TIME_IFSET: c_int = 2;
const FILL_VALUE_UNDEFINED: c_int = 0;
const DONT_FILTER_PARTIAL_CHUNKS: c_uint = 2;

pub(crate) fn created_without_list(call: &mut Call) {
    object_opened(call, H5P_DEFAULT, true);
}

pub(crate) fn created_with_list(call: &mut Call) {
    object_opened(call, call.id(6), true);
}

/// No setting can name it, and closing it would delete it.
pub(crate) fn created_without_name(call: &mut Call) {
    let handle = call.handle(call.result);
    if tracked(call.api, handle).is_some() {
        state::with(|state| state.caches.note_once(handle, tag::CREATED));
    }
}

fn traits_of(api: &Api, handle: Handle) -> u64 {
    let bit = |holds: bool, bit: u64| if holds { bit } else { 0 };
    let of_list = |list| {
        if (api.H5Pget_layout)(list) as u64 != CHUNKED {
            return 0;
        }
        let ([mut allocation, mut fill_time, mut fill_value], mut options) = ([0; 3], 0);
        (api.H5Pget_alloc_time)(list, &mut allocation);
        (api.H5Pget_fill_time)(list, &mut fill_time);
        (api.H5Pfill_value_defined)(list, &mut fill_value);
        (api.H5Pget_chunk_opts)(list, &mut options);
        let has_no_fill = fill_time == FILL_TIME_IFSET && fill_value == FILL_VALUE_UNDEFINED;
        bit(fill_time == FILL_TIME_NEVER || has_no_fill, traits::NEVER_FILLED)
            | bit(allocation != ALLOC_TIME_INCR, traits::ALLOCATED_AHEAD)
            | bit(options & DONT_FILTER_PARTIAL_CHUNKS != 0, traits::UNFILTERED_EDGES)
    };
    let is_swmr = describe::remembered_file(api, handle).is_some_and(|file| file.swmr);
    using((api.H5Dget_create_plist)(handle.id), api.H5Pclose, of_list).unwrap_or(0)
        | bit(is_swmr, traits::SWMR)
}

/// As [`tracked`], for a dataset that has just been changed.
fn soiled(api: &Api, handle: Handle) -> Option<ReadFacts> {
    let facts = tracked(api, handle)?;
    if !facts.is_writer {
        let (name, traits) = (describe::name(api.H5Fget_name, handle.id), traits_of(api, handle));
        state::with(|state| state.caches.make_writer(handle, name, traits));
    }
    state::with(|state| state.caches.soiled(handle));
    Some(facts)
}

pub(crate) fn written(call: &mut Call) {
    log_write(call, [0, 1, 2, 3].map(|position| call.id(position)));
}

pub(crate) fn written_several(call: &mut Call) {
    for nth in 0..call.arguments[0] as usize {
        // SAFETY: HDF5 has just read so many ids from each of these arrays.
        let id = |position: usize| unsafe { *(call.arguments[position] as *const Id).add(nth) };
        log_write(call, [1, 2, 3, 4].map(id));
    }
}

fn log_write(call: &Call, [dataset, memory_type, memory_space, file_space]: [Id; 4]) {
    let (api, handle) = (call.api, call.handle(dataset));
    let Some(facts) = soiled(api, handle) else { return };
    let from = (api.H5Tget_size)(memory_type);
    log_selection(api, handle, facts, [memory_type, memory_space, file_space], Some(from));
}

pub(crate) fn written_as_stored(call: &mut Call) {
    let handle = call.handle(call.id(0));
    let Some(facts) = soiled(call.api, handle) else { return };
    // SAFETY: HDF5 has just read a coordinate for each axis there.
    let origin = unsafe { std::slice::from_raw_parts(call.arguments[3] as *const u64, facts.rank) };
    state::with(|state| state.caches.select_stored_chunk(handle, origin, true));
}

pub(crate) fn resized(call: &mut Call) {
    let (api, handle) = (call.api, call.handle(call.id(0)));
    // A virtual dataset is recorded with no axes, since asking for them would open its sources.
    if soiled(api, handle).is_some_and(|facts| facts.rank > 0)
        && let Some(shape) =
            using((api.H5Dget_space)(handle.id), api.H5Sclose, |space| describe::shape(api, space))
    {
        state::with(|state| state.caches.resized(handle, shape));
    }
}

/// Asking about a dataset's chunks flushes them too.
pub(crate) fn dataset_flushed(call: &mut Call) {
    state::with(|state| state.caches.flushed(call.handle(call.id(0))));
}

/// With no index yet, the library answers 0 and flushes nothing.
pub(crate) fn sized(call: &mut Call) {
    if call.result > 0 {
        dataset_flushed(call);
    }
}

pub(crate) fn file_flushed(call: &mut Call) {
    if state::with(|state| state.caches.has_unflushed()) {
        let file = (call.library, describe::name(call.api.H5Fget_name, call.id(0)));
        state::with(|state| state.caches.file_flushed(&file));
    }
}

/// HDF5 closes each of the file's datasets, and opens it again under the same id.
pub(crate) fn swmr_started(call: &mut Call) {
    let api = call.api;
    let Some(file) = describe::file_key(api, call.handle(call.id(0))) else { return };
    let handles = state::with(|state| {
        state.files.start_swmr(&file);
        state.caches.handles(call.library)
    });
    for handle in handles {
        if (api.H5Iis_valid)(handle.id) > 0
            && describe::name(api.H5Fget_name, handle.id) == file.name
            && let Some(opened) = describe_again(api, handle)
        {
            state::with(|state| state.caches.refreshed(handle, opened));
        }
    }
}
