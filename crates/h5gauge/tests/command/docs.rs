//! The examples in the docs and in `--help`, run as they are written.
//!
//! In a `console` block, each `$` line is run, and each line under it must appear in its output,
//! in order. A line of `…` stands for anything.

use h5gauge_model::remote::{Client, Purpose, Read, Trail};
use h5gauge_model::{limits, text};

use crate::common::{Scratch, causes, repository, unlocked};

/// The `scan.h5` of the examples: The HDF Group's array with short rows, and one boolean attribute.
fn with_example_files() -> Scratch {
    let scratch = Scratch::new();
    for name in ["scan.h5", "archive/scan.h5"] {
        scratch.fixture(name, "shape = [8, 30, 9, 256]\nchunks = [4, 30, 9, 256]\ndtype = '<f4'\ngzip = 1\nvalues = 'hashed'");
    }
    let file = unlocked().open_rw(scratch.path("scan.h5")).unwrap();
    file.new_attr::<bool>().create("calibrated").unwrap().write_scalar(&true).unwrap();
    file.close().unwrap();
    scratch.renew("scan.h5");
    scratch
}

fn pages() -> Vec<(String, String)> {
    let docs = repository().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = docs
        .chain([repository().join("README.md")])
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect()
}

#[test]
fn console_examples_print_what_the_docs_show() {
    let mut examples = 0;
    for (name, page) in pages() {
        let scratch = with_example_files();
        if name.ends_with("/remote.md") {
            crate::remote::add_files(&scratch);
        }
        for example in blocks(&page, "console")
            .into_iter()
            .flat_map(|block| block.strip_prefix("$ ").unwrap().split("\n$ "))
        {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let printed = scratch.shell(command).gives(0, &[]).out;
            let mut lines = printed.lines();
            for line in shown.lines().filter(|line| !["", "…"].contains(&line.trim())) {
                assert!(
                    lines.any(|printed| printed == line),
                    "{name}: `{command}` does not print\n{line}\nbut\n{printed}"
                );
            }
            examples += 1;
        }
    }
    assert!(examples >= 10);
}

#[test]
fn whole_study_files_in_the_docs_are_valid() {
    let pages = pages();
    let studies: Vec<_> = pages
        .iter()
        .flat_map(|(_, page)| blocks(page, "toml"))
        .filter(|block| block.starts_with("version = 1\nkind"))
        .collect();
    studies.iter().for_each(|study| {
        drop(h5gauge_study::Spec::parse(&h5gauge_study::Source::new("example", study)).unwrap())
    });
    assert_eq!(studies.len(), 6);
}

#[test]
fn each_commands_help_has_examples_that_run() {
    let scratch = with_example_files();
    scratch.write("job.trace", include_bytes!("version-1.trace"));
    for command in [
        "check",
        "storage",
        "attrs",
        "reads",
        "writes",
        "advise",
        "remote",
        "repack",
        "record",
        "run",
        "init",
        "new",
        "publish",
        "verify",
        "completions",
    ] {
        let help = scratch.run(&format!("{command} --help")).gives(0, &["Examples:"]).out;
        let examples =
            help.split("Examples:").nth(1).unwrap().lines().filter(|line| !line.contains("python"));
        scratch.shell(&text::joined(examples, "\n")).gives(0, &[]);
    }
    scratch.run("--version").gives(0, &["HDF5 2."]);
}

#[test]
fn the_page_of_limits_has_each_limit() {
    let page = std::fs::read_to_string(repository().join("docs/limits.md")).unwrap();
    let counts = [
        limits::DEFAULT_WORK,
        limits::PREDICTED_WORK,
        limits::MEASURED_WORK,
        limits::DISTINCT_CHUNKS,
        limits::SLOTS,
        limits::REMOTE_READS,
        limits::URL_REQUESTS,
        limits::URL_REDIRECTS.into(),
        limits::URL_SPARE_REQUESTS,
        limits::FIXTURE_CHUNKS,
        limits::FIXTURE_VARIABLES,
        limits::STUDY_ROWS,
        limits::TRACED_SELECTIONS,
        limits::TEMPLATE_STEPS,
        limits::TEMPLATE_OPERATORS as u64,
        limits::TEMPLATE_NESTING as u64,
    ];
    let small =
        [limits::RANK as u64, limits::EXPRESSION_TERMS as u64, limits::DEFAULT_STALL_SECONDS];
    let sizes = [
        limits::SELECTION_BYTES,
        limits::FIXTURE_BYTES,
        limits::TYPED_FILE_BYTES,
        limits::BIBLIOGRAPHY_BYTES,
        limits::SETTINGS_BYTES,
        limits::TRACE_BYTES,
        limits::SAVED_REPORT_BYTES,
        limits::WORDS_BYTES,
        limits::REMOTE_MEMORY,
        limits::URL_SPARE_BYTES,
        limits::URL_CACHE_BYTES,
        limits::ARTICLE_BYTES,
        limits::DEFAULT_REWRITE_MEMORY,
    ]
    .map(text::bytes);
    for limit in counts.into_iter().chain(small).map(text::count).chain(sizes) {
        assert!(page.contains(&format!("| {limit} ")), "{limit}");
    }
}

#[test]
fn each_finding_of_check_is_in_the_docs() {
    let pages = text::joined(pages().into_iter().map(|page| page.1), "");
    for finding in h5gauge_file::check::FINDINGS {
        assert!(pages.contains(&format!("`{finding}`")), "{finding}");
    }
}

/// The cells of the table whose last heading starts so.
fn table_of_remote(heading: &str) -> Vec<Vec<String>> {
    let page = std::fs::read_to_string(repository().join("docs/remote.md")).unwrap();
    let lines = page.lines().skip_while(|line| !line.contains(&format!("| {heading}"))).skip(2);
    let cells = |line: &str| line.split('|').map(|it| it.trim().replace('`', "")).collect();
    let rows: Vec<_> = lines.take_while(|line| !line.is_empty()).map(cells).collect();
    assert_eq!(rows.len(), 7);
    rows
}

#[test]
fn each_cause_of_a_remote_read_leads_in_its_example() {
    let scratch = Scratch::new();
    crate::remote::add_files(&scratch);
    for row in table_of_remote("Try") {
        let report = scratch.json(&format!("remote {}", row[3]));
        assert_eq!(causes(&report).first(), Some(&&*row[1]), "{}", row[3]);
    }
}

#[test]
fn each_remote_cache_fetches_what_its_example_shows() {
    let reads = [0, 250, 20].map(|offset| Read { offset, bytes: 10, purpose: Purpose::Data });
    let trail = Trail::new(1000, None, reads.into());
    for row in table_of_remote("With blocks of 100") {
        let ranges = trail.ranges(&row[1].parse::<Client>().unwrap().with(Some(100), None), 9);
        let shown = ranges.iter().map(|it| format!("{}-{}", it.start, it.end));
        assert_eq!(text::joined(shown, ", "), row[3], "{}", row[1]);
    }
}
