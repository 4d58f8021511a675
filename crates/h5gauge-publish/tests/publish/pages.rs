//! What the pages show.

use serde_json::json;

use crate::common::{ABOUT, ARTICLE, Folder, INDEX, PAGE};

const SITE: &str = "site/site.toml";

#[test]
fn every_column_that_is_shown_is_in_the_json_and_in_the_trace() {
    let folder = Folder::unpublished();
    folder.append(ARTICLE, "\n{{ value('rawBytes', case='one-slot', format='bytes') }}");
    folder.publish().unwrap();
    let dataset = folder.dataset();
    // 32 reads of chunks that average 1,332 bytes.
    assert_eq!(
        json!([dataset["extraRows"][0]["filterCalls"], dataset["extraRows"][0]["rawBytes"]]),
        json!([32, 42_624])
    );
    assert!(dataset["rows"][0].get("filterCalls").is_none());
    folder.has(PAGE, &["#row-1\">41.6 KiB</a>"]);
    folder.has(&PAGE.replace("index", "trace"), &["raw<wbr>Bytes</dt><dd>42,624 (41.6 KiB)</dd>"]);
}

#[test]
fn a_row_leads_with_its_case_and_its_main_result() {
    let folder = Folder::published();
    folder.has(PAGE, &["#row-3\">four-chunks-fit</a></td><td class=\"number result\">4</td>"]);
    folder.edit(ABOUT, "position", "main_column = 'rawChunkBytes'\nposition");
    folder.publish().unwrap();
    folder.has(PAGE, &["#row-3\">four-chunks-fit</a></td><td class=\"number result\">5,328</td>"]);
    folder.edit(ABOUT, "'rawChunkBytes'", "'chunkDecodeBytesInferred'");
    folder.publish().unwrap();
    // After the repetition comes the count that was measured.
    folder.has(PAGE, &["16,384</td><td class=\"number\">1</td><td class=\"number minor\">4</td>"]);
}

#[test]
fn a_map_draws_each_chunk_and_its_legend_names_only_what_is_drawn() {
    let page = Folder::published().read(PAGE);
    assert_eq!(page.matches("<rect class=\"cell s0\"").count(), 4);
    assert!(page.contains("(32, 0): 1,325 B at 3,222") && !page.contains("global heap"));
}

#[test]
fn backticks_mark_code_and_a_long_title_stays_whole() {
    let (folder, title) = (Folder::unpublished(), "A very long title ".repeat(6));
    folder.edit(ABOUT, "One file is", "`<b>` and ` one file is");
    folder.edit(ABOUT, "A chunk cache needs", &title);
    folder.publish().unwrap();
    folder.has(PAGE, &["<code>&lt;b&gt;</code> and ` one", &format!("<title>{title}")]);
}

#[test]
fn a_manual_is_published_only_on_request_and_its_links_follow_it() {
    let folder = Folder::unpublished();
    folder.write(
        "docs/start.md",
        "# Start\n\nGet <URL of this repository>, [on](b.md#the-x-flag).\n\n## Later\n",
    );
    folder.write(
        "docs/b.md",
        "# B\n\n## The `x` flag\n\n[out](../README.md) [js](javascript:x) <b>\n",
    );
    folder.publish().unwrap();
    assert!(!folder.path("site/public/manual").exists() && !folder.read(INDEX).contains("anual"));

    folder.append(
        SITE,
        "manual = 'docs'\nintroduction = 'start.md'\nrepository = 'https://example.org/r'\n",
    );
    folder.publish().unwrap();
    folder.has(INDEX, &["Get https://example.org/r, <a href=\"manual/b.html#the-x-flag\">"]);
    assert!(!folder.read(INDEX).contains("Later"));
    folder.has("site/public/manual/b.html", &["<h2 id=\"the-x-flag\">", "<p>out js &lt;b&gt;</p>"]);

    std::fs::rename(folder.path("docs/b.md"), folder.path("docs/c.md")).unwrap();
    assert!(folder.publish().unwrap().contains("removed site/public/manual/b.html"));
    folder.has("site/public/manual/index.html", &["<a href=\"c.html\">B</a>"]);
    folder.edit(SITE, "'docs'", "'../docs'");
    folder.refuses(&[SITE, "without `..`"]);
}
