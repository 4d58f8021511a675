//! Publishing replaces and removes only what it generated, and only inside the workspace.

use std::fs;
use std::os::unix::fs::symlink;

use h5gauge_publish::scaffold;

use crate::common::{ABOUT, CSV, Folder, INDEX, MANIFEST, PAGE};

/// A published workspace whose pages are out of date.
fn stale() -> Folder {
    let folder = Folder::published();
    folder.edit(ABOUT, "title = \"", "title = \"New: ");
    folder
}

#[test]
fn each_foreign_file_is_named_and_none_is_replaced() {
    let folder = Folder::unpublished();
    let foreign = [MANIFEST, "data/datapackage.json", "CITATION.cff", CSV, INDEX];
    foreign.iter().for_each(|file| folder.write(file, "{\"mine\": true}"));
    folder.refuses(&foreign);
}

#[test]
fn a_foreign_manifest_with_our_keys_claims_nothing() {
    let folder = Folder::unpublished();
    folder.write(MANIFEST, r#"{"schemaVersion": 1, "files": ["data/datasets/mine.csv"]}"#);
    folder.write("data/datasets/mine.csv", "mine");
    folder.refuses(&[MANIFEST]);
}

#[test]
fn a_file_of_ones_own_is_kept_when_a_generated_one_comes_to_want_its_place() {
    let folder = Folder::published();
    folder.write("site/public/robots.txt", "mine");
    folder.write("site/static/robots.txt", "another");
    folder.refuses(&["site/public/robots.txt"]);
    folder.write("site/static/robots.txt", "mine");
    folder.publish().unwrap();
    assert!(folder.verifies());
}

#[test]
fn nothing_is_written_or_removed_through_a_linked_folder_at_any_level() {
    for linked in ["site", "site/public", "site/public/analyses", "data", "data/datasets"] {
        for folder in [Folder::unpublished(), stale()] {
            folder.link_outside(linked);
            folder.refuses(&[&format!("  {linked}: it is a link")]);
        }
    }
    let folder = Folder::unpublished();
    folder.write("site/static/img/a.txt", "a");
    folder.publish().unwrap();
    folder.link_outside("site/public/img");
    fs::remove_dir_all(folder.path("site/static")).unwrap();
    folder.publish().unwrap();
    assert_eq!(folder.read("../outside/a.txt"), "a");
}

#[test]
fn a_linked_file_is_never_written_through() {
    for target in ["../../../mine", "../../../absent"] {
        let folder = Folder::unpublished();
        folder.write("../mine", "mine");
        fs::create_dir(folder.path("site/public")).unwrap();
        symlink(target, folder.path(INDEX)).unwrap();
        folder.refuses(&[INDEX]);
    }
    let folder = stale();
    folder.write("../mine", "mine");
    fs::remove_file(folder.path(INDEX)).unwrap();
    symlink("../../../mine", folder.path(INDEX)).unwrap();
    folder.publish().unwrap();
    assert!(folder.read("../mine") == "mine" && folder.verifies());
}

#[test]
fn a_staging_folder_that_is_not_ours_is_left_alone() {
    let folder = stale();
    folder.write(".h5gauge-staging/notes", "mine");
    folder.refuses(&[".h5gauge-staging"]);
}

#[test]
fn a_lost_manifest_is_written_again_if_the_other_files_are_right() {
    let folder = Folder::published();
    fs::remove_file(folder.path(MANIFEST)).unwrap();
    assert!(folder.publish().unwrap().contains("1 added") && folder.verifies());
}

#[test]
fn with_a_lost_manifest_stale_files_are_named_and_can_be_set_aside() {
    let folder = stale();
    let old = folder.read(PAGE);
    fs::remove_file(folder.path(MANIFEST)).unwrap();
    let error = folder.refuses(&[PAGE, INDEX, "git checkout", "--set-aside"]);
    assert!(!error.contains(CSV), "{error}");

    folder.write("set-aside-1/earlier", "");
    let lock = h5gauge_publish::Lock::acquire(&folder.root()).unwrap();
    h5gauge_publish::set_aside(&lock, &folder.render().unwrap()).unwrap();
    drop(lock);
    folder.publish().unwrap();
    assert!(folder.read(&format!("set-aside-2/{PAGE}")) == old && folder.verifies());
}

#[test]
fn a_conflicted_manifest_claims_the_files_of_both_sides() {
    let folder = stale();
    let conflict = |ours: &str, theirs: &str| {
        format!("<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> topic\n")
    };
    let sides = conflict("\"site/public/ours\",", "\"site/public/theirs\",");
    folder.edit(MANIFEST, "\"files\": [\n", &format!("\"files\": [\n{sides}"));
    for file in ["site/public/ours", "site/public/theirs", CSV] {
        folder.write(file, conflict("a", "b"));
    }
    assert!(folder.publish().unwrap().contains("2 removed") && folder.verifies());
}

#[test]
fn a_static_file_can_become_a_folder_and_then_a_file_again() {
    let folder = Folder::unpublished();
    folder.write("site/static/img", "file");
    folder.publish().unwrap();
    fs::remove_file(folder.path("site/static/img")).unwrap();
    folder.write("site/static/img/deep/a.txt", "inside");
    folder.publish().unwrap();
    assert!(folder.read("site/public/img/deep/a.txt") == "inside" && folder.verifies());

    fs::remove_dir_all(folder.path("site/static/img")).unwrap();
    folder.write("site/static/img", "file");
    folder.write("site/public/img/empty/mine.txt", "mine");
    folder.refuses(&["site/public/img: it is a folder"]);
    fs::remove_file(folder.path("site/public/img/empty/mine.txt")).unwrap();
    folder.publish().unwrap();
    assert!(folder.read("site/public/img") == "file" && folder.verifies());
}

#[test]
fn a_static_file_that_clashes_with_a_generated_folder_is_named() {
    for (file, clash) in [("analyses", "analyses"), ("index.html/a", "index.html")] {
        let folder = Folder::published();
        folder.write(&format!("site/static/{file}"), "");
        folder.refuses(&[&format!("site/static/{clash}: ")]);
    }
}

#[test]
fn init_and_new_follow_no_link() {
    for linked in ["site", "research", ".github/workflows"] {
        let folder = Folder::empty();
        folder.link_outside(linked);
        let error = scaffold::init(&folder.root()).unwrap_err().to_string();
        assert!(error.contains(&format!("{linked}: it is a link")) && folder.files().is_empty());
    }
    let folder = Folder::empty();
    folder.link_outside("research");
    assert!(scaffold::new_study(&folder.root(), "reads", "a").is_err());
    assert!(scaffold::question_as_study(&folder.path("research/a"), "").is_err());
    assert!(folder.files().is_empty());
}

#[test]
fn init_names_each_file_in_its_way_but_not_one_that_is_right_already() {
    let (first, second) = (Folder::empty(), Folder::empty());
    scaffold::init(&first.root()).unwrap();
    let files = [".gitattributes", "site/site.toml"];
    files.iter().for_each(|file| second.write(file, "mine"));
    let error = scaffold::init(&second.root()).unwrap_err().to_string();
    assert!(files.iter().all(|file| error.contains(file)) && second.files().len() == 2, "{error}");
    files.iter().for_each(|file| second.write(file, first.read(file)));
    assert_eq!(scaffold::init(&second.root()).unwrap().len(), 4);
}
