//! The C library's functions that we stand in front of. Each only looks at a call and passes it on.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::format::totals::PYTHON_PACKAGES;
use crate::meter;
use crate::system::{RTLD_NEXT, dlsym};

/// The function that the program would have called without us.
struct Next(&'static CStr, AtomicPtr<c_void>);

impl Next {
    const fn new(name: &'static CStr) -> Self {
        Self(name, AtomicPtr::new(null_mut()))
    }

    fn address(&self) -> *mut c_void {
        if self.1.load(Ordering::Relaxed).is_null() {
            // SAFETY: the name ends in NUL.
            self.1.store(unsafe { dlsym(RTLD_NEXT, self.0.as_ptr()) }, Ordering::Relaxed);
        }
        self.1.load(Ordering::Relaxed)
    }
}

static PREAD: Next = Next::new(c"pread");
static PREAD64: Next = Next::new(c"pread64");
static OPENDIR: Next = Next::new(c"opendir");

/// `dlsym` is not safe in a signal handler, and `pread` must be. So they are looked up on loading.
#[used]
#[unsafe(link_section = ".init_array")]
static LOOK_UP: extern "C" fn() = {
    extern "C" fn look_up() {
        for next in [&PREAD, &PREAD64, &OPENDIR] {
            next.address();
        }
    }
    look_up
};

/// A cancelled thread unwinds through it.
type Pread = unsafe extern "C-unwind" fn(c_int, *mut u8, usize, i64) -> isize;

unsafe fn counted(next: &Next, file: c_int, buffer: *mut u8, length: usize, at: i64) -> isize {
    // SAFETY: glibc defines the function with this signature, and these are the program's arguments.
    let read = unsafe { transmute::<*mut c_void, Pread>(next.address())(file, buffer, length, at) };
    if read > 0 {
        // SAFETY: the call has just filled so many bytes of the buffer.
        meter::note_request(unsafe { std::slice::from_raw_parts(buffer, read as usize) });
    }
    read
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn pread(file: c_int, buffer: *mut u8, length: usize, at: i64) -> isize {
    // SAFETY: the caller keeps `pread`'s contract.
    unsafe { counted(&PREAD, file, buffer, length, at) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn pread64(file: c_int, buffer: *mut u8, length: usize, at: i64) -> isize {
    // SAFETY: the caller keeps `pread`'s contract.
    unsafe { counted(&PREAD64, file, buffer, length, at) }
}

/// Python lists a package's folder as it imports it, which shows what lies between it and HDF5.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn opendir(path: *const c_char) -> *mut c_void {
    type Opendir = unsafe extern "C-unwind" fn(*const c_char) -> *mut c_void;
    // SAFETY: glibc defines the function with this signature, and this is the program's argument.
    let folder = unsafe { transmute::<*mut c_void, Opendir>(OPENDIR.address())(path) };
    if !folder.is_null() {
        // SAFETY: the call has just taken it as a string.
        let path = unsafe { CStr::from_ptr(path) }.to_bytes();
        let is_it = |(_, ending): &(&str, &str)| path.ends_with(ending.as_bytes());
        if let Some(bit) = PYTHON_PACKAGES.iter().position(is_it) {
            meter::LIBRARIES.fetch_or(1 << bit, Ordering::Relaxed);
        }
    }
    folder
}
