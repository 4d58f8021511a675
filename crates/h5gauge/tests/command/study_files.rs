//! Study files as people type them: the mistakes, the variants, and text that must stay text.

use h5gauge_model::mix;
use h5gauge_publish::Workspace;
use serde_json::Value;

use crate::common::{Run, STUDY, Scratch};

fn file(name: &str) -> String {
    format!("research/{STUDY}/{name}")
}

#[test]
fn each_mistake_gets_its_file_line_and_cause_and_nothing_is_written() {
    for (name, old, new, cause) in [
        ("study.toml", "nslots = 17", "nslot = 17", "unknown field `nslot`"),
        ("study.toml", "gzip = 6", "gzip = 'six'", "invalid type"),
        ("study.toml", "gzip = 6", "gzip\u{a0}= 6", "no-break"),
        ("study.toml", "values = \"ramp\"", "values = “ramp”", "curly quotes"),
        ("study.toml", "id = \"one-chunk-fits\"", "id = \"one-slot\"", "duplicate id"),
        ("study.toml", "id = \"one-chunk-fits\"", "id = \"one-chunk-fits \"", "stray space"),
        ("study.toml", "shape = [64, 64]", "shape = [64, 0]", "length 1 or more"),
        ("study.toml", "shape = [64, 64]", "shape = [640000, 640000]", "at most 256 MiB"),
        ("study.toml", "chunks = [32, 32]", "chunks = [32]", "one length for each axis"),
        ("study.toml", "dtype = \"<u4\"", "dtype = \"<u3\"", "not a number type"),
        ("study.toml", "nbytes = 2048", "nbytes = '2K'", "2KiB"),
        ("study.toml", "w0 = 0", "w0 = 2", "from 0 to 1"),
        ("study.toml", "repetitions = 3", "repetitions = 99999999999", "at most 10,000 rows"),
        ("study.toml", "pattern = \"grouped\"", "pattern = \"groupd\"", "Nearest: `grouped`"),
        (
            "study.toml",
            "select = \"row, column + i\"",
            "select = \"row, column + 9 * i\"",
            "outside an axis",
        ),
        ("study.toml", "version = 1", "version = 2", "newer h5gauge"),
        ("about.toml", "published = 2026-12-25", "published = '2026-02-30'", "not a date"),
        ("about.toml", "published = 2026-12-25", "published = 2026-13-01", "month"),
        ("about.toml", "published = 2026-12-25", "published = '01/02/2026'", "year-month-day"),
        (
            "about.toml",
            "url = \"https://api.h5py.org/h5d.html\"",
            "url = \"javascript:alert(1)\"",
            "http(s)",
        ),
        ("about.toml", "id = \"h5py-low\"", "id = \"h5py-file\"", "duplicate id"),
        ("about.toml", "position = 1", "slug = '../elsewhere'", "unknown field `slug`"),
        (
            "about.toml",
            "values = [\"rawChunkReads\"]",
            "values = [\"rawChunkRead\"]",
            "Nearest: `rawChunkReads`",
        ),
        ("analysis.md", "cite(\"h5py-file\")", "cite(\"nobody\")", "no citation `nobody`"),
        ("analysis.md", "value(\"selectedBytes\")", "value(\"selected\")", "unknown column"),
        ("analysis.md", "value(\"selectedBytes\")", "value(\"rawChunkReads\")", "add a condition"),
        ("analysis.md", "case=\"one-chunk-fits\"", "case=\"none\"", "no row has case"),
        ("analysis.md", "fixture.chunkBytes", "fixture.chunkBites", "undefined"),
    ] {
        let scratch = Scratch::workspace();
        let line = scratch.read(&file(name)).split(old).next().unwrap().matches('\n').count() + 1;
        scratch.edit(&file(name), old, new);
        let before = scratch.files();
        scratch.run("publish").gives(2, &[&format!("{}:{line}: ", file(name)), cause]);
        assert!(scratch.files() == before, "{new}");
    }
}

#[test]
fn a_byte_order_mark_crlf_spaces_and_quoted_dates_change_nothing() {
    let (clean, typed) = (Scratch::workspace(), Scratch::workspace());
    typed.edit(&file("about.toml"), "published = 2026-12-25", "  published   = ' 2026-12-25'  ");
    typed.edit(&file("about.toml"), "title = \"", "title = \"  ");
    let written =
        [file("study.toml"), file("about.toml"), file("analysis.md"), "site/site.toml".into()];
    for name in &written {
        typed.write(name, format!("\u{feff}{}", typed.read(name).replace('\n', "\r\n")));
    }
    let [clean, typed] = [clean, typed].map(|scratch| {
        Run::of(scratch.command("publish").env("SOURCE_DATE_EPOCH", "0")).gives(0, &[]);
        scratch
            .files()
            .into_iter()
            .filter(|(path, _)| !written.iter().any(|name| path == name))
            .collect::<Vec<_>>()
    });
    assert!(clean == typed);
}

#[test]
fn a_file_in_another_encoding_is_named_with_its_line() {
    let scratch = Scratch::workspace();
    scratch.write(&file("about.toml"), b"\ntitle = 'caf\xe9'");
    scratch.run("publish").gives(2, &["about.toml:2: this is not UTF-8"]);
}

#[test]
fn markup_templates_and_formulas_stay_text() {
    const TEXT: &str = "=</script><script>a & {{ 7*7 }} *é*";
    const ESCAPED: &str = "=&lt;/script&gt;&lt;script&gt;a &amp; {{ 7*7 }} *é*";
    let scratch = Scratch::new();
    scratch.run("init .").gives(0, &[]);
    let own = |name: &str| format!("research/my-first-study/{name}");
    scratch.edit(&own("study.toml"), "\"before\"", &format!("'{TEXT}'"));
    scratch.edit(&own("about.toml"), "title = \"One read", &format!("title = '{TEXT}' # "));
    scratch.edit(&own("about.toml"), "limits = [", &format!("limits = ['{TEXT}',"));
    scratch.write(&own("about.toml"), scratch.read(&own("about.toml")) + &format!("[[citations]]\nid = 'c'\ntitle = '{TEXT}'\nurl = 'https://example.org/\"><script>'\naccessed = 2026-01-01\n"));
    scratch.write(&own("analysis.md"), "{{ rows[0].case }}\n\n<script>x</script>\n\n[a](javascript:x) ![b](https://example.org/b.png) {{ table('case') }}");
    scratch.run("publish").gives(0, &[]);

    let page = scratch.read("site/public/analyses/my-first-study/index.html");
    for place in ["<h1>", "<p class=\"lead\">", "<li>", "<td>", "y=\"14\">", "&gt;\">"] {
        assert!(page.contains(&format!("{place}{ESCAPED}")), "{place}");
    }
    assert_eq!((page.matches("<script").count(), page.matches("</script").count()), (2, 2));
    assert!(!page.contains("javascript:") && !page.contains("<img"));
    let linked: Value = serde_json::from_str(
        page.split("ld+json\">").nth(1).unwrap().split("</script>").next().unwrap(),
    )
    .unwrap();
    assert_eq!(
        [&linked["@type"], &linked["name"], &linked["citation"][0]["name"]],
        ["Dataset", TEXT, TEXT]
    );
    assert!(scratch.read("data/datasets/my-first-study.csv").contains(&format!("\"'{TEXT}\"")));
}

#[test]
fn an_attribute_fixture_that_no_reader_has_seen_is_refused() {
    let scratch = Scratch::new();
    scratch.shell("h5gauge init . && h5gauge new attributes own").gives(0, &[]);
    scratch.edit("research/own/study.toml", "predict = true", "");
    scratch.run("publish").gives(2, &["research/own/study.toml:6:", "cargo xtask interop"]);
}

#[test]
fn seeded_damage_to_study_files_is_accepted_or_located() {
    let scratch = Scratch::workspace();
    let splices = [
        "",
        "0",
        "-1",
        "99999999999999999999",
        "9223372036854775807",
        "[]",
        "\"\"",
        "\n",
        "é",
        "nan",
        "{}",
        "[[cases]]",
    ];
    for seed in 0..600 {
        let name = file(["study.toml", "about.toml"][seed as usize % 2]);
        let sound = scratch.read(&name);
        let at = mix(seed) as usize % sound.len();
        let end = sound.len().min(at + mix(!seed) as usize % 4);
        scratch.write(
            &name,
            format!(
                "{}{}{}",
                &sound[..at],
                splices[seed as usize / 2 % splices.len()],
                &sound[end..]
            ),
        );
        if let Err(error) = Workspace::load(&scratch.path("")) {
            assert!(error.to_string().starts_with(&format!("{name}:")), "seed {seed}: {error}");
        }
        scratch.write(&name, sound);
    }
}
