//! `repack` and `storage --try-filters`. `cargo xtask interop` has other readers judge the copies.

use std::time::Duration;

use serde_json::{Value, json};

use crate::common::Scratch;

const MAPS: &str =
    "shape = [40, 50, 60]\nchunks = [1, 50, 60]\ndtype = '<f4'\ngzip = 1\nvalues = 'smooth'";

fn with_maps() -> Scratch {
    let scratch = Scratch::new();
    scratch.fixture("maps.h5", MAPS);
    scratch
}

fn data(scratch: &Scratch, file: &str) -> hdf5::Dataset {
    hdf5::File::open(scratch.path(file)).unwrap().dataset("data").unwrap()
}

/// Asserts that the command fails with these words, and leaves every file as it was.
#[track_caller]
fn is_refused(scratch: &Scratch, script: &str, words: &str) {
    let before = scratch.files();
    scratch.shell(script).gives(2, &[words]);
    assert!(scratch.files() == before, "{script}");
}

#[test]
fn new_chunks_hold_the_same_values_whatever_the_memory() {
    let scratch = with_maps();
    let values = data(&scratch, "maps.h5").read_raw::<f32>().unwrap();
    for memory in ["1KiB", "64KiB", "1GiB"] {
        let flags = format!("--chunks data=40x7x7 --filter shuffle+gzip:4 --max-memory {memory}");
        let report = scratch.json(&format!("repack maps.h5 {memory}.h5 {flags}"));
        let copy = data(&scratch, &format!("{memory}.h5"));
        assert_eq!((copy.chunk().unwrap(), copy.filters().len()), (vec![40, 7, 7], 2));
        assert_eq!(copy.read_raw::<f32>().unwrap(), values);
        let bytes = scratch.path(&format!("{memory}.h5")).metadata().unwrap().len();
        assert_eq!(json!([report["verified"], report["after"]["fileBytes"]]), json!([true, bytes]));
    }
}

#[test]
fn the_source_is_no_output_under_any_name_and_another_file_needs_force() {
    let scratch = with_maps();
    scratch
        .shell("ln maps.h5 hard.h5; ln -s maps.h5 soft.h5; ln -s . here; echo mine > mine.h5")
        .gives(0, &[]);
    for name in ["maps.h5", "./maps.h5", "hard.h5", "soft.h5", "here/maps.h5"] {
        is_refused(
            &scratch,
            &format!("h5gauge repack maps.h5 {name} --force"),
            "is this very file",
        );
    }
    is_refused(&scratch, "h5gauge repack maps.h5 mine.h5", "give --force");
    is_refused(&scratch, "h5gauge repack maps.h5 here --force", "not a regular file");
    is_refused(&scratch, "h5gauge repack maps.h5 absent/copy.h5", "cannot write absent/copy.h5");
    scratch.run("repack maps.h5 mine.h5 --force").gives(0, &["proved"]);
    assert_eq!(data(&scratch, "mine.h5").shape(), [40, 50, 60]);
}

#[test]
fn what_cannot_be_done_is_refused_by_name() {
    let scratch = with_maps();
    scratch.fixture("grows.h5", &format!("{MAPS}\nunlimited = [0]"));
    for (arguments, words) in [
        ("maps.h5 --chunks dta=1x1x1", "Nearest: `/data`"),
        ("maps.h5 --chunks data=4x4", "/data: chunks of 4x4 do not fit its shape, 40x50x60"),
        ("maps.h5 --chunks data=41x4x4", "at most 40"),
        ("maps.h5 --chunks data=0x4x4", "1 or more"),
        ("maps.h5 --chunks 4x4x4", "name the dataset"),
        ("maps.h5 --chunks data=4x4x4 --chunks /data=5x5x5", "/data has two different values"),
        ("maps.h5 --chunks data=contiguous --filter data=lzf", "a filter needs chunks"),
        ("maps.h5 --filter shuffle --filter gzip", "Join steps with +"),
        ("maps.h5 --filter zfp", "`zfp` is not a filter"),
        ("maps.h5 --pattern rose", "fits none of its datasets"),
        ("maps.h5 --profile tape", "cloud, cmip7"),
        ("maps.h5 --profile cmip7 --newer-indexes", "Drop --newer-indexes"),
        ("grows.h5 --chunks data=contiguous", "/data: it can grow"),
        ("grows.h5 --chunks data=9000x50x60 --max-memory 64MiB", "Give --max-memory 412MiB"),
    ] {
        is_refused(
            &scratch,
            &format!("h5gauge repack --force {}", arguments.replacen(' ', " copy.h5 ", 1)),
            words,
        );
    }
}

#[test]
fn a_full_disk_or_a_corrupt_chunk_leaves_the_old_output() {
    let scratch = with_maps();
    scratch.write("copy.h5", "the last good copy");
    let repack = "h5gauge repack maps.h5 copy.h5 --force --chunks data=40x5x5 --filter none";
    is_refused(&scratch, &format!("ulimit -f 100; {repack}"), "cannot write copy.h5");
    is_refused(&scratch, &format!("ulimit -f 100; {repack} --max-memory 1KiB"), "Make room there");

    let chunks = scratch.json("storage maps.h5 --chunks");
    let offset = chunks["datasets"][0]["chunks"][9]["offset"].as_u64().unwrap() as usize;
    let mut image = std::fs::read(scratch.path("maps.h5")).unwrap();
    image[offset + 20..][..20].fill(0xff);
    scratch.write("maps.h5", image);
    is_refused(&scratch, repack, "damaged at /data: the chunk at (9, 0, 0) does not decode");
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_leaves_no_file() {
    let scratch = Scratch::new();
    scratch.fixture(
        "big.h5",
        "shape = [64, 65536]\nchunks = [1, 65536]\ndtype = '<f4'\nvalues = 'hashed'",
    );
    let mut child =
        scratch.command("repack big.h5 copy.h5 --filter zstd:22 --jobs 1").spawn().unwrap();
    let children = format!("/proc/{0}/task/{0}/children", child.id());
    let folder = scratch.path("").canonicalize().unwrap();
    // The worker's descriptor of the copy, once it has begun to write.
    let copy = std::iter::repeat_with(|| {
        assert!(child.try_wait().unwrap().is_none(), "it ended too soon");
        std::thread::sleep(Duration::from_millis(2));
        let worker = std::fs::read_to_string(&children).ok()?;
        let open = std::fs::read_dir(format!("/proc/{}/fd", worker.trim())).ok()?;
        let is_copy =
            |path: std::path::PathBuf| path.starts_with(&folder) && !path.ends_with("big.h5");
        open.flatten().map(|it| it.path()).find(|it| it.read_link().is_ok_and(is_copy))
    });
    let copy = copy.flatten().next().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    while copy.exists() {
        std::thread::sleep(Duration::from_millis(10));
    }
    assert_eq!(scratch.files().len(), 1);
}

#[test]
fn a_dry_run_writes_nothing_and_foresees_the_size_and_the_gain() {
    let scratch = Scratch::new();
    scratch.fixture(
        "maps.h5",
        &MAPS.replace("40, 50, 60", "300, 100, 100").replace("1, 50, 60", "1, 100, 100"),
    );
    let repack = "repack maps.h5 copy.h5 --pattern time-series --filter auto";
    let planned = scratch.json(&format!("{repack} --dry-run"));
    assert_eq!((scratch.files().len(), &planned["verified"]), (1, &json!(false)));
    assert!(planned["datasets"][0]["gain"].as_f64().unwrap() > 10.0);

    scratch.run(repack).gives(0, &[]);
    let advised = scratch.json("advise maps.h5 data --pattern time-series --shapes-only");
    assert_eq!(json!(data(&scratch, "copy.h5").chunk()), advised["chunkShapes"][0]["chunkShape"]);
    let bytes = scratch.path("copy.h5").metadata().unwrap().len() as f64;
    let expected = planned["after"]["fileBytes"].as_f64().unwrap();
    assert!((expected / bytes - 1.0).abs() < 0.1, "{expected} for {bytes}");
}

#[test]
fn small_datasets_lose_their_index_and_a_wide_group_gains_one() {
    let scratch = Scratch::new();
    scratch.hdf5("many.h5", |file| {
        for nth in 0..150 {
            file.new_dataset_builder()
                .chunk(4)
                .deflate(1)
                .with_data(&[nth; 8])
                .create(&*format!("g/{nth}"))
                .unwrap();
        }
        file.new_dataset::<i32>()
            .chunk(4)
            .shape(8..)
            .create("grows")
            .unwrap()
            .write(&[1; 8])
            .unwrap();
    });
    let report = scratch.json("repack many.h5 copy.h5 --unchunk-small --index-groups");
    assert_eq!(report["indexedGroups"], json!(["/g"]));
    let copy = hdf5::File::open(scratch.path("copy.h5")).unwrap();
    assert!(
        !copy.dataset("g/7").unwrap().is_chunked() && copy.dataset("grows").unwrap().is_resizable()
    );
    assert!(
        report["after"]["fileBytes"].as_u64().unwrap() * 4
            < report["before"]["fileBytes"].as_u64().unwrap()
    );
}

#[test]
fn trials_name_the_plugins_the_narrower_type_and_what_auto_takes() {
    let scratch = Scratch::new();
    let picture: Vec<f64> = (0..90_000_u64).map(|nth| (nth * nth / 7 % 251) as f64).collect();
    scratch.hdf5("picture.h5", |file| {
        file.new_dataset_builder().with_data(&picture).create("data").unwrap();
    });
    let tried = &scratch.json("storage picture.h5 --try-filters")["datasets"][0];
    assert_eq!(
        json!([tried["narrowerType"]["type"], tried["narrowerType"]["nominalBytes"]]),
        json!(["uint8", 90_000])
    );
    let trial = |filter: &Value| {
        tried["trials"].as_array().unwrap().iter().find(|it| it["filter"] == *filter).unwrap()
    };
    for (filter, needs_plugin) in [("gzip:4", false), ("shuffle+lzf", true), ("zstd:3", true)] {
        assert_eq!(trial(&json!(filter))["needsPlugin"], needs_plugin);
    }

    let text = scratch.run("storage picture.h5 --try-filters").gives(0, &["fits uint8"]).out;
    scratch.shell(text.lines().find(|line| line.contains("h5gauge repack")).unwrap()).gives(0, &[]);
    let copy = data(&scratch, "picture.repacked.h5");
    assert_eq!(trial(&tried["bestFilter"])["estimatedBytes"], copy.storage_size());
    assert_eq!(copy.read_raw::<f64>().unwrap(), picture);
}

#[test]
fn the_command_in_a_remedy_mends_its_finding() {
    let scratch = Scratch::new();
    let array = |rest: &str| format!("shape = [300, 400]\ndtype = '<i4'\n{rest}");
    for (finding, table) in [
        ("compressible", array("values = 'smooth'")),
        ("padding", array("chunks = [299, 399]")),
        ("tiny-chunks", array("chunks = [1, 1]\nvalues = 'smooth'").replace("300, 400", "30, 40")),
    ] {
        let remedy = |file: &str| {
            let report = scratch.json(&format!("check '{file}'"));
            let found =
                report["findings"].as_array().unwrap().iter().find(|it| it["finding"] == finding);
            found.map(|it| it["remedy"].as_str().unwrap().to_owned())
        };
        scratch.fixture(&format!("it is {finding}.h5"), &table);
        let remedy_before = remedy(&format!("it is {finding}.h5")).expect(finding);
        scratch.shell(remedy_before.lines().nth(1).unwrap()).gives(0, &["proved"]);
        assert_eq!(remedy(&format!("it is {finding}.repacked.h5")), None);
    }
}

#[test]
fn force_replaces_no_file_that_the_source_draws_on() {
    let scratch = with_maps();
    let link =
        |name, to| scratch.hdf5(name, |file| file.link_external(to, "/data", "data").unwrap());
    link("middle.h5", "maps.h5");
    link("top.h5", "/moved/away/middle.h5");
    for output in ["middle.h5", "maps.h5"] {
        is_refused(&scratch, &format!("h5gauge repack top.h5 {output} --force"), "links to");
    }
    link("blocks.h5", "block-%b.h5");
    scratch.fixture("block-0.h5", MAPS);
    is_refused(&scratch, "h5gauge repack blocks.h5 block-0.h5 --force", "links to");
    scratch.run("repack blocks.h5 maps.h5 --force").gives(0, &["proved"]);
}

#[test]
fn a_dataset_that_can_grow_is_not_given_chunks_of_one_value() {
    let scratch = Scratch::new();
    scratch.fixture("log.h5", "shape = [1]\nchunks = [65536]\ndtype = '<f8'\nunlimited = [0]");
    scratch.run("storage log.h5").gives(0, &["--chunks /data=256\n"]);
}
