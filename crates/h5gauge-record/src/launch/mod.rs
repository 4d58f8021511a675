//! Starts the program with the recorder preloaded, and stays out of its way.
//!
//! Between h5gauge and the program stands a [`keeper`], which holds the files that the recorder needs.

mod environment;
mod keeper;
mod signals;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, ensure};
use libc::c_int;
pub(crate) use signals::raise_again;

use self::environment::RecorderFiles;
use crate::Setting;

/// Where `execvp` looks if there is no PATH.
const DEFAULT_PATH: &str = "/bin:/usr/bin";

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
    ensure!(can_run(name), cannot_run());
    let mut files = RecorderFiles::new(settings)?;
    prepare()?;
    files.add_trace(trace)?;
    let mut command = Command::new(name);
    command.args(arguments);
    keeper::run(command, files).with_context(cannot_run)
}

fn can_run(name: &OsStr) -> bool {
    let folders = std::env::var_os("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
    which::which_in(name, Some(folders), ".").is_ok()
}

fn check(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
