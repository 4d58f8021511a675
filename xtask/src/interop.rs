//! Runs the scripts in `xtask/python`, which put h5gauge beside other programs.

use std::path::Path;

use anyhow::{Result, ensure};
use h5gauge_publish::Workspace;
use h5gauge_study::{Job, to_compact_json};
use xshell::{Shell, cmd};

use crate::tools::{
    CMIP7, CONVENTIONS, HDF5_TOOLS, NETCDF_TOOLS, OLDER_H5PY, OLDER_NETCDF4, PROGRAMS, READERS,
    REMOTE_CLIENTS,
};
use crate::{build, replicate};

const OBSERVED_ATTRIBUTES: &str = "crates/h5gauge-file/src/attrs/observed.json";
const STUDY_FILES: &str = "research/hdf5-what-opens-where/files";
const OBSERVED_FILES: &str = "crates/h5gauge-file/src/observed/files.json";
const RANDOM_REWRITES: &str = "60";
const REMOTE_CASES: &str = "300";

pub(crate) fn interop(sh: &Shell, check: bool, cases: u32) -> Result<()> {
    let (python, older) =
        (READERS.install(sh)?.join("bin/python"), OLDER_H5PY.install(sh)?.join("bin/python"));
    sh.set_var("H5GAUGE", build::h5gauge(sh, false)?);
    sh.set_var("READERS_PYTHON", &python);
    sh.set_var("CMIP7", CMIP7.install(sh)?);
    sh.set_var("OLDER_PYTHON", &older);
    sh.set_var("OLDER_NETCDF4_PYTHON", OLDER_NETCDF4.install(sh)?.join("bin/python"));
    sh.set_var("HDF5_TOOLS", HDF5_TOOLS.install(sh)?);
    sh.set_var("NETCDF_TOOLS", NETCDF_TOOLS.install(sh)?);
    sh.set_var("PYTHONDONTWRITEBYTECODE", "1");

    let scratch = sh.create_temp_dir()?;
    let (folder, probes) = (scratch.path(), scratch.path().join("probes.json"));
    let job = Job::Probes {
        studies: Workspace::load(&sh.current_dir())?.sources(),
        folder: folder.into(),
    };
    sh.write_file(&probes, build::measurer(sh, None)?(&serde_json::to_string(&job)?)?)?;
    let observed = cmd!(sh, "{python} xtask/python/observe_attributes.py {folder}").read()?;
    refresh_table(sh, check, OBSERVED_ATTRIBUTES, &observed)?;
    cmd!(sh, "{python} xtask/python/check_attributes.py {folder}").run()?;

    replicate::record(sh, check)?;
    let study_cases = (cases / 40).clamp(20, 2000).to_string();
    cmd!(sh, "{python} xtask/python/check_replicate.py {study_cases} {older} {python}").run()?;

    cmd!(sh, "cargo build --quiet --locked --workspace --examples").run()?;
    let (model, cases) =
        (build::target_folder(sh)?.join("debug/examples/predict_requests"), cases.to_string());
    cmd!(sh, "{older} xtask/python/check_model.py {model} hdf5-1.14 {cases}").run()?;
    cmd!(sh, "{python} xtask/python/check_model.py {model} hdf5-2.0 {cases}").run()?;
    let model = model.with_file_name("predict_writes");
    cmd!(sh, "{older} xtask/python/check_write_model.py {model} hdf5-1.14 {cases}").run()?;
    cmd!(sh, "{python} xtask/python/check_write_model.py {model} hdf5-2.0 {cases}").run()?;
    for script in [
        "check_defaults",
        "check_advice",
        "check_recorder",
        "check_recorder_hazards",
        "check_programs",
        "check_writers",
    ] {
        cmd!(sh, "{python} xtask/python/{script}.py").run()?;
    }
    let python = REMOTE_CLIENTS.install(sh)?.join("bin/python");
    cmd!(sh, "{python} xtask/python/check_remote.py {REMOTE_CASES}").run()?;
    for script in ["check_remote_studies", "check_cloud"] {
        cmd!(sh, "{python} xtask/python/{script}.py").run()?;
    }
    let python = CONVENTIONS.install(sh)?.join("bin/python");
    let fixtures = sh.create_dir(folder.join("opens"))?;
    let observed = cmd!(sh, "{python} xtask/python/observe_opens.py {fixtures}").read()?;
    refresh_table(sh, check, OBSERVED_FILES, &observed)?;
    refresh_study_files(sh, check, &fixtures)?;
    cmd!(sh, "{python} xtask/python/check_opens.py {fixtures}").run()?;
    for script in ["check_cmip7", "check_diagnoses", "check_remedies"] {
        cmd!(sh, "{python} xtask/python/{script}.py").run()?;
    }
    Ok(cmd!(sh, "{python} xtask/python/check_repack.py {RANDOM_REWRITES}").run()?)
}

/// Brings a table of what readers did up to date or, with `check`, fails if it is stale.
fn refresh_table(sh: &Shell, check: bool, path: &str, observed: &str) -> Result<()> {
    let observed = to_compact_json(&serde_json::from_str::<serde_json::Value>(observed)?)?;
    if sh.read_file(path)? == observed {
        return Ok(());
    }
    let fresh = build::target_folder(sh)?.join("observed.json");
    sh.write_file(&fresh, &observed)?;
    ensure!(
        !check,
        "{path} is not what the readers do: compare it with {}. To mend: cargo xtask interop",
        fresh.display()
    );
    sh.write_file(path, observed)?;
    println!("changed {path}");
    // The binary embeds the table.
    build::h5gauge(sh, false).map(drop)
}

/// A file of the study that has a fixture's name must have its bytes, or its rows are only predicted.
fn refresh_study_files(sh: &Shell, check: bool, fixtures: &Path) -> Result<()> {
    for kept in sh.read_dir(STUDY_FILES)? {
        let fresh = fixtures.join(kept.file_name().unwrap_or_default());
        if fresh.exists() && sh.read_binary_file(&fresh)? != sh.read_binary_file(&kept)? {
            ensure!(
                !check,
                "{} is not the fixture of its name. To mend: cargo xtask interop",
                kept.display()
            );
            sh.copy_file(fresh, &kept)?;
            println!("changed {}", kept.display());
        }
    }
    Ok(())
}

pub(crate) fn bench(sh: &Shell) -> Result<()> {
    let (python, files) = (
        READERS.install(sh)?.join("bin/python"),
        sh.create_dir(build::target_folder(sh)?.join("bench"))?,
    );
    let page = cmd!(sh, "{python} -B xtask/python/bench.py {files}")
        .env("H5GAUGE", build::h5gauge(sh, true)?)
        .env("HDF5_TOOLS", HDF5_TOOLS.install(sh)?)
        .env("NETCDF_TOOLS", NETCDF_TOOLS.install(sh)?)
        .env("OLDER_PYTHON", OLDER_H5PY.install(sh)?.join("bin/python"))
        .env("PROGRAMS_PYTHON", PROGRAMS.install(sh)?.join("bin/python"))
        .read()?;
    println!("{page}");
    Ok(sh.write_file("docs/benchmarks.md", page + "\n")?)
}
