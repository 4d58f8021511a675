//! `publish` and `verify`.

use std::time::Duration;

use h5gauge_study::sha256;
use serde_json::{Value, json};

use crate::common::{Run, STUDY, Scratch, unlocked};

const CSV: &str = "data/datasets/hdf5-chunk-cache-reads.csv";
const JSON: &str = "data/datasets/hdf5-chunk-cache-reads.json";
const PAGE: &str = "site/public/analyses/hdf5-chunk-cache-reads/index.html";
const ABOUT: &str = "research/hdf5-chunk-cache-reads/about.toml";
const SPEC: &str = "research/hdf5-chunk-cache-reads/study.toml";

fn dataset(scratch: &Scratch) -> Value {
    serde_json::from_str(&scratch.read(JSON)).unwrap()
}

/// The expected values are those of Hesela's dataset, which was made with h5py on HDF5 1.14.6.
#[test]
fn the_replication_has_the_original_s_rows_offsets_and_hashes() {
    let scratch = Scratch::published();
    let dataset = dataset(&scratch);
    assert_eq!(
        sha256(scratch.read(CSV)),
        "396634e4c624806b72307aace35f67b7f0e57b004e8144e77eb528fbf60537d8"
    );
    assert_eq!(
        dataset["fixture"]["payloadSha256"],
        "6b0751ba5e64fc9c13ddfb44778fa7d6a1f7d7aa9d6a5e38a1f0a1502c3fb9e3"
    );
    let extents: Vec<_> = dataset["fixture"]["chunks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["offset"], it["storedBytes"]]))
        .collect();
    assert_eq!(json!(extents), json!([[475, 1335], [1888, 1334], [3222, 1325], [4547, 1334]]));

    for (path, hash) in [
        ("download", "csv"),
        ("raw", "raw"),
        ("code", "source"),
        ("requirements", "requirements"),
        ("generator", "generator"),
    ] {
        let file = format!("site/public{}", dataset[format!("{path}Path")].as_str().unwrap());
        assert_eq!(dataset["hashes"][format!("{hash}Sha256")], sha256(scratch.read(&file)));
    }
    let raw: Value =
        serde_json::from_str(&scratch.read(&format!("research/{STUDY}/raw.json"))).unwrap();
    let (run, step) =
        (&raw["observations"]["runs"][0], &raw["observations"]["runs"][0]["selections"][2]);
    assert_eq!(
        json!([
            run["filterCalls"],
            step["coordinate"],
            step["value"],
            step["rawReads"][0]["offset"]
        ]),
        json!([32, [32, 0], 2048, 3222])
    );
}

#[test]
fn one_byte_less_changes_the_count_and_so_stops_the_run() {
    let scratch = Scratch::workspace();
    scratch.edit(SPEC, "nslots = 17\nnbytes = 16384", "nslots = 17\nnbytes = 16383");
    let before = scratch.files();
    scratch
        .run("publish")
        .gives(1, &["study.toml:", "`four-chunks-fit` expects 4 raw reads, and 32 were measured"]);
    assert!(scratch.files() == before);
}

#[test]
fn the_bytes_depend_on_neither_folder_zone_locale_nor_clock() {
    let [first, second] = [("UTC", "C"), ("Asia/Kolkata", "de_DE.UTF-8")].map(|(zone, locale)| {
        let scratch = Scratch::workspace();
        Run::of(
            scratch
                .command("publish")
                .env("SOURCE_DATE_EPOCH", "1700000000")
                .env("TZ", zone)
                .env("LC_ALL", locale),
        )
        .gives(0, &[]);
        std::thread::sleep(Duration::from_millis(1100));
        scratch
    });
    assert!(first.files() == second.files());
    assert_eq!(dataset(&first)["generatedAt"], "2023-11-14T22:13:20Z");
    let modified = || first.path(PAGE).metadata().unwrap().modified().unwrap();
    let before = modified();
    first.run("publish").gives(0, &["Nothing changed"]);
    assert_eq!(modified(), before);
}

#[test]
fn verify_names_each_kind_of_tampering_and_its_remedy_mends_it() {
    let edit_cell = |scratch: &Scratch| scratch.edit(CSV, "\"4\",\"5328\"", "\"5\",\"5328\"");
    type Tamper<'a> = &'a dyn Fn(&Scratch);
    let cases: [(Tamper, &[&str]); 7] = [
        (
            &edit_cell,
            &["measurement", CSV, "case four-chunks-fit, repetition 1, rawChunkReads: 5 -> 4"],
        ),
        (
            &|scratch| {
                let old = sha256(scratch.read(CSV));
                edit_cell(scratch);
                scratch.edit(JSON, &old, &sha256(scratch.read(CSV)));
            },
            &[CSV, JSON, "hashes.csvSha256"],
        ),
        (&|scratch| scratch.edit(PAGE, "<h1>", "<h1>!"), &["presentation", PAGE, "--no-measure"]),
        (&|scratch| std::fs::remove_file(scratch.path(JSON)).unwrap(), &["missing", JSON]),
        (
            &|scratch| scratch.write("site/public/a b.txt", ""),
            &["orphaned", "rm 'site/public/a b.txt'"],
        ),
        (
            &|scratch| scratch.edit(ABOUT, "Chunking in HDF5", "Chunks"),
            &["editorial", JSON, "citations[1 h5-chunking].title", PAGE],
        ),
        (
            &|scratch| {
                scratch.edit(&format!("research/{STUDY}/raw.json"), "\"zlib\":\"", "\"zlib\":\"0")
            },
            &["environment", "library.zlib"],
        ),
    ];
    for (tamper, words) in cases {
        let scratch = Scratch::published();
        tamper(&scratch);
        let before = scratch.files();
        let report = scratch.run("verify").gives(1, words).out;
        assert!(scratch.files() == before, "verify wrote something");
        scratch
            .shell(&format!("{}\nh5gauge verify", report.split_once("To mend:").unwrap().1))
            .gives(0, &["Verified"]);
    }
}

#[test]
fn in_github_actions_a_failure_becomes_annotations_and_a_summary() {
    let scratch = Scratch::published();
    scratch.edit(PAGE, "<h1>", "<h1>!");
    Run::of(
        scratch
            .command("verify")
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_STEP_SUMMARY", "summary.md"),
    )
    .gives(1, &[&format!("::error file={PAGE},")]);
    assert!(scratch.read("summary.md").contains(PAGE));
}

#[test]
fn annotations_name_paths_from_the_top_of_the_repository() {
    let scratch = Scratch::new();
    let steps =
        "mkdir .git && h5gauge init a/b && cd a && h5gauge publish --root b && rm b/CITATION.cff";
    let verify =
        format!("{steps} && GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=out h5gauge verify --root b");
    scratch.shell(&verify).gives(1, &["::error file=a/b/CITATION.cff,"]);
}

#[test]
fn a_date_in_the_future_is_warned_of_and_stops_nothing() {
    let scratch = Scratch::workspace();
    scratch.edit(ABOUT, "accessed = 2026", "accessed = 2962");
    for command in ["publish", "verify"] {
        assert!(
            scratch.run(command).gives(0, &[]).err.contains("2962-10-17, which is in the future")
        );
    }
}

#[test]
fn another_host_is_mentioned_and_fails_only_when_strict() {
    let scratch = Scratch::published();
    scratch.edit(
        &format!("research/{STUDY}/provenance.json"),
        "\"machine\": \"",
        "\"machine\": \"not ",
    );
    scratch.run("publish").gives(0, &[]);
    scratch.run("verify").gives(0, &["first measured on"]);
    scratch.run("verify --strict").gives(1, &["provenance.json"]);
}

#[test]
fn a_new_limit_and_citation_change_no_hash_and_need_no_measuring() {
    let scratch = Scratch::published();
    let before = dataset(&scratch);
    scratch.edit(ABOUT, "limits = [", "limits = [\"One more limit.\",");
    scratch.write(ABOUT, scratch.read(ABOUT) + "[[citations]]\nid = 'new'\ntitle = 'A new work'\nurl = 'https://example.org/'\naccessed = '2026-01-31'\n");
    scratch.run("publish --no-measure").gives(0, &[JSON, PAGE]);
    assert_eq!(dataset(&scratch)["hashes"], before["hashes"]);
    assert!([JSON, PAGE].iter().all(|file| scratch.read(file).contains("One more limit.")
        && scratch.read(file).contains("A new work")));
    scratch.run("verify").gives(0, &[]);

    scratch.edit(SPEC, "repetitions = 3", "repetitions = 2");
    scratch.run("publish --no-measure").gives(2, &["no longer matches", "without --no-measure"]);
}

#[test]
fn a_kill_in_the_middle_of_writing_leaves_whole_files_and_the_next_publish_completes() {
    const FILES: usize = 1000;
    let scratch = Scratch::published();
    let fill = |version: usize| {
        let bytes = version.to_string().repeat(1000);
        (0..FILES).for_each(|nth| scratch.write(&format!("site/static/{nth:04}"), &bytes));
        bytes
    };
    let mut old = fill(0);
    scratch.run("publish --no-measure").gives(0, &[]);
    let one_landed_midway = (1..20).any(|version| {
        let new = fill(version);
        let mut command = scratch.command("publish --no-measure");
        let mut child = command.stdout(std::process::Stdio::null()).spawn().unwrap();
        while scratch.read("site/public/0000") == old && child.try_wait().unwrap().is_none() {}
        child.kill().and_then(|()| child.wait()).unwrap();

        let published = || (0..FILES).map(|nth| scratch.read(&format!("site/public/{nth:04}")));
        let count = |bytes: &String| published().filter(|file| file == bytes).count();
        let (olds, news) = (count(&old), count(&new));
        assert_eq!(olds + news, FILES, "a file is half written");
        scratch.run("publish --no-measure").gives(0, &[]);
        scratch.run("verify").gives(0, &[]);
        assert!(!scratch.path(".h5gauge-staging").exists());
        old = new;
        olds > 0 && news > 0
    });
    assert!(one_landed_midway);
}

#[test]
fn the_remedies_of_verify_mend_a_clash_and_lose_no_file() {
    let stale = "sed -i 's/^title = \"/&New: /' research/*/about.toml";
    for clash in [
        "echo mine > data/datasets/mine.csv",
        "echo mine > data/manifest.json",
        &format!("rm data/manifest.json; echo mine > {CSV}; {stale}"),
        "rm site/public/index.html; mkdir site/public/index.html; echo mine > site/public/index.html/a",
        "rm -r site/public; mkdir other; echo mine > other/index.html; touch other/a; ln -s ../other site/public",
    ] {
        let scratch = Scratch::published();
        scratch.shell(clash).gives(0, &[]);
        let report = scratch.run("verify").gives(1, &["--set-aside"]).out;
        assert!(!report.contains("  rm "), "{report}");
        let remedies = report.split_once("To mend:").unwrap().1;
        scratch.shell(&format!("{remedies}\nh5gauge verify")).gives(0, &["moved", "Verified"]);
        assert!(scratch.files().values().any(|bytes| bytes == b"mine\n"), "{clash}");
    }
}

#[test]
fn a_copied_study_may_replace_the_traces_that_came_with_it_but_no_others() {
    let scratch = Scratch::published();
    scratch.shell(&format!("cp -r research/{STUDY} research/copy")).gives(0, &[]);
    scratch.edit("research/copy/study.toml", "repetitions = 3", "repetitions = 2");
    let raw = scratch.read("research/copy/raw.json");
    scratch.write("research/copy/raw.json", "mine");
    scratch.run("publish").gives(2, &["research/copy/raw.json: no manifest"]);
    scratch.write("research/copy/raw.json", raw);
    scratch.run("publish").gives(0, &["changed research/copy/raw.json"]);
}

#[test]
fn a_study_of_a_trace_replaces_no_file_and_keeps_a_trace_that_is_in_place() {
    const TRACE: &[u8] = include_bytes!("version-1.trace");
    let scratch = Scratch::workspace();
    scratch.write("research/a/reads.trace", TRACE);
    scratch.write("research/b/reads.trace", "mine");
    let advise = |slug| format!("advise --trace research/a/reads.trace --study research/{slug}");
    scratch.run(&advise("b")).gives(2, &["research/b/reads.trace: it exists already"]);
    scratch.run(&advise("a")).gives(0, &[]);
    assert_eq!(scratch.read("research/b/reads.trace"), "mine");
    assert_eq!(std::fs::read(scratch.path("research/a/reads.trace")).unwrap(), TRACE);
}

#[test]
fn a_case_that_cannot_be_measured_is_told_of_a_key_and_not_of_a_flag() {
    let scratch = Scratch::new();
    scratch.run("init .").gives(0, &[]);
    let own = |name: &str| format!("research/my-first-study/{name}");
    let file = unlocked().create(scratch.path(&own("a.h5"))).unwrap();
    file.new_dataset::<u8>().chunk(1 << 30).shape(1 << 33).create("a").unwrap();
    file.close().unwrap();
    let study = "version = 1\nkind = 'reads'\nfile = 'a.h5'\ndataset = 'a'\n\
                 patterns.all.select = ':'\n[[cases]]\nid = 'a'\npattern = 'all'\n";
    scratch.write(&own("study.toml"), study);
    assert!(!scratch.run("publish").gives(2, &["`predict = true`"]).err.contains("--predict"));
    scratch.write(&own("study.toml"), format!("{study}predict = true"));
    scratch.write(&own("analysis.md"), "Lead.");
    scratch.run("publish").gives(0, &[]);
}

#[test]
fn a_second_publish_in_the_same_folder_is_refused() {
    let scratch = Scratch::workspace();
    let _held = h5gauge_publish::Lock::acquire(&scratch.path("")).unwrap();
    scratch.run("publish").gives(2, &["another publish is running"]);
}

#[test]
fn a_write_that_fails_leaves_the_old_artifacts_whole() {
    let scratch = Scratch::published();
    scratch.edit(ABOUT, "title = \"", "title = \"New: ");
    let before = scratch.files();
    scratch
        .shell("trap '' XFSZ; ulimit -f 8; h5gauge publish")
        .gives(2, &["cannot write", "nothing was changed"]);
    assert!(scratch.files() == before);
}

#[test]
fn a_renamed_study_leaves_no_orphans_and_only_generated_files_are_removed() {
    let scratch = Scratch::published();
    std::fs::rename(scratch.path(&format!("research/{STUDY}")), scratch.path("research/renamed"))
        .unwrap();
    scratch.write("site/public/mine.txt", "mine");
    scratch.edit(
        "data/manifest.json",
        "\"files\": [",
        "\"files\": [\"site/site.toml\", \"site/public/../site.toml\",",
    );
    scratch.run("verify").gives(1, &["orphaned", CSV]);
    scratch.run("publish").gives(0, &[&format!("removed {CSV}"), "mine.txt"]);
    assert!(
        !scratch.files().keys().any(|path| path.to_string_lossy().contains(STUDY))
            && !scratch.path(PAGE).parent().unwrap().exists()
    );
    assert!(
        scratch.path("site/site.toml").exists() && scratch.read("site/public/mine.txt") == "mine"
    );
}

#[test]
fn init_and_new_publish_at_once_with_nothing_on_the_path_and_overwrite_nothing() {
    let scratch = Scratch::new();
    for step in ["init .", "new storage b", "new attributes c", "new reads d", "publish", "verify"]
    {
        Run::of(scratch.command(step).env("PATH", "")).gives(0, &[]);
    }
    scratch.shell("cd site/public && sha256sum --quiet -c SHA256SUMS").gives(0, &[]);
    let before = scratch.files();
    scratch.run("init .").gives(2, &["exists already"]);
    scratch.run("new reads ../escape").gives(2, &["slug"]);
    assert!(scratch.files() == before);
}

#[test]
fn a_base_url_and_a_template_of_ones_own_take_effect() {
    let scratch = Scratch::published();
    let before = dataset(&scratch);
    scratch.write(
        "site/site.toml",
        scratch.read("site/site.toml") + "base_url = 'https://example.org/a&b/'\n",
    );
    scratch.write("site/templates/index.html", "{{ studies | length }} of {{ site.title }}");
    scratch.run("publish").gives(0, &[]);
    assert_eq!(scratch.read("site/public/index.html"), "1 of h5gauge");
    assert_eq!(
        dataset(&scratch)["humanPage"],
        format!("https://example.org/a&b/analyses/{STUDY}/")
    );
    assert_ne!(dataset(&scratch)["hashes"]["generatorSha256"], before["hashes"]["generatorSha256"]);
    assert!(
        scratch.read("site/public/sitemap.xml").contains("https://example.org/a&amp;b/analyses/")
    );
}

#[test]
fn a_study_can_name_a_file_of_ones_own_and_records_its_hash() {
    let scratch = Scratch::new();
    scratch.shell("h5gauge init . && h5gauge new storage own").gives(0, &[]);
    let image = scratch.fixture("research/own/mine.h5", "shape = [9]\ndtype = 'u1'");
    scratch.write(
        "research/own/study.toml",
        scratch.read("research/own/study.toml") + "[[cases]]\nid = 'mine'\nfile = 'mine.h5'\n",
    );
    scratch.run("publish").gives(0, &[]);
    assert!(scratch.read("data/datasets/own.json").contains(&sha256(image)));
    scratch.fixture("research/own/mine.h5", "shape = [10]\ndtype = 'u1'");
    scratch.run("verify").gives(1, &["case mine, storedBytes: 9 -> 10"]);
}
