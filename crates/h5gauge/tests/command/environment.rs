//! The environment does not change what is measured.

use std::process::Command;

use crate::common::{Run, Scratch, repository, unlocked};

const VARIABLES: [(&str, &str); 9] = [
    ("HDF5_VOL_CONNECTOR", "absent"),
    ("HDF5_DRIVER", "absent"),
    ("HDF5_DRIVER_CONFIG", "absent"),
    ("HDF5_PLUGIN_PATH", "/absent"),
    ("HDF5_EXTFILE_PREFIX", "/absent"),
    ("HDF5_VDS_PREFIX", "/absent"),
    ("HDF5_DEBUG", "1 trace"),
    ("HDF5_USE_FILE_LOCKING", "TRUE"),
    ("BLOSC_NTHREADS", "999999"),
];

#[test]
fn no_variable_of_the_library_or_its_filters_changes_a_report() {
    let scratch = Scratch::published();
    let file = unlocked().create(scratch.path("a.h5")).unwrap();
    let values: Vec<u32> = (0..4000).collect();
    file.new_dataset_builder()
        .with_data(&values)
        .chunk(1000)
        .blosc_lz4(5, true)
        .create("packed")
        .unwrap();
    file.close().unwrap();
    for arguments in ["--version", "verify", "storage a.h5", "reads a.h5 packed --select :"] {
        let plain = scratch.run(arguments).gives(0, &[]);
        for (name, value) in VARIABLES {
            let run = Run::of(scratch.command(arguments).env(name, value)).gives(0, &[]);
            assert_eq!((&run.out, &run.err), (&plain.out, &plain.err), "{name}: {arguments}");
        }
    }
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn a_program_under_record_or_run_keeps_those_variables() {
    let scratch = Scratch::new();
    scratch.write("s.toml", "version = 1");
    for start in ["record --output t", "run --settings s.toml"] {
        let run = Run::of(scratch.command(&format!("{start} -- env")).envs(VARIABLES));
        let kept = |(name, value)| run.out.lines().any(|line| line == format!("{name}={value}"));
        assert!(VARIABLES.into_iter().all(kept), "{run:?}");
    }
}

/// Runs the build script alone, with what the sys crates tell it in each case.
#[test]
fn a_build_that_would_link_another_library_stops() {
    let scratch = Scratch::new();
    let (source, script) =
        (repository().join("crates/h5gauge-core/build.rs"), scratch.path("build"));
    Run::of(Command::new("rustc").arg("--edition=2024").arg(source).arg("-o").arg(&script))
        .gives(0, &[]);
    let told = |roots: &[&str]| {
        let mut build = Command::new(&script);
        build.envs([("RUSTC", "rustc"), ("DEP_HDF5_INCLUDE", "include")]);
        Run::of(build.envs(roots.iter().map(|root| (root, "out"))))
    };
    told(&["DEP_Z_ROOT"]).gives(0, &["cargo::error=", "env -u HDF5_DIR"]);
    told(&["DEP_HDF5_ROOT"]).gives(0, &["cargo::error=", "zlib"]);
    assert!(!told(&["DEP_Z_ROOT", "DEP_HDF5_ROOT"]).gives(0, &[]).out.contains("error"));
}
