//! `writes` and `advise --write`. The expected counts are those of h5py on HDF5 1.14.6 and 2.0.0.

use serde_json::{Value, json};

use crate::common::{Scratch, causes};

const ARRAY: &str = "--dtype f4 --filter gzip:1 --nslots 521";
const LOGGER: &str = "--shape 200x16 --chunks 100x16 --pattern rows --append 0";

fn counts(report: &Value) -> Value {
    json!([report["rawWrites"], report["rawReads"], report["fewestWrites"]])
}

fn fix<'a>(advice: &'a Value, kind: &str) -> &'a Value {
    let fixes = advice["fixes"].as_array().unwrap();
    fixes.iter().find(|fix| fix["fix"] == kind).unwrap_or_else(|| panic!("no {kind} in {fixes:?}"))
}

#[test]
fn slow_writes_give_their_counts_their_cause_and_a_cure() {
    let scratch = Scratch::new();
    let columns = "--shape 40x19 --chunks 10x10 --select 0:40,0:j+1 --for j=0:19";
    for (pattern, expected, cause, cure) in [
        (format!("{LOGGER} --flush-every 1"), [200, 0, 2], "flush", "flush-less"),
        (format!("{LOGGER} --reopen dataset"), [200, 198, 2], "reopen", "keep-open"),
        (format!("{LOGGER} --reopen file"), [200, 198, 2], "reopen", "batch"),
        (
            "--shape 64x64 --chunks 64x64 --pattern rows --nbytes 8KiB".into(),
            [64, 63, 1],
            "oversize-chunk",
            "cache",
        ),
        (
            "--shape 32x32x32 --chunks 32x8x8 --pattern frames --nbytes 32KiB".into(),
            [512, 496, 16],
            "capacity",
            "cache",
        ),
        (format!("{columns} --append 1"), [74, 32, 8], "collision", "presize"),
    ] {
        for (flag, evidence) in [("", "measured"), ("--predict", "predicted")] {
            let report = scratch.json(&format!("writes {ARRAY} {pattern} {flag}"));
            assert_eq!(
                (counts(&report), causes(&report)),
                (json!(expected), vec![cause]),
                "{pattern}"
            );
            assert_eq!(report["evidence"], evidence);
        }
        let advice = scratch.json(&format!("advise --write {ARRAY} {pattern} --predict"));
        assert_eq!(fix(&advice, cure)["rawWrites"], expected[2], "{pattern}");
    }
    for sound in [format!("{LOGGER} --flush-every 100"), columns.into()] {
        let report = scratch.json(&format!("writes {ARRAY} {sound}"));
        assert_eq!((&report["rawWrites"], causes(&report).len()), (&report["fewestWrites"], 0));
    }
}

#[test]
fn swmr_keeps_each_copy_that_a_flush_abandons() {
    let scratch = Scratch::new();
    let run = |flags: &str| scratch.json(&format!("writes {ARRAY} {LOGGER} {flags}"));
    let (plain, swmr) = (run("--flush-every 1"), run("--flush-every 1 --swmr"));
    let dead = |report: &Value| report["deadBytes"].as_u64().unwrap();
    assert_eq!(plain["deadBytesUnderSwmr"], swmr["deadBytes"]);
    assert!(dead(&swmr) > 20 * dead(&plain).max(dead(&run("--flush-every 100 --swmr"))));
}

#[test]
fn flushing_less_says_what_a_crash_would_lose() {
    let (scratch, advise) =
        (Scratch::new(), format!("advise --write {ARRAY} {LOGGER} --flush-every 1"));
    scratch
        .run(&advise)
        .gives(0, &["A crash would lose up to 100 writes", "(step + 1) % 100 == 0"]);
    assert_eq!(fix(&scratch.json(&advise), "flush-less")["bytesAtRisk"], 100 * 16 * 4);
}

#[test]
fn the_reads_that_follow_weigh_the_chunk_shape() {
    let scratch = Scratch::new();
    let frames = "--shape 256x128x128 --chunks 64x32x32 --pattern frames --nbytes 1MiB --predict";
    let chunk = |reads: &str| {
        let advice =
            scratch.json(&format!("advise --write {ARRAY} {frames} --then-read '{reads}'"));
        fix(&advice, "rechunk")["chunkShape"][0].as_u64().unwrap()
    };
    assert!(chunk("7@1000") < chunk(":,5,5@1000"));
}

#[test]
fn a_long_pattern_is_extrapolated() {
    let scratch = Scratch::new();
    let rows = "--shape 10000000000x16 --chunks 1000x16 --pattern rows --append 0 --flush-every 10";
    let report = scratch.json(&format!("writes {ARRAY} {rows}"));
    let writes = report["rawWrites"].as_f64().unwrap();
    assert!((writes / 1e9 - 1.0).abs() < 0.02, "{writes}");
    assert_eq!(
        json!([report["evidence"], report["fewestWrites"]]),
        json!(["extrapolated", 10_000_000])
    );
}

#[test]
fn where_the_model_cannot_be_exact_it_gives_no_number() {
    let scratch = Scratch::new();
    let adjoining =
        "writes --shape 8x4 --chunks 4x4 --dtype f4 --nbytes 0 --select 3:5,: --for i=0:3";
    let report = scratch.json(&format!("{adjoining} --predict"));
    assert!(report["rawWrites"].is_null() && report["unchecked"].is_string(), "{report}");
    assert_eq!(scratch.json(adjoining)["evidence"], "measured");
}

#[test]
fn a_file_lends_its_layout_and_stays_as_it_is() {
    let scratch = Scratch::new();
    scratch.fixture("a.h5", "shape = [20, 8]\nchunks = [10, 8]\ndtype = '<f4'\ngzip = 1");
    let before = scratch.files();
    let report = scratch.json("writes a.h5 data --pattern rows --flush-every 1");
    assert_eq!((counts(&report), scratch.files()), (json!([20, 0, 2]), before));
}

#[test]
fn mistakes_name_their_remedy() {
    let scratch = Scratch::new();
    for (arguments, said) in [
        ("writes --shape 9x9 --dtype f4 --pattern rows", "add --chunks"),
        ("writes --shape 9x9 --chunks 3x3 --dtype f4", "say what is written"),
        ("writes --shape 9x9 --chunks 3x3 --dtype f4 --pattern rows --append 2", "0 to 1"),
        (
            "writes --shape 0x9 --chunks 3x3 --dtype f4 --pattern rows --append 0",
            "that it ends with",
        ),
        ("advise --shape 9x9 --chunks 3x3 --dtype f4 --pattern rows --append 0", "add --write"),
    ] {
        scratch.run(arguments).gives(2, &[said]);
    }
}

#[test]
fn storage_blames_flushes_for_the_dead_space_around_a_growing_dataset() {
    let scratch = Scratch::new();
    let array = "shape = [64, 256]\nchunks = [64, 64]\ndtype = '<u4'\ngzip = 1\nvalues = 'random'\ndeleted_copy = true";
    scratch.fixture("fixed.h5", array);
    scratch.fixture("growing.h5", &format!("{array}\nunlimited = [0]"));
    let fixed =
        scratch.run("storage fixed.h5").gives(0, &["Dead space", "try shuffle, larger chunks"]);
    let growing = scratch.run("storage growing.h5").gives(0, &["cause is a flush", "/data grows"]);
    assert!(!fixed.out.contains("flush") && !growing.out.contains("shuffle, larger"));
}

#[test]
fn a_study_of_writes_publishes_and_holds_its_expectation() {
    let scratch = Scratch::new();
    scratch
        .shell("h5gauge init . && h5gauge new writes logger && h5gauge publish && h5gauge verify")
        .gives(0, &[]);
    let dataset: Value = serde_json::from_str(&scratch.read("data/datasets/logger.json")).unwrap();
    assert_eq!(
        [&dataset["rows"][0]["rawWrites"], &dataset["rows"][0]["predictedWrites"]],
        [200, 200]
    );
    scratch.edit("research/logger/study.toml", "expect = 2", "expect = 3");
    scratch.run("publish").gives(1, &["expects 3 raw writes, and gives 2"]);
    scratch.edit("research/logger/study.toml", "flush_every = 1\n", "flush_every = 0\n");
    scratch.run("publish").gives(2, &["study.toml:19:", "1 or more"]);
}
