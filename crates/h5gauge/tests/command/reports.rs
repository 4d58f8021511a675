//! `storage` and `attrs` in each format.

use serde_json::{Value, json};

use crate::common::{Run, Scratch, unlocked};

fn with_attribute(scratch: &Scratch, file: &str, lines: &str) -> Vec<u8> {
    let encoding: h5gauge_study::attrs::Encoding =
        toml::from_str(&format!("id = 'test'\n{lines}")).unwrap();
    let image = h5gauge_core::attrs::generate(&encoding, &encoding.plan().unwrap()).unwrap().0;
    scratch.write(file, &image);
    image
}

#[test]
fn chunks_are_listed_alike_in_json_csv_and_text() {
    let scratch = Scratch::new();
    scratch.fixture("a.h5", "shape = [4, 6]\nchunks = [2, 2]\ndtype = 'u1'\nunlimited = [1]");
    let report = scratch.json("storage a.h5 --chunks --dataset data");
    let chunks = report["datasets"][0]["chunks"].as_array().unwrap();
    let mut coordinates: Vec<_> =
        chunks.iter().map(|chunk| chunk["coordinate"].to_string()).collect();
    coordinates.sort();
    assert_eq!(coordinates, ["[0,0]", "[0,2]", "[0,4]", "[2,0]", "[2,2]", "[2,4]"]);
    assert_eq!(
        json!([report["schemaVersion"], report["datasets"][0]["indexKind"]]),
        json!([1, "extensible array"])
    );
    let offset = &chunks[5]["offset"];
    scratch
        .run("storage a.h5 --chunks --format csv")
        .gives(0, &[&format!("a.h5,/data,2 4,{offset},4,0\n")]);
    scratch.run("storage a.h5 --chunks").gives(0, &[&format!("{offset} 4 0 (2, 4)")]);
    scratch.run("storage a.h5 --dataset date").gives(2, &["Nearest: `/data`"]);
}

#[test]
fn a_folder_is_reported_in_one_order_whatever_the_number_of_workers() {
    let scratch = Scratch::new();
    for nth in 0..30 {
        scratch.fixture(
            &format!("archive/{}/{nth:02}.dat", nth / 10),
            &format!("shape = [{}]\nchunks = [1]\ndtype = 'u1'", 3000 - 100 * nth),
        );
    }
    scratch.write("archive/README", "not data");
    let [one, four] = [1, 4].map(|jobs| {
        scratch.run(&format!("storage archive --jobs {jobs} --format json")).gives(0, &[]).out
    });
    let counts = one.lines().map(|line| {
        serde_json::from_str::<Value>(line).unwrap()["totals"]["chunkCount"].as_u64().unwrap()
    });
    assert!(one == four && counts.eq((1..=30).rev().map(|nth| 100 * nth)));
}

#[test]
fn the_text_report_fits_a_narrow_terminal_and_all_shows_every_dataset() {
    let scratch = Scratch::new();
    let file = unlocked().create(scratch.path("a.h5")).unwrap();
    for length in 1..=30 {
        file.new_dataset_builder()
            .with_data(&vec![0_u8; length])
            .create(&*format!("{}-{length:02}", "long name ".repeat(9)))
            .unwrap();
    }
    file.close().unwrap();
    let text = Run::of(scratch.command("storage a.h5").env("COLUMNS", "80"))
        .gives(0, &["18 more datasets"])
        .out;
    let [largest, next] = ["-30 ", "-29 "].map(|name| text.find(name).expect(&text));
    assert!(text.lines().all(|line| line.chars().count() <= 80) && largest < next, "{text}");
    scratch.run("storage a.h5 --all").gives(0, &["name -01"]);
}

#[test]
fn check_fails_only_for_a_reader_that_loses_something() {
    let scratch = Scratch::new();
    with_attribute(&scratch, "array.h5", "value = [1.0, 2.0]\nencoding = 'array'");
    with_attribute(&scratch, "simple.h5", "value = [1.0, 2.0]");
    scratch
        .run("attrs array.h5 --check --reader netcdf-4.10")
        .gives(1, &["H5T_ARRAY { [2] H5T_IEEE_F64LE }", "silently left out by netcdf-4.10"]);
    scratch.run("attrs array.h5 --check --reader h5py").gives(0, &[]);
    scratch.run("attrs array.h5").gives(0, &[]);
    scratch.run("attrs simple.h5 --check").gives(0, &[]);
}

#[test]
fn hostile_names_and_values_stay_text_in_every_format() {
    let scratch = Scratch::new();
    let lines = "name = \"=1+1<script>\\u001b[31mQ\"\nvalue = [\"</td>\\u001b]0;\\u0007\\nQ\"]\nencoding = 'array'\nformat = ['earliest', 'v110']";
    let image = with_attribute(&scratch, "a.h5", lines);
    // The oldest format has no checksums, so bytes that are not UTF-8 can be patched in.
    let patched: Vec<u8> =
        (0..image.len())
            .map(|at| {
                if image[at] == b'Q' && b"m\n".contains(&image[at - 1]) { 0xe9 } else { image[at] }
            })
            .collect();
    scratch.write("a.h5", patched);
    let [text, json, csv, html] = ["text", "json", "csv", "html"].map(|format| {
        scratch.run(&format!("attrs a.h5 --format {format}")).gives(0, &["\u{fffd}"]).out
    });
    assert!(![&text, &json, &csv, &html].iter().any(|output| output.contains(['\x1b', '\x07'])));
    assert_eq!(
        serde_json::from_str::<Value>(&json).unwrap()["attributes"][0]["name"],
        "=1+1<script>\x1b[31m\u{fffd}"
    );
    assert!(
        csv.contains(",'=1+1<script>")
            && html.contains("=1+1&lt;script&gt;")
            && html.matches("<script").count() == 1
    );
}
