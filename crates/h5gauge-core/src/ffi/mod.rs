//! The only `unsafe` in the crate: libhdf5's C interface, behind handles that close on drop.
//!
//! The binding's safe layer cannot hold names that are not UTF-8, nor types that Rust has no
//! counterpart for, and users' files have both. So this uses its lock and its raw declarations.

mod attribute;
mod budget;
mod clock;
pub(crate) mod codecs;
mod copy;
pub(crate) mod crash;
mod creation;
mod dataset;
mod datatype;
mod driver;
mod file;
mod filters;
mod likeness;
mod memory;
mod object;
mod references;
mod scratch;
mod space;
mod values;

use std::ffi::{CStr, CString, c_char, c_uint, c_void};
use std::marker::PhantomData;

use anyhow::{Context, Result};
pub(crate) use budget::OverBudget;
pub(crate) use clock::thread_time;
pub(crate) use creation::DatasetOptions;
pub(crate) use dataset::{ChunkEntry, Dataset, IndexKind, Reading};
pub(crate) use datatype::Datatype;
pub(crate) use file::{Allocation, File, FileSizes, Merging};
pub(crate) use filters::{decodes_counted, first_missing};
use hdf5_sys::h5e::{H5E_DEFAULT, H5E_direction_t, H5E_error2_t, H5Ewalk2};
use hdf5_sys::h5i::{H5Idec_ref, hid_t};
use hdf5_sys::{h5d, h5f, h5s, h5t};
pub(crate) use memory::{Elements, HeapUse, decode_plain};
pub(crate) use object::{Kind, Object, ObjectSizes};
pub(crate) use references::Lead;
pub(crate) use space::SpaceId;
pub(crate) use values::{Leaf, Values};

use crate::progress;

/// A failure inside libhdf5. It displays as its innermost reason.
#[derive(Debug)]
pub struct LibraryError {
    /// The library's whole error stack, a line for each frame, innermost first.
    pub stack: String,
    reason: String,
}

impl std::fmt::Display for LibraryError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "HDF5 says \"{}\"", h5gauge_model::text::printable(&self.reason))
    }
}

impl std::error::Error for LibraryError {}

#[cold]
fn last_error() -> anyhow::Error {
    unsafe extern "C" fn add(_: c_uint, frame: *const H5E_error2_t, error: *mut c_void) -> i32 {
        // SAFETY: the library passes a valid frame, whose strings are null or end in NUL, and our own pointer.
        let (error, function, reason) = unsafe {
            (&mut *error.cast::<LibraryError>(), text((*frame).func_name), text((*frame).desc))
        };
        error.stack += &format!("{function}: {reason}\n");
        if error.reason.is_empty() {
            error.reason = reason;
        }
        0
    }
    let mut error = LibraryError { stack: String::new(), reason: String::new() };
    // SAFETY: the caller holds the lock, and `error` outlives the walk.
    unsafe {
        H5Ewalk2(H5E_DEFAULT, H5E_direction_t::H5E_WALK_UPWARD, Some(add), (&raw mut error).cast())
    };
    error.into()
}

/// # Safety
/// `pointer` is null, or points to a string that ends in NUL.
unsafe fn text(pointer: *const c_char) -> String {
    if pointer.is_null() {
        return String::new();
    }
    // SAFETY: by this function's contract.
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned()
}

/// Runs library calls under the binding's global lock.
#[inline]
fn locked<T>(calls: impl FnOnce() -> T) -> T {
    hdf5::sync::sync(|| {
        let outer = progress::set_in_library(true);
        let result = calls();
        progress::set_in_library(outer);
        result
    })
}

/// As `locked`, for a call that fails by returning a negative number.
#[inline]
fn checked<T: Default + PartialOrd>(call: impl FnOnce() -> T) -> Result<T> {
    locked(|| {
        let result = call();
        if result < T::default() { Err(last_error()) } else { Ok(result) }
    })
}

/// Arguments that cannot break memory safety. The library checks every id that it is given.
trait ByValue {}

macro_rules! by_value {
    ($($kind:ty),*) => { $(impl ByValue for $kind {})* };
}
by_value!(i64, i32, u8, u32, u64, usize, f64);
by_value!(h5d::H5D_alloc_time_t, h5d::H5D_fill_time_t, h5d::H5D_layout_t);
by_value!(h5f::H5F_fspace_strategy_t, h5f::H5F_libver_t, h5f::H5F_scope_t, h5s::H5S_class_t);
by_value!(h5t::H5T_class_t, h5t::H5T_cset_t, h5t::H5T_norm_t, h5t::H5T_order_t);
by_value!(h5t::H5T_sign_t, h5t::H5T_str_t);

#[inline]
fn by_value<T: ByValue>(argument: T) -> T {
    argument
}

/// Calls a function that takes no pointer. `plain!` checks its result, and `ask!` returns it as it is.
macro_rules! plain {
    ($($call:tt)*) => { $crate::ffi::call_by_value!($crate::ffi::checked, $($call)*) };
}
macro_rules! ask {
    ($($call:tt)*) => { $crate::ffi::call_by_value!($crate::ffi::locked, $($call)*) };
}
macro_rules! call_by_value {
    ($runner:path, $function:ident($($argument:expr),*)) => {
        // SAFETY: the lock is held, and `by_value` admits no pointer.
        $runner(|| unsafe { $function($($crate::ffi::by_value($argument)),*) })
    };
}
use {ask, call_by_value, plain};

/// An id that we own. It stays on its thread, as the driver's state does.
#[derive(Debug)]
struct Id(hid_t, PhantomData<*const ()>);

impl Id {
    fn own(id: Result<hid_t>) -> Result<Self> {
        id.map(|id| Self(id, PhantomData))
    }
}

impl Drop for Id {
    fn drop(&mut self) {
        ask!(H5Idec_ref(self.0));
    }
}

fn c_name(name: &[u8]) -> Result<CString> {
    CString::new(name).context("a name cannot hold a NUL")
}

/// The text from a call that gives its length when it is given no room, and else fills the room.
fn asked_text(ask: impl Fn(*mut c_char, usize) -> isize) -> Result<CString> {
    let mut text = vec![0_u8; checked(|| ask(std::ptr::null_mut(), 0))? as usize + 1];
    checked(|| ask(text.as_mut_ptr().cast(), text.len()))?;
    Ok(CStr::from_bytes_until_nul(&text)?.into())
}

/// Known from the build, so asking does not start the library.
pub fn hdf5_version() -> String {
    let hdf5_sys::Version { major, minor, micro } = hdf5_sys::HDF5_VERSION;
    format!("{major}.{minor}.{micro}")
}

/// The versions of HDF5 and zlib.
pub(crate) fn versions() -> (String, String) {
    let [mut major, mut minor, mut release] = [0; 3];
    // SAFETY: three valid integers to write to.
    locked(|| unsafe { hdf5_sys::h5::H5get_libversion(&mut major, &mut minor, &mut release) });
    // SAFETY: zlib returns a static string.
    (format!("{major}.{minor}.{release}"), unsafe { text(libz_sys::zlibVersion()) })
}
