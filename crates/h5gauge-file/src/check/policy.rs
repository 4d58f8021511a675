//! What a check holds a file to.

use serde::{Deserialize, Serialize};

use crate::Convention;
use crate::observed::KNOWN_READERS;

/// Every finding that a check can make.
pub const FINDINGS: [&str; 39] = [
    "unreadable",
    "open-for-write",
    "format-too-new",
    "needs-plugin",
    "dataset-lost",
    "broken-link",
    "corrupt-chunk",
    "cmip7-metadata",
    "cmip7-time",
    "cmip7-chunks",
    "scattered-metadata",
    "small-chunks",
    "trap",
    "padding",
    "tiny-chunks",
    "useless-filter",
    "heap-data",
    "dead-space",
    "page-padding",
    "many-objects",
    "wide-group",
    "compressible",
    "reserved-name",
    "unportable-name",
    "rank-2",
    "null-dataspace",
    "complex-type",
    "array-type",
    "compound-type",
    "enum-type",
    "unusual-float",
    "string-padding",
    "reference-type",
    "vlen-type",
    "unportable-type",
    "openpmd-unit-dimension",
    "openpmd-unit-si",
    "openpmd-string",
    "link-circle",
];

/// The patterns that traps are sought for.
pub const PATTERNS: [&str; 4] = ["rows", "columns", "frames", "time-series"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Policy {
    /// If empty, those that the file's convention is for.
    pub readers: Vec<String>,
    pub ignore: Vec<String>,
    /// If `None`, all of [`PATTERNS`].
    pub patterns: Option<Vec<String>>,
    /// A finding on space is left out if less is at stake.
    pub least_bytes: u64,
    /// A trap is left out if it is less dear.
    pub least_slowdown: f64,
    pub cmip7: bool,
    pub cloud: bool,
}

/// The readers that a file is judged by.
pub(super) struct Audience {
    pub(super) readers: Vec<&'static str>,
    /// Nothing says that the file is meant for netCDF, so what only netCDF loses is a warning.
    pub(super) spares_netcdf: bool,
    /// Its reader is PyTables, which brings filters of its own.
    pub(super) has_pytables: bool,
}

impl Policy {
    pub fn ignores(&self, finding: &str) -> bool {
        self.ignore.iter().any(|ignored| ignored == finding)
    }

    /// Whether a pattern matters. In few dimensions, several names mean the same reads.
    pub fn minds(&self, pattern: &str, rank: usize) -> bool {
        let plain = |name| match (name, rank) {
            ("frames", 2) | ("time-series", 1) => "rows",
            ("time-series", 2) => "columns",
            _ => name,
        };
        self.patterns.as_ref().is_none_or(|all| all.iter().any(|it| plain(it) == plain(pattern)))
    }

    pub(super) fn audience(&self, conventions: &[Convention]) -> Audience {
        let is_open = self.readers.is_empty();
        let is_for = |reader: &&str| match conventions {
            _ if !is_open => self.readers.iter().any(|chosen| chosen == reader),
            _ if self.cmip7 => reader.starts_with("netcdf"),
            [] => true,
            _ => conventions.iter().flat_map(|it| families(*it)).any(|it| reader.starts_with(it)),
        };
        Audience {
            readers: KNOWN_READERS.into_iter().filter(is_for).collect(),
            spares_netcdf: is_open && !self.cmip7 && conventions.is_empty(),
            has_pytables: is_open && conventions == [Convention::PyTables],
        }
    }
}

/// The readers that a convention's own programs are built on.
fn families(convention: Convention) -> &'static [&'static str] {
    match convention {
        Convention::Netcdf => &["netcdf"],
        Convention::AnnData => &["h5py"],
        Convention::Matlab | Convention::Jld2 | Convention::PyTables | Convention::Cgns => {
            &["hdf5"]
        }
        Convention::Nwb | Convention::Nexus | Convention::Odim | Convention::OpenPmd => {
            &["h5py", "hdf5"]
        }
    }
}
