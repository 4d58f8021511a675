//! Runs the scripts in `xtask/python`, which put h5gauge beside other programs.

use anyhow::{Result, ensure};
use h5gauge_publish::Workspace;
use h5gauge_study::{Job, to_compact_json};
use xshell::{Shell, cmd};

use crate::build;
use crate::tools::{CONVENTIONS, HDF5_TOOLS, NETCDF_TOOLS, OLDER_H5PY, OLDER_NETCDF4, READERS};

const OBSERVED: &str = "crates/h5gauge-file/src/attrs/observed.json";

pub(crate) fn interop(sh: &Shell, check: bool, cases: u32) -> Result<()> {
    let (python, older) =
        (READERS.install(sh)?.join("bin/python"), OLDER_H5PY.install(sh)?.join("bin/python"));
    sh.set_var("H5GAUGE", build::h5gauge(sh, false)?);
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
    let observed: serde_json::Value = serde_json::from_str(
        &cmd!(sh, "{python} xtask/python/observe_attributes.py {folder}").read()?,
    )?;
    let observed = to_compact_json(&observed)?;
    if sh.read_file(OBSERVED)? != observed {
        let fresh = build::target_folder(sh)?.join("observed.json");
        sh.write_file(&fresh, &observed)?;
        ensure!(
            !check,
            "{OBSERVED} is not what the readers do: compare it with {}. To mend: cargo xtask interop",
            fresh.display()
        );
        sh.write_file(OBSERVED, observed)?;
        println!("changed {OBSERVED}");
        // The binary embeds the table.
        build::h5gauge(sh, false)?;
    }
    cmd!(sh, "{python} xtask/python/check_attributes.py {folder}").run()?;

    cmd!(sh, "cargo build --quiet --locked --workspace --example predict_requests").run()?;
    let (model, cases) =
        (build::target_folder(sh)?.join("debug/examples/predict_requests"), cases.to_string());
    cmd!(sh, "{older} xtask/python/check_model.py {model} hdf5-1.14 {cases}").run()?;
    cmd!(sh, "{python} xtask/python/check_model.py {model} hdf5-2.0 {cases}").run()?;
    for script in ["check_defaults", "check_advice", "check_recorder", "check_recorder_hazards"] {
        cmd!(sh, "{python} xtask/python/{script}.py").run()?;
    }
    let python = CONVENTIONS.install(sh)?.join("bin/python");
    for script in ["check_diagnoses", "check_remedies"] {
        cmd!(sh, "{python} xtask/python/{script}.py").run()?;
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
        .read()?;
    println!("{page}");
    Ok(sh.write_file("docs/benchmarks.md", page + "\n")?)
}
