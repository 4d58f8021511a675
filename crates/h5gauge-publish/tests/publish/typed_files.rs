//! Mistakes that people make in the files that the publisher reads.

use h5gauge_model::mix;
use h5gauge_publish::Workspace;

use crate::common::{ABOUT, ARTICLE, Folder, PAGE};

const SPEC: &str = "research/hdf5-chunk-cache-reads/study.toml";

#[test]
fn each_mistake_gets_its_file_line_and_cause_and_nothing_is_written() {
    for (file, old, new, cause) in [
        (ABOUT, "published = 2026-12-25", "published = '2026-02-30'", "not a date"),
        (ABOUT, "published = 2026-12-25", "published = 2026-13-01", "month"),
        (ABOUT, "published = 2026-12-25", "published = '01/02/2026'", "year-month-day"),
        (
            ABOUT,
            "url = \"https://api.h5py.org/h5d.html\"",
            "url = \"javascript:alert(1)\"",
            "http(s)",
        ),
        (ABOUT, "id = \"h5py-low\"", "id = \"h5py-file\"", "duplicate id"),
        (ABOUT, "position = 1", "slug = '../elsewhere'", "unknown field `slug`"),
        (
            ABOUT,
            "values = [\"rawChunkReads\"]",
            "values = [\"rawChunkRead\"]",
            "Nearest: `rawChunkReads`",
        ),
        (ARTICLE, "cite(\"h5py-file\")", "cite(\"nobody\")", "no citation `nobody`"),
        (ARTICLE, "value(\"selectedBytes\")", "value(\"selected\")", "unknown column"),
        (ARTICLE, "value(\"selectedBytes\")", "value(\"rawChunkReads\")", "add a condition"),
        (ARTICLE, "case=\"one-chunk-fits\"", "case=\"none\"", "no row has case"),
        (ARTICLE, "fixture.chunkBytes", "fixture.chunkBites", "undefined"),
    ] {
        let folder = Folder::unpublished();
        let line = folder.edit(file, old, new);
        folder.refuses(&[&format!("{file}:{line}: "), cause]);
    }
}

#[test]
fn a_file_in_another_encoding_is_named_with_its_line() {
    let folder = Folder::unpublished();
    folder.write(ABOUT, b"\ntitle = 'caf\xe9'");
    folder.refuses(&["about.toml:2: this is not UTF-8"]);
}

#[test]
fn a_merge_conflict_in_any_typed_file_is_named_with_its_line() {
    const CONFLICT: &str = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n";
    for (file, place) in [
        (ARTICLE, "HDF5 compresses"),
        (ABOUT, "A raw chunk read"),
        (SPEC, "[fixture]"),
        ("site/site.toml", "creator"),
        ("site/templates/index.html", "second"),
        ("site/static/css/own.css", "second"),
    ] {
        let folder = Folder::unpublished();
        if !folder.path(file).exists() {
            folder.write(file, "first\r\nsecond\r\n");
        }
        let line = folder.edit(file, place, &format!("{CONFLICT}{place}"));
        folder.refuses(&[&format!("{file}:{line}: this is a merge-conflict marker")]);
    }
}

#[test]
fn an_underlined_heading_is_a_heading() {
    let folder = Folder::unpublished();
    folder.write(ARTICLE, "Lead.\n\nResults\n=======\n");
    folder.publish().unwrap();
    assert!(folder.read(PAGE).contains("<h2>Results</h2>"));
}

#[test]
fn seeded_damage_to_study_files_is_accepted_or_located() {
    let folder = Folder::unpublished();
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
        let name = [SPEC, ABOUT][seed as usize % 2];
        let sound = folder.read(name);
        let at = mix(seed) as usize % sound.len();
        let end = sound.len().min(at + mix(!seed) as usize % 4);
        folder.write(
            name,
            format!(
                "{}{}{}",
                &sound[..at],
                splices[seed as usize / 2 % splices.len()],
                &sound[end..]
            ),
        );
        if let Err(error) = Workspace::load(&folder.root()) {
            assert!(error.to_string().starts_with(&format!("{name}:")), "seed {seed}: {error}");
        }
        folder.write(name, sound);
    }
}
