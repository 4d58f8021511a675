//! The program's input, signals and children are as they would be without h5gauge.

use super::c_programs::with_programs;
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

/// The SIGTERMs that a program gets from `send`, in which `$job` is h5gauge and its process group.
fn terminations(wrappers: &str, send: &str) -> String {
    let script = format!(
        "set -m; {wrappers} ./count_signals & job=$!
         until [ -e ready ]; do sleep 0.02; done; {send}; wait $job"
    );
    with_programs().shell(&script).gives(0, &[]).out
}

#[test]
fn a_signal_arrives_once_whoever_it_was_sent_to() {
    let record = "h5gauge record --output t --";
    let nested = "h5gauge record --output t -- h5gauge record --output u --";
    for wrappers in [record, nested, &format!("{record} setsid")] {
        for send in ["kill -- -$job", "kill $job"] {
            assert_eq!(terminations(wrappers, send), "1\n", "{wrappers}: {send}");
        }
    }
}

#[test]
fn ignored_and_blocked_signals_are_inherited() {
    let scratch = Scratch::new();
    let show = "grep -E '^Sig(Ign|Blk)' /proc/self/status";
    for start in
        ["env --ignore-signal=PIPE", "env --ignore-signal --block-signal", "env --default-signal"]
    {
        let plain = scratch.shell(&format!("{start} {show}")).gives(0, &["SigIgn"]);
        let recorded = scratch.shell(&format!("{start} h5gauge record --output t -- {show}"));
        assert_eq!(recorded.gives(0, &[]).out, plain.out, "{start}");
    }
}

#[test]
fn a_child_that_outlives_h5gauge_runs_undisturbed_and_leaves_the_trace_alone() {
    let scratch = with_programs();
    let child = "until [ -e go ]; do sleep 0.02; done; ./reader rows; touch done";
    // This returns only when nothing holds h5gauge's output open.
    scratch
        .shell(&format!("h5gauge record --output t -- sh -c '({child}) >log 2>&1 &'"))
        .gives(0, &[]);
    scratch
        .shell("cp t finished; touch go; until [ -e done ]; do sleep 0.02; done; cmp t finished")
        .gives(0, &[]);
    assert_eq!(scratch.read("log"), "16\n");
}

#[test]
fn a_program_that_is_not_executable_costs_no_trace() {
    let scratch = Scratch::new();
    scratch.write("t", super::TRACE_VERSION_1);
    scratch.write("job", "");
    scratch.run("record --output t -- ./job").gives(2, &["cannot run `./job`"]);
    assert_eq!(std::fs::read(scratch.path("t")).unwrap(), super::TRACE_VERSION_1);

    scratch.write("job", "#!/no/such/interpreter\n");
    scratch.shell("chmod +x job; h5gauge record --output t -- ./job").gives(2, &["No such file"]);
}
