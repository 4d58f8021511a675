//! `record` and `run` on programs that need no HDF5. `cargo xtask interop` covers those that do.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use serde_json::json;

use crate::common::Scratch;

#[test]
fn the_program_keeps_its_input_output_status_and_preloads() {
    let scratch = Scratch::new();
    let run = scratch.shell("echo in | LD_PRELOAD=libm.so.6 h5gauge record --output t -- sh -c 'cat; echo ${LD_PRELOAD%%:*}; exit 7'");
    assert_eq!(run.gives(7, &["NO HDF5 READS WERE RECORDED", "statically"]).out, "in\nlibm.so.6\n");
}

#[test]
fn a_signal_to_h5gauge_reaches_the_program_and_the_programs_death_is_passed_on() {
    let scratch = Scratch::new();
    let program = "trap \"exit 9\" TERM; touch ready; while :; do sleep 0.05; done";
    scratch.shell(&format!("h5gauge record --output t -- sh -c '{program}' & until [ -e ready ]; do sleep 0.05; done; kill $!; wait $!")).gives(9, &[]);
    assert_eq!(scratch.run("record --output t -- sh -c 'kill -USR1 $$'").status, None);
}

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
