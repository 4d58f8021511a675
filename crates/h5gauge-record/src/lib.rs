//! Records an unmodified program's HDF5 reads and writes, and reads the trace back as workloads for the model.
//!
//! Its public items keep their paths and signatures in every later release.

mod blocks;
mod file_object;
#[path = "../preload/format.rs"]
mod format;
mod history;
#[cfg(has_recorder)]
#[allow(unsafe_code)]
mod launch;
mod recorded;
mod trace;
mod usage;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::Result;
#[doc(hidden)]
pub use blocks::finish;
pub use blocks::{compact, empty_trace};
#[doc(hidden)]
pub use file_object::FileObject;
use h5gauge_model::CacheSettings;
#[doc(hidden)]
pub use history::History;
pub use recorded::Recorded;
pub use trace::Trace;
#[doc(hidden)]
pub use usage::{Calls, Usage};

/// The cache to give a dataset, in one file or in any.
#[derive(Clone, Debug)]
pub struct Setting {
    pub file: Option<PathBuf>,
    pub dataset: String,
    pub cache: CacheSettings,
}

/// Fails on systems that have no recorder.
pub fn check_supported() -> Result<()> {
    anyhow::ensure!(
        cfg!(has_recorder),
        "`record` and `run` work on x86-64 Linux with glibc only. Here, describe the loop to `h5gauge reads --select`"
    );
    Ok(())
}

/// Runs a program to its end with the recorder loaded, appending to the [`empty_trace`] that
/// `prepare` puts at `trace` once the program is known to exist.
/// With `settings`, the recorder applies them, and logs the opens that they match but no reads.
#[cfg_attr(not(has_recorder), allow(unused_variables))]
pub fn run(
    program: &[OsString],
    trace: &Path,
    settings: Option<&[Setting]>,
    prepare: impl FnOnce() -> Result<()>,
) -> Result<ExitStatus> {
    #[cfg(has_recorder)]
    return launch::run(program, trace, settings, prepare);
    #[cfg(not(has_recorder))]
    check_supported().map(|()| ExitStatus::default())
}

/// Ends this process as the program ended: with its exit status, or by its signal.
pub fn exit_like(status: ExitStatus) -> ! {
    #[cfg(has_recorder)]
    launch::raise_again(status);
    std::process::exit(status.code().unwrap_or(1))
}
