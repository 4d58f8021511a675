//! The files that the recorder needs, and the variables that lead it to them.

use std::ffi::{CStr, OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::check;
use crate::Setting;
use crate::format::{Override, settings_variable, trace_variable};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libh5gauge_preload.so"));
const LIBRARY_NAME: &CStr = c"h5gauge-record.so";

/// The program reaches these through `/proc`, for as long as the process that lends them holds them.
pub(super) struct RecorderFiles {
    library: File,
    settings: Option<File>,
    trace: Option<File>,
}

impl RecorderFiles {
    pub(super) fn new(settings: Option<&[Setting]>) -> Result<Self> {
        let settings = settings.map(|settings| sealed(c"h5gauge-settings", &encode(settings)));
        Ok(Self {
            library: sealed(LIBRARY_NAME, LIBRARY)
                .context("cannot unpack the recorder into memory")?,
            settings: settings.transpose().context("cannot put the settings into memory")?,
            trace: None,
        })
    }

    pub(super) fn add_trace(&mut self, path: &Path) -> Result<()> {
        self.trace =
            Some(File::open(path).with_context(|| format!("cannot open {}", path.display()))?);
        Ok(())
    }

    pub(super) fn descriptors(&self) -> impl Iterator<Item = RawFd> {
        self.settings.iter().chain(&self.trace).chain([&self.library]).map(File::as_raw_fd)
    }

    /// A process that outlives the program must not write to a finished trace, or to a later one.
    pub(super) fn withdraw_trace(&mut self) {
        self.trace = None;
    }

    /// Keeps the variables of any `h5gauge` around this one, so that one recorder serves them all.
    pub(super) fn lend_to(&self, command: &mut Command) -> io::Result<()> {
        // In a PID namespace with the host's /proc, this is not what getpid says.
        let process = std::fs::read_link("/proc/self")?;
        let path = |file: &File| format!("/proc/{}/fd/{}", process.display(), file.as_raw_fd());
        let depth =
            (0..).take_while(|depth| std::env::var_os(trace_variable(*depth)).is_some()).count();
        for (variable, file) in
            [(trace_variable(depth), &self.trace), (settings_variable(depth), &self.settings)]
        {
            match file {
                Some(file) => command.env(variable, path(file)),
                None => command.env_remove(variable),
            };
        }
        command.env("LD_PRELOAD", preloads(&path(&self.library)));
        Ok(())
    }
}

/// Ours goes last, since sanitizers insist on being first, and in place of an outer `h5gauge`'s.
fn preloads(ours: &str) -> OsString {
    let inherited = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    let entries = inherited.as_bytes().split(|byte| b": ".contains(byte));
    let theirs =
        entries.filter(|entry| !entry.is_empty() && !is_recorder(OsStr::from_bytes(entry)));
    OsString::from_vec(theirs.chain([ours.as_bytes()]).collect::<Vec<_>>().join(&b':'))
}

fn is_recorder(path: &OsStr) -> bool {
    let in_memory = [b"/memfd:", LIBRARY_NAME.to_bytes()].concat();
    std::fs::read_link(path)
        .is_ok_and(|target| target.as_os_str().as_bytes().starts_with(&in_memory))
}

/// A sealed file in memory: no one can replace it, and nothing is left to clean up.
fn sealed(name: &CStr, bytes: &[u8]) -> io::Result<File> {
    // SAFETY: the name ends in NUL.
    let descriptor =
        unsafe { libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING) };
    // SAFETY: a descriptor that was just created has no other owner.
    let mut file = unsafe { File::from_raw_fd(check(descriptor)?) };
    file.write_all(bytes)?;
    file.set_permissions(PermissionsExt::from_mode(0o500))?;
    let seals = libc::F_SEAL_WRITE | libc::F_SEAL_GROW | libc::F_SEAL_SHRINK | libc::F_SEAL_SEAL;
    // SAFETY: this command takes one integer.
    check(unsafe { libc::fcntl(descriptor, libc::F_ADD_SEALS, seals) })?;
    Ok(file)
}

fn encode(settings: &[Setting]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for Setting { file, dataset, cache } in settings {
        Override {
            file: file.clone().unwrap_or_default().into_os_string().into_vec(),
            dataset: dataset.clone().into(),
            cache: [cache.nslots, cache.nbytes, cache.w0.to_bits()],
        }
        .encode(&mut bytes);
    }
    bytes
}
