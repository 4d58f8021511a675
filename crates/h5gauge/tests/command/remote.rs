//! `h5gauge remote`. `cargo xtask interop` holds its counts against the real clients.

use serde_json::{Value, json};

use crate::common::{Scratch, causes, unlocked};
use crate::server::Server;

const SERIES: u64 = 40;
const SERIES_BYTES: usize = 400_000;

/// In `series.h5` each dataset has its metadata beside its data. `cube.h5` has tiny chunks, and
/// their index at its front.
pub(crate) fn add_files(scratch: &Scratch) {
    scratch.hdf5("series.h5", |file| {
        for nth in 0..SERIES {
            let series = file.create_group(&format!("series{nth}")).unwrap();
            let data = series.new_dataset::<u8>().shape(SERIES_BYTES).chunk(SERIES_BYTES / 2);
            data.obj_track_times(false)
                .create("data")
                .unwrap()
                .write_raw(&[1; SERIES_BYTES])
                .unwrap();
        }
    });
    let mut options = unlocked();
    options.with_fapl(|it| it.libver_earliest().meta_block_size(1 << 20));
    let file = options.create(scratch.path("cube.h5")).unwrap();
    // A builder keeps its file open, so none is kept.
    let cube = || file.new_dataset::<f64>().shape([100, 60, 256]).chunk([1, 1, 256]);
    cube().create("data").unwrap().write_raw(&vec![1.0; 100 * 60 * 256]).unwrap();
    drop(file);
    scratch.renew("cube.h5");
}

fn with_files() -> Scratch {
    let scratch = Scratch::new();
    add_files(&scratch);
    scratch
}

fn totals(cost: &Value) -> [u64; 2] {
    ["requests", "fetchedBytes"].map(|key| cost[key].as_u64().unwrap())
}

#[test]
fn with_no_cache_each_chunk_is_a_request_at_its_place_in_the_file() {
    let scratch = with_files();
    let told = scratch.json("remote series.h5 series7/data --client none --ranges");
    let ranges = told["ranges"].as_array().unwrap();
    let file = hdf5::File::open(scratch.path("series.h5")).unwrap();
    let place = |nth| {
        let chunk = file.dataset("series7/data").unwrap().chunk_info(nth).unwrap();
        json!([chunk.addr, chunk.addr + chunk.size])
    };
    assert_eq!(ranges[ranges.len() - 2..], [0, 1].map(place));
    assert_eq!([&told["requests"], &told["driverReads"]], [&json!(ranges.len()); 2]);
}

#[test]
fn seconds_follow_the_network_and_so_does_the_advice() {
    let scratch = with_files();
    let near = scratch.json("remote series.h5 --latency 1ms --bandwidth 1MB/s");
    let [requests, bytes] = totals(&near).map(|it| it as f64);
    assert!((near["seconds"].as_f64().unwrap() - requests / 1e3 - bytes / 1e6).abs() < 1e-6);
    let far = scratch.json("remote series.h5 --latency 1s --bandwidth 1GB/s");
    assert_eq!(totals(&far["recommended"]), [1, far["fileBytes"].as_u64().unwrap()]);
    assert!(totals(&near["recommended"])[1] < 1 << 20);
}

#[test]
fn the_advised_settings_given_as_flags_cost_what_was_promised() {
    let scratch = with_files();
    for task in ["series.h5", "cube.h5 data --select :,30,:"] {
        let best = &scratch.json(&format!("remote {task}"))["recommended"];
        let flags = format!("--client {} --block-size {}", best["client"], best["blockBytes"]);
        let again = scratch.json(&format!("remote {task} {flags}"));
        assert_eq!(totals(&again), totals(best), "{task}");
        scratch.run(&format!("remote {task} {flags}")).gives(0, &["No setting gains a fifth"]);
    }
}

#[test]
fn the_command_that_gathers_the_metadata_runs_and_leaves_no_cause() {
    let scratch = with_files();
    let before = scratch.json("remote series.h5 --latency 2ms --bandwidth 10Mbit/s");
    scratch.shell(before["gathered"]["command"].as_str().unwrap()).gives(0, &[]);
    let after = scratch.json("remote series.repacked.h5");
    assert_eq!((causes(&before), causes(&after)), (vec!["refetch"], vec![]));
    assert_eq!(json!([after["requests"], after["gathered"]]), json!([1, null]));
}

#[test]
fn a_url_gives_what_its_path_gives_and_says_what_was_fetched() {
    let scratch = with_files();
    let server = Server::of(scratch.path(""));
    for (file, reads) in [("series.h5", ""), ("cube.h5", "data --select :,30,:")] {
        let asked = format!("remote '{}/{file}?Signature=hush' {reads}", server.url);
        let (by_url, [requests, bytes]) = (scratch.json(&asked), server.served());
        let by_path = scratch.json(&format!("remote {file} {reads}"));
        for key in ["evidence", "driverReads", "clients", "recommended", "causes"] {
            assert_eq!(by_url[key], by_path[key], "{file}: {key}");
        }
        let length = by_path["fileBytes"].as_u64().unwrap();
        let logged = json!({ "requests": requests, "bytes": bytes, "fileBytes": length });
        assert_eq!(by_url["fetched"], logged);
        assert!(bytes < length / 4, "{file}: {bytes}");
        for format in ["text", "json", "csv", "html"] {
            let run = scratch.run(&format!("{asked} --format {format}")).gives(0, &["etched"]);
            assert!(!run.out.contains("hush") && !run.err.contains("hush"), "{format}");
            server.served();
        }
    }
}

#[test]
fn each_mistake_is_refused_with_its_remedy() {
    let scratch = with_files();
    scratch.write("job.trace", include_bytes!("version-1.trace"));
    scratch.write("notes.txt", "no HDF5");
    for (arguments, words) in [
        ("missing.h5", "missing.h5"),
        ("notes.txt", "notes.txt"),
        ("cube.h5 dta", "/data"),
        ("cube.h5 data --select 500,:,:", "outside an axis"),
        ("cube.h5 --pattern rows", "needs a dataset"),
        ("cube.h5 --nbytes 1MiB", "needs a dataset"),
        ("cube.h5 data --pattern rows --pattern columns", "one pattern"),
        ("cube.h5 --block-size 0", "the client `none`"),
        ("cube.h5 --client remfile --block-size 9", "4 KiB or more"),
        ("cube.h5 --max-blocks 9", "--client blockcache"),
        ("cube.h5 --latency 50", "50ms"),
        ("cube.h5 --bandwidth 0", "20MB/s"),
        ("--trace job.trace", "no read of a file-like object"),
    ] {
        scratch.run(&format!("remote {arguments}")).gives(2, &[words]);
    }
}

#[test]
fn a_study_of_a_file_has_the_commands_counts_and_no_seconds() {
    let scratch = with_files();
    scratch
        .shell("h5gauge init . && h5gauge new remote own && mv series.h5 research/own")
        .gives(0, &[]);
    let study = "research/own/study.toml";
    let more = "[files.own]\npath = 'series.h5'\n[[cases]]\nid = 'own'\nfile = 'own'\n";
    scratch.write(study, scratch.read(study) + more);
    scratch.shell("h5gauge publish && h5gauge verify").gives(0, &[]);
    let published = scratch.read("data/datasets/own.json");
    let rows = &serde_json::from_str::<Value>(&published).unwrap()["rows"];
    assert_eq!(totals(&rows[2]), totals(&scratch.json("remote research/own/series.h5")));
    assert!(!(published + &scratch.read("research/own/raw.json")).contains("econds"));
    scratch.edit(study, "expect = 1", "expect = 2");
    scratch.run("publish").gives(1, &["expects 2 requests, and gives 1"]);
}

#[test]
fn a_folder_is_summed_up_with_its_dearest_file_first() {
    let scratch = with_files();
    let each = ["series.h5", "cube.h5"].map(|it| totals(&scratch.json(&format!("remote {it}")))[0]);
    let lead = format!("Listing them takes {} requests", each[0] + each[1]);
    let text = scratch.run("remote . --jobs 2").gives(0, &["2 files", &lead]).out;
    assert!(text.find("series.h5") < text.find("cube.h5") && text.lines().count() < 15, "{text}");
    assert_eq!(scratch.run("remote . --format json").out.lines().count(), 2);
}

#[test]
fn a_listing_warns_that_its_settings_are_not_for_data_and_leaves_xarray_alone() {
    let scratch = with_files();
    scratch.run("remote cube.h5").gives(0, &["for listing alone"]);
    let told = scratch.json("remote cube.h5");
    assert!(told["recommended"]["blockBytes"].as_u64() < Some(1 << 20));
    assert_eq!(told["forXarray"]["blockBytes"], 4 << 20);
}

#[test]
fn the_command_for_other_chunks_can_be_pasted_and_makes_the_reads_cheaper() {
    let scratch = with_files();
    let reads = "data --select :,i,: --for i=30:32 --latency 5ms --bandwidth 1MB/s";
    let before = scratch.json(&format!("remote cube.h5 {reads}"));
    scratch.shell(before["rechunking"].as_str().unwrap()).gives(0, &["proved"]);
    let after = scratch.json(&format!("remote cube.repacked.h5 {reads}"));
    let seconds = [after, before].map(|it| it["recommended"]["seconds"].as_f64().unwrap());
    assert!(seconds[0] < seconds[1] / 1.2, "{seconds:?}");
}
