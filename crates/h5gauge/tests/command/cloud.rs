//! `--profile cloud`, of `check` and of `repack`. `cargo xtask interop` has fsspec read the copies.

use serde_json::{Value, json};

use crate::common::Scratch;

/// Each series has its metadata beside its data, in chunks of this many bytes.
fn with_series(count: u8, chunk: usize) -> Scratch {
    let scratch = Scratch::new();
    scratch.hdf5("a.h5", |file| {
        for nth in 0..count {
            let series = file.new_dataset::<u8>().shape(1 << 19).chunk(chunk);
            let series = series.create(&*format!("series{nth}")).unwrap();
            series.write_raw(&vec![nth; 1 << 19]).unwrap();
            series.new_attr::<u8>().create("gain").unwrap().write_scalar(&nth).unwrap();
        }
    });
    scratch
}

fn errors(scratch: &Scratch, file: &str) -> Vec<Value> {
    let run = scratch.run(&format!("check {file} --profile cloud --format json"));
    let report: Value = serde_json::from_str(&run.out).unwrap();
    let mut errors = report["findings"].as_array().unwrap().clone();
    errors.retain(|it| it["severity"] == "error");
    errors.dedup_by_key(|it| it["finding"].clone());
    assert_eq!(run.status, Some((!errors.is_empty()).into()));
    errors
}

#[test]
fn the_gates_remedy_writes_a_file_that_passes_it() {
    let scratch = with_series(24, 1 << 13);
    let found = errors(&scratch, "a.h5");
    assert_eq!(
        json!([found[0]["finding"], found[1]["finding"]]),
        json!(["scattered-metadata", "small-chunks"])
    );
    let command = found[0]["remedy"].as_str().unwrap().lines().nth(1).unwrap();
    let words = ["scattered-metadata: ", "larger chunks for 24 datasets", "HDF5 1.10", "s3fs"];
    scratch.shell(command).gives(0, &words);
    scratch.run("check a.repacked.h5 --profile cloud --strict --ignore compressible").gives(0, &[]);

    let again = scratch.json("repack a.repacked.h5 b.h5 --profile cloud");
    assert_eq!(again["fixed"], json!([]));
    assert_eq!(again["cloud"]["tasks"][0]["after"]["recommended"]["requests"], 1);
    assert!(again["after"]["fileBytes"].as_u64().unwrap() < (24 << 19) * 11 / 10);
}

#[test]
fn without_pages_the_copy_passes_too_and_needs_no_newer_reader() {
    let scratch = with_series(24, 1 << 18);
    let report = scratch.json("repack a.h5 b.h5 --profile cloud --drop-pages");
    assert_eq!(report["cloud"]["pageBytes"], Value::Null);
    assert!(!report["warnings"].to_string().contains("HDF5 1."));
    assert_eq!([errors(&scratch, "a.h5").len(), errors(&scratch, "b.h5").len()], [1, 0]);
}

#[test]
fn a_small_file_passes_and_is_not_padded() {
    let scratch = with_series(2, 1 << 13);
    assert!(errors(&scratch, "a.h5").is_empty());
    let report = scratch.json("repack a.h5 b.h5 --profile cloud");
    assert_eq!(json!([report["fixed"], report["warnings"]]), json!([[], []]));
    assert!(report["after"]["fileBytes"].as_u64() <= report["before"]["fileBytes"].as_u64());
}

#[test]
fn given_chunks_and_patterns_have_their_way_and_a_loss_is_owned_up_to() {
    let scratch = Scratch::new();
    scratch.fixture("a.h5", "shape = [200, 100, 160]\nchunks = [1, 100, 160]\ndtype = '<f4'");
    let chunks = |flags: &str| {
        let report = scratch.json(&format!("repack a.h5 b.h5 --force --profile cloud {flags}"));
        (report["datasets"][0]["after"]["chunkShape"].clone(), report["warnings"].to_string())
    };
    let (shape, _) = chunks("--pattern ':,i,80 for i=50:51'");
    assert!(shape[0] == 200 && errors(&scratch, "b.h5").is_empty(), "{shape}");
    let (shape, warnings) = chunks("--chunks data=200x4x4");
    assert_eq!(shape, json!([200, 4, 4]));
    assert!(warnings.contains("finds too small: /data"), "{warnings}");
    assert!(warnings.contains("reading /data by 100,... gets worse for"), "{warnings}");

    let dry = scratch.json("repack a.h5 c.h5 --profile cloud --dry-run");
    assert!(dry["cloud"]["tasks"][0]["after"].is_null() && !scratch.path("c.h5").exists());
}

#[test]
fn the_profile_for_cmip7_says_what_it_fixed() {
    let scratch = with_series(2, 1 << 13);
    let late_index = "cmip7-metadata: every chunk index before the first chunk";
    scratch.run("repack a.h5 b.h5 --profile cmip7").gives(0, &["Fixed", late_index]);
    assert_eq!(scratch.json("repack b.h5 c.h5 --profile cmip7")["fixed"], json!([]));
}
