//! Nothing that is printed may do harm, and no sound file may be blamed. `cargo xtask interop` runs the
//! remedies themselves, and has real writers make the files.

use hdf5::file::FileSpaceStrategy;
use serde_json::{Value, json};

use crate::common::{Scratch, unlocked};

const COLUMNS: &str = "grid --pattern columns --nbytes 1KiB --predict";

/// A file whose `grid` is stored by rows, with whatever `add` puts beside it.
fn grid(scratch: &Scratch, name: &str, add: impl FnOnce(&hdf5::File)) {
    let file = unlocked().create(scratch.path(name)).unwrap();
    let grid = || file.new_dataset::<f32>().chunk((1, 200)).deflate(1).shape((200, 200));
    grid().create("grid").unwrap().write_raw(&[1.0_f32; 40_000]).unwrap();
    add(&file);
    drop(file);
    scratch.renew(name);
}

fn attribute<T: hdf5::H5Type>(object: &hdf5::Location, name: &str, value: T) {
    object.new_attr::<T>().create(name).unwrap().write_scalar(&value).unwrap();
}

#[test]
fn h5repack_is_offered_only_where_it_keeps_everything() {
    let scratch = Scratch::new();
    grid(&scratch, "lzf.h5", |file| {
        file.new_dataset_builder().lzf().with_data(&[0_u8; 5000]).create("mask").unwrap();
    });
    grid(&scratch, "twice.h5", |file| file.link_hard("grid", "again").unwrap());
    for (file, reason) in [("lzf.h5", "/mask uses lzf"), ("twice.h5", "has several names")] {
        let snippets = &scratch.json(&format!("advise {file} {COLUMNS}"))["snippets"];
        assert_eq!([&snippets["h5repack"], &snippets["nccopy"]], [&Value::Null; 2]);
        scratch.run(&format!("advise {file} {COLUMNS}")).gives(0, &[reason]);
    }
}

#[test]
fn a_rewrite_never_names_a_file_that_exists() {
    let scratch = Scratch::new();
    grid(&scratch, "rechunked.h5", |_| ());
    scratch.write("rechunked.rechunked.h5", "mine");
    let advice = scratch.json(&format!("advise rechunked.h5 {COLUMNS}"));
    let command = advice["snippets"]["h5repack"].as_str().unwrap();
    assert!(command.ends_with(" rechunked.h5 rechunked.rechunked-2.h5"), "{command}");
}

#[test]
fn a_variable_named_like_a_dimension_gets_no_netcdf_lines() {
    let scratch = Scratch::new();
    grid(&scratch, "a.nc", |file| file.relink("grid", "_nc4_non_coord_grid").unwrap());
    let snippets = &scratch.json(&format!("advise a.nc {COLUMNS}"))["snippets"];
    assert!(snippets["netcdf4"].is_null() && snippets["h5py"].is_string(), "{snippets}");
    assert!(snippets["withheld"]["netcdf4"].as_str().unwrap().contains("zeros"));
}

#[test]
fn what_a_convention_owns_is_reported_and_gets_no_snippet() {
    let scratch = Scratch::new();
    grid(&scratch, "tables.h5", |file| {
        attribute(file, "PYTABLES_FORMAT_VERSION", 2);
        attribute(file, "transposed", true);
    });
    let finding = &scratch.json("attrs tables.h5")["findings"][0];
    assert_eq!(json!([finding["finding"], finding["snippet"]]), json!(["enum-type", null]));
    scratch.run("attrs tables.h5").gives(0, &["PyTables decides how this attribute is stored"]);
}

#[test]
fn a_live_writer_and_a_crashed_one_are_told_apart() {
    let scratch = Scratch::new();
    let options = hdf5::File::with_options().with_fapl(|list| list.libver_v110()).clone();
    let file = options.create(scratch.path("live.h5")).unwrap();
    file.new_dataset_builder().with_data(&[1_u8; 9]).create("data").unwrap();
    file.flush().unwrap();
    std::fs::copy(scratch.path("live.h5"), scratch.path("crashed.h5")).unwrap();

    let live = scratch.run("storage live.h5").gives(0, &["has it open for writing"]);
    assert!(!live.err.contains("h5clear"), "{live:?}");
    scratch.run("storage crashed.h5").gives(0, &["Every reader refuses it", "h5clear -s"]);
    scratch.run("attrs crashed.h5 --check").gives(1, &["readers refuse this file"]);
    assert_eq!(scratch.json("advise crashed.h5")["warnings"].as_array().unwrap().len(), 1);
}

#[test]
fn the_first_member_of_a_family_is_not_called_truncated() {
    let scratch = Scratch::new();
    let options = hdf5::File::with_options().with_fapl(|list| list.family_options(1 << 14)).clone();
    let file = options.create(scratch.path("part%d.h5")).unwrap();
    file.new_dataset_builder().with_data(&[1.0; 5000]).create("data").unwrap();
    file.close().unwrap();
    let run = scratch.run("storage part0.h5").gives(2, &["first member of a family"]);
    assert!(!run.err.contains("truncated") && !run.err.contains("damaged"), "{run:?}");
}

#[test]
fn the_empty_part_of_a_page_is_not_dead_space() {
    let scratch = Scratch::new();
    let paged = FileSpaceStrategy::FreeSpaceManager { paged: true, persist: false, threshold: 1 };
    let mut options = unlocked();
    options.with_fcpl(|list| list.file_space_strategy(paged).file_space_page_size(1 << 20));
    let file = options.create(scratch.path("paged.h5")).unwrap();
    file.new_dataset_builder().with_data(&[1_u8; 9]).create("data").unwrap();
    file.close().unwrap();
    let findings = &scratch.json("storage paged.h5")["findings"];
    assert_eq!(json!([findings[0]["finding"], findings[1]]), json!(["page-padding", null]));
}

#[test]
fn an_unknown_verdict_is_no_all_clear_and_a_negative_number_stays_a_number() {
    let scratch = Scratch::new();
    grid(&scratch, "a.h5", |file| {
        attribute(file, "-1", -999);
        file.new_attr::<bool>().shape([0]).create("no flags").unwrap();
    });
    let text = scratch.run("attrs a.h5").gives(0, &["1 is unknown"]).out;
    assert!(!text.contains("none is lost"), "{text}");
    scratch.run("attrs a.h5 --format csv").gives(0, &["a.h5,/,'-1,", ",SCALAR,-999,"]);
}

#[test]
fn types_and_filters_are_taken_as_numpy_and_h5py_print_them() {
    let scratch = Scratch::new();
    for (dtype, bytes) in [("float", 8), ("int", 8), ("bool", 1), ("complex64", 8)] {
        let report = scratch
            .json(&format!("reads --shape 9 --chunks 3 --dtype {dtype} --filter None --select :"));
        assert_eq!(json!([report["elementBytes"], report["filterNames"]]), json!([bytes, []]));
    }
}

/// netCDF4 1.7.4 reports 1000 slots and 64 MiB, which hold this 32 MiB array. 4.9.0's 16 MiB do not.
#[test]
fn netcdf_4_9_3_is_a_reader_of_its_own() {
    let scratch = Scratch::new();
    let reads = "reads --shape 32x1024x1024 --chunks 1x1024x1024 --dtype u1 --filter gzip --select :,i --for i=0:8";
    assert_eq!(scratch.json(&format!("{reads} --reader netcdf-4.9.3"))["rawReads"], 32);
    scratch
        .run(&format!("{reads} --reader netcdf-4.9"))
        .gives(0, &["256 raw reads", "is netCDF-C 4.9.0"]);
}
