//! What real readers did with whole files. Each fixture has one trait, and its rule is named after that.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// A new reader goes last, so that no column of a CSV moves. `netcdf-4.9` is 4.9.0.
pub const KNOWN_READERS: [&str; 7] =
    ["h5py", "hdf5-1.14", "hdf5-2.0", "hdf5-2.3", "netcdf-4.9", "netcdf-4.10", "netcdf-4.9.3"];

/// From best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Whole,
    Unknown,
    /// With no error.
    LeftOut,
    WrongValues,
    NoNumpyType,
    /// The file opens, and reading some part of it fails.
    Error,
    Refused,
    Crashed,
}

/// In the order of [`KNOWN_READERS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Outcomes(pub(crate) [Outcome; KNOWN_READERS.len()]);

#[derive(Deserialize)]
pub struct Fixture {
    pub rule: String,
    pub sha256: String,
    pub readers: IndexMap<String, Outcome>,
}

#[derive(Deserialize)]
pub struct Table {
    /// The program and version behind each reader's name.
    pub readers: IndexMap<String, String>,
    fixtures: Vec<Fixture>,
}

pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
    serde_json::from_str(include_str!("files.json"))
        .expect("`cargo xtask interop` writes valid JSON")
});

static RULES: LazyLock<HashMap<&str, Outcomes>> = LazyLock::new(|| {
    let outcomes = |it: &Fixture| {
        Outcomes(
            KNOWN_READERS.map(|name| it.readers.get(name).copied().unwrap_or(Outcome::Unknown)),
        )
    };
    TABLE.fixtures.iter().map(|fixture| (fixture.rule.as_str(), outcomes(fixture))).collect()
});

/// The fixture that has these very bytes.
pub fn fixture(sha256: &str) -> Option<&'static Fixture> {
    TABLE.fixtures.iter().find(|fixture| fixture.sha256 == sha256)
}

impl Outcomes {
    pub(crate) const WHOLE: Self = Self([Outcome::Whole; KNOWN_READERS.len()]);
    pub(crate) const UNKNOWN: Self = Self([Outcome::Unknown; KNOWN_READERS.len()]);

    /// `None` if no fixture has this trait.
    pub(crate) fn observed(rule: &str) -> Option<Self> {
        RULES.get(rule).copied()
    }

    pub(crate) fn of(rule: &str) -> Self {
        Self::observed(rule).unwrap_or(Self::UNKNOWN)
    }

    /// For what has both traits.
    pub(crate) fn worse(self, other: Self) -> Self {
        Self(std::array::from_fn(|nth| self.0[nth].max(other.0[nth])))
    }

    pub(crate) fn better(self, other: Self) -> Self {
        Self(std::array::from_fn(|nth| self.0[nth].min(other.0[nth])))
    }
}
