//! The recorder inside C programs, each of which counts the chunks that the real library reads.

use serde_json::{Value, json};

use super::c_programs::with_programs;
use crate::common::{Scratch, causes};

/// The reports on a trace's datasets.
fn reports(scratch: &Scratch, trace: &str) -> Vec<Value> {
    scratch.json(&format!("reads --trace {trace}"))["datasets"].as_array().unwrap().clone()
}

/// What the program prints, which recording must not change, and the reports on its trace.
#[track_caller]
fn record(scratch: &Scratch, program: &str) -> (String, Vec<Value>) {
    let plain = scratch.shell(&format!("cp data.h5 before.h5; {program}; cp before.h5 data.h5"));
    let recorded = scratch.shell(&format!("h5gauge record --output t -- {program}")).gives(0, &[]);
    assert_eq!(recorded.out, plain.gives(0, &[]).out);
    (recorded.out, reports(scratch, "t"))
}

/// Each dataset's calls and predicted reads.
fn counts(reports: &[Value]) -> Value {
    reports.iter().map(|report| json!([report["selections"], report["rawReads"]])).collect()
}

#[track_caller]
fn check_counts(program: &str, printed: &str, expected: Value) {
    let (out, reports) = record(&with_programs(), program);
    assert_eq!((&*out, counts(&reports)), (printed, expected), "{program}");
}

fn write_setting(scratch: &Scratch, file: &str, dataset: &str, nbytes: u64) {
    let entry = format!("dataset = '{dataset}'\nnslots = 7\nnbytes = {nbytes}\nw0 = 0\n");
    scratch.write(file, format!("version = 1\n[[datasets]]\n{entry}"));
}

#[test]
fn a_trace_predicts_the_reads_and_its_advice_cures_them() {
    let scratch = with_programs();
    let (out, reports) = record(&scratch, "./reader rows");
    assert_eq!((&*out, counts(&reports)), ("16\n", json!([[8, 16]])));
    let cure = "h5gauge advise --trace t --save s.toml >advice; h5gauge run --settings s.toml -- ./reader rows";
    assert_eq!(scratch.shell(cure).gives(0, &["applied to /data"]).out, "4\n");
}

#[test]
fn a_trace_recorded_with_settings_shows_their_cache_and_its_reads() {
    let (record, run) = ("record --output t --", "run --settings s.toml --");
    for (outer, inner) in [(record, run), (run, record)] {
        let scratch = with_programs();
        write_setting(&scratch, "s.toml", "data", 128);
        let both = scratch.shell(&format!("h5gauge {outer} h5gauge {inner} ./reader rows"));
        assert_eq!(both.gives(0, &["applied to /data", "recorded 8 reads"]).out, "4\n");
        let reports = reports(&scratch, "t");
        assert_eq!(
            (counts(&reports), &reports[0]["cache"]["rdccNbytes"]),
            (json!([[8, 4]]), &json!(128))
        );
    }
}

#[test]
fn nested_recordings_each_get_the_reads_of_a_forking_program() {
    let scratch = with_programs();
    let inner = "./reader rows; h5gauge record --output inner -- ./reader forking";
    let run = scratch.shell(&format!("h5gauge record --output outer -- sh -c '{inner}'"));
    assert_eq!(run.gives(0, &[]).out, "16\n4\n");
    assert_eq!(counts(&reports(&scratch, "inner")), json!([[9, 4]]));
    assert_eq!(counts(&reports(&scratch, "outer")), json!([[8, 16], [9, 4]]));
}

#[test]
fn nested_settings_all_apply_and_the_inner_win() {
    let scratch = with_programs();
    let nested = "h5gauge run --settings outer -- h5gauge run --settings inner -- ./reader rows";
    write_setting(&scratch, "outer", "data", 128);
    write_setting(&scratch, "inner", "other", 64);
    let said = ["applied to /data", "/other in any file matched nothing"];
    assert_eq!(scratch.shell(nested).gives(0, &said).out, "4\n");
    write_setting(&scratch, "inner", "data", 64);
    assert_eq!(
        scratch.shell(nested).gives(0, &["applied to /data", "did not take hold"]).out,
        "16\n"
    );
}

#[test]
fn a_setting_follows_the_programs_own_way_to_a_dataset() {
    let scratch = with_programs();
    write_setting(&scratch, "s.toml", "data", 128);
    let run =
        "mkdir elsewhere; mv data.h5 elsewhere; h5gauge run --settings s.toml -- ./reader linking";
    assert_eq!(scratch.shell(run).gives(0, &["applied to /data"]).out, "4\n");
}

#[test]
fn a_setting_that_does_not_fit_in_memory_does_not_cost_the_program_its_dataset() {
    let scratch = with_programs();
    write_setting(&scratch, "s.toml", "data", 128);
    scratch.edit("s.toml", "nslots = 7", "nslots = 134217728");
    let run = scratch.run("run --settings s.toml -- sh -c 'ulimit -v 500000; ./reader rows'");
    assert_eq!(run.gives(0, &["did not take hold"]).out, "16\n");
}

#[test]
fn a_library_loaded_globally_takes_only_the_callers_that_come_after_it() {
    check_counts("./host ./plugin-a.so +./libhdf5-b.so", "4\n", json!([[1, 4]]));
    check_counts("./host +./libhdf5-b.so ./plugin-a.so", "4\n", json!([[1, 4]]));
}

#[test]
fn a_tail_call_reaches_the_library_of_the_code_that_made_it() {
    check_counts("./host ./plugin-b.so", "4\n", json!([[1, 4]]));
    // Both libraries give out the same ids here.
    check_counts("./host ./plugin-a.so ./plugin-b.so", "4\n4\n", json!([[2, 8]]));
    check_counts("./host ./plugin-a.so ./plugin-b-no-plt.so", "4\n4\n", json!([[2, 8]]));
    check_counts("./host ./plugin-b.so +./libhdf5-a.so", "4\n", json!([[1, 4]]));
}

#[test]
fn another_wrapper_of_hdf5_sees_every_call_from_either_side() {
    for preloads in ["./wrapper.so:$LD_PRELOAD", "$LD_PRELOAD:./wrapper.so"] {
        let program = format!("sh -c 'LD_PRELOAD={preloads} ./reader rows'");
        check_counts(&program, "........16\n", json!([[8, 16]]));
    }
}

#[test]
fn an_exception_passes_through_a_hook() {
    with_programs().run("record --output t -- ./thrower").gives(7, &[]);
}

#[test]
fn reads_stay_with_their_file_when_the_working_folder_changes() {
    let scratch = with_programs();
    scratch.shell("mkdir one two; cp data.h5 one; cp data.h5 two").gives(0, &[]);
    let (out, reports) = record(&scratch, "./reader wandering");
    assert_eq!((&*out, counts(&reports)), ("6\n", json!([[2, 4], [1, 2]])));
    for (report, file) in reports.iter().zip(["two/data.h5", "one/data.h5"]) {
        assert_eq!(report["file"], json!(scratch.path(file).canonicalize().unwrap()));
    }
}

#[test]
fn a_selections_offset_moves_its_reads() {
    check_counts("./reader offsets", "16\n", json!([[16, 16]]));
}

#[test]
fn a_swmr_reader_of_appended_rows_is_counted_and_not_blamed_for_refreshing() {
    let (out, reports) = record(&with_programs(), "./reader following");
    assert_eq!((&*out, counts(&reports)), ("12\n", json!([[12, 12]])));
    assert_eq!((&reports[0]["shape"], &reports[0]["fewestReads"]), (&json!([14, 8]), &json!(12)));
    assert!(!causes(&reports[0]).iter().any(|cause| cause.contains("reopen")));
}

#[test]
fn run_says_that_a_refresh_has_undone_a_setting() {
    let scratch = with_programs();
    write_setting(&scratch, "s.toml", "data", 64);
    // With room for one chunk, it would be 24.
    let run = scratch.run("run --settings s.toml -- ./reader following");
    assert_eq!(run.gives(0, &["did not take hold", "refresh"]).out, "12\n");
}

#[test]
fn a_refresh_in_a_writable_file_keeps_the_cache() {
    check_counts("./reader refreshing_writable", "4\n", json!([[8, 4]]));
}

#[test]
fn reads_of_a_dataset_that_the_program_grows_are_recorded_and_get_no_number() {
    let (_, reports) = record(&with_programs(), "./reader growing");
    assert_eq!(counts(&reports), json!([[3, null]]));
    assert_eq!(reports[0]["unchecked"], "datasets that change their shape");
}

#[test]
fn several_reads_in_one_call_are_each_recorded() {
    let (out, reports) = record(&with_programs(), "./reader several");
    let data = reports.iter().find(|report| report["dataset"] == "/data").unwrap();
    assert_eq!((&*out, reports.len(), &data["rawReads"]), ("2\n", 2, &json!(2)));
}

#[test]
fn chunks_fetched_as_stored_are_counted_apart_and_blame_no_cache() {
    let scratch = with_programs();
    let (out, reports) = record(&scratch, "./reader stored");
    let direct = reports.iter().find(|report| report["selections"] == 3).unwrap();
    assert_eq!((&*out, &direct["rawReads"], causes(direct).len()), ("2\n", &json!(3), 0));
    assert_eq!(scratch.json("reads --trace t")["program"]["rawReads"], 3 + 2);
}

#[test]
fn a_trace_holds_the_programs_own_requests_and_its_time() {
    let scratch = with_programs();
    scratch.run("record --output t -- ./reader idling").gives(0, &[]);
    let program = &scratch.json("advise --trace t")["program"];
    let counted = ["rawReads", "rawBytes", "fileOpens", "objectOpens"].map(|key| &program[key]);
    assert_eq!(json!(counted), json!([2, 2 * 64, 1, 1]));
    let figure = |key: &str| program[key].as_f64().unwrap();
    assert!(figure("metadataBytes") > 0.0 && figure("hdf5Seconds") > 0.0, "{program}");
    assert!(figure("seconds") >= figure("hdf5Seconds") + 0.3, "{program}");
}

#[test]
fn a_dataset_that_is_refused_does_not_stop_the_report_on_the_others() {
    let scratch = with_programs();
    record(&scratch, "sh -c './reader rows; ./reader idling'");
    scratch.run("reads --trace t --max-work 5").gives(0, &["is left out", "1 recorded read"]);
    scratch.run("reads --trace t --max-work 1").gives(2, &["--max-work"]);
}
