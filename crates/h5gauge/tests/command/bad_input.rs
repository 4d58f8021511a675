//! Files that are not sound HDF5, and input past the limits.

use h5gauge_model::mix;

use crate::common::Scratch;

#[test]
fn each_bad_file_is_named_for_what_it_is_and_the_others_are_still_reported() {
    let scratch = Scratch::new();
    let sound = scratch.fixture("sound.h5", "shape = [5000]\ndtype = 'u1'");
    scratch.shell("mkfifo pipe.h5").gives(0, &[]);
    for (name, bytes, what) in [
        ("absent.h5", None, "cannot open it"),
        ("pipe.h5", None, "not a regular file"),
        ("empty.h5", Some(&b""[..]), "empty"),
        ("cut.h5", Some(&sound[..3000]), "truncated"),
        ("old.nc", Some(b"CDF\x01\0\0\0\0"), "netCDF-3"),
        ("old.hdf", Some(b"\x0e\x03\x13\x01\0\0"), "HDF4"),
        ("lfs.h5", Some(b"version https://git-lfs.github.com/spec/v1\n"), "Git LFS pointer"),
        ("notes.h5", Some(b"some notes"), "not an HDF5 file"),
    ] {
        bytes.inspect(|bytes| scratch.write(name, bytes));
        for command in ["storage", "attrs"] {
            let run = scratch
                .run(&format!("{command} {name} sound.h5 --format json"))
                .gives(2, &[&format!("error: {name}: "), what]);
            assert!(
                run.out.lines().count() == 1
                    && run.err.lines().count() == 1
                    && !run.err.contains("H5F"),
                "{run:?}"
            );
        }
    }
}

#[test]
fn a_thousand_seeded_damages_each_end_in_a_report_or_one_error() {
    let scratch = Scratch::new();
    let mut sound = [
        "shape = [40, 40]\nchunks = [4, 4]\ndtype = 'u1'\nformat = ['earliest', 'v110']",
        "shape = [12, 12]\nchunks = [4, 4]\ndtype = 'u2'\ngzip = 1\nunlimited = [1]",
        "shape = [9]\nchunks = [4]\ndtype = 'str'\nformat = ['earliest', 'v110']",
        "shape = [9]\ndtype = 'f8'\nformat = ['earliest', 'v110']",
    ]
    .map(|table| scratch.fixture("sound.h5", table))
    .to_vec();
    let encoding: h5gauge_study::attrs::Encoding =
        toml::from_str("id = 'a'\nvalue = [['a', 'b']]\ntype = 'variable-string'\nencoding = 'compound'\nformat = ['earliest', 'v110']").unwrap();
    sound.push(h5gauge_core::attrs::generate(&encoding, &encoding.plan().unwrap()).unwrap().0);
    for seed in 0..1000_u64 {
        let mut bytes = sound[seed as usize % sound.len()].clone();
        let dice = |throw: u64, sides: usize| mix(seed * 100 + throw) as usize % sides;
        if seed % 7 == 0 {
            bytes.truncate(dice(0, bytes.len()));
        } else {
            for throw in 0..=dice(1, 4) as u64 {
                let at = dice(10 + throw, bytes.len().min(2400));
                bytes[at] = [0, 0xff, dice(20 + throw, 256) as u8][dice(30 + throw, 3)];
            }
        }
        scratch.write(&format!("damaged/{seed:03}.h5"), bytes);
    }
    for command in ["storage", "attrs"] {
        let run =
            scratch.run(&format!("{command} damaged --format json --timeout 1")).gives(2, &[]);
        assert_eq!(
            run.out.lines().count()
                + run.err.lines().filter(|line| line.starts_with("error: damaged/")).count(),
            1000
        );
        assert!(run.out.lines().count() > 100);
        // A worker may be lost to the library, and to nothing else.
        for death in run.err.lines().filter(|line| line.contains("the worker")) {
            assert!(death.contains("inside libhdf5"), "{death}");
        }
    }
}

#[test]
fn input_past_a_limit_is_refused_under_a_memory_cap() {
    let scratch = Scratch::workspace();
    let array = "h5gauge reads --shape 1000000x1000000 --dtype u1 --filter gzip";
    for (script, words) in [
        (
            format!(
                "{array} --chunks 10x10 --select i,j --for i=0:1000000 --for j=0:1000000 --max-work 500000000"
            ),
            &["--max-work 1000000000000"][..],
        ),
        (format!("{array} --chunks 10x10 --select :"), &["8,000,000 different chunks"]),
        (format!("{array} --chunks 10x10 --select 0 --nslots 99999999999"), &["nslots"]),
        ("truncate -s 50G big; h5gauge reads --trace big".into(), &["not an h5gauge trace"]),
        (
            "printf 'h5gauge trace\\n\\1' > big; truncate -s 50G big; h5gauge reads --trace big"
                .into(),
            &["over 2 GiB"],
        ),
        ("truncate -s 50G site/site.toml; h5gauge publish".into(), &["site.toml", "over 1 MiB"]),
    ] {
        scratch.shell(&format!("ulimit -v 400000; {script}")).gives(2, words);
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = Scratch::new();
    scratch.fixture("many.h5", "shape = [50000]\nchunks = [1]\ndtype = 'u1'");
    for format in ["text", "json", "csv"] {
        let run = scratch.shell(&format!("set -o pipefail; h5gauge storage many.h5 many.h5 --chunks --format {format} | head -c 10")).gives(0, &[]);
        assert_eq!(run.err, "");
    }
    let cut_check = scratch
        .shell("set -o pipefail; (sleep 0.3; h5gauge attrs many.h5 --check) | true")
        .gives(141, &[]);
    assert_eq!(cut_check.err, "");
}

#[test]
fn a_file_with_no_command_is_pointed_to_check() {
    let scratch = Scratch::new();
    scratch.run("'my scan.h5'").gives(2, &["h5gauge check 'my scan.h5'"]);
    scratch.run("chekc").gives(2, &["a similar subcommand exists: 'check'"]);
}

#[test]
fn words_from_another_command_are_taken_or_get_a_way_on() {
    let scratch = Scratch::new();
    crate::remote::add_files(&scratch);
    let reads = scratch.json("reads cube.h5 data --select 0 --reader h5py --timeout 30s");
    assert_eq!(reads["reader"], "hdf5-2.0");
    scratch.write("gate.toml", "version = 1\nprofile = 'cloud'");
    scratch.run("check series.h5 --settings gate.toml").gives(1, &["scattered-metadata"]);
    scratch.run("storage cube.h5 data").gives(2, &["--dataset data"]);
    scratch.write("job.trace", include_bytes!("version-1.trace"));
    scratch.run("run --settings job.trace -- true").gives(2, &["it is a trace"]);

    scratch.shell("mkdir 'an archive' && mv cube.h5 'an archive'").gives(0, &[]);
    let refusal = scratch.run("repack 'an archive' copies").gives(2, &["it is a folder"]).err;
    scratch.shell(refusal.lines().last().unwrap()).gives(0, &["Wrote copies/cube.h5"]);
}

#[test]
fn endless_arguments_from_python_are_refused() {
    let endless = "yes | h5gauge --words-on-stdin";
    Scratch::new().shell(endless).gives(2, &["64 MiB or more"]);
}
