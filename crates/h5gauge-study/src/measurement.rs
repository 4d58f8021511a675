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
