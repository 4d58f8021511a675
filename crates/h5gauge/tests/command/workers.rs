//! When a worker is ended, and what is said of it.

use crate::common::{Run, Scratch};

/// Nearly all of its time goes on decoding, in the library.
const DECODING: &str = "reads slow.h5 data --select i --for i=0:99999 --nbytes 0";
/// All of its time goes on the model.
const PREDICTING: &str = "reads --shape 20000x20000 --chunks 100x100 --dtype u1 --select i,j --for i=0:20000 --for j=0:20000";

/// Starts a command, and runs `script` when its worker is busy. Their ids are `$pid` and `$worker`.
fn while_running(arguments: &str, script: &str) -> Run {
    let scratch = Scratch::new();
    scratch.fixture("slow.h5", "shape = [1000000]\nchunks = [1000000]\ndtype = 'u1'\ngzip = 1");
    // Whatever is started in the background inherits an ignored SIGINT, and so may this test.
    scratch.shell(&format!(
        "ulimit -c 0; env --default-signal=INT h5gauge {arguments} --max-work 1000000000000 & pid=$!
         until worker=$(cat /proc/$pid/task/*/children) && [ -n \"$worker\" ]; do [ -e /proc/$pid ]; sleep 0.05; done
         worker=${{worker% }}
         until [ $(cut -d' ' -f14 /proc/$worker/stat) -gt 20 ]; do [ -e /proc/$worker ]; sleep 0.05; done
         {script}"
    ))
}

#[test]
fn a_worker_ends_when_its_command_is_interrupted() {
    let gone = "for turn in $(seq 200); do grep -qs '^State:.[RSD]' /proc/$worker/status || exit 0; sleep 0.05; done; exit 1";
    let run = while_running(DECODING, &format!("kill -INT $pid; {gone}")).gives(0, &[]);
    assert!(!run.err.contains("error"));
}

#[test]
fn a_dead_worker_costs_one_error_that_says_where_it_died_and_blames_no_file() {
    let death = |arguments: &str, signal: i32| {
        let run = while_running(arguments, &format!("kill -{signal} $worker; wait $pid"));
        let error = run.gives(2, &[&format!("the worker was ended by signal {signal}")]).err;
        assert!(!error.contains("damaged") && !error.contains("copy"), "{error}");
        error
    };
    // The signal can fall in the moment between two calls.
    assert!((0..5).any(|_| death(DECODING, 11).contains("inside libhdf5")));
    assert!(death(PREDICTING, 11).contains("not by a crash in the library"));
    assert!(death(DECODING, 9).starts_with("error: slow.h5: "));
}

/// A study of storage with one case.
fn study_of(case: &str) -> Scratch {
    let scratch = Scratch::workspace();
    scratch.run("new storage own").gives(0, &[]);
    let study = format!("version = 1\nkind = 'storage'\n[[cases]]\nid = 'a'\n{case}");
    scratch.write("research/own/study.toml", study);
    scratch.write("research/own/analysis.md", "Lead.");
    scratch
}

#[test]
fn a_fixture_that_takes_one_long_call_to_compress_is_waited_for() {
    let array = "shape = [6000000], chunks = [6000000], dtype = '<u4', values = 'smooth', gzip = 9";
    study_of(&format!("fixture = {{ {array} }}")).run("publish --timeout 1").gives(0, &[]);
}

#[test]
fn a_library_that_is_stuck_is_stopped_and_the_advised_flag_exists() {
    let scratch = study_of("file = 'loop.h5'");
    let mut image = scratch.fixture("research/own/loop.h5", "shape = [9]\ndtype = 'str'");
    // The library never gets past a heap object that has no number and no size.
    let heap = image.windows(4).position(|bytes| bytes == b"GCOL").unwrap();
    image[heap + 16..][..16].fill(0);
    scratch.write("research/own/loop.h5", image);
    for command in ["publish", "verify"] {
        let run = scratch.run(&format!("{command} --timeout 1"));
        assert!(!run.gives(2, &["no progress for 1 s", "--timeout"]).err.contains("damaged"));
    }
}
