//! Sets of signals, and the dispositions and mask that the program should inherit.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use libc::{SIG_DFL, SIG_IGN, SIGCHLD, SIGPIPE, c_int, pid_t, sighandler_t, sigset_t};

static SIGPIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

/// Rust ignores SIGPIPE before `main`, so only a constructor can see what was inherited.
#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_SIGPIPE: extern "C" fn() = {
    extern "C" fn note() {
        // SAFETY: a sigaction is plain data, and with no new action the call only fills it.
        let action = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(SIGPIPE, null(), &mut action);
            action
        };
        SIGPIPE_WAS_IGNORED.store(action.sa_sigaction == SIG_IGN, Ordering::Relaxed);
    }
    note
};

#[derive(Clone, Copy)]
pub(super) struct SignalSet(sigset_t);

#[derive(Clone, Copy)]
pub(super) struct Received {
    pub(super) signal: c_int,
    /// 0 for the kernel.
    pub(super) sender: pid_t,
}

impl SignalSet {
    pub(super) fn of(signals: impl IntoIterator<Item = c_int>) -> Self {
        // SAFETY: a sigset_t is plain bits, and these calls write only to it.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sigemptyset(&mut set);
            for signal in signals {
                libc::sigaddset(&mut set, signal);
            }
            Self(set)
        }
    }

    /// Changes this thread's mask as `sigprocmask` does, and returns the old one.
    pub(super) fn mask(&self, how: c_int) -> Self {
        let mut before = Self::of([]);
        // SAFETY: both sets are valid.
        unsafe { libc::sigprocmask(how, &self.0, &mut before.0) };
        before
    }

    /// Takes one of these signals, which must be blocked. `None` if none comes in time.
    pub(super) fn take(&self, patience: Option<Duration>) -> Option<Received> {
        let timeout = patience.map(|time| libc::timespec {
            tv_sec: time.as_secs() as i64,
            tv_nsec: time.subsec_nanos().into(),
        });
        let timeout = timeout.as_ref().map_or(null(), std::ptr::from_ref);
        loop {
            // SAFETY: a siginfo_t is plain data, and the timeout is null or lives until the end.
            let (signal, sender) = unsafe {
                let mut info: libc::siginfo_t = std::mem::zeroed();
                (libc::sigtimedwait(&self.0, &mut info, timeout), info.si_pid())
            };
            if signal > 0 {
                return Some(Received { signal, sender });
            }
            if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                return None;
            }
        }
    }
}

pub(super) fn send(process: pid_t, signal: c_int) {
    // SAFETY: the call takes two integers.
    unsafe { libc::kill(process, signal) };
}

/// Blocks `watched`, and has `command` start with the mask and dispositions that h5gauge was given.
pub(super) fn watch(watched: &SignalSet, command: &mut Command) {
    let mask = watched.mask(libc::SIG_BLOCK);
    let on_pipe: sighandler_t =
        if SIGPIPE_WAS_IGNORED.load(Ordering::Relaxed) { SIG_IGN } else { SIG_DFL };
    // SAFETY: no handler is installed, and the child makes only calls that are safe between fork and exec.
    unsafe {
        // If SIGCHLD is ignored, the kernel never says that a child has ended.
        let on_child = libc::signal(SIGCHLD, SIG_DFL);
        command.pre_exec(move || {
            libc::signal(SIGCHLD, on_child);
            libc::signal(SIGPIPE, on_pipe);
            super::check(libc::sigprocmask(libc::SIG_SETMASK, &mask.0, null_mut())).map(drop)
        });
    }
}

pub(crate) fn raise_again(status: ExitStatus) {
    let Some(signal) = status.signal() else { return };
    // SAFETY: these calls take integers and a valid structure. A core dump of h5gauge would help no one.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::signal(signal, SIG_DFL);
        SignalSet::of([signal]).mask(libc::SIG_UNBLOCK);
        libc::raise(signal);
    }
}
