//! The exported functions, and what is noted after each real call.

use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::describe;
use crate::format::{CHUNKED, tag};
use crate::library::{Api, Id};
use crate::state::{self, Key};
use crate::system::__errno_location;

/// A hook must know who called it, and only assembly can read the return address. Each one saves
/// its six argument registers and passes them on with that address and its place in `HOOKED`.
macro_rules! hooks {
    ($($name:ident = $constant:ident: $index:literal,)*) => {$(
        const $constant: usize = $index;

        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "sub rsp, 56",
                ".cfi_adjust_cfa_offset 56",
                "mov [rsp], rdi", "mov [rsp + 8], rsi", "mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx", "mov [rsp + 32], r8", "mov [rsp + 40], r9",
                "mov rdi, rsp", "mov rsi, [rsp + 56]", "mov edx, {index}",
                "call {dispatch}",
                "add rsp, 56",
                ".cfi_adjust_cfa_offset -56",
                "ret",
                ".cfi_endproc",
                index = const $constant,
                dispatch = sym dispatch,
            )
        }
    )*};
}

hooks! {
    H5Dopen1 = OPEN_1: 0,
    H5Dopen2 = OPEN_2: 1,
    H5Oopen = OPEN_OBJECT: 2,
    H5Dread = READ: 3,
    H5Dwrite = WRITE: 4,
    H5Dclose = CLOSE: 5,
    H5Oclose = CLOSE_OBJECT: 6,
    H5Idec_ref = RELEASE: 7,
}

const H5I_DATASET: i32 = 5;

/// May unwind, since a C++ callback may throw through HDF5.
unsafe extern "C-unwind" fn dispatch(arguments: &[u64; 6], caller: usize, hook: usize) -> i64 {
    let Some(library) = state::library_of(caller) else { return -1 };
    let Some(real) = library.real[hook] else { return -1 };
    let [a, b, c, d, e, f] = *arguments;
    // SAFETY: this is the call that the program made, with its own arguments.
    let mut result = unsafe { real(a, b, c, d, e, f) };

    // Any further call would clear the error stack of a call that failed. Only opens return 64 bits.
    let succeeded = if hook <= OPEN_OBJECT { result >= 0 } else { result as i32 >= 0 };
    let Some(api) = library.api.as_ref().filter(|_| succeeded) else { return result };
    // SAFETY: the C library gives each thread a valid errno.
    let errno = unsafe { *__errno_location() };
    let key = |id: Id| Key { library: library.handle, id };
    let noted = catch_unwind(AssertUnwindSafe(|| match hook {
        OPEN_1 | OPEN_2 | OPEN_OBJECT => {
            if (api.H5Iget_type)(result) == H5I_DATASET {
                let setting = apply_settings(api, a as Id, b as *const c_char, &mut result);
                opened(api, key(result), setting);
            }
        }
        READ => read(api, key(a as Id), b as Id, c as Id, d as Id),
        WRITE => {
            if known(api, key(a as Id)).is_some() {
                state::note_once(key(a as Id), tag::WRITE);
            }
        }
        _ => {
            if state::reader_of(key(a as Id)).is_some() && (api.H5Iis_valid)(a as Id) <= 0 {
                state::closed(key(a as Id));
            }
        }
    }));
    if noted.is_err() {
        state::give_up();
    }
    // SAFETY: as above.
    unsafe { *__errno_location() = errno };
    result
}

/// Opens the dataset again with the cache that a setting gives it. Returns the setting's number.
fn apply_settings(api: &Api, location: Id, name: *const c_char, id: &mut Id) -> u64 {
    let Some(settings) = state::settings() else { return 0 };
    let (file, dataset) = describe::names(api, *id);
    let matching = |exact: bool| {
        settings.iter().position(|it| {
            it.dataset == dataset && if exact { it.file == file } else { it.file.is_empty() }
        })
    };
    let Some(position) = matching(true).or_else(|| matching(false)) else { return 0 };

    // A copy of the dataset's own list keeps its other properties, and needs no class id.
    let access = (api.H5Dget_access_plist)(*id);
    let [nslots, nbytes, w0] = settings[position].cache;
    if access >= 0 && (api.H5Pset_chunk_cache)(access, nslots, nbytes, f64::from_bits(w0)) >= 0 {
        // The first opener's settings win, so the handle must go before the new one comes.
        (api.H5Dclose)(*id);
        // SAFETY: the program has just opened this dataset by this location and name.
        *id = unsafe { (api.H5Dopen2)(location, name, access) };
    }
    (api.H5Pclose)(access);
    position as u64 + 1
}

fn opened(api: &Api, key: Key, setting: u64) -> Option<()> {
    let mut opened = describe::dataset(api, key.id)?;
    opened.setting = setting;
    // Closing a file can close its datasets without a call that we see.
    for other in state::handles_to(key.library, &opened) {
        if (api.H5Iis_valid)(other.id) <= 0 {
            state::closed(other);
        }
    }
    state::opened(key, opened);
    Some(())
}

/// Handles also come from calls that are not hooked, such as following a reference.
#[inline]
fn known(api: &Api, key: Key) -> Option<state::Reader> {
    state::reader_of(key).or_else(|| opened(api, key, 0).and_then(|()| state::reader_of(key)))
}

#[inline]
fn read(api: &Api, key: Key, memory_type: Id, memory_space: Id, file_space: Id) {
    if state::settings().is_some() {
        return;
    }
    let Some(reader) = known(api, key) else { return };
    let bypasses_cache = reader.layout != CHUNKED || reader.oversize_unfiltered;
    if bypasses_cache && !describe::is_plain(api, key.id, memory_type, memory_space, file_space) {
        state::note_once(key, tag::NOT_PLAIN);
    }
    describe::selection(api, key.id, file_space, &reader, |tag, numbers| {
        state::read(key, tag, numbers)
    });
}
