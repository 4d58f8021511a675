//! A workspace that the release published, with a study of each kind and one of a recorded trace.

use serde_json::Value;

use crate::common::Scratch;
use crate::copy_of;
use crate::reports::keeps;

const STUDIES: [&str; 4] = ["reads", "storage", "attributes", "recorded"];

fn publishes_the_same_data(command: &str) -> (Scratch, Scratch) {
    let (old, new) = (copy_of("workspace"), copy_of("workspace"));
    for study in STUDIES {
        std::fs::remove_file(new.path(&format!("data/datasets/{study}.csv"))).unwrap();
    }
    new.run(command).gives(0, &[]);
    for study in STUDIES {
        let csv = format!("data/datasets/{study}.csv");
        assert_eq!(new.read(&csv), old.read(&csv), "{study}");
    }
    let files = new.files();
    old.files().keys().for_each(|path| assert!(files.contains_key(path), "{}", path.display()));
    (old, new)
}

#[test]
fn it_publishes_the_same_csvs_and_then_verifies() {
    publishes_the_same_data("publish").1.run("verify").gives(0, &["Verified"]);
}

#[test]
fn it_publishes_without_measuring_and_keeps_its_traces_and_keys() {
    let (old, new) = publishes_the_same_data("publish --no-measure");
    for study in STUDIES {
        for file in ["raw", "provenance"].map(|file| format!("research/{study}/{file}.json")) {
            assert_eq!(new.read(&file), old.read(&file));
        }
        let [mut old, new] = [&old, &new].map(|it| -> Value {
            serde_json::from_str(&it.read(&format!("data/datasets/{study}.json"))).unwrap()
        });
        // This hash follows the built-in theme.
        old["hashes"]["generatorSha256"] =
            new["hashes"]["generatorSha256"].as_str().unwrap().into();
        assert_eq!(keeps("", &old, &new), Ok(()), "{study}");
    }
}

#[test]
fn its_manifest_still_says_which_files_are_generated() {
    let scratch = copy_of("workspace");
    std::fs::remove_dir_all(scratch.path("research/storage")).unwrap();
    scratch.run("publish --no-measure").gives(0, &["removed data/datasets/storage.csv"]);
}
