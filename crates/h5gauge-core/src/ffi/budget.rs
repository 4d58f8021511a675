//! A cap on what the library may allocate for the variable-length values of one read.

use std::ffi::c_void;

use anyhow::Result;
use hdf5::globals::H5P_DATASET_XFER;
use hdf5_sys::h5::{H5allocate_memory, H5free_memory};
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5p::{H5Pcreate, H5Pset_vlen_mem_manager};

use super::{Id, checked, locked, plain};

/// The values of one read take more memory than it was given.
#[derive(Debug)]
pub(crate) struct OverBudget;

impl std::fmt::Display for OverBudget {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("the values take too much memory")
    }
}

impl std::error::Error for OverBudget {}

struct Account {
    /// `None` once it is overdrawn.
    bytes_left: Option<usize>,
    allocated: Vec<*mut c_void>,
}

/// Runs `read` with a transfer list that stops it at `bytes`. After a success the values are the
/// caller's to reclaim, and after a failure they are gone.
pub(super) fn within(bytes: usize, read: impl FnOnce(hid_t) -> Result<i32>) -> Result<i32> {
    unsafe extern "C" fn allocate(bytes: usize, account: *mut c_void) -> *mut c_void {
        // SAFETY: the library passes our own pointer, and holds its lock.
        unsafe {
            let account = &mut *account.cast::<Account>();
            account.bytes_left = account.bytes_left.and_then(|left| left.checked_sub(bytes));
            account.bytes_left.map_or(std::ptr::null_mut(), |_| {
                *account.allocated.push_mut(H5allocate_memory(bytes, 0))
            })
        }
    }
    /// The library frees some of what a failed read allocated, and not all, so it is left none.
    extern "C" fn keep(_: *mut c_void, _: *mut c_void) {}

    let mut account = Account { bytes_left: Some(bytes), allocated: Vec::new() };
    let transfer = Id::own(plain!(H5Pcreate(*H5P_DATASET_XFER)))?;
    let pointer = (&raw mut account).cast();
    // SAFETY: the account outlives the list.
    checked(|| unsafe {
        H5Pset_vlen_mem_manager(transfer.0, Some(allocate), pointer, Some(keep), pointer)
    })?;
    read(transfer.0).map_err(|error| {
        // SAFETY: each came from the library's allocator, and the failed read hands none of them out.
        locked(|| account.allocated.iter().for_each(|block| _ = unsafe { H5free_memory(*block) }));
        if account.bytes_left.is_none() { OverBudget.into() } else { error }
    })
}
