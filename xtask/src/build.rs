//! Gets HDF5 and the `h5gauge` binary built.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_metadata::MetadataCommand;
use xshell::{Shell, cmd};

const CMAKE_PIN: &str = "cmake==4.5.1";
const CMAKE_NEEDED: (u32, u32) = (3, 26);
/// `xtask/cmake.sh` looks here.
const CMAKE_FOLDER: &str = "target/tools/cmake";

/// How the names start of the variables that would swap a measuring library, rebuild it, or steer it.
const LIBRARY_VARIABLES: [&str; 4] = ["HDF5_", "BLOSC_", "LIBZ_SYS_", "ZSTD_SYS_"];

/// Starts this program again without those variables, if any is set, so that no task can pass one on.
pub(crate) fn shed_library_variables() -> Result<()> {
    let names = std::env::vars_os().map(|(name, _)| name);
    let unwanted: Vec<_> = names
        .filter(|name| LIBRARY_VARIABLES.iter().any(|it| name.to_string_lossy().starts_with(it)))
        .collect();
    if unwanted.is_empty() {
        return Ok(());
    }
    let mut again = Command::new(std::env::current_exe()?);
    for name in unwanted {
        again.env_remove(name);
    }
    Err(again.args(std::env::args_os().skip(1)).exec()).context("cannot restart the xtask")
}

/// Cargo's build folder, wherever it is set to be.
pub(crate) fn target_folder(sh: &Shell) -> Result<PathBuf> {
    let manifest = sh.current_dir().join("Cargo.toml");
    Ok(MetadataCommand::new().manifest_path(manifest).no_deps().exec()?.target_directory.into())
}

fn cmake_version(sh: &Shell) -> Option<(u32, u32)> {
    let shim = sh.current_dir().join("xtask/cmake.sh");
    let banner = cmd!(sh, "{shim} --version").ignore_stderr().read().ok()?;
    let mut numbers = banner.split_whitespace().nth(2)?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

pub(crate) fn ensure_cmake(sh: &Shell) -> Result<()> {
    if cmake_version(sh) >= Some(CMAKE_NEEDED) {
        return Ok(());
    }
    eprintln!("HDF5 needs CMake 3.26 or later. Fetching {CMAKE_PIN} with pip into {CMAKE_FOLDER}.");
    // Installed aside and then renamed, so that an interrupted fetch is not taken for a whole one.
    let (partial, environment) = (format!("{CMAKE_FOLDER}.partial"), "target/tools/pip");
    sh.remove_path(&partial)?;
    let fetch = || {
        let has_pip = cmd!(sh, "python3 -m pip --version")
            .quiet()
            .ignore_stdout()
            .ignore_stderr()
            .run()
            .is_ok();
        let python = if has_pip {
            "python3".into()
        } else {
            cmd!(sh, "python3 -m venv {environment}")
                .quiet()
                .run()
                .map(|()| sh.current_dir().join(environment).join("bin/python"))?
        };
        cmd!(
            sh,
            "{python} -m pip install --quiet --only-binary=:all: --target {partial} {CMAKE_PIN}"
        )
        .env("PIP_ROOT_USER_ACTION", "ignore")
        .quiet()
        .run()
    };
    fetch().context("cannot fetch CMake. Install CMake 3.26 or later, or Python 3 with pip")?;
    sh.remove_path(CMAKE_FOLDER)?;
    std::fs::rename(sh.current_dir().join(partial), sh.current_dir().join(CMAKE_FOLDER))?;
    ensure!(
        cmake_version(sh) >= Some(CMAKE_NEEDED),
        "the fetched CMake does not run. Install CMake 3.26 or later"
    );
    Ok(())
}

/// Builds with the whole workspace's features, as `cargo test` does, so that the two share HDF5.
pub(crate) fn h5gauge(sh: &Shell, release: bool) -> Result<PathBuf> {
    ensure_cmake(sh)?;
    let binary = target_folder(sh)?.join(if release { "release" } else { "debug" }).join("h5gauge");
    let is_first = !binary.exists();
    if is_first {
        eprintln!(
            "Building HDF5 and h5gauge. The first build takes 5 to 10 minutes on 2 cores; later ones take seconds."
        );
    }
    let flags =
        [release.then_some("--release"), (!is_first).then_some("--quiet")].into_iter().flatten();
    cmd!(sh, "cargo build --locked --workspace --bin h5gauge {flags...}").quiet().run()?;
    Ok(binary)
}

/// Builds the measuring binary, and returns what takes a job to it.
pub(crate) fn measurer(
    sh: &Shell,
    timeout: Option<u64>,
) -> Result<impl Fn(&str) -> Result<String> + Sync + use<>> {
    let binary = h5gauge(sh, false)?;
    Ok(move |job: &str| {
        let sh = Shell::new()?;
        let timeout = timeout.map(|seconds| format!("--timeout={seconds}"));
        let output = cmd!(sh, "{binary} measure {timeout...}")
            .env("NO_COLOR", "1")
            .stdin(job)
            .ignore_status()
            .output()?;
        ensure!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr).trim_start_matches("error: ").trim_end()
        );
        Ok(String::from_utf8(output.stdout)?)
    })
}
