//! The best fix comes first, at any size, and no fix does harm unannounced.

use serde_json::{Value, json};

use crate::common::{Scratch, causes, unlocked};

const YEAR: &str = "--shape 8760x721x1440 --chunks 1x721x1440 --dtype f4 --filter gzip";

fn kinds(advice: &Value) -> Vec<&str> {
    advice["fixes"].as_array().unwrap().iter().map(|fix| fix["fix"].as_str().unwrap()).collect()
}

fn fix<'a>(advice: &'a Value, kind: &str) -> &'a Value {
    let found = advice["fixes"].as_array().unwrap().iter().find(|fix| fix["fix"] == kind);
    found.unwrap_or_else(|| panic!("no {kind} in {}", advice["fixes"]))
}

fn write(scratch: &Scratch, name: &str, fill: impl FnOnce(&hdf5::File)) {
    fill(&unlocked().create(scratch.path(name)).unwrap());
    scratch.renew(name);
}

fn lengths(shape: &Value) -> Vec<u64> {
    serde_json::from_value(shape.clone()).unwrap()
}

#[test]
fn time_series_from_a_year_of_maps_get_an_answer_and_its_price() {
    let advice = Scratch::new().json(&format!("advise {YEAR} --pattern time-series"));
    let now = &advice["current"];
    assert_eq!(
        json!([now["evidence"], now["rawReads"]]),
        json!(["extrapolated", 8760_u64 * 721 * 1440])
    );
    assert_eq!(kinds(&advice), ["rechunk", "loop"]);
    assert_eq!(fix(&advice, "rechunk")["worse"][0]["pattern"], "frames");
    // A block must hold whole series, and fit in the memory that is allowed.
    let block = lengths(&fix(&advice, "loop")["blockShape"]);
    assert!(block[0] == 8760 && 4 * block.iter().product::<u64>() <= 256 << 20, "{block:?}");
}

#[test]
fn reads_too_long_to_measure_are_predicted() {
    let scratch = Scratch::new();
    scratch.fixture("a.h5", "shape = [600, 600]\nchunks = [600, 600]\ndtype = 'f4'\ngzip = 1");
    let report =
        scratch.json("reads a.h5 data --select i,j --for i=0:600 --for j=0:600 --nbytes 1");
    assert_eq!(json!([report["evidence"], report["rawReads"]]), json!(["predicted", 360_000]));
    assert!(report["notes"][0].as_str().unwrap().contains("--max-work"));
}

#[test]
fn a_shuffled_loader_gets_one_image_a_chunk_and_neither_a_cache_nor_a_loop() {
    let images = "--shape 200000x224x224x3 --chunks 64x224x224x3 --dtype u1 --filter gzip";
    let advice = Scratch::new()
        .json(&format!("advise {images} --pattern 'i for i=shuffle(0:200000,seed=1)' --check"));
    assert_eq!((kinds(&advice), &advice["blockLoop"]), (vec!["rechunk"], &Value::Null));
    assert_eq!(lengths(&advice["fixes"][0]["chunkShape"]), [1, 224, 224, 3]);
}

#[test]
fn an_overfetch_is_never_headed_by_an_all_clear() {
    for (command, lead) in [("reads", "1,038,240 times as much"), ("advise", "Store it in chunks")]
    {
        let text =
            Scratch::new().run(&format!("{command} {YEAR} --select :,5,5")).gives(0, &[lead]).out;
        assert!(!text.contains("not the problem") && text.lines().count() <= 40, "{text}");
    }
}

#[test]
fn scattered_points_get_no_tiny_chunks_and_a_contiguous_array_is_left_alone() {
    let points =
        "--shape 20000x20000 --dtype f4 --select i,i*7919%20000 --for 'i=shuffle(0:20000,seed=1)'";
    let chunked = Scratch::new().json(&format!("advise {points} --chunks 500x500 --filter gzip"));
    assert!(4 * lengths(&fix(&chunked, "rechunk")["chunkShape"]).iter().product::<u64>() >= 8192);
    let rows = Scratch::new().run("advise --shape 20000x20000 --dtype f4 --pattern rows");
    rows.gives(0, &["The present layout will do"]);
}

#[test]
fn a_rewrite_runs_as_printed_and_its_growth_is_foreseen() {
    let scratch = Scratch::new();
    // Each row repeats one stretch of noise, which gzip finds only in chunks that lie along rows.
    let noise = |nth: u64| h5gauge_model::mix(nth / 2000 * 50 + nth % 50) as u32;
    let values: Vec<u32> = (0..500 * 2000).map(noise).collect();
    write(&scratch, "a b.h5", |file| {
        let data = file.new_dataset::<u32>().chunk((1, 2000)).deflate(4).shape((500, 2000));
        data.create("x=y").unwrap().write_raw(&values).unwrap();
    });

    let question =
        "advise 'a b.h5' x=y --select :,j --for 'j=shuffle(0:2000:40,seed=1)' --nbytes 0";
    let advice = scratch.json(question);
    let rewrite = fix(&advice, "rechunk");
    scratch.shell(rewrite["code"].as_str().unwrap()).gives(0, &[]);
    let bytes = |name| scratch.path(name).metadata().unwrap().len() as f64;
    let growth = bytes("a b.repacked.h5") / bytes("a b.h5");
    assert!(
        growth > 2.0 && (rewrite["growth"].as_f64().unwrap() / growth - 1.0).abs() < 0.2,
        "{growth}: {rewrite}"
    );
    scratch.run(question).gives(0, &["times as large (from a sample)", "h5gauge repack 'a b.h5'"]);
}

#[test]
fn a_call_for_each_element_and_a_long_list_are_named_and_mended() {
    let scratch = Scratch::new();
    scratch.fixture("a.h5", "shape = [300, 300]\ndtype = 'f8'");
    let advice = scratch.json("advise a.h5 data --select i,j --for i=0:300 --for j=0:300");
    assert_eq!((causes(&advice["current"]), kinds(&advice)), (vec!["many-calls"], vec!["batch"]));
    assert_eq!(advice["fixes"][0]["code"], "# Once, before the loop:\nblock = dset[:, :]");

    let list = h5gauge_model::text::joined((0..3000).map(|nth| 8 * nth + nth % 5), ",");
    let array = "--shape 24000 --chunks 24000 --dtype f8 --reader hdf5-1.14";
    let advice = scratch.json(&format!("advise {array} --select [{list}]"));
    assert_eq!(
        (causes(&advice["current"]), kinds(&advice)[0]),
        (vec!["costly-selection"], "read-span")
    );
}

#[test]
fn a_netcdf_file_gets_netcdfs_reader_and_lines_and_others_on_request() {
    let scratch = Scratch::new();
    write(&scratch, "a.nc", |file| {
        file.new_attr::<i32>().create("_nc3_strict").unwrap().write_scalar(&1).unwrap();
        let data = file.new_dataset::<u8>().chunk((1, 20, 20)).deflate(1).shape((1500, 20, 20));
        data.create("t").unwrap().write_raw(&vec![1_u8; 600_000]).unwrap();
    });
    scratch.run("advise a.nc").gives(0, &["--pattern time-series --reader netcdf-4.10"]);

    let question = "advise a.nc t --pattern time-series --reader netcdf-4.10 --predict";
    let text = scratch.run(question).gives(0, &["set_var_chunk_cache", "in each worker"]).out;
    assert!(!text.contains("h5py") && !text.contains("H5Pset"), "{text}");
    scratch.run(&format!("{question} --language xarray")).gives(0, &["netCDF4.set_chunk_cache"]);
    scratch.run(&format!("{question} --language dask")).gives(0, &["chunks=chunks"]);
    scratch.run(&format!("{question} --language c")).gives(0, &["H5Pset_chunk_cache"]);
}
