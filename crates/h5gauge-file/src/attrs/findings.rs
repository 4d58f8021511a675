//! What is wrong with an encoding, and the portable one to write in its place.

use h5gauge_model::text;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::rules::outcomes_of_name;
use super::snippet::Aim;
use super::{Facts, Verdict, Verdicts};
use crate::TypeKind;
use crate::netcdf::NameFault;
use crate::observed::Outcome;

const EXAMPLES: usize = 3;
const RENAME: &str = "Use a name that netCDF does not reserve.";

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Fails,
    Hidden,
    /// It breaks the convention that the file declares.
    Nonconforming,
    Changed,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Finding {
    pub finding: String,
    pub severity: Severity,
    pub message: String,
    /// The portable encoding, or why none is offered.
    pub remedy: String,
    /// Writes it with h5py. Empty, and `null` in JSON, unless that is known to be safe.
    #[serde(with = "crate::null_if_empty")]
    pub snippet: String,
}

/// One finding, however many attributes have it. The snippet is that of the first.
#[derive(Debug, Serialize, Deserialize)]
pub struct FindingGroup {
    #[serde(flatten)]
    pub finding: Finding,
    pub count: u64,
    /// The first few, as `object@name`.
    pub examples: Vec<String>,
}

/// A finding before it is tied to an attribute.
pub(super) struct Advice {
    pub(super) finding: &'static str,
    pub(super) severity: Severity,
    pub(super) message: String,
    pub(super) remedy: &'static str,
    /// `None` if only the file's author knows the right value.
    pub(super) aim: Option<Aim>,
}

impl Advice {
    pub(super) fn without_snippet(self) -> Finding {
        Finding {
            finding: self.finding.into(),
            severity: self.severity,
            message: self.message,
            remedy: self.remedy.into(),
            snippet: String::new(),
        }
    }
}

/// Findings by their words.
#[derive(Default)]
pub(super) struct Collector(IndexMap<[String; 3], FindingGroup>);

impl Collector {
    pub(super) fn add(&mut self, object: &str, name: &str, finding: &Finding) {
        let words = [&finding.finding, &finding.message, &finding.remedy].map(String::clone);
        let first = || FindingGroup { finding: finding.clone(), count: 0, examples: Vec::new() };
        let group = self.0.entry(words).or_insert_with(first);
        group.count += 1;
        if group.examples.len() < EXAMPLES {
            group.examples.push(format!("{object}@{name}"));
        }
    }

    pub(super) fn worst_first(self) -> Vec<FindingGroup> {
        let mut groups: Vec<_> = self.0.into_values().collect();
        groups.sort_by_key(|group| (group.finding.severity, std::cmp::Reverse(group.count)));
        groups
    }
}

/// The finding on an attribute that some reader does not give as it is stored.
pub(super) fn portability(facts: &Facts, name: &[u8], verdicts: &Verdicts) -> Option<Advice> {
    let severity = match verdicts.values().max()? {
        Verdict::Fails => Severity::Fails,
        Verdict::Hidden => Severity::Hidden,
        Verdict::Changed => Severity::Changed,
        Verdict::Ok | Verdict::Unknown => return None,
    };
    let of_name = diagnose_name(name, verdicts).filter(|_| !facts.has_reserved_name());
    let (finding, what, remedy) = of_name.unwrap_or_else(|| diagnose(facts, severity));
    let effects = [
        (Verdict::Fails, "raises an error in"),
        (Verdict::Hidden, "is silently left out by"),
        (Verdict::Changed, "is altered by"),
    ];
    let effects = effects.into_iter().filter_map(|(verdict, effect)| {
        let readers = verdicts.with(verdict);
        (!readers.is_empty()).then(|| format!("{effect} {}", text::joined(readers, ", ")))
    });
    Some(Advice {
        finding,
        severity,
        message: format!("{what} {}.", text::joined(effects, ", and ")),
        remedy,
        // Programs look an attribute up by its name, so only its author can choose another.
        aim: of_name.is_none().then_some(Aim::Portable),
    })
}

/// The finding's name, its subject, and the portable encoding.
type Diagnosis = (&'static str, &'static str, &'static str);

/// `None` unless the name troubles one of the readers that were chosen.
fn diagnose_name(name: &[u8], verdicts: &Verdicts) -> Option<Diagnosis> {
    let outcomes = outcomes_of_name(name, "dataset")?.0.into_iter();
    let mut chosen = outcomes.zip(verdicts.0).filter(|(_, verdict)| verdict.is_some());
    chosen.any(|(outcome, _)| outcome > Outcome::Unknown).then(|| match NameFault::of(name) {
        Some(fault) => ("unportable-name", fault.subject(), fault.remedy()),
        None => ("reserved-name", "An attribute with a name that netCDF keeps for itself", RENAME),
    })
}

fn diagnose(facts: &Facts, severity: Severity) -> Diagnosis {
    // h5py writes a complex number as a compound of `r` and `i`. Only the notation has their names.
    let is_complex = facts.kind == TypeKind::Complex
        || facts.datatype.split('"').skip(1).step_by(2).eq(["r", "i"]);
    match facts.kind {
        _ if facts.has_reserved_name() => {
            ("reserved-name", "An attribute named CLASS or NAME", RENAME)
        }
        _ if facts.rank() == "matrix" && severity == Severity::Fails => (
            "rank-2",
            "An attribute with two or more axes",
            "Flatten it, and keep its shape in a second attribute. One such attribute can make the whole file unreadable.",
        ),
        _ if facts.dims.is_none() => (
            "null-dataspace",
            "An attribute of this type with no value",
            "Write an empty string, or leave the attribute out.",
        ),
        _ if is_complex => (
            "complex-type",
            "A complex number",
            "Write the real and imaginary parts as two attributes.",
        ),
        TypeKind::Array => (
            "array-type",
            "An attribute of array type",
            "Put the values in a simple dataspace of their base type.",
        ),
        TypeKind::Compound | TypeKind::MixedCompound => (
            "compound-type",
            "An attribute of compound type",
            "Write each member as an attribute of its own, or like numbers as one simple dataspace; or commit the type.",
        ),
        TypeKind::Enum | TypeKind::Bitfield => {
            ("enum-type", "A boolean, enum or bitfield attribute", "Write a plain integer.")
        }
        TypeKind::Float16 | TypeKind::LongDouble => {
            ("unusual-float", "A float of neither 4 nor 8 bytes", "Write float32 or float64.")
        }
        TypeKind::FixedString | TypeKind::SpacePaddedString | TypeKind::VariableString => {
            ("string-padding", "A padded string", "Write a null-padded or variable-length string.")
        }
        TypeKind::Reference => {
            ("reference-type", "A reference", "Write the path of the object as a string.")
        }
        TypeKind::Vlen => {
            ("vlen-type", "A variable-length sequence", "Put the values in one simple dataspace.")
        }
        TypeKind::Opaque
        | TypeKind::Complex
        | TypeKind::Integer
        | TypeKind::Float
        | TypeKind::Other => {
            ("unportable-type", "An attribute of this type", "Write its bytes as uint8.")
        }
    }
}
