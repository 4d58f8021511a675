//! Runs the second implementation on other libraries, and records what it prints.

use anyhow::{Result, ensure};
use h5gauge_publish::{ScriptRun, Workspace};
use xshell::{Shell, cmd};

use crate::tools::{OLDER_H5PY, READERS};

const VERSIONS: &str = "import h5py; print(h5py.version.hdf5_version, h5py.__version__)";

/// With `check`, a record that is out of date is an error.
pub(crate) fn record(sh: &Shell, check: bool) -> Result<()> {
    let mut libraries = Vec::new();
    for tool in [OLDER_H5PY, READERS] {
        let python = tool.install(sh)?.join("bin/python");
        libraries.push((cmd!(sh, "{python} -c {VERSIONS}").read()?, python));
    }
    let (studies, mut stale) = (Workspace::load(&sh.current_dir())?.replicable(), Vec::new());
    for study in &studies {
        let mut runs = Vec::new();
        for (versions, python) in &libraries {
            let path = &study.study_path;
            let ran = cmd!(sh, "{python} - {path}").stdin(study.script).ignore_status().output()?;
            ensure!(ran.status.success(), "replicate.py: {}", String::from_utf8_lossy(&ran.stderr));
            let (hdf5, h5py) = versions.split_once(' ').unwrap_or_default();
            runs.push(ScriptRun {
                library: format!("HDF5 {hdf5}"),
                program: format!("h5py {h5py}"),
                printed: String::from_utf8(ran.stdout)?.lines().map(Into::into).collect(),
            });
        }
        let (path, record) = (&study.record_path, study.record(runs)?);
        if sh.read_file(path).ok().as_ref() != Some(&record) {
            stale.push(path.as_str());
            if !check {
                sh.write_file(path, record)?;
                println!("changed {path}");
            }
        }
    }
    ensure!(
        !check || stale.is_empty(),
        "not what replicate.py now prints: {}. To mend: cargo xtask replicate",
        stale.join(", ")
    );
    let next = if stale.is_empty() { "" } else { " Next: cargo xtask publish --no-measure" };
    println!("The replications of {} studies are up to date.{next}", studies.len());
    Ok(())
}
