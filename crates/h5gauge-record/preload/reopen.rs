//! Gives a dataset that the program has just opened or created another cache.

use std::ffi::{CString, c_char};

use crate::api::{Api, FIRST_REAL_ID, Id, using};
use crate::describe;
use crate::hooks::Call;

pub(crate) fn with_cache(
    call: &mut Call,
    programs_list: Id,
    is_new: bool,
    [nslots, nbytes, w0]: [u64; 3],
) {
    let api = call.api;
    // A copy of the dataset's own list keeps its other properties, and needs no class id.
    using((api.H5Dget_access_plist)(call.result), api.H5Pclose, |access| {
        if (api.H5Pset_chunk_cache)(access, nslots, nbytes, f64::from_bits(w0)) < 0 {
            return;
        }
        if programs_list >= FIRST_REAL_ID {
            copy_link_properties(api, programs_list, access);
        }
        // The first opener's settings win, so the handle must go before the new one comes.
        (api.H5Dclose)(call.result);
        // SAFETY: the call has just succeeded with this location and name. A creation is not repeated.
        unsafe {
            call.result = (api.H5Dopen2)(call.id(0), call.arguments[1] as *const c_char, access);
            // Better the dataset without the setting, as when its slots do not fit in memory.
            if call.result < 0 && is_new {
                let name = call.arguments[1] as *const c_char;
                call.result = (api.H5Dopen2)(call.id(0), name, programs_list);
            } else if call.result < 0 {
                call.repeat();
            }
        }
    });
}

/// What an access list says about the way to an object. `H5Pcopy_prop` would leave `to` unusable.
fn copy_link_properties(api: &Api, from: Id, to: Id) {
    let (mut links, mut flags, mut callback, mut callback_data) = (0, 0, 0, 0);
    if (api.H5Pget_nlinks)(from, &mut links) >= 0 {
        (api.H5Pset_nlinks)(to, links);
    }
    if (api.H5Pget_elink_acc_flags)(from, &mut flags) >= 0 {
        (api.H5Pset_elink_acc_flags)(to, flags);
    }
    if (api.H5Pget_elink_cb)(from, &mut callback, &mut callback_data) >= 0 {
        // SAFETY: the program gave this callback, with this data, for this open.
        unsafe { (api.H5Pset_elink_cb)(to, callback, callback_data) };
    }
    let file_access = (api.H5Pget_elink_fapl)(from);
    if file_access >= FIRST_REAL_ID {
        using(file_access, api.H5Pclose, |list| (api.H5Pset_elink_fapl)(to, list));
    }
    let prefix = CString::new(describe::name(api.H5Pget_elink_prefix, from)).unwrap_or_default();
    if !prefix.is_empty() {
        // SAFETY: the prefix ends in NUL, and HDF5 copies it.
        unsafe { (api.H5Pset_elink_prefix)(to, prefix.as_ptr()) };
    }
}
