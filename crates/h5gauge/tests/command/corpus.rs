//! Public files, held against what h5py says of them. `H5GAUGE_CORPUS` names their folder.

use std::path::PathBuf;

use serde_json::Value;

use crate::common::Scratch;

fn corpus() -> PathBuf {
    std::env::var_os("H5GAUGE_CORPUS").expect("H5GAUGE_CORPUS names the folder").into()
}

#[test]
#[ignore = "`cargo xtask test` runs this when H5GAUGE_CORPUS is set"]
fn every_file_matches_h5py_and_every_byte_is_accounted_for() {
    let corpus = corpus();
    let (scratch, mut files) = (Scratch::new(), 0);
    for entry in corpus.join("expected").read_dir().unwrap().flatten() {
        let expected: Value =
            serde_json::from_slice(&std::fs::read(entry.path()).unwrap()).unwrap();
        let file = corpus.join(entry.path().file_stem().unwrap()).display().to_string();
        let (storage, attrs) =
            (scratch.json(&format!("storage '{file}'")), scratch.json(&format!("attrs '{file}'")));
        for (report, key) in [(&storage, "datasets"), (&attrs, "attributes")] {
            let (ours, theirs) =
                (report[key].as_array().unwrap(), expected[key].as_array().unwrap());
            assert_eq!(ours.len(), theirs.len(), "{file}");
            for (ours, theirs) in ours.iter().zip(theirs) {
                theirs.as_object().unwrap().iter().for_each(|(name, value)| {
                    assert_eq!(&ours[name], value, "{file}: {name} of {theirs}")
                });
            }
        }
        let parts: u64 =
            storage["space"].as_object().unwrap().values().map(|part| part.as_u64().unwrap()).sum();
        assert!(expected["fileBytes"] == parts && storage["fileBytes"] == parts, "{file}");
        scratch.run(&format!("advise '{file}'")).gives(0, &[]);
        files += 1;
    }
    assert!(files > 0);
}

#[test]
#[ignore = "`cargo xtask test` runs this when H5GAUGE_CORPUS is set"]
fn the_notable_files_say_what_is_notable() {
    let corpus = corpus();
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(corpus.canonicalize().unwrap(), scratch.path("c")).unwrap();
    assert_eq!(
        scratch.json("storage c/2.1.0_nwbfile_with_extension.nwb")["space"]["globalHeap"],
        154_528
    );
    scratch.run("storage c/netcdf3_ubyte.nc c/ref_contiguous.hdf4").gives(2, &["netCDF-3", "HDF4"]);
    scratch.run("storage c/ins_8_5.nxs").gives(0, &["is virtual"]);
    scratch.run("attrs c/cloud_top_height.nc c/cmip6_noy_ukesm1.nc c/coads_climatology.nc4 --check --reader netcdf-4.10").gives(0, &[]);
    scratch.run("reads c/h5ex_d_zstd.h5 DS1 --pattern frames").gives(0, &["zstd", "measured"]);
    scratch.run("reads c/tfilters.h5 szip --pattern rows").gives(2, &["szip", "--predict"]);
    scratch.run("reads c/tfilters.h5 szip --pattern rows --predict").gives(0, &["predicted"]);
}
