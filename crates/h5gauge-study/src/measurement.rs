//! What passes between the publisher and the process that measures, and the raw trace that is kept.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::Source;
use crate::fixture::Format;

/// The standard input of `h5gauge measure`.
#[derive(Debug, Serialize, Deserialize)]
pub enum Job {
    /// Answered with a [`Measurement`]. Files that the study names are found from `folder`.
    Study { source: Source, folder: OsString },
    /// Writes a fixture into `folder` for each attribute rule and each case of `studies`.
    /// Answered with a list of [`crate::attrs::WrittenProbe`].
    Probes { studies: Vec<Source>, folder: OsString },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Measurement {
    pub host: Host,
    pub raw: RawTrace,
}

/// Facts about the machine. None of them may name it, its user or a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Host {
    pub rustc: String,
    pub system: String,
    pub machine: String,
}

impl std::fmt::Display for Host {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} {}, rustc {}", self.system, self.machine, self.rustc)
    }
}

/// `raw.json`
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RawTrace {
    pub schema_version: u32,
    pub library: Library,
    pub locked: Vec<Locked>,
    /// Their form depends on the kind of study.
    pub observations: Value,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Library {
    pub hdf5: String,
    pub zlib: String,
    pub binding: String,
    pub driver: String,
    /// The widest bounds of any generated fixture.
    pub format_bounds: Option<[Format; 2]>,
}

/// A measuring library as `Cargo.lock` pins it.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Locked {
    pub name: String,
    pub version: String,
    pub checksum: String,
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// JSON with each small value on one line, so that a trace is short and its diffs are readable.
pub fn to_compact_json(value: &impl Serialize) -> serde_json::Result<String> {
    fn write(value: &Value, depth: usize, out: &mut String) {
        let line = value.to_string();
        let entries: Vec<(String, &Value)> = match value {
            _ if depth > 0 && line.len() <= 320 => Vec::new(),
            Value::Array(items) if !items.iter().all(Value::is_number) => {
                items.iter().map(|item| (String::new(), item)).collect()
            }
            Value::Object(map) => map
                .iter()
                .map(|(key, item)| (format!("{}: ", Value::from(key.as_str())), item))
                .collect(),
            _ => Vec::new(),
        };
        if entries.is_empty() {
            return out.push_str(&line);
        }
        for (nth, (key, item)) in entries.into_iter().enumerate() {
            out.push_str(if nth == 0 { &line[..1] } else { "," });
            out.push_str(&format!("\n{}{key}", "  ".repeat(depth + 1)));
            write(item, depth + 1, out);
        }
        out.push_str(&format!("\n{}{}", "  ".repeat(depth), &line[line.len() - 1..]));
    }
    let mut out = String::new();
    write(&serde_json::to_value(value)?, 0, &mut out);
    Ok(out + "\n")
}
