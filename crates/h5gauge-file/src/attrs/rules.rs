//! Verdicts. A rule is a kind of type and a rank; its verdicts are what readers did with its fixtures.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Facts;
use crate::TypeKind;
use crate::netcdf::{BOOKKEEPING, NameFault};
use crate::observed::{KNOWN_READERS, Outcome, Outcomes};

/// The readers of a study of attributes.
pub const READERS: [&str; 6] =
    ["h5py", "hdf5-1.14", "hdf5-2.0", "hdf5-2.3", "netcdf-4.9", "netcdf-4.10"];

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

    /// The verdict on the one attribute of a file that a reader fared so with.
    fn after(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Whole => Self::Ok,
            Outcome::Unknown => Self::Unknown,
            Outcome::LeftOut => Self::Hidden,
            Outcome::WrongValues => Self::Changed,
            _ => Self::Fails,
        }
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
        self.verdicts_if_named(self.name.as_bytes())
    }

    /// As `verdicts`, with the name as it is stored, which need not be UTF-8.
    pub(super) fn verdicts_if_named(&self, name: &[u8]) -> [Verdict; KNOWN_READERS.len()] {
        if self.is_bookkeeping() {
            return [Verdict::Ok; KNOWN_READERS.len()];
        }
        let by_name = outcomes_of_name(name, "dataset").map(|it| it.0.map(Verdict::after));
        let by_type = self.verdicts_of_type();
        let Some(by_name) = by_name else { return by_type };
        // A reader that leaves an attribute out for its type never stumbles on its name.
        let both = |of_type, of_name| match of_type {
            Verdict::Hidden => of_type,
            _ => Verdict::max(of_type, of_name),
        };
        std::array::from_fn(|nth| both(by_type[nth], by_name[nth]))
    }

    fn verdicts_of_type(&self) -> [Verdict; KNOWN_READERS.len()] {
        if self.kind == TypeKind::Opaque && self.has_foreign_tag() {
            return Outcomes::of("attribute of tagged opaque").0.map(Verdict::after);
        }
        // The name is judged apart, so any type's own rule will do for a reserved one.
        let rule = self.rule();
        let verdicts = RULES.get(&*rule).or_else(|| RULES.get(rule.strip_suffix(" reserved")?));
        verdicts.copied().unwrap_or([Verdict::Unknown; KNOWN_READERS.len()])
    }

    /// Only the notation has an opaque type's tag.
    fn has_foreign_tag(&self) -> bool {
        self.datatype.split('"').nth(1).is_some_and(crate::datatype::is_foreign_tag)
    }
}

/// What a name alone does to readers, on a `dataset` or a `group`. `None` for an ordinary one.
pub(crate) fn outcomes_of_name(name: &[u8], holder: &str) -> Option<Outcomes> {
    if let Some(fault) = NameFault::of(name) {
        return Some(Outcomes::of(&format!("{holder}'s attribute name {fault}")));
    }
    let name = str::from_utf8(name).ok()?;
    let may_be_reserved = name.starts_with('_') || NETCDF_RESERVED.contains(&name);
    may_be_reserved.then(|| Outcomes::observed(&format!("attribute named {name}")))?
}
