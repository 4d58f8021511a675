//! What a study says of other people's results, and of other libraries.

use h5gauge_publish::{ScriptRun, Workspace, exit_status};
use serde_json::json;

use crate::common::{ABOUT, CSV, Folder, PAGE};

const ORIGINAL: &str = "396634e4c624806b72307aace35f67b7f0e57b004e8144e77eb528fbf60537d8";

/// Records a run that printed each of these, on libraries numbered from 0. Gives the record's path.
fn record(folder: &Folder, outputs: &[&str]) -> String {
    let study = Workspace::load(&folder.root()).unwrap().replicable().remove(0);
    let run = |(nth, printed): (usize, &&str)| ScriptRun {
        library: format!("HDF5 {nth}"),
        program: "h5py".into(),
        printed: printed.lines().map(Into::into).collect(),
    };
    let text = study.record(outputs.iter().enumerate().map(run).collect()).unwrap();
    folder.write(&study.record_path, text);
    folder.publish().unwrap();
    study.record_path
}

#[test]
fn a_claim_to_equal_a_csv_is_checked() {
    let folder = Folder::unpublished();
    let line = folder.edit(ABOUT, "creator =", &format!("csv_sha256 = '{ORIGINAL}'\ncreator ="));
    folder.publish().unwrap();
    assert_eq!(folder.dataset()["replicates"]["csvSha256"], ORIGINAL);
    folder.edit(ABOUT, "'3966", "'4966");
    folder.refuses(&[&format!("{ABOUT}:{line}: "), ORIGINAL]);
    assert_eq!(exit_status(&folder.publish().unwrap_err()), 1);
}

#[test]
fn the_page_says_which_libraries_agree_and_where_one_differs() {
    let folder = Folder::published();
    folder.has(PAGE, &["Nobody has replicated"]);
    let (csv, hashes) = (folder.read(CSV), folder.dataset()["hashes"].clone());
    let less_a_row = csv.trim_end().rsplit_once('\n').unwrap().0;
    record(&folder, &[&csv, &csv.replacen("\"4\",\"5328\"", "\"5\",\"5328\"", 1), less_a_row, ""]);
    let dataset = folder.dataset();
    let verdicts =
        dataset["replications"].as_array().unwrap().iter().map(|it| it["agrees"].clone());
    assert_eq!(json!(verdicts.collect::<Vec<_>>()), json!([true, false, false]));
    assert_eq!(dataset["hashes"], hashes);
    folder.has(
        PAGE,
        &[
            "all 18 rows agree",
            "four-chunks-fit, repetition 1</a>: <code>rawChunkReads</code> is 5 there, and 4 here",
        ],
    );
}

#[test]
fn a_run_that_left_out_a_case_claims_only_the_rest() {
    let folder = Folder::published();
    let csv = folder.read(CSV);
    let kept: Vec<_> = csv.lines().filter(|line| !line.contains("four-chunks-fit")).collect();
    record(&folder, &[&kept.join("\n")]);
    folder.has(PAGE, &["it can measure 15 of the 18 rows, and all 15 rows agree"]);
}

#[test]
fn a_record_of_another_study_file_is_warned_of_and_claims_nothing() {
    let folder = Folder::published();
    let path = record(&folder, &[&folder.read(CSV)]);
    folder.edit(&path, "\"sourceSha256\": \"", "\"sourceSha256\": \"0");
    assert!(folder.warnings().contains("replications.json: it is of another study.toml"));
    folder.publish().unwrap();
    folder.has(PAGE, &["Nobody has replicated"]);
}
