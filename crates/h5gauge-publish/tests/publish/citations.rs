//! Citing others, and being cited.

use serde_json::{Value, json};

use crate::common::{ABOUT, ARTICLE, Folder, PAGE};

const BIB: &str = "research/references.bib";

fn citing(bibtex: &str, keys: &[&str]) -> Folder {
    let folder = Folder::unpublished();
    folder.write(BIB, bibtex);
    keys.iter().for_each(|key| folder.append(ARTICLE, &format!("{{{{ cite('{key}') }}}}\n")));
    folder
}

/// Those after the five that the frozen study has.
fn new_citations(folder: &Folder) -> Value {
    folder.publish().unwrap();
    json!(folder.dataset()["citations"].as_array().unwrap()[5..])
}

#[test]
fn exported_entries_reach_the_json_the_page_and_the_citation_file() {
    let keys = ["M_ller_2020", "garcia_cache_2011", "dvorak1999slots", "M_ller_2020", "doe2023"];
    let folder = citing(include_str!("exports.bib"), &keys);
    let expected = json!([
        {
            "id": "M_ller_2020", "title": "Arrays & chunks", "url": "http://dx.doi.org/10.1000/a--b_c",
            "accessed": null, "authors": ["Jörg Müller", "Stéfan J. van der Berg"], "year": 2020,
            "doi": "10.1000/a--b_c", "venue": "Journal of Chunks",
        },
        {
            "id": "garcia_cache_2011", "title": "A cache for HDF5 & netCDF", "url": "https://doi.org/10.1000/x_y/z",
            "accessed": "2024-03-01", "authors": ["José García", "The Array Group"], "year": 2011,
            "doi": "10.1000/x_y/z", "venue": "Proceedings of Arrays",
        },
        {
            "id": "dvorak1999slots", "title": "Slots <script>", "url": null, "accessed": null,
            "authors": ["Anton Dvořák", "et al."], "year": 1999,
        },
        { "id": "doe2023", "title": "A preprint", "url": "https://arxiv.org/abs/2301.00001", "accessed": null },
    ]);
    assert_eq!(new_citations(&folder), expected);
    let from_an_old_mac = include_str!("exports.bib").replace('\n', "\r");
    assert_eq!(new_citations(&citing(&from_an_old_mac, &keys)), expected);
    folder.has(
        PAGE,
        &[
            "Anton Dvořák, et al. (1999). <cite>Slots &lt;script&gt;</cite>.",
            "doi:10.1000/x_y/z</a>",
            r#""givenName":"José","familyName":"García""#,
        ],
    );
    folder.has(
        "CITATION.cff",
        &[r#""family-names":"van der Berg""#, "doi: \"10.1000/a--b_c\"", "year: 1999"],
    );
}

#[test]
fn about_toml_describes_a_work_or_adds_to_an_entry() {
    let folder = citing("@misc{a, title = {A}, year = 2001}", &[]);
    folder.append(
        ABOUT,
        "[[citations]]\nid = 'a'\nvia = 'B'\n[[citations]]\nid = 'c'\ntitle = 'C'\n",
    );
    folder.append(
        ABOUT,
        "authors = ['Doe, Jane', 'A Group']\nyear = 2002\ndoi = 'doi:10.1000/<c>'\n",
    );
    let expected = json!([
        { "id": "a", "title": "A", "url": null, "accessed": null, "via": "B", "year": 2001 },
        {
            "id": "c", "title": "C", "url": "https://doi.org/10.1000/%3Cc%3E", "accessed": null,
            "authors": ["Jane Doe", "A Group"], "year": 2002, "doi": "10.1000/<c>",
        },
    ]);
    assert_eq!(new_citations(&folder), expected);
}

#[test]
fn a_mistake_in_a_cited_entry_is_refused_on_its_line() {
    let doubling = "@string{s = s # s}".repeat(40);
    for (entry, cause) in [
        ("@misc{a, title = {A}\n\n", "check this entry's braces"),
        ("@misc{a, year = 2001}", "has no title"),
        ("@misc{a, title = {A}, doi = {11.1/x}}", "is not a DOI"),
        ("@misc{a, title = {A}, url = {javascript:alert(1)}}", "is not an http(s) URL"),
        ("@misc{a, title = {$5}}", "is not closed"),
        ("@misc{a, title = {A}} @misc{a, title = {B}}", "two entries"),
        ("@string{s = s} @misc{a, title = s}", "no @string is named `s`"),
        (&format!("@string{{s = {{xx}}}}{doubling} @misc{{a, title = s # s}}"), "come to over"),
        (
            &format!("@misc{{a, title = {{{}{}}}}}", "\\a{".repeat(50_000), "}".repeat(50_000)),
            "nest over",
        ),
    ] {
        citing(&format!("\n{entry}"), &["a"]).refuses(&["research/references.bib:2: ", cause]);
    }
    citing("@misc{smith2020, title = {A}}", &["smith202"])
        .refuses(&[ARTICLE, "Nearest: `smith2020`"]);
}

#[test]
fn a_bibliography_that_no_study_needs_cannot_stop_publishing() {
    let warnings = citing("@misc{a, title = {", &[]).warnings();
    assert!(warnings.contains("references.bib:1: ") && warnings.contains("passed over"));
}

#[test]
fn tex_that_would_show_on_the_page_is_warned_of() {
    let warnings = citing(r"@article{a, title = {A}, journal = {\aap}}", &["a"]).warnings();
    assert!(warnings.contains(r"the citation `a` is published with TeX in it, in `\aap`"));
}

#[test]
fn the_revision_follows_what_a_study_claims_and_the_hashes_do_not() {
    let folder = citing("@misc{a, title = {First}}", &["a"]);
    folder.publish().unwrap();
    for (file, old, new, is_a_claim) in [
        (ABOUT, "limits = [", "limits = ['One more.',", true),
        (ABOUT, "One file is", "A file is", true),
        (BIB, "First", "Second", true),
        (ABOUT, "position = 1", "position = 2", false),
    ] {
        let before = folder.dataset();
        folder.edit(file, old, new);
        folder.publish().unwrap();
        let after = folder.dataset();
        assert_eq!(after["revision"] != before["revision"], is_a_claim, "{new}");
        assert_eq!(after["hashes"], before["hashes"]);
    }
}

#[test]
fn the_bibtex_on_a_page_can_be_cited_in_turn() {
    let title = "50% of {a} & b_c";
    let cited = Folder::unpublished();
    cited.edit(ABOUT, "A chunk cache needs both bytes and slots", title);
    cited.publish().unwrap();
    let (page, dataset) = (cited.read(PAGE), cited.dataset());
    let bibtex = page[page.find("@misc").unwrap()..].split("</code>").next().unwrap();
    assert!(bibtex.contains(dataset["hashes"]["csvSha256"].as_str().unwrap()));
    let key = format!("hdf5-chunk-cache-reads-{}", dataset["revision"].as_str().unwrap());
    let found = new_citations(&citing(&bibtex.replace("&amp;", "&"), &[&key]));
    assert_eq!(
        json!([found[0]["title"], found[0]["authors"]]),
        json!([title, ["The h5gauge maintainers"]])
    );
}

#[test]
fn a_doubtful_date_is_warned_of_on_its_line_and_published_all_the_same() {
    let folder = Folder::unpublished();
    let in_the_past = |text: String| text.replace("= 2026-1", "= 2016-1");
    folder.write(ABOUT, in_the_past(folder.read(ABOUT)));
    assert_eq!(folder.warnings(), "");

    let line = folder.edit(ABOUT, "accessed = 2016-10-17", "accessed = 2962-10-17");
    assert!(
        folder
            .warnings()
            .starts_with(&format!("warning: {ABOUT}:{line}: `h5-compression` is dated 2962-10-17"))
    );
    folder.edit(ABOUT, "2962-10-17", "2017-01-01");
    assert!(folder.warnings().contains("this is earlier than 2017-01-01"));
    folder.edit(ABOUT, "updated = 2016", "updated = 2961");
    assert!(folder.warnings().contains("2961-12-25 is in the future"));
    folder.publish().unwrap();
    assert!(folder.verifies());
}
