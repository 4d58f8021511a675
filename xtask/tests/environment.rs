//! What the tasks pass on to cargo.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

#[test]
fn no_task_lets_cargo_see_a_variable_that_would_swap_a_library() {
    let tools = tempfile::tempdir().unwrap();
    for (name, script) in [("cargo", "env >&2; exit 1"), ("cmake", "echo cmake version 4.0.0")] {
        std::fs::write(tools.path().join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        std::fs::set_permissions(tools.path().join(name), PermissionsExt::from_mode(0o755))
            .unwrap();
    }
    let path = format!("{}:{}", tools.path().display(), std::env::var("PATH").unwrap());
    for task in ["test", "lint"] {
        let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
        xtask.arg(task).env("PATH", &path);
        xtask.envs(["HDF5_DIR", "HDF5_VERSION", "LIBZ_SYS_STATIC", "OTHER"].map(|it| (it, "mark")));
        let seen = String::from_utf8(xtask.output().unwrap().stderr).unwrap();
        let marked: Vec<_> = seen.lines().filter(|line| line.ends_with("=mark")).collect();
        assert_eq!(marked, ["OTHER=mark"], "{task}");
    }
}
