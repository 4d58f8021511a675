//! The wheel: the command, and the Python module in `crates/h5gauge/python`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::build;
use crate::tools::{MATURIN, NOTEBOOK};

/// maturin takes a file of such a name for a licence, if it lies beside `pyproject.toml`.
const NOTICES: &str = "crates/h5gauge/NOTICES-THIRD-PARTY.txt";

/// Packs the binary that this profile has built into `folder`, which must hold no other wheel.
/// On Linux, its name gives the oldest glibc that the binary runs with.
pub(crate) fn pack(sh: &Shell, profile: &str, notices: &str, folder: &Path) -> Result<PathBuf> {
    let maturin = MATURIN.install(sh)?.join("bin/maturin");
    sh.write_file(NOTICES, notices)?;
    let packed = cmd!(sh, "{maturin} build --manifest-path crates/h5gauge/Cargo.toml --profile {profile} --auditwheel check --out {folder}")
        .env("CARGO", sh.current_dir().join("xtask/cargo-for-maturin.sh"))
        .env("H5GAUGE_PROFILE", profile)
        .quiet()
        .run();
    sh.remove_path(NOTICES)?;
    packed?;
    let is_wheel = |file: &PathBuf| file.extension().is_some_and(|ending| ending == "whl");
    sh.read_dir(folder)?.into_iter().find(is_wheel).context("maturin made no wheel")
}

pub(crate) fn check(sh: &Shell, wheel: Option<PathBuf>) -> Result<()> {
    let folder = sh.create_temp_dir()?;
    let wheel = match wheel {
        Some(wheel) => std::path::absolute(wheel)?,
        None => {
            build::h5gauge(sh, false)?;
            // cargo-about takes minutes to install.
            pack(sh, "dev", "This wheel is for tests. Do not pass it on.\n", folder.path())?
        }
    };
    let python = NOTEBOOK.install(sh)?.join("bin/python");
    Ok(cmd!(sh, "{python} xtask/python/check_wheel.py {wheel}").run()?)
}
