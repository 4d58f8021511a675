//! The recorder inside a C program that counts the chunks that the real library writes and reads.

use serde_json::{Value, json};

use super::c_programs::with_programs;
use crate::common::{Scratch, causes};

/// The report on the one dataset that `task` writes, once its counts have been held against the program's.
#[track_caller]
fn record(scratch: &Scratch, task: &str) -> Value {
    let run = scratch
        .run(&format!("record --output t -- ./writer {task}"))
        .gives(0, &["writes of 1 dataset"]);
    let answers = scratch.json("writes --trace t");
    let [report] = &answers["datasets"].as_array().unwrap()[..] else { panic!("{answers}") };
    assert_eq!(format!("{} {}\n", report["rawWrites"], report["rawReads"]), run.out, "{task}");
    report.clone()
}

#[test]
fn a_trace_predicts_the_writes_and_names_their_cause() {
    let scratch = with_programs();
    for (task, cause) in [
        ("flushing", "flush"),
        ("asking", "flush"),
        ("reopening", "reopen"),
        ("cramped", "capacity"),
        ("revising", "capacity"),
    ] {
        let report = record(&scratch, task);
        assert_eq!((causes(&report), &report["swmr"]), (vec![cause], &json!(false)), "{task}");
    }
    assert_eq!(record(&scratch, "swmr")["swmr"], true);
}

#[test]
fn advice_on_a_trace_covers_its_writes() {
    let scratch = with_programs();
    record(&scratch, "flushing");
    let advice = scratch.json("advise --trace t");
    assert_eq!(advice["fixes"][0]["rawWrites"], advice["written"][0]["fewestWrites"]);
    assert!(causes(&advice["program"]).contains(&"flush"));
    scratch.run("advise --trace t").gives(0, &["A crash would lose"]);
}

#[test]
fn run_gives_a_cache_to_a_dataset_that_the_program_creates() {
    let scratch = with_programs();
    assert_eq!(record(&scratch, "cramped")["rawWrites"], 80);
    let cure = "h5gauge advise --trace t --save s.toml >advice; h5gauge run --settings s.toml -- ./writer cramped";
    assert_eq!(scratch.shell(cure).gives(0, &["applied to /log"]).out, "20 0\n");
}
