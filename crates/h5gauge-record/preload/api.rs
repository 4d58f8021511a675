//! The calls that we make to the program's HDF5.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::transmute;

pub(crate) type Id = i64;
/// Smaller "ids" are H5P_DEFAULT, H5S_ALL and their like.
pub(crate) const FIRST_REAL_ID: Id = 3;
/// Room for a coordinate of any rank.
pub(crate) type Dims = [u64; 32];
/// Room for any release's `H5O_info_t`, each of which starts with the file's number.
pub(crate) type ObjectInfo = [u64; 32];

macro_rules! c_name {
    ($name:ident) => {
        match CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()) {
            Ok(name) => name,
            Err(_) => unreachable!(),
        }
    };
}
pub(crate) use c_name;

type GetInfo = extern "C-unwind" fn(Id, &mut ObjectInfo, c_uint) -> c_int;

macro_rules! api {
    ($($name:ident: $signature:ty,)*) => {
        /// Those that take no raw pointer are safe: HDF5 checks ids.
        #[allow(non_snake_case)]
        pub(crate) struct Api {
            $(pub(crate) $name: $signature,)*
            pub(crate) H5Oget_info: GetInfo,
        }

        impl Api {
            pub(crate) fn load(symbol: impl Fn(&CStr) -> Option<*mut c_void>) -> Option<Self> {
                let get_info =
                    [c"H5Oget_info3", c"H5Oget_info2", c"H5Oget_info"].into_iter().find_map(&symbol)?;
                // SAFETY: HDF5 has given each function this signature in every release from 1.10 on.
                // The oldest H5Oget_info lacks the last argument, and on x86-64 ignores it.
                unsafe {
                    Some(Self {
                        $($name: transmute::<*mut c_void, $signature>(symbol(c_name!($name))?),)*
                        H5Oget_info: transmute::<*mut c_void, GetInfo>(get_info),
                    })
                }
            }
        }
    };
}

api! {
    H5get_libversion: extern "C-unwind" fn(&mut c_uint, &mut c_uint, &mut c_uint) -> c_int,
    H5Iget_type: extern "C-unwind" fn(Id) -> c_int,
    H5Iis_valid: extern "C-unwind" fn(Id) -> c_int,
    H5Iget_name: unsafe extern "C-unwind" fn(Id, *mut u8, usize) -> isize,
    H5Fget_name: unsafe extern "C-unwind" fn(Id, *mut u8, usize) -> isize,
    H5FDunregister: extern "C-unwind" fn(Id) -> c_int,
    H5Dopen2: unsafe extern "C-unwind" fn(Id, *const c_char, Id) -> Id,
    H5Dclose: extern "C-unwind" fn(Id) -> c_int,
    H5Dget_space: extern "C-unwind" fn(Id) -> Id,
    H5Dget_type: extern "C-unwind" fn(Id) -> Id,
    H5Dget_create_plist: extern "C-unwind" fn(Id) -> Id,
    H5Dget_access_plist: extern "C-unwind" fn(Id) -> Id,
    H5Pclose: extern "C-unwind" fn(Id) -> c_int,
    H5Pget_nlinks: extern "C-unwind" fn(Id, &mut usize) -> c_int,
    H5Pset_nlinks: extern "C-unwind" fn(Id, usize) -> c_int,
    H5Pget_elink_acc_flags: extern "C-unwind" fn(Id, &mut c_uint) -> c_int,
    H5Pset_elink_acc_flags: extern "C-unwind" fn(Id, c_uint) -> c_int,
    H5Pget_elink_cb: extern "C-unwind" fn(Id, &mut usize, &mut usize) -> c_int,
    H5Pset_elink_cb: unsafe extern "C-unwind" fn(Id, usize, usize) -> c_int,
    H5Pget_elink_fapl: extern "C-unwind" fn(Id) -> Id,
    H5Pset_elink_fapl: extern "C-unwind" fn(Id, Id) -> c_int,
    H5Pget_elink_prefix: unsafe extern "C-unwind" fn(Id, *mut u8, usize) -> isize,
    H5Pset_elink_prefix: unsafe extern "C-unwind" fn(Id, *const c_char) -> c_int,
    H5Pget_layout: extern "C-unwind" fn(Id) -> c_int,
    H5Pget_external_count: extern "C-unwind" fn(Id) -> c_int,
    H5Pget_nfilters: extern "C-unwind" fn(Id) -> c_int,
    H5Pget_chunk: extern "C-unwind" fn(Id, c_int, &mut Dims) -> c_int,
    H5Pget_chunk_opts: extern "C-unwind" fn(Id, &mut c_uint) -> c_int,
    H5Pget_alloc_time: extern "C-unwind" fn(Id, &mut c_int) -> c_int,
    H5Pget_fill_time: extern "C-unwind" fn(Id, &mut c_int) -> c_int,
    H5Pfill_value_defined: extern "C-unwind" fn(Id, &mut c_int) -> c_int,
    H5Pget_chunk_cache: extern "C-unwind" fn(Id, &mut u64, &mut u64, &mut f64) -> c_int,
    H5Pset_chunk_cache: extern "C-unwind" fn(Id, u64, u64, f64) -> c_int,
    H5Tclose: extern "C-unwind" fn(Id) -> c_int,
    H5Tequal: extern "C-unwind" fn(Id, Id) -> c_int,
    H5Tget_size: extern "C-unwind" fn(Id) -> u64,
    H5Tdetect_class: extern "C-unwind" fn(Id, c_int) -> c_int,
    H5Tis_variable_str: extern "C-unwind" fn(Id) -> c_int,
    H5Sclose: extern "C-unwind" fn(Id) -> c_int,
    H5Sget_simple_extent_dims: extern "C-unwind" fn(Id, &mut Dims, Option<&mut Dims>) -> c_int,
    H5Sget_simple_extent_npoints: extern "C-unwind" fn(Id) -> i64,
    H5Sget_select_type: extern "C-unwind" fn(Id) -> c_int,
    H5Sget_select_npoints: extern "C-unwind" fn(Id) -> i64,
    H5Sget_select_bounds: extern "C-unwind" fn(Id, &mut Dims, &mut Dims) -> c_int,
    H5Sis_regular_hyperslab: extern "C-unwind" fn(Id) -> c_int,
    H5Sget_regular_hyperslab: extern "C-unwind" fn(Id, &mut Dims, &mut Dims, &mut Dims, &mut Dims) -> c_int,
    H5Sget_select_hyper_nblocks: extern "C-unwind" fn(Id) -> i64,
    H5Sget_select_hyper_blocklist: unsafe extern "C-unwind" fn(Id, u64, u64, *mut u64) -> c_int,
    H5Sget_select_elem_pointlist: unsafe extern "C-unwind" fn(Id, u64, u64, *mut u64) -> c_int,
}

/// Uses an id that we opened, and closes it.
pub(crate) fn using<T>(
    id: Id,
    close: extern "C-unwind" fn(Id) -> c_int,
    ask: impl FnOnce(Id) -> T,
) -> Option<T> {
    (id >= 0).then(|| (ask(id), close(id)).0)
}
