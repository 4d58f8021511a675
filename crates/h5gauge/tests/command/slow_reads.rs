//! Slow reads, most of them reduced from public reports. The counts were taken with h5py, on HDF5
//! 1.14.6 and 2.0.0, before and after each fix.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::common::{Scratch, causes};

#[derive(Deserialize)]
struct Cases {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    id: String,
    causes: Vec<String>,
    before: Read,
    after: Read,
}

#[derive(Deserialize)]
struct Read {
    /// Shape, chunks, type and gzip level.
    array: (Vec<u64>, Vec<u64>, String, u8),
    pattern: String,
    /// Slots, bytes and w0.
    cache: (u64, u64, f64),
    /// Raw reads, those of whole chunks, and their bytes.
    expected: [u64; 3],
}

impl Read {
    /// Writes the file, and returns the arguments that describe the read.
    fn arguments(&self, scratch: &Scratch) -> String {
        let ((shape, chunks, dtype, gzip), (nslots, nbytes, w0)) = (&self.array, self.cache);
        let filter = if *gzip > 0 { format!("gzip = {gzip}") } else { String::new() };
        let name = format!("{}.h5", h5gauge_study::sha256(format!("{:?}", self.array)));
        if !scratch.path(&name).exists() {
            scratch.fixture(&name, &format!("shape = {shape:?}\nchunks = {chunks:?}\ndtype = '{dtype}'\nvalues = 'hashed'\n{filter}"));
        }
        format!("{name} data {} --nslots {nslots} --nbytes {nbytes} --w0 {w0}", self.pattern)
    }
}

fn cases() -> Vec<Case> {
    toml::from_str::<Cases>(include_str!("slow_reads.toml")).unwrap().cases
}

fn counts(report: &Value) -> Value {
    json!([report["rawReads"], report["rawChunkReads"], report["rawBytes"]])
}

#[test]
fn each_case_gives_its_counts_and_its_causes() {
    let scratch = Scratch::new();
    for case in cases() {
        for read in [&case.before, &case.after] {
            let arguments = read.arguments(&scratch);
            let measurable = (read.array.3 > 0).then_some(("", "measured"));
            for (flags, evidence) in [
                ("--predict --reader hdf5-1.14", "predicted"),
                ("--predict --reader hdf5-2.0", "predicted"),
            ]
            .into_iter()
            .chain(measurable)
            {
                let report = scratch.json(&format!("reads {arguments} {flags}"));
                assert_eq!(
                    (counts(&report), report["evidence"].as_str()),
                    (json!(read.expected), Some(evidence)),
                    "{} {flags}",
                    case.id
                );
            }
        }
        let report =
            scratch.json(&format!("reads {} --reader hdf5-1.14", case.before.arguments(&scratch)));
        let named = causes(&report);
        assert!(
            case.causes.iter().all(|cause| named.contains(&cause.as_str()))
                && named.is_empty() == case.causes.is_empty(),
            "{}: {named:?}",
            case.id
        );
    }
}

#[test]
fn the_advice_is_as_good_as_each_reported_fix() {
    let scratch = Scratch::new();
    for Case { id, before, after, .. } in cases() {
        let advice = scratch.json(&format!(
            "advise {} --reader hdf5-1.14 --max-cache {}",
            before.arguments(&scratch),
            after.cache.1
        ));
        let advised = &advice["recommended"];
        assert!(
            advised["rdccNbytes"].as_u64().unwrap() <= after.cache.1 && advised["rdccW0"] != 1.0,
            "{id}"
        );
        if before.array.1 != after.array.1 {
            let chunks =
                serde_json::from_value(advice["chunkShapes"][0]["chunkShape"].clone()).unwrap();
            let rechunked = Read {
                array: (after.array.0.clone(), chunks, after.array.2.clone(), after.array.3),
                ..before
            };
            let report = scratch
                .json(&format!("reads {} --reader hdf5-1.14", rechunked.arguments(&scratch)));
            assert!(
                report["rawReads"].as_u64().unwrap() <= after.expected[0]
                    && report["rawBytes"].as_u64().unwrap() <= after.expected[2],
                "{id}: {report}"
            );
        } else if after.cache.1 == 0 {
            assert!(
                advised["action"] == "turn-cache-off"
                    && advised["rawBytes"].as_u64().unwrap() <= after.expected[2],
                "{id}: {advised}"
            );
        } else {
            assert!(
                advised["rawReads"].as_u64().unwrap() <= after.expected[0]
                    && advised["evidence"] == "measured",
                "{id}: {advised}"
            );
            assert_eq!(advised["keepOpen"], before.pattern.contains("--reopen"), "{id}");
            assert_eq!(
                advised["summary"].as_str().unwrap().contains("cache is not the problem"),
                before.expected == after.expected,
                "{id}"
            );
        }
    }
}
