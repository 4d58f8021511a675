//! Filters of our own: zstd, one that passes data through and counts decodes, and stand-ins.

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_uint, c_void};
use std::io::Read;
use std::sync::{Mutex, Once};

use h5gauge_file::{Filter, filter};
use hdf5_sys::h5::{H5allocate_memory, H5free_memory};
use hdf5_sys::h5z::{H5Z_FLAG_REVERSE, H5Z_class2_t, H5Z_func_t, H5Zfilter_avail, H5Zregister};

use super::{ask, locked};

/// From the range that The HDF Group leaves for private use.
pub(super) const COUNTER: c_int = 401;
/// The compressors that are built into our blosc.
pub(super) const BLOSC_CODECS: [&str; 5] = ["blosclz", "lz4", "lz4hc", "zlib", "zstd"];
/// Before HDF5 2.0 no chunk could be larger.
const LARGEST_CHUNK: u64 = 1 << 32;
/// The library keeps the ids below this for itself.
const FIRST_PLUGIN: u32 = 256;

static STAND_INS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

thread_local! {
    static DECODES: Cell<u64> = const { Cell::new(0) };
}

/// How many chunks the counting filter has decoded on this thread.
pub(crate) fn decodes_counted() -> u64 {
    DECODES.get()
}

/// The first that cannot be decoded here.
pub(crate) fn first_missing(filters: &[Filter]) -> Option<&Filter> {
    filters.iter().find(|filter| !is_available(filter))
}

fn is_available(filter: &Filter) -> bool {
    register();
    ask!(H5Zfilter_avail(filter.id as c_int)) > 0
        && STAND_INS.lock().is_ok_and(|ids| !ids.contains(&filter.id))
        && filter.blosc_codec().is_none_or(|codec| BLOSC_CODECS.contains(&codec))
}

/// The library makes no dataset with a mandatory filter that it lacks, even one whose chunks come
/// ready encoded. This gives it one that always fails, and says whether it now has one of that id.
pub(super) fn stand_in_if_missing(filter: &Filter) -> bool {
    unsafe extern "C" fn fail(
        _: c_uint,
        _: usize,
        _: *const c_uint,
        _: usize,
        _: *mut usize,
        _: *mut *mut c_void,
    ) -> usize {
        0
    }
    let is_known = || ask!(H5Zfilter_avail(filter.id as c_int)) > 0;
    if !is_known() && filter.id >= FIRST_PLUGIN {
        STAND_INS.lock().into_iter().for_each(|mut ids| ids.push(filter.id));
        add(filter.id as c_int, c"", Some(fail));
    }
    is_known()
}

fn add(id: c_int, name: &'static CStr, filter: H5Z_func_t) {
    let class = H5Z_class2_t {
        version: 1,
        id,
        encoder_present: 1,
        decoder_present: 1,
        name: name.as_ptr(),
        can_apply: None,
        set_local: None,
        filter,
    };
    // SAFETY: the library copies the structure, and the name is static.
    locked(|| unsafe { H5Zregister((&raw const class).cast()) });
}

pub(super) fn register() {
    unsafe extern "C" {
        // The sys crate declares its argument as a pointer.
        fn H5PLset_loading_state(plugins: c_uint) -> c_int;
    }
    static ONCE: Once = Once::new();
    locked(|| {
        ONCE.call_once(|| {
            // A plugin is linked to some other libhdf5, and would make results depend on the machine.
            ask!(H5PLset_loading_state(0_u32));
            add(COUNTER, c"h5gauge counter", Some(count));
            add(filter::ZSTD as c_int, c"zstd", Some(zstd));
        });
    });
}

unsafe extern "C" fn count(
    flags: c_uint,
    _: usize,
    _: *const c_uint,
    bytes: usize,
    _: *mut usize,
    _: *mut *mut c_void,
) -> usize {
    DECODES.set(DECODES.get() + u64::from(flags & H5Z_FLAG_REVERSE != 0));
    bytes
}

unsafe extern "C" fn zstd(
    flags: c_uint,
    parameter_count: usize,
    parameters: *const c_uint,
    bytes: usize,
    capacity: *mut usize,
    buffer: *mut *mut c_void,
) -> usize {
    // SAFETY: the library passes a buffer that holds `bytes` bytes.
    let given = unsafe { std::slice::from_raw_parts((*buffer).cast::<u8>(), bytes) };
    let made = if flags & H5Z_FLAG_REVERSE == 0 {
        // SAFETY: the library passes as many parameters as it says.
        let level = if parameter_count > 0 { unsafe { parameters.read() } } else { 0 };
        zstd::bulk::compress(given, level as i32)
    } else {
        let mut plain = Vec::new();
        zstd::Decoder::with_buffer(given)
            .and_then(|decoder| decoder.take(LARGEST_CHUNK).read_to_end(&mut plain))
            .map(|_| plain)
    };
    let Ok(made) = made else { return 0 };
    // SAFETY: a filter replaces the buffer with one from the library's allocator, and frees the old one.
    unsafe {
        let fresh = H5allocate_memory(made.len(), 0);
        if fresh.is_null() {
            return 0;
        }
        fresh.cast::<u8>().copy_from_nonoverlapping(made.as_ptr(), made.len());
        H5free_memory(buffer.replace(fresh));
        *capacity = made.len();
    }
    made.len()
}
