//! Finds the libhdf5 that a caller would have reached without us. A process can hold several.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null;

use crate::system::{RTLD_LAZY_NOLOAD, RTLD_NEXT, dladdr, dlerror, dlopen, dlsym};

pub(crate) type Id = i64;
/// Every hooked function takes at most six integer arguments, so one type can call them all.
pub(crate) type Hooked = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64) -> i64;

pub(crate) const HOOKED: [&CStr; 8] = [
    c"H5Dopen1",
    c"H5Dopen2",
    c"H5Oopen",
    c"H5Dread",
    c"H5Dwrite",
    c"H5Dclose",
    c"H5Oclose",
    c"H5Idec_ref",
];

macro_rules! api {
    ($($name:ident: $signature:ty,)*) => {
        /// The calls that we make ourselves. Those that take no raw pointer are safe: HDF5 checks ids.
        #[allow(non_snake_case)]
        pub(crate) struct Api { $(pub(crate) $name: $signature,)* }

        impl Api {
            fn load(handle: *mut c_void) -> Option<Self> {
                Some(Self { $($name: {
                    let name = CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()).ok()?;
                    // SAFETY: HDF5 has given the function this signature in every release from 1.10 on.
                    unsafe { std::mem::transmute::<*mut c_void, $signature>(symbol(handle, name)?) }
                },)* })
            }
        }
    };
}

/// Room for a coordinate of any rank.
pub(crate) type Dims = [u64; 32];

api! {
    H5get_libversion: extern "C" fn(&mut c_uint, &mut c_uint, &mut c_uint) -> c_int,
    H5Iget_type: extern "C" fn(Id) -> c_int,
    H5Iis_valid: extern "C" fn(Id) -> c_int,
    H5Iget_name: unsafe extern "C" fn(Id, *mut u8, usize) -> isize,
    H5Fget_name: unsafe extern "C" fn(Id, *mut u8, usize) -> isize,
    H5Dopen2: unsafe extern "C" fn(Id, *const c_char, Id) -> Id,
    H5Dclose: extern "C" fn(Id) -> c_int,
    H5Dget_space: extern "C" fn(Id) -> Id,
    H5Dget_type: extern "C" fn(Id) -> Id,
    H5Dget_create_plist: extern "C" fn(Id) -> Id,
    H5Dget_access_plist: extern "C" fn(Id) -> Id,
    H5Pclose: extern "C" fn(Id) -> c_int,
    H5Pget_layout: extern "C" fn(Id) -> c_int,
    H5Pget_external_count: extern "C" fn(Id) -> c_int,
    H5Pget_nfilters: extern "C" fn(Id) -> c_int,
    H5Pget_chunk: extern "C" fn(Id, c_int, &mut Dims) -> c_int,
    H5Pget_chunk_cache: extern "C" fn(Id, &mut u64, &mut u64, &mut f64) -> c_int,
    H5Pset_chunk_cache: extern "C" fn(Id, u64, u64, f64) -> c_int,
    H5Tclose: extern "C" fn(Id) -> c_int,
    H5Tequal: extern "C" fn(Id, Id) -> c_int,
    H5Tget_size: extern "C" fn(Id) -> u64,
    H5Tdetect_class: extern "C" fn(Id, c_int) -> c_int,
    H5Tis_variable_str: extern "C" fn(Id) -> c_int,
    H5Sclose: extern "C" fn(Id) -> c_int,
    H5Sget_simple_extent_dims: extern "C" fn(Id, &mut Dims, Option<&mut Dims>) -> c_int,
    H5Sget_simple_extent_npoints: extern "C" fn(Id) -> i64,
    H5Sget_select_type: extern "C" fn(Id) -> c_int,
    H5Sget_select_npoints: extern "C" fn(Id) -> i64,
    H5Sget_select_bounds: extern "C" fn(Id, &mut Dims, &mut Dims) -> c_int,
    H5Sis_regular_hyperslab: extern "C" fn(Id) -> c_int,
    H5Sget_regular_hyperslab: extern "C" fn(Id, &mut Dims, &mut Dims, &mut Dims, &mut Dims) -> c_int,
    H5Sget_select_hyper_nblocks: extern "C" fn(Id) -> i64,
    H5Sget_select_hyper_blocklist: unsafe extern "C" fn(Id, u64, u64, *mut u64) -> c_int,
    H5Sget_select_elem_pointlist: unsafe extern "C" fn(Id, u64, u64, *mut u64) -> c_int,
}

pub(crate) struct Library {
    /// The dynamic loader's handle, which tells libraries apart.
    pub(crate) handle: usize,
    /// In the order of `HOOKED`.
    pub(crate) real: [Option<Hooked>; HOOKED.len()],
    /// `None` before HDF5 1.10, which lacks some of these. Its calls are only passed on.
    pub(crate) api: Option<Api>,
}

fn symbol(handle: *mut c_void, name: &CStr) -> Option<*mut c_void> {
    // SAFETY: the handle is a pseudo-handle or one that we never close, and the name ends in NUL.
    let address = unsafe { dlsym(handle, name.as_ptr()) };
    if address.is_null() {
        // The program must not find our failure in its next dlerror().
        dlerror();
    }
    (!address.is_null()).then_some(address)
}

/// A handle, never closed, to the loaded object that holds `address`.
fn object_at(address: usize) -> Option<*mut c_void> {
    let mut info = [null(); 4];
    // SAFETY: `info` has the size of a Dl_info, and NOLOAD runs no code of the named object.
    let handle =
        unsafe { (dladdr(address, &mut info) != 0).then(|| dlopen(info[0], RTLD_LAZY_NOLOAD)) };
    dlerror();
    handle.filter(|handle| !handle.is_null())
}

/// The global scope first, as the loader would; then the caller's own dependencies, as in a wheel.
pub(crate) fn find(caller: usize) -> Option<Library> {
    let read = symbol(RTLD_NEXT, c"H5Dread").or_else(|| symbol(object_at(caller)?, c"H5Dread"))?;
    let handle = object_at(read as usize)?;
    // SAFETY: on x86-64, a function that takes fewer integer arguments ignores the other registers.
    let callable = |at| unsafe { std::mem::transmute::<*mut c_void, Hooked>(at) };
    let real = HOOKED.map(|name| symbol(handle, name).map(callable));
    Some(Library { handle: handle as usize, real, api: Api::load(handle) })
}
