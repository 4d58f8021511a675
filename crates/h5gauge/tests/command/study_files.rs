//! Study files as people type them: the mistakes, the variants, and text that must stay text.

use serde_json::Value;

use crate::common::{Run, STUDY, Scratch};

fn file(name: &str) -> String {
    format!("research/{STUDY}/{name}")
}

/// The mistakes themselves are tested in the crates that parse each file.
#[test]
fn a_mistake_stops_publish_and_verify_with_its_file_and_line() {
    let scratch = Scratch::published();
    scratch.write(&file("analysis.md"), "Lead.\n\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n");
    let before = scratch.files();
    for command in ["publish", "publish --no-measure", "verify"] {
        scratch.run(command).gives(2, &[&format!("error: {}:3: ", file("analysis.md"))]);
    }
    assert!(scratch.files() == before);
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
