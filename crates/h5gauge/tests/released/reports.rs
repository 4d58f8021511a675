//! The commands, their flags, and the keys, columns and numbers of their reports.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::copy_of;

/// Keys whose words may change.
const PROSE: [&str; 11] = [
    "message",
    "verdict",
    "detail",
    "summary",
    "costModel",
    "unchecked",
    "h5py",
    "c",
    "rust",
    "blockLoop",
    "description",
];
/// Keys whose words may change, and that are null where no advice is safe.
const ADVICE: [&str; 5] = ["remedy", "snippet", "h5repack", "nccopy", "netcdf4"];
/// Lists of sentences, which may come and go.
const REMARKS: [&str; 2] = ["notes", "warnings"];

#[derive(Deserialize)]
struct Released {
    arguments: String,
    status: i32,
    json: Value,
    csv: String,
}

fn released() -> impl Iterator<Item = Released> {
    include_str!("reports.jsonl").lines().map(|line| serde_json::from_str(line).unwrap())
}

/// Fails unless `new` has all that `old` has. Objects may gain keys, and lists of names or objects entries.
pub(crate) fn keeps(key: &str, old: &Value, new: &Value) -> Result<(), String> {
    let is_kept = match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            return old.iter().try_for_each(|(key, old)| {
                let new = new.get(key).ok_or_else(|| format!("{key} is gone"))?;
                keeps(key, old, new).map_err(|change| format!("{key}: {change}"))
            });
        }
        (Value::Array(_), Value::Array(new)) if REMARKS.contains(&key) => {
            new.iter().all(Value::is_string)
        }
        (Value::Array(old), Value::Array(new)) if !old.iter().any(Value::is_number) => {
            let mut rest = new.as_slice();
            for old in old {
                let Some(nth) = rest.iter().position(|new| keeps(key, old, new).is_ok()) else {
                    return keeps(key, old, rest.first().unwrap_or(&Value::Null));
                };
                rest = &rest[nth + 1..];
            }
            true
        }
        _ if ADVICE.contains(&key) => new.is_string() || new.is_null(),
        // A single word is a name that programs match, such as a reader's verdict.
        (Value::String(old), Value::String(_)) if PROSE.contains(&key) && old.contains(' ') => true,
        _ => old == new,
    };
    if is_kept { Ok(()) } else { Err(format!("{old} is now {new}")) }
}

/// The release counted a trap over the start of its pattern, and ranked traps by that. Now the whole
/// pattern is counted, so these figures keep their keys and not their values.
fn without_figures_of_traps(mut value: Value) -> Value {
    match &mut value {
        Value::Array(items) => {
            *items = items.drain(..).map(without_figures_of_traps).collect();
            items.sort_by_key(|it| {
                it.get("slowdown").map(|_| format!("{} {}", it["pattern"], it["causes"]))
            });
        }
        Value::Object(keys) if keys.contains_key("traps") || keys.contains_key("slowdown") => {
            for (key, value) in keys {
                *value = match key.as_str() {
                    "selectionsTried" | "rawReads" | "slowdown" | "evidence" => Value::Null,
                    _ => without_figures_of_traps(value.take()),
                };
            }
        }
        _ => {}
    }
    value
}

/// Each row by column, with a list of readers as a list.
fn rows(text: &str) -> Value {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let row = |row: csv::Result<BTreeMap<String, String>>| {
        let cell = |(column, cell): (String, String)| match &*column {
            "readers" => (column, cell.split(' ').collect()),
            _ => (column, json!(cell)),
        };
        row.unwrap().into_iter().map(cell).collect::<Value>()
    };
    reader.deserialize().map(row).collect()
}

#[test]
fn every_report_keeps_its_status_keys_columns_and_numbers() {
    let scratch = copy_of("files");
    for Released { arguments, status, json, csv } in released() {
        let run =
            |format| scratch.run(&format!("{arguments} --format {format}")).gives(status, &[]);
        let lines = run("json").out;
        let reports = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        for pair in [[json, reports.collect()], [rows(&csv), rows(&run("csv").out)]] {
            let [old, new] = pair.map(without_figures_of_traps);
            assert_eq!(keeps("", &old, &new), Ok(()), "{arguments}");
        }
        assert!(run("html").out.contains("</html>") && !run("text").out.is_empty(), "{arguments}");
    }
}

#[test]
fn the_comparison_allows_additions_and_new_words_and_nothing_else() {
    let old = json!({ "n": 1, "shape": [2], "list": [{ "id": "a" }], "message": "in words" });
    let with = |key: &str, value: Value| {
        let mut new = old.clone();
        new[key] = value;
        keeps("", &old, &new).is_ok()
    };
    assert!(with("more", json!(0)) && with("message", json!("in other words")));
    assert!(with("list", json!([{ "id": "b" }, { "id": "a", "more": 0 }])));
    for (key, value) in [
        ("n", json!(2)),
        ("n", json!("1")),
        ("shape", json!([2, 2])),
        ("list", json!([])),
        ("list", json!([{ "id": "b" }])),
        ("list", json!([{}])),
        ("message", json!(null)),
    ] {
        assert!(!with(key, value.clone()), "{key}: {value}");
    }
}

#[test]
fn every_other_command_and_flag_still_works() {
    let scratch = copy_of("files");
    for arguments in [
        "--help",
        "-h",
        "help storage",
        "--version",
        "-V",
        "completions bash",
        "completions elvish",
        "completions fish",
        "completions powershell",
        "completions zsh",
        "storage .",
        "init studies",
        "new reads a --root studies",
        "new storage b --root studies",
        "new attributes c --root studies",
        "advise scan.h5 data --pattern rows --nslots 1 --save new.toml --study studies/research/d",
        "publish --root studies",
        "publish --root studies --no-measure",
        "verify --root studies",
        "verify --root studies --strict",
    ] {
        assert!(!scratch.run(arguments).gives(0, &[]).out.is_empty(), "{arguments}");
    }
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn record_and_run_take_their_flags_and_stored_settings() {
    let scratch = copy_of("files");
    for start in ["record --output a --", "record -o job.trace", "run --settings cache.toml --"] {
        scratch.run(&format!("{start} sh -c 'exit 7'")).gives(7, &[]);
    }
}
