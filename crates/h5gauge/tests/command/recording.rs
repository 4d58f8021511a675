//! `record` and `run`. `cargo xtask interop` tries them on h5py, netCDF and other releases of HDF5.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod c_programs;
mod hooks;
mod processes;
mod writers;

use serde_json::json;

use crate::common::Scratch;

#[test]
fn nothing_but_a_trace_is_replaced_and_nothing_but_a_trace_is_read() {
    let scratch = Scratch::new();
    scratch.write("notes", "mine");
    scratch.run("record --output notes -- true").gives(2, &["left alone"]);
    scratch.run("reads --trace notes").gives(2, &["notes: it is not an h5gauge trace"]);
    scratch.write("t", TRACE_VERSION_1);
    scratch.run("record --output t -- no-such-program").gives(2, &["cannot run `no-such-program`"]);
    assert_eq!(
        (scratch.read("notes"), std::fs::read(scratch.path("t")).unwrap()),
        ("mine".into(), TRACE_VERSION_1.to_vec())
    );
}

#[test]
fn settings_are_checked_before_the_program_starts_and_unused_ones_are_named() {
    let scratch = Scratch::new();
    scratch.write(
        "s.toml",
        "version = 1\n[[datasets]]\ndataset = 'data'\nnslots = 7\nnbytes = '16K'\nw0 = 0\n",
    );
    scratch.run("run --settings s.toml -- touch ran").gives(2, &["s.toml:5:", "16KiB"]);
    assert!(!scratch.path("ran").exists());
    scratch.edit("s.toml", "16K", "16KiB");
    scratch
        .run("run --settings s.toml -- touch ran")
        .gives(0, &["/data in any file matched nothing"]);
}

#[test]
fn tens_of_thousands_of_settings_are_taken() {
    let scratch = Scratch::new();
    let entry = |nth| {
        format!(
            "[[datasets]]\nfile = 'a.h5'\ndataset = '/d{nth}'\nnslots = 7\nnbytes = 64\nw0 = 0\n"
        )
    };
    scratch.write("s.toml", format!("version = 1\n{}", String::from_iter((0..30_000).map(entry))));
    let run = scratch.run("run --settings s.toml -- echo ran").gives(0, &[]);
    assert_eq!((&*run.out, run.err.matches("nothing").count()), ("ran\n", 30_000));
}

/// h5py 3.16 reading the 8 rows of a gzip array of 8x8 float32, in chunks of 4x4, with room for one chunk.
const TRACE_VERSION_1: &[u8] = include_bytes!("version-1.trace");

#[test]
fn a_stored_trace_is_still_read_advised_on_and_published() {
    let scratch = Scratch::new();
    scratch.write("t", TRACE_VERSION_1);
    let report = &scratch.json("reads --trace t")["datasets"][0];
    assert_eq!(
        json!([report["dataset"], report["reader"], report["rawReads"], report["fileChanged"]]),
        json!(["/data", "HDF5 2.0.0", 16, true])
    );

    scratch.shell("h5gauge init . && h5gauge advise --trace t --save s.toml --study research/recorded && h5gauge publish").gives(0, &[]);
    assert!(scratch.read("s.toml").contains("nbytes = 128"));
    let dataset: serde_json::Value =
        serde_json::from_str(&scratch.read("data/datasets/recorded.json")).unwrap();
    assert_eq!([&dataset["rows"][0]["rawReads"], &dataset["rows"][1]["rawReads"]], [16, 4]);

    scratch.write("cut", &TRACE_VERSION_1[..TRACE_VERSION_1.len() - 20]);
    scratch.run("reads --trace cut").gives(0, &["cut short", "7 recorded reads"]);
}

#[test]
fn a_release_that_the_rules_fail_on_is_named() {
    let scratch = Scratch::new();
    let version = TRACE_VERSION_1.windows(3).position(|bytes| bytes == [2, 0, 0]).unwrap();
    for (patch, is_named) in [(4, true), (5, false)] {
        let mut trace = TRACE_VERSION_1.to_vec();
        trace[version..][..3].copy_from_slice(&[1, 10, patch]);
        scratch.write("t", trace);
        let report = scratch.run("reads --trace t").gives(0, &[&format!("HDF5 1.10.{patch}")]).out;
        assert_eq!(report.contains("The counts are those of HDF5 1.10.5"), is_named);
    }
}
