//! Compiles the programs in `c/`, against shared libraries made of the HDF5 that h5gauge links.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::common::{H5GAUGE, Run, Scratch};

/// There are two copies of HDF5, as there are in a process that imports two wheels.
const BUILD: &str = r#"
    cc -shared -o libhdf5-a.so -Wl,--whole-archive "$HDF5" -Wl,--no-whole-archive "$ZLIB" -lm
    cp libhdf5-a.so libhdf5-b.so
    with() { copy=$1; shift; "$@" -O2 -I"$INCLUDE" -L. -lhdf5-$copy -Wl,-rpath,"$PWD"; }
    with a cc -o reader "$SOURCES/reader.c"
    with a cc -o writer "$SOURCES/writer.c"
    with a c++ -o thrower "$SOURCES/thrower.cpp"
    with a cc -o plugin-a.so -shared -fPIC "$SOURCES/plugin.c"
    with b cc -o plugin-b.so -shared -fPIC "$SOURCES/plugin.c" -DTAIL_CALLS
    with b cc -o plugin-b-no-plt.so -shared -fPIC "$SOURCES/plugin.c" -DTAIL_CALLS -fno-plt
    cc -o wrapper.so -shared -fPIC "$SOURCES/wrapper.c" -ldl
    cc -o host "$SOURCES/host.c" -ldl
    cc -o count_signals "$SOURCES/count_signals.c"
"#;

/// The archive that a crate's build script made most recently.
fn archive(name: &str) -> PathBuf {
    let builds = Path::new(H5GAUGE).with_file_name("build").read_dir().unwrap();
    let made = builds.filter_map(|build| {
        let path = build.ok()?.path().join("out/lib").join(name);
        Some((path.metadata().ok()?.modified().ok()?, path))
    });
    made.max().unwrap_or_else(|| panic!("cargo has built no {name}")).1
}

static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c-programs");
    std::fs::create_dir_all(&folder).unwrap();
    let hdf5 = archive("libhdf5.a");
    let mut build = Command::new("bash");
    build.args(["-ec", BUILD]).current_dir(&folder).envs([
        ("INCLUDE", hdf5.parent().unwrap().with_file_name("include")),
        ("HDF5", hdf5),
        ("ZLIB", archive("libz.a")),
        ("SOURCES", Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/command/recording/c")),
    ]);
    Run::of(&mut build).gives(0, &[]);
    folder
});

/// A folder with the programs, and the `data.h5` that `c/array.h` describes.
pub(super) fn with_programs() -> Scratch {
    let scratch = Scratch::new();
    for program in PROGRAMS.read_dir().unwrap().map(Result::unwrap) {
        let link = scratch.path(program.file_name().to_str().unwrap());
        std::os::unix::fs::symlink(program.path(), link).unwrap();
    }
    scratch.shell("./reader create").gives(0, &[]);
    scratch
}
