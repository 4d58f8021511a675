//! What is done after each hooked call that succeeded.

use std::ffi::{CStr, c_char, c_int};

use crate::api::{Api, Id};
use crate::caches::{Change, Handle, ReadFacts};
use crate::describe::{self, Names};
use crate::files::File;
use crate::format::{Opened, tag};
use crate::hooks::Call;
use crate::selection::Selection;
use crate::{reopen, selection, state};

const H5I_DATASET: c_int = 5;
const H5F_ACC_RDWR: u64 = 1;
const H5F_ACC_SWMR_WRITE: u64 = 0x20;
pub(crate) const H5P_DEFAULT: Id = 0;

/// For the calls that are only timed.
pub(crate) fn nothing(_: &mut Call) {}

pub(crate) fn file_opened(call: &mut Call) {
    remember_file(call, call.arguments[1] & H5F_ACC_RDWR != 0);
}

pub(crate) fn file_created(call: &mut Call) {
    remember_file(call, true);
}

fn remember_file(call: &Call, writable: bool) {
    // SAFETY: HDF5 has just taken this argument as a string.
    let name = unsafe { CStr::from_ptr(call.arguments[0] as *const c_char) }.to_bytes();
    if name.starts_with(b"/") && !writable {
        return;
    }
    let Some(path) = describe::resolved(name) else { return };
    let Some(key) = describe::file_key(call.api, call.handle(call.result)) else { return };
    let swmr = call.arguments[1] & H5F_ACC_SWMR_WRITE != 0;
    state::with(|state| state.files.insert(key, File { path, writable, swmr }));
}

pub(crate) fn opened_with_list(call: &mut Call) {
    object_opened(call, call.id(2), false);
}

pub(crate) fn opened_without_list(call: &mut Call) {
    object_opened(call, H5P_DEFAULT, false);
}

pub(crate) fn object_opened(call: &mut Call, programs_list: Id, is_new: bool) {
    let api = call.api;
    if (api.H5Iget_type)(call.result) != H5I_DATASET {
        return;
    }
    let names = describe::names(api, call.handle(call.result));
    let (setting, is_recording) =
        state::with(|state| (state.settings.get(&names), state.caches.is_recording()));
    match setting {
        Some(setting) => reopen::with_cache(call, programs_list, is_new, setting.cache),
        None if !is_recording => return,
        None => {}
    }
    if call.result < 0 {
        return;
    }
    let Some(mut opened) = describe::dataset(api, call.result, names) else { return };
    if let Some(setting) = setting {
        opened.setting = setting.number;
        state::with(|state| state.settings.report(&opened));
    }
    if is_recording {
        let handle = call.handle(call.result);
        if is_new {
            state::with(|state| state.caches.free_name(handle.library, Names::of(&opened)));
        }
        track(api, handle, opened);
        if is_new {
            state::with(|state| state.caches.note_once(handle, tag::CREATED));
        }
    }
}

fn track(api: &Api, handle: Handle, opened: Opened) {
    // Closing a file can close its datasets without a call that we see.
    let other =
        || state::with(|state| state.caches.any_handle_to(handle.library, Names::of(&opened)));
    while let Some(closed) = other().filter(|other| (api.H5Iis_valid)(other.id) <= 0) {
        state::with(|state| state.caches.closed(closed));
    }
    state::with(|state| state.caches.opened(handle, opened));
}

pub(crate) fn describe_again(api: &Api, handle: Handle) -> Option<Opened> {
    describe::dataset(api, handle.id, describe::names(api, handle))
}

/// `None` if nothing is recorded. Handles also come from calls that are not hooked, such as
/// following a reference.
#[inline]
pub(crate) fn tracked(api: &Api, handle: Handle) -> Option<ReadFacts> {
    let facts = || state::with(|it| it.caches.is_recording().then(|| it.caches.facts(handle)));
    facts()?.or_else(|| {
        track(api, handle, describe_again(api, handle)?);
        facts()?
    })
}

pub(crate) fn read(call: &mut Call) {
    log_read(call, [0, 1, 2, 3].map(|position| call.id(position)));
}

pub(crate) fn read_several(call: &mut Call) {
    for nth in 0..call.arguments[0] as usize {
        // SAFETY: HDF5 has just read so many ids from each of these arrays.
        let id = |position: usize| unsafe { *(call.arguments[position] as *const Id).add(nth) };
        log_read(call, [1, 2, 3, 4].map(id));
    }
}

pub(crate) fn read_stored_chunk(call: &mut Call) {
    let (api, handle) = (call.api, call.handle(call.id(0)));
    let Some(facts) = tracked(api, handle) else { return };
    if let Some(change) = facts.change {
        log_change(api, handle, change);
    }
    // SAFETY: HDF5 has just read a coordinate for each axis there.
    let origin = unsafe { std::slice::from_raw_parts(call.arguments[2] as *const u64, facts.rank) };
    state::with(|state| state.caches.select_stored_chunk(handle, origin, false));
}

/// With no buffer, the call only asks for the chunk's size.
pub(crate) fn read_stored_chunk_if_it_fits(call: &mut Call) {
    if call.arguments[4] != 0 {
        read_stored_chunk(call);
    }
}

#[inline]
fn log_read(call: &Call, [dataset, memory_type, memory_space, file_space]: [Id; 4]) {
    let (api, handle) = (call.api, call.handle(dataset));
    let Some(mut facts) = tracked(api, handle) else { return };
    if let Some(change) = facts.change {
        log_change(api, handle, change);
        facts = tracked(api, handle).unwrap_or(facts);
    }
    log_selection(api, handle, facts, [memory_type, memory_space, file_space], None);
}

/// `written_from` is what a `WRITTEN` record starts with, if this is a write.
#[inline]
pub(crate) fn log_selection(
    api: &Api,
    handle: Handle,
    facts: ReadFacts,
    [memory_type, memory_space, file_space]: [Id; 3],
    written_from: Option<u64>,
) {
    if facts.bypasses_cache
        && !selection::is_plain(api, handle.id, memory_type, memory_space, file_space)
    {
        state::with(|state| state.caches.note_once(handle, tag::NOT_PLAIN));
    }
    selection::describe(api, handle.id, file_space, facts.rank, |read| {
        // A dataset can also grow through another of its names, or a call that is not hooked.
        if state::with(|state| state.caches.select(handle, &read, written_from)).is_err() {
            log_change(api, handle, Change::Resized);
            // If it still lies outside, the reader of the trace will say so.
            let unchecked = Selection { far_corner: &[], ..read };
            let _ = state::with(|state| state.caches.select(handle, &unchecked, written_from));
        }
    });
}

#[cold]
fn log_change(api: &Api, handle: Handle, change: Change) {
    let Some(now) = describe_again(api, handle) else { return };
    state::with(|state| match change {
        Change::Resized => state.caches.resized(handle, now.shape),
        Change::Refreshed => state.caches.refreshed(handle, now),
    });
}

/// HDF5 closes the dataset and opens it again under the same id, which ends its cache and that
/// cache's settings. In a writable file it does nothing.
pub(crate) fn refreshed(call: &mut Call) {
    let (api, handle) = (call.api, call.handle(call.id(0)));
    if (api.H5Iget_type)(handle.id) != H5I_DATASET
        || describe::remembered_file(api, handle).is_some_and(|file| file.writable)
    {
        return;
    }
    if tracked(api, handle).is_some() {
        state::with(|state| state.caches.changed(handle, Change::Refreshed));
    }
    if !state::with(|state| state.settings.is_empty())
        && let Some(opened) = describe_again(api, handle)
    {
        state::with(|state| state.settings.report(&opened));
    }
}

pub(crate) fn released(call: &mut Call) {
    let id = call.id(0);
    let handle = call.handle(id);
    if state::with(|state| state.caches.facts(handle)).is_some() && (call.api.H5Iis_valid)(id) <= 0
    {
        state::with(|state| state.caches.closed(handle));
    }
}
