//! `reads` and `advise`, beyond the public cases.

use serde_json::json;

use crate::common::{Scratch, causes, unlocked};

#[test]
fn a_column_of_a_contiguous_dataset_goes_through_the_sieve_buffer() {
    let scratch = Scratch::new();
    let image = scratch.fixture("a.h5", "shape = [10000, 100]\ndtype = 'f4'");
    for flag in ["", "--predict"] {
        let report = scratch.json(&format!("reads a.h5 data --select :,0 {flag}"));
        // 164 rows of 400 bytes begin in each 64 KiB.
        assert_eq!(
            json!([report["rawReads"], report["rawChunkReads"], causes(&report)]),
            json!([10_000_u32.div_ceil(164), 0, ["overfetch"]])
        );
    }
    assert_eq!(std::fs::read(scratch.path("a.h5")).unwrap(), image);
}

#[test]
fn compact_data_costs_no_read_and_the_built_in_filters_decode() {
    let scratch = Scratch::new();
    let file = unlocked().create(scratch.path("a.h5")).unwrap();
    let (values, dataset) = (vec![7_u32; 4000], || file.new_dataset_builder());
    dataset().layout(hdf5::dataset::Layout::Compact).with_data(&values).create("compact").unwrap();
    dataset().chunk(1000).lzf().with_data(&values).create("lzf").unwrap();
    dataset().chunk(1000).blosc_zstd(5, true).with_data(&values).create("blosc").unwrap();
    file.close().unwrap();
    for (name, reads) in [("compact", 0), ("lzf", 4), ("blosc", 4)] {
        let report = scratch.json(&format!("reads a.h5 {name} --select i --for i=0:4000:10"));
        assert_eq!(json!([report["evidence"], report["rawReads"]]), json!(["measured", reads]));
    }
}

#[test]
fn where_the_model_is_unchecked_there_is_no_number() {
    let scratch = Scratch::new();
    scratch.fixture("a.h5", "shape = [8]\nchunks = [4]\ndtype = 'str'");
    assert_eq!(scratch.json("reads a.h5 data --select : --predict")["rawReads"], json!(null));
    scratch
        .run("reads a.h5 data --select : --predict")
        .gives(0, &["has not been checked", "variable-length"]);
    assert_eq!(scratch.json("reads a.h5 data --select :")["rawChunkReads"], 2);
}

#[test]
fn counts_are_called_measured_only_where_the_readers_rules_are_the_linked_librarys() {
    let scratch = Scratch::new();
    scratch.fixture("a.h5", "shape = [100, 30]\nchunks = [100, 10]\ndtype = 'f4'");
    let evidence =
        |flags| scratch.json(&format!("reads a.h5 data --select : {flags}"))["evidence"].clone();
    assert_eq!(
        ["--reader hdf5-1.14", "--reader hdf5-1.14 --nbytes 9", "--nbytes 9"].map(evidence),
        ["measured", "predicted", "measured"]
    );
}

#[test]
fn a_netcdf_variable_that_shares_a_dimensions_name_is_found_by_that_name() {
    let scratch = Scratch::new();
    let file = unlocked().create(scratch.path("a.nc")).unwrap();
    file.new_dataset::<f32>().shape(10).create("x").unwrap();
    file.new_dataset::<f32>().shape((20, 10)).create("_nc4_non_coord_x").unwrap();
    file.close().unwrap();
    assert_eq!(scratch.json("reads a.nc x --pattern rows")["selections"], 20);
    scratch.run("reads a.nc / --pattern rows").gives(2, &["is a group"]);
}

#[test]
fn mistakes_are_explained() {
    let scratch = Scratch::new();
    scratch.fixture("a.h5", "shape = [10, 6]\ndtype = 'f4'");
    scratch.run("reads a.h5 data --select 0,9").gives(2, &["0,9\n  |   ^", "(10, 6)"]);
    scratch.run("reads a.h5 dat --select 0").gives(2, &["Nearest: `/data`"]);
    scratch.run("reads a.h5 data").gives(2, &["--select"]);
    scratch.run("reads a.h5 data --select 0 --nbytes 16K").gives(2, &["16KiB", "16KB"]);
    scratch.run("reads a.h5 data --pattern rows --max-work 5").gives(2, &["--max-work"]);
}

#[test]
fn with_no_pattern_the_traps_are_listed_and_check_is_a_gate() {
    let scratch = Scratch::new();
    scratch.fixture("trap.h5", "shape = [600, 600]\nchunks = [600, 600]\ndtype = 'f4'\ngzip = 1");
    scratch.fixture("sound.h5", "shape = [600, 600]\nchunks = [100, 100]\ndtype = 'f4'\ngzip = 1");
    let trap = &scratch.json("advise trap.h5")["traps"][0];
    assert_eq!(
        json!([trap["readers"], trap["causes"], trap["rawReads"], trap["fewestReads"]]),
        json!([["hdf5-1.14"], ["oversize-chunk"], 600, 1])
    );
    scratch
        .run("advise trap.h5 --check")
        .gives(1, &["h5gauge advise trap.h5 /data --pattern rows --reader hdf5-1.14"]);
    scratch.run("advise sound.h5 --nbytes 1000").gives(0, &["--reader hdf5-1.14 --nbytes 1000"]);
    scratch
        .run("advise sound.h5 data --pattern rows --study research/none")
        .gives(2, &["no finding"]);
    scratch.run("advise sound.h5 --check").gives(0, &["No traps"]);
}

#[test]
fn a_question_becomes_a_study_that_publishes_and_settings_never_replace_another_file() {
    let scratch = Scratch::new();
    scratch.run("init .").gives(0, &[]);
    let image =
        scratch.fixture("a.h5", "shape = [40, 40]\nchunks = [10, 10]\ndtype = 'f4'\ngzip = 1");
    let question = "advise a.h5 data --pattern rows --nbytes 400 --reopen dataset";
    scratch
        .run(&format!("{question} --all --study research/mine"))
        .gives(0, &["Keep the dataset open", "no setting can help"]);
    scratch.run("advise --shape 9000x90000 --chunks 100x90000 --dtype f8 --filter gzip --pattern rows --study research/large").gives(0, &[]);
    scratch.run("publish").gives(0, &[]);
    let reads = |slug: &str, column: &str| {
        let dataset: serde_json::Value =
            serde_json::from_str(&scratch.read(&format!("data/datasets/{slug}.json"))).unwrap();
        json!([dataset["rows"][0][column], dataset["rows"][1][column]])
    };
    assert_eq!(
        [reads("mine", "rawReads"), reads("large", "predictedReads")],
        [json!([160, 16]), json!([9000, 90])]
    );

    scratch.run(&format!("{question} --save a.h5")).gives(2, &["left alone"]);
    assert_eq!(std::fs::read(scratch.path("a.h5")).unwrap(), image);
}
