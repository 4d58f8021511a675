//! Verdicts. A rule is a kind of type and a rank; its verdicts are what readers did with its fixtures.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Facts;
use crate::netcdf::BOOKKEEPING;

/// The readers of a study of attributes.
pub const READERS: [&str; 6] =
    ["h5py", "hdf5-1.14", "hdf5-2.0", "hdf5-2.3", "netcdf-4.9", "netcdf-4.10"];
/// A new reader goes last, so that no column of a CSV moves. `netcdf-4.9` is 4.9.0.
pub const KNOWN_READERS: [&str; 7] =
    ["h5py", "hdf5-1.14", "hdf5-2.0", "hdf5-2.3", "netcdf-4.9", "netcdf-4.10", "netcdf-4.9.3"];

/// Names that other HDF5 conventions use too, and that netCDF keeps for itself.
pub const NETCDF_RESERVED: [&str; 2] = ["CLASS", "NAME"];

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The reader gives the stored values.
    Ok,
    /// No observation covers this attribute.
    Unknown,
    /// It gives other values, or numbers of another size.
    Changed,
    /// It leaves the attribute out and says nothing.
    Hidden,
    /// It raises an error, on the attribute or on the whole file.
    Fails,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["ok", "unknown", "changed", "hidden", "fails"][self as usize]
    }

    pub fn loses_it(self) -> bool {
        self >= Self::Hidden
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub verdict: Verdict,
    /// What the reader gave, in a few words.
    pub shown: String,
}

#[derive(Deserialize)]
pub struct Observed {
    /// The program and version behind each reader's name.
    pub readers: IndexMap<String, String>,
    pub fixtures: Vec<ObservedFixture>,
}

#[derive(Deserialize)]
pub struct ObservedFixture {
    pub sha256: String,
    rule: String,
    pub readers: IndexMap<String, Seen>,
}

pub static OBSERVED: LazyLock<Observed> = LazyLock::new(|| {
    serde_json::from_str(include_str!("observed.json"))
        .expect("`cargo xtask interop` writes valid JSON")
});

/// Verdicts in the order of `KNOWN_READERS`. Where two fixtures of a rule disagree, the rule says nothing.
static RULES: LazyLock<HashMap<&str, [Verdict; KNOWN_READERS.len()]>> = LazyLock::new(|| {
    let mut rules = HashMap::new();
    for fixture in &OBSERVED.fixtures {
        let verdicts = KNOWN_READERS.map(|reader| {
            fixture.readers.get(reader).map_or(Verdict::Unknown, |seen| seen.verdict)
        });
        let known = rules.entry(fixture.rule.as_str()).or_insert(verdicts);
        known
            .iter_mut()
            .zip(verdicts)
            .filter(|(known, new)| *known != new)
            .for_each(|(known, _)| *known = Verdict::Unknown);
    }
    rules
});

impl Facts {
    /// netCDF hides these by design, and nothing is lost.
    pub(super) fn is_bookkeeping(&self) -> bool {
        BOOKKEEPING.contains(&self.name.as_str())
            || (self.on_dimension_scale && self.has_reserved_name())
    }

    pub(super) fn has_reserved_name(&self) -> bool {
        NETCDF_RESERVED.contains(&self.name.as_str())
    }

    pub(super) fn rank(&self) -> &'static str {
        match self.dims.as_deref() {
            None => "null",
            Some([0]) => "empty",
            Some([]) => "scalar",
            Some([1]) => "one",
            Some([_]) => "list",
            Some(_) => "matrix",
        }
    }

    /// The rule that covers this attribute, such as `compound anonymous scalar`.
    pub fn rule(&self) -> String {
        let mut rule = <&str>::from(self.kind).to_owned();
        if self.kind.needs_a_name() {
            rule = format!("{rule} {}", <&str>::from(self.naming));
        }
        format!("{rule} {}{}", self.rank(), if self.has_reserved_name() { " reserved" } else { "" })
    }

    /// In the order of `KNOWN_READERS`.
    #[doc(hidden)]
    pub fn verdicts(&self) -> [Verdict; KNOWN_READERS.len()] {
        if self.is_bookkeeping() {
            return [Verdict::Ok; KNOWN_READERS.len()];
        }
        RULES.get(self.rule().as_str()).copied().unwrap_or([Verdict::Unknown; KNOWN_READERS.len()])
    }
}
