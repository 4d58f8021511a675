//! Starts the program with the recorder preloaded, and stays out of its way.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use libc::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int, sigset_t};

use crate::Setting;
use crate::format::{Override, SETTINGS_VARIABLE, TRACE_VARIABLE};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libh5gauge_preload.so"));
/// Linux allows 128 KiB in one environment variable.
const SETTINGS_BYTES: usize = 60_000;

pub(crate) fn run(
    program: &[OsString],
    trace: &Path,
    settings: Option<&[Setting]>,
    prepare: impl FnOnce() -> Result<()>,
) -> Result<ExitStatus> {
    let (name, arguments) = program.split_first().context("name a program after `--`")?;
    let cannot_run =
        || format!("cannot run `{}`. Check its name and that it is executable", name.display());
    // A typo in the program's name must not cost the trace of an earlier run.
    let folders =
        std::env::var_os("PATH").map(|path| std::env::split_paths(&path).collect::<Vec<_>>());
    let on_path =
        folders.is_none_or(|folders| folders.iter().any(|folder| folder.join(name).is_file()));
    ensure!(
        if name.as_bytes().contains(&b'/') { Path::new(name).is_file() } else { on_path },
        cannot_run()
    );
    let library = unpack().context("cannot unpack the recorder into memory")?;
    let mut preload = OsString::from(format!(
        "/proc/{}/fd/{}",
        std::fs::read_link("/proc/self")?.display(),
        library.as_raw_fd()
    ));
    // Ours goes last, since sanitizers insist on being first.
    if let Some(mut theirs) = std::env::var_os("LD_PRELOAD").filter(|theirs| !theirs.is_empty()) {
        theirs.extend([":".as_ref(), preload.as_os_str()]);
        preload = theirs;
    }
    let mut command = Command::new(name);
    command
        .args(arguments)
        .env("LD_PRELOAD", preload)
        .env(TRACE_VARIABLE, std::path::absolute(trace)?);
    match settings {
        Some(settings) => command.env(SETTINGS_VARIABLE, encode(settings)?),
        None => command.env_remove(SETTINGS_VARIABLE),
    };
    prepare()?;
    supervise(command).with_context(cannot_run)
}

/// The library in a sealed file in memory: no one can replace it, and nothing is left to clean up.
fn unpack() -> io::Result<File> {
    // SAFETY: the name ends in NUL.
    let descriptor = unsafe {
        libc::memfd_create(
            c"h5gauge-record.so".as_ptr(),
            libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING,
        )
    };
    // SAFETY: a descriptor that was just created has no other owner.
    let mut file = unsafe { File::from_raw_fd(check(descriptor)?) };
    file.write_all(LIBRARY)?;
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o500))?;
    let seals = libc::F_SEAL_WRITE | libc::F_SEAL_GROW | libc::F_SEAL_SHRINK | libc::F_SEAL_SEAL;
    // SAFETY: this command takes one integer.
    check(unsafe { libc::fcntl(descriptor, libc::F_ADD_SEALS, seals) })?;
    Ok(file)
}

fn check(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn encode(settings: &[Setting]) -> Result<String> {
    let mut bytes = Vec::new();
    for Setting { file, dataset, cache } in settings {
        let file =
            file.as_ref().map(|file| file.as_os_str().as_bytes().to_vec()).unwrap_or_default();
        Override {
            file,
            dataset: dataset.clone().into(),
            cache: [cache.nslots, cache.nbytes, cache.w0.to_bits()],
        }
        .encode(&mut bytes);
    }
    ensure!(
        bytes.len() <= SETTINGS_BYTES,
        "there are too many settings: leave out `file`, so that one entry serves every file"
    );
    Ok(hex::encode(bytes))
}

fn signal_set(signals: &[c_int]) -> sigset_t {
    // SAFETY: a sigset_t is plain bits, and these calls write only to it.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in signals {
            libc::sigaddset(&mut set, *signal);
        }
        set
    }
}

/// Waits for the program, passing on the signals that were sent to h5gauge alone.
fn supervise(mut command: Command) -> io::Result<ExitStatus> {
    let watched =
        signal_set(&[SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM]);
    let mut before = signal_set(&[]);
    // SAFETY: both sets are valid, and the child makes only calls that are safe between fork and exec.
    unsafe {
        libc::sigprocmask(libc::SIG_BLOCK, &watched, &mut before);
        // If SIGCHLD is ignored, the kernel never says that the child has ended.
        let on_child = libc::signal(SIGCHLD, libc::SIG_DFL);
        command.pre_exec(move || {
            libc::signal(SIGCHLD, on_child);
            check(libc::sigprocmask(libc::SIG_SETMASK, &before, null_mut())).map(drop)
        });
    }
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        // SAFETY: a siginfo_t is plain data, and the child is not reaped, so its pid is still its own.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            let signal = libc::sigwaitinfo(&watched, &mut info);
            // The terminal's signals come from the kernel, and have reached the program already.
            let from_a_process = info.si_code <= 0 && info.si_pid() != child.id() as c_int;
            if signal > 0 && signal != SIGCHLD && from_a_process {
                libc::kill(child.id() as c_int, signal);
            }
        }
    }
}

pub(crate) fn raise_again(status: ExitStatus) {
    let Some(signal) = status.signal() else { return };
    // SAFETY: these calls take integers and valid structures. A core dump of h5gauge would help no one.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::signal(signal, libc::SIG_DFL);
        libc::sigprocmask(libc::SIG_UNBLOCK, &signal_set(&[signal]), null_mut());
        libc::raise(signal);
    }
}
