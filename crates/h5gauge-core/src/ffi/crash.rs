//! Tells a crash inside libhdf5 from one in our own code.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};

use crate::progress;

static BASE_STATUS: AtomicI32 = AtomicI32::new(0);

/// From now on, a crash during a call into the library exits with `base` plus the signal's number.
/// Any other crash ends the process by its signal.
pub fn exit_on_crash_in_library(base: i32) {
    BASE_STATUS.store(base, Relaxed);
    for signal in [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV] {
        // SAFETY: zeros are a valid `sigaction`, and the handler has the type that its flags imply.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_crash as extern "C" fn(c_int) as libc::sighandler_t;
            // On the spare stack that Rust sets up, since the crash may be an overflow.
            action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

extern "C" fn on_crash(signal: c_int) {
    // SAFETY: atomic loads, `_exit` and `raise` are all allowed in a signal handler.
    unsafe {
        if progress::library_pulse().is_some() {
            libc::_exit(BASE_STATUS.load(Relaxed) + signal);
        }
        libc::raise(signal);
    }
}

/// A write past `ulimit -f` then fails, as one to a full disk does, and does not end the process.
pub(crate) fn survive_file_size_limit() {
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}
