//! Verdicts. A rule is a kind of type and a rank; its verdicts are what readers did with its fixtures.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Facts;

pub const READERS: [&str; 6] =
    ["h5py", "hdf5-1.14", "hdf5-2.0", "hdf5-2.3", "netcdf-4.9", "netcdf-4.10"];

/// Names that other HDF5 conventions use too, and that netCDF keeps for itself.
pub(super) const NETCDF_RESERVED: [&str; 2] = ["CLASS", "NAME"];
/// What netCDF and the dimension-scale interface write for their own use.
const BOOKKEEPING: [&str; 6] = [
    "DIMENSION_LIST",
    "REFERENCE_LIST",
    "_NCProperties",
    "_Netcdf4Coordinates",
    "_Netcdf4Dimid",
    "_nc3_strict",
];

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

/// Types that readers treat alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TypeKind {
    Integer,
    Float,
    Float16,
    LongDouble,
    Complex,
    FixedString,
    SpacePaddedString,
    VariableString,
    Bitfield,
    Opaque,
    Reference,
    Enum,
    /// Of numbers.
    Compound,
    /// With members that are not numbers.
    MixedCompound,
    Array,
    Vlen,
    Other,
}

impl TypeKind {
    /// netCDF shows these only if it knows the type by a name.
    pub fn needs_a_name(self) -> bool {
        matches!(
            self,
            Self::Compound | Self::MixedCompound | Self::Enum | Self::Opaque | Self::Vlen
        )
    }
}

/// Where else in the file a type is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Naming {
    Anonymous,
    /// It is committed, or equals a type that is.
    Committed,
    /// It equals the type of a dataset.
    LikeDataset,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub verdict: Verdict,
    /// What the reader gave, in a few words.
    pub shown: String,
}

#[derive(Deserialize)]
pub(super) struct Observed {
    /// The program and version behind each reader's name.
    pub(super) readers: IndexMap<String, String>,
    pub(super) fixtures: Vec<ObservedFixture>,
}

#[derive(Deserialize)]
pub(super) struct ObservedFixture {
    pub(super) sha256: String,
    rule: String,
    pub(super) readers: IndexMap<String, Seen>,
}

pub(super) static OBSERVED: LazyLock<Observed> = LazyLock::new(|| {
    serde_json::from_str(include_str!("observed.json"))
        .expect("`cargo xtask interop` writes valid JSON")
});

/// Verdicts in the order of `READERS`. Where two fixtures of a rule disagree, the rule says nothing.
static RULES: LazyLock<HashMap<&str, [Verdict; READERS.len()]>> = LazyLock::new(|| {
    let mut rules = HashMap::new();
    for fixture in &OBSERVED.fixtures {
        let verdicts = READERS.map(|reader| {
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
            Some(dims) if dims.contains(&0) => "empty",
            Some([]) => "scalar",
            Some([1]) => "one",
            Some([_]) => "list",
            Some(_) => "matrix",
        }
    }

    /// The rule that covers this attribute, such as `compound anonymous scalar`.
    pub fn rule(&self) -> String {
        let word = |value: serde_json::Value| crate::cell_text(&value);
        let mut rule = word(serde_json::json!(self.kind));
        if self.kind.needs_a_name() {
            rule = format!("{rule} {}", word(serde_json::json!(self.naming)));
        }
        format!("{rule} {}{}", self.rank(), if self.has_reserved_name() { " reserved" } else { "" })
    }

    /// In the order of `READERS`.
    pub(super) fn verdicts(&self) -> [Verdict; READERS.len()] {
        if self.is_bookkeeping() {
            return [Verdict::Ok; READERS.len()];
        }
        RULES.get(self.rule().as_str()).copied().unwrap_or([Verdict::Unknown; READERS.len()])
    }
}
