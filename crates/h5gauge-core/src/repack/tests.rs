//! The proof must fail on a copy that has been spoilt.

use h5gauge_file::rewrite::Change;
use hdf5::types::VarLenUnicode;
use hdf5::{ObjectReference1, ReferencedObject};

use super::*;

fn write_source(path: &Path) {
    let file = hdf5::File::create(path).unwrap();
    let values: Vec<i32> = (0..600).collect();
    for name in ["kept", "rechunked"] {
        let dataset = file.new_dataset::<i32>().chunk((2, 30)).deflate(1).shape((20, 30));
        dataset.create(name).unwrap().write_raw(&values).unwrap();
    }
    file.new_dataset_builder().with_data(&values).create("contiguous").unwrap();
    file.new_dataset_builder().with_data(&[word("one"), word("two")]).create("words").unwrap();
    file.new_dataset_builder().with_data(&[reference(&file, "kept")]).create("targets").unwrap();
    file.new_attr_builder().with_data(&[1.5, 2.5]).create("scale").unwrap();
    file.new_attr_builder().with_data(&[reference(&file, "kept")]).create("target").unwrap();
    file.link_soft("/kept", "shortcut").unwrap();
}

fn word(text: &str) -> VarLenUnicode {
    text.parse().unwrap()
}

fn reference(file: &hdf5::File, name: &str) -> ObjectReference1 {
    file.reference(name).unwrap()
}

fn plan_for(source: &Source) -> Plan {
    let change = Change { chunks: Some(vec![7, 4]), recipe: "shuffle+gzip:4".parse().ok() };
    Plan {
        changes: [(source.find_dataset(b"rechunked").unwrap(), change)].into(),
        ..Plan::default()
    }
}

/// What the proof says of a copy to which `spoil` has been done.
fn verdict_after(spoil: impl FnOnce(&hdf5::File)) -> String {
    let folder = tempfile::tempdir().unwrap();
    let [path, copy] = ["source.h5", "copy.h5"].map(|name| folder.path().join(name));
    write_source(&path);
    let (source, budget) = (Source::open(&path).unwrap(), Budget::new(1 << 10, Some(2)).unwrap());
    let (plan, report) = (plan_for(&source), |_, _| Ok(()));
    let meter = Meter::new(&source, &plan, &report);
    let job =
        Job { source: &source, plan: &plan, budget: &budget, meter, spill_folder: folder.path() };

    let staged = Rc::new(Staged::in_folder(folder.path(), 0o600).unwrap());
    let moved = job.write(&staged).unwrap();
    std::fs::copy(staged.path(), &copy).unwrap();
    spoil(&hdf5::File::open_rw(&copy).unwrap());
    let outcome = proof::prove(&job, &Reader::open(&copy).unwrap(), &moved);
    outcome.map_or_else(|error| format!("{error:#}"), |_| "proved".into())
}

#[track_caller]
fn fails_at(object: &str, difference: &str, spoil: impl FnOnce(&hdf5::File)) {
    let expected =
        format!("{object} fails the proof, so no copy was kept: the copy differs in {difference}");
    assert_eq!(verdict_after(spoil), expected);
}

#[test]
fn a_copy_that_is_left_alone_is_proved() {
    let verdict = verdict_after(|file| {
        let target = file.dataset("targets").unwrap().read_raw::<ObjectReference1>().unwrap();
        let Ok(ReferencedObject::Dataset(target)) = file.dereference(&target[0]) else { panic!() };
        assert_eq!(target.name(), "/kept");
    });
    assert_eq!(verdict, "proved");
}

#[test]
fn one_wrong_value_or_two_swapped_ones_fail_the_proof() {
    let spoilers: [fn(&mut [i32]); 3] = [|it| it[311] += 1, |it| it[599] = 0, |it| it.swap(40, 41)];
    for name in ["/kept", "/rechunked", "/contiguous"] {
        for spoil in spoilers {
            fails_at(name, "its values", |file| {
                let dataset = file.dataset(name).unwrap();
                let mut values = dataset.read_raw::<i32>().unwrap();
                spoil(&mut values);
                dataset.write_raw(&values).unwrap();
            });
        }
    }
    fails_at("/words", "its values", |file| {
        file.dataset("words").unwrap().write(&[word("on"), word("etwo")]).unwrap();
    });
}

#[test]
fn a_wrong_or_missing_attribute_fails_the_proof() {
    fails_at("/", "the attribute scale", |file| {
        file.attr("scale").unwrap().write(&[1.5, 2.25]).unwrap()
    });
    fails_at("/", "the names of its attributes", |file| file.delete_attr("scale").unwrap());
}

#[test]
fn a_reference_or_a_link_to_another_object_fails_the_proof() {
    fails_at("/targets", "its values", |file| {
        file.dataset("targets").unwrap().write(&[reference(file, "rechunked")]).unwrap();
    });
    fails_at("/", "the attribute target", |file| {
        file.attr("target").unwrap().write(&[reference(file, "rechunked")]).unwrap();
    });
    fails_at("/", "its links", |file| {
        file.unlink("shortcut").unwrap();
        file.link_soft("/rechunked", "shortcut").unwrap();
    });
}

#[test]
fn a_source_that_changes_meanwhile_leaves_no_copy() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("source.h5");
    write_source(&path);
    let (source, budget) = (Source::open(&path).unwrap(), Budget::new(1 << 20, Some(1)).unwrap());
    let output = Output { path: folder.path().join("copy.h5"), force: false };
    let mut append = |_, _| {
        Ok(std::io::Write::write_all(
            &mut std::fs::File::options().append(true).open(&path)?,
            b"!",
        )?)
    };
    let error = repack(&source, &plan_for(&source), &output, &budget, &mut append).err().unwrap();
    assert!(error.to_string().contains("it changed while it was being copied"), "{error:#}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}
