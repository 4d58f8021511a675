//! `h5gauge check`. `cargo xtask interop` holds its verdicts against the real readers.

use serde_json::{Value, json};

use crate::common::{Run, Scratch, unlocked};

const SOUND: &str =
    "shape = [64, 64]\nchunks = [32, 32]\ndtype = '<i4'\ngzip = 4\nvalues = 'smooth'";
/// Its chunks are just over the 1 MiB that HDF5 1.14 caches.
const TRAPPED: &str =
    "shape = [600, 1024]\nchunks = [300, 1024]\ndtype = '<f4'\nshuffle = true\ngzip = 4";

fn with_dangling_link(scratch: &Scratch, name: &str) {
    scratch.fixture(name, SOUND);
    unlocked().open_rw(scratch.path(name)).unwrap().link_soft("/gone", "link").unwrap();
}

fn report(scratch: &Scratch, arguments: &str, status: i32) -> Value {
    let run = scratch.run(&format!("check {arguments} --format json")).gives(status, &[]);
    serde_json::from_str(&run.out).unwrap()
}

fn findings(report: &Value) -> Vec<&str> {
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["finding"].as_str().unwrap())
        .collect()
}

#[test]
fn a_sound_file_gets_two_lines() {
    let scratch = Scratch::new();
    scratch.fixture("a.h5", SOUND);
    let run = scratch.run("check a.h5 --strict").gives(0, &["Nothing found", "--deep"]);
    assert_eq!(run.out.lines().count(), 2);
}

#[test]
fn the_gate_fails_on_errors_and_under_strict_on_warnings() {
    let scratch = Scratch::new();
    with_dangling_link(&scratch, "broken.h5");
    scratch.fixture("slow.h5", TRAPPED);
    scratch.write("text.h5", "words");
    scratch.run("check broken.h5").gives(1, &["broken-link", "/link", "/gone"]);
    scratch.run("check broken.h5 --ignore broken-link --strict").gives(0, &["Does not open in"]);
    scratch.run("check broken.h5 --ignore broken-lnk").gives(2, &["broken-link"]);
    scratch.run("check slow.h5").gives(0, &["warning: trap", "h5gauge advise slow.h5 /data"]);
    scratch.run("check slow.h5 --strict").gives(1, &[]);
    scratch.run("check slow.h5 --strict --reader h5py").gives(0, &[]);
    scratch.run("check text.h5").gives(2, &["unreadable", "no HDF5 signature"]);
    scratch.write("classic.nc", "CDF\x01");
    scratch.run("check classic.nc").gives(0, &["warning: unreadable", "netCDF-3"]);
    scratch.run("check classic.nc --reader h5py").gives(2, &["Does not open in h5py"]);
    std::os::unix::fs::symlink("absent.h5", scratch.path("link.h5")).unwrap();
    assert_eq!(findings(&report(&scratch, "link.h5", 2)), ["unreadable"]);
    scratch.run("check absent.h5").gives(2, &["absent.h5: cannot open it"]);
}

#[test]
fn settings_choose_readers_patterns_and_thresholds() {
    let scratch = Scratch::new();
    scratch.fixture("slow.h5", TRAPPED);
    let found = |settings: &str| {
        scratch.write("gate.toml", format!("\u{feff}version = 1\r\n{settings}"));
        findings(&report(&scratch, "slow.h5 --settings gate.toml", 0)).len()
    };
    assert_eq!(found(""), 2);
    assert_eq!(found("patterns = ['frames']"), 1);
    assert_eq!(found("readers = ['netcdf-4.10']"), 0);
    // Each chunk is read once for each of its 300 rows, and of its 1,024 columns.
    assert_eq!(found("thresholds.slowdown = 500"), 1);
    scratch.write("gate.toml", "version = 1\nprofile = 'clod'");
    scratch.run("check slow.h5 --settings gate.toml").gives(2, &["gate.toml:2", "`cloud`"]);
    scratch.write("gate.toml", "version = 1\nignore = ['trap', 'paddin']");
    scratch.run("check slow.h5 --settings gate.toml").gives(2, &["gate.toml:2", "`padding`"]);
}

#[test]
fn deep_names_the_same_corrupt_chunks_however_many_workers_share_them() {
    let scratch = Scratch::new();
    let array = "shape = [40, 65536]\nchunks = [1, 65536]\ndtype = '<u4'\nfletcher32 = true\nvalues = 'hashed'";
    let mut image = scratch.fixture("a.h5", array);
    assert_eq!(
        report(&scratch, "a.h5 --deep --ignore trap,compressible --strict", 0)["chunksDecoded"],
        40
    );

    let file = hdf5::File::open(scratch.path("a.h5")).unwrap();
    for nth in [3, 4, 38] {
        image[file.dataset("data").unwrap().chunk_info(nth).unwrap().addr as usize + 9] ^= 1;
    }
    scratch.write("b.h5", image);
    assert_eq!(report(&scratch, "b.h5 --ignore trap", 0)["readers"]["h5py"], "ok");
    for jobs in [1, 3] {
        let report = report(&scratch, &format!("b.h5 --deep --ignore trap --jobs {jobs}"), 1);
        let said = json!([report["findings"][0]["message"], report["readers"]["h5py"]]);
        assert_eq!(
            said,
            json!(["3 chunks cannot be decoded, at (3, 0), (4, 0), (38, 0).", "partial"])
        );
    }
}

#[test]
fn an_archive_gets_one_summary_and_its_lines_give_the_same() {
    let scratch = Scratch::new();
    with_dangling_link(&scratch, "archive/b/broken.h5");
    let sound = scratch.fixture("archive/a/0.h5", SOUND);
    (1..60).for_each(|nth| scratch.write(&format!("archive/a/{nth}.h5"), &sound));
    let summary =
        scratch.run("check archive").gives(1, &["61 files", "1 with errors", "broken.h5"]);
    assert!(summary.out.lines().count() <= 24, "{}", summary.out);

    let [a, b] = ["a", "b"].map(|it| scratch.run(&format!("check archive/{it} --format json")).out);
    assert_eq!(a.lines().count(), 60);
    let joined = format!("\u{feff}{b}\n{a}").replace('\n', "\r\n");
    scratch.write("all.jsonl", &joined);
    scratch.write("wide.jsonl", Vec::from_iter(joined.encode_utf16().flat_map(u16::to_le_bytes)));
    for command in ["h5gauge check all.jsonl", "h5gauge check - < wide.jsonl"] {
        assert_eq!(scratch.shell(command).gives(1, &[]).out, summary.out);
    }
    scratch.run("check all.jsonl --ignore broken-link").gives(0, &["Nothing found"]);
    scratch.write("cut.jsonl", &a[..a.len() - 20]);
    scratch.run("check cut.jsonl").gives(2, &["cut.jsonl", "line 60"]);
    scratch.write("other.jsonl", scratch.run("storage archive/b --format json").out);
    scratch.run("check other.jsonl").gives(2, &["check --format json"]);
}

#[test]
fn annotations_keep_json_clean_and_names_inert() {
    let scratch = Scratch::new();
    with_dangling_link(&scratch, "data/a,b\n::x.h5");
    let run = |flags: &str| {
        let mut command = scratch.command(&format!("check data {flags}"));
        Run::of(command.env("GITHUB_ACTIONS", "true").env_remove("GITHUB_WORKSPACE"))
    };
    let line = r"::error file=data/a%2Cb\n%3A%3Ax.h5,title=check%3A broken-link::/link: ";
    assert!(run("").out.starts_with(line), "{:?}", run(""));
    let json = run("--format json");
    assert!(json.err.starts_with(line));
    assert_eq!(findings(&serde_json::from_str(&json.out).unwrap()), ["broken-link"]);
}

#[test]
fn a_link_to_another_file_is_judged_by_what_it_leads_to() {
    let scratch = Scratch::new();
    scratch.hdf5("master.h5", |it| it.link_external("frames.h5", "/data", "frames").unwrap());
    assert_eq!(findings(&report(&scratch, "master.h5", 1)), ["broken-link"]);
    scratch.hdf5("frames.h5", |it| {
        it.new_dataset_builder().with_data(&[0; 999]).lzf().create("data").unwrap();
    });
    assert_eq!(findings(&report(&scratch, "master.h5", 1)), ["needs-plugin"]);
    assert_eq!(report(&scratch, "master.h5 --reader h5py", 0)["readers"], json!({ "h5py": "ok" }));
}

#[test]
fn noise_is_not_taken_for_a_like_dataset_that_compresses() {
    let scratch = Scratch::new();
    for (name, values) in [("a", "smooth"), ("b", "random"), ("c", "smooth")] {
        scratch.fixture(
            &format!("all/{name}.h5"),
            &format!("shape = [400000]\ndtype = 'u1'\nvalues = '{values}'"),
        );
    }
    let alone =
        ["a", "b", "c"].map(|it| scratch.run(&format!("check all/{it}.h5 --format json")).out);
    assert_eq!(alone.each_ref().map(|it| it.contains("compressible")), [true, false, true]);
    assert_eq!(scratch.run("check all --jobs 1 --format json").out, alone.concat());
}
