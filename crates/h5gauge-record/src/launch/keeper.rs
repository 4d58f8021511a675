//! A process between h5gauge and the program, which does two things that h5gauge cannot.
//!
//! It lends the recorder until the program's last descendant has ended, though h5gauge exits with
//! the program. And it shows whom a signal was for, which the signal itself does not say: one that
//! reaches both h5gauge and the keeper was sent to their group, so the program has it already.

use std::ffi::{CStr, c_char};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{ExitStatusExt, parent_id};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use libc::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int, pid_t};

use super::check;
use super::environment::RecorderFiles;
use super::signals::{self, Received, SignalSet};

/// Without "h5gauge" in it, so that `pkill h5gauge` does not pass for a signal to the group.
const NAME: &CStr = c"h5g-keeper";
const PASSED_ON: [c_int; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];
/// For a sender that signals a job's processes one by one, to get from one to the next.
const SENDERS_PAUSE: Duration = Duration::from_millis(50);
/// For h5gauge to echo a signal on a busy machine.
const ECHO_DELAY: Duration = Duration::from_secs(1);

/// The signal by which h5gauge tells the keeper that it got `signal`.
fn echo_of(signal: c_int) -> c_int {
    libc::SIGRTMIN() + signal
}

/// The keeper's one message to h5gauge.
enum Ending {
    NotStarted { errno: c_int },
    Ended { status: c_int, keeper_stays: bool },
}

impl Ending {
    fn encode(&self) -> [u8; 5] {
        let (kind, number) = match *self {
            Self::Ended { status, keeper_stays } => (keeper_stays.into(), status),
            Self::NotStarted { errno } => (2, errno),
        };
        let [a, b, c, d] = number.to_ne_bytes();
        [kind, a, b, c, d]
    }

    fn decode([kind, number @ ..]: [u8; 5]) -> Self {
        match (kind, c_int::from_ne_bytes(number)) {
            (2, errno) => Self::NotStarted { errno },
            (_, status) => Self::Ended { status, keeper_stays: kind == 1 },
        }
    }
}

/// Runs the program under a keeper, and waits for the program alone.
pub(super) fn run(mut command: Command, files: RecorderFiles) -> io::Result<ExitStatus> {
    let watched = SignalSet::of(PASSED_ON.into_iter().chain([SIGCHLD]));
    signals::watch(&watched, &mut command);
    let (mut from_keeper, to_h5gauge) = UnixStream::pair()?;
    from_keeper.set_nonblocking(true)?;

    // The keeper is born with every signal blocked, so that none can end it.
    let mask = SignalSet::of(1..=libc::SIGRTMAX()).mask(libc::SIG_BLOCK);
    // SAFETY: the child never returns, and uses no lock that another thread might hold: glibc
    // makes its allocator safe to use after a fork.
    let keeper = check(unsafe { libc::fork() });
    if matches!(keeper, Ok(0)) {
        let kept = catch_unwind(AssertUnwindSafe(|| keep(command, files, to_h5gauge)));
        // SAFETY: this leaves without running h5gauge's exit handlers a second time.
        unsafe { libc::_exit(kept.is_err().into()) };
    }
    mask.mask(libc::SIG_SETMASK);
    drop((files, to_h5gauge));
    let keeper = keeper?;

    let mut message = [0; 5];
    loop {
        match from_keeper.read_exact(&mut message) {
            Ok(()) => break,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            // The keeper was killed.
            Err(_) => return Ok(ExitStatus::from_raw(wait_for(keeper, 0)?.1)),
        }
        if let Some(Received { signal, .. }) = watched.take(None).filter(|it| it.signal != SIGCHLD)
        {
            signals::send(keeper, echo_of(signal));
        }
    }
    let ending = Ending::decode(message);
    if !matches!(ending, Ending::Ended { keeper_stays: true, .. }) {
        wait_for(keeper, 0)?;
    }
    match ending {
        Ending::NotStarted { errno } => Err(io::Error::from_raw_os_error(errno)),
        Ending::Ended { status, .. } => Ok(ExitStatus::from_raw(status)),
    }
}

/// `waitpid`: the process that ended, or 0, and its status.
fn wait_for(process: pid_t, options: c_int) -> io::Result<(pid_t, c_int)> {
    let mut status = 0;
    // SAFETY: the call writes one integer.
    let ended = check(unsafe { libc::waitpid(process, &mut status, options) })?;
    Ok((ended, status))
}

/// The whole life of the keeper.
fn keep(mut command: Command, mut files: RecorderFiles, mut to_h5gauge: UnixStream) {
    let h5gauge = parent_id();
    take_own_name();
    // SAFETY: this option takes one integer. Orphans among the program's descendants become ours.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1_u64) };
    let ending = match files.lend_to(&mut command).and_then(|()| command.spawn()) {
        Ok(program) => {
            let_go_of_all_but(&Vec::from_iter(files.descriptors().chain([to_h5gauge.as_raw_fd()])));
            attend(program.id() as pid_t)
        }
        Err(error) => Ending::NotStarted { errno: error.raw_os_error().unwrap_or(libc::EINVAL) },
    };
    files.withdraw_trace();
    // SAFETY: the call takes nothing. What ends the job from now on is not meant for those who left it.
    unsafe { libc::setsid() };
    if to_h5gauge.write_all(&ending.encode()).is_ok() && parent_id() == h5gauge {
        signals::send(h5gauge as pid_t, SIGCHLD);
    }
    while wait_for(-1, 0).is_ok() {}
}

/// Changes what `ps` and `pkill` see, the command line included.
fn take_own_name() {
    unsafe extern "C" {
        static program_invocation_name: *mut c_char;
    }
    let line_bytes: usize = std::env::args_os().map(|word| word.len() + 1).sum();
    // SAFETY: the name ends in NUL. The kernel laid the words of the command line end to end, glibc
    // points at the first, and this process does not read them again.
    unsafe {
        libc::prctl(libc::PR_SET_NAME, NAME.as_ptr());
        program_invocation_name.write_bytes(0, line_bytes);
        program_invocation_name
            .copy_from(NAME.as_ptr(), NAME.count_bytes().min(line_bytes.saturating_sub(1)));
    }
}

/// No reader of a pipe, holder of a lock or unmounter of a disk should have to wait for the keeper.
fn let_go_of_all_but(kept: &[RawFd]) {
    let _ = std::env::set_current_dir("/");
    let entries = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open: Vec<RawFd> = entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| !kept.contains(descriptor)) {
        // SAFETY: the owners of these descriptors are never used or dropped in this process.
        unsafe { libc::close(descriptor) };
    }
}

/// Waits for the program, passing on the signals that it would otherwise miss.
fn attend(program: pid_t) -> Ending {
    let echoes = PASSED_ON.map(echo_of);
    let watched = SignalSet::of(PASSED_ON.into_iter().chain(echoes).chain([SIGCHLD]));
    loop {
        match watched.take(None) {
            Some(Received { signal: SIGCHLD, .. }) | None => {
                if let Some(ending) = reap(program) {
                    return ending;
                }
            }
            Some(received) => pass_on(received, program),
        }
    }
}

/// Collects every child that has ended, and tells if the program was among them.
fn reap(program: pid_t) -> Option<Ending> {
    let mut programs_status = None;
    let keeper_stays = loop {
        match wait_for(-1, libc::WNOHANG) {
            Ok((0, _)) => break true,
            Ok((ended, status)) if ended == program => programs_status = Some(status),
            Ok(_) => {}
            Err(_) => break false,
        }
    };
    programs_status.map(|status| Ending::Ended { status, keeper_stays })
}

fn pass_on(received: Received, program: pid_t) {
    let echoed = PASSED_ON.into_iter().find(|signal| echo_of(*signal) == received.signal);
    let signal = echoed.unwrap_or(received.signal);
    let other_half = match echoed {
        Some(_) => SignalSet::of([signal]).take(Some(SENDERS_PAUSE)),
        None => SignalSet::of([echo_of(signal)]).take(Some(ECHO_DELAY)),
    };
    let is_from_program =
        [Some(received), other_half].iter().flatten().any(|it| it.sender == program);
    // SAFETY: these calls take an integer at most. The program is not reaped, so its id is its own.
    let is_in_our_group = unsafe { libc::getpgid(program) == libc::getpgrp() };
    let has_it_already = other_half.is_some() && is_in_our_group;
    if !has_it_already && !is_from_program {
        signals::send(program, signal);
    }
    // `timeout` signals its child and then the group. The program would have seen that as one.
    while other_half.is_some()
        && SignalSet::of([signal, echo_of(signal)]).take(Some(SENDERS_PAUSE)).is_some()
    {}
}
