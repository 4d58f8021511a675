//! The few C library calls that std does not offer.

use std::ffi::{c_char, c_int, c_void};

pub(crate) const RTLD_NEXT: *mut c_void = -1_isize as *mut c_void;
pub(crate) const RTLD_LAZY_NOLOAD: c_int = 0x1 | 0x4;
pub(crate) const PROT_READ_WRITE: c_int = 0x1 | 0x2;
pub(crate) const MAP_SHARED: c_int = 0x1;
pub(crate) const RLIMIT_FSIZE: c_int = 1;

unsafe extern "C" {
    pub(crate) fn dlopen(file: *const c_char, mode: c_int) -> *mut c_void;
    pub(crate) fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    /// The first word of `info` becomes the object's file name.
    pub(crate) fn dladdr(address: usize, info: &mut [*const c_char; 4]) -> c_int;
    pub(crate) safe fn dlerror() -> *mut c_char;
    pub(crate) fn mmap(
        at: *mut c_void,
        length: usize,
        protection: c_int,
        flags: c_int,
        file: c_int,
        offset: i64,
    ) -> *mut c_void;
    pub(crate) fn munmap(at: *mut c_void, length: usize) -> c_int;
    pub(crate) safe fn getrlimit(resource: c_int, limits: &mut [u64; 2]) -> c_int;
    pub(crate) safe fn pthread_atfork(
        prepare: extern "C" fn(),
        parent: extern "C" fn(),
        child: extern "C" fn(),
    ) -> c_int;
    safe fn clock_gettime(clock: c_int, time: &mut [u64; 2]) -> c_int;
    safe fn __errno_location() -> *mut c_int;
}

/// `CLOCK_MONOTONIC` and `CLOCK_MONOTONIC_COARSE`.
#[derive(Clone, Copy)]
pub(crate) enum Clock {
    Exact = 1,
    Ticking = 6,
}

impl Clock {
    #[inline]
    pub(crate) fn nanoseconds(self) -> u64 {
        let mut time = [0; 2];
        clock_gettime(self as c_int, &mut time);
        time[0] * 1_000_000_000 + time[1]
    }
}

/// Puts `errno` back as it was.
pub(crate) struct KeptErrno(*mut c_int, c_int);

impl KeptErrno {
    #[inline]
    pub(crate) fn new() -> Self {
        let errno = __errno_location();
        // SAFETY: the C library gives each thread a valid errno.
        Self(errno, unsafe { *errno })
    }
}

impl Drop for KeptErrno {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: as above, and the pointer cannot leave its thread.
        unsafe { *self.0 = self.1 };
    }
}
