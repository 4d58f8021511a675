//! Attributes: how to write each encoding, and what each reader makes of it.

mod encoding;
mod findings;
mod openpmd;
mod probes;
mod report;
mod rules;
mod study;
mod value;
mod verdicts;

pub use encoding::{Base, Encoding, Fold, Host, Plan, Sharing};
pub use findings::{Finding, FindingGroup, Severity};
pub use probes::{WrittenProbe, probes};
pub use report::{Attribute, Facts, Inventory, Report};
pub use rules::{Naming, READERS, Seen, TypeKind, Verdict};
pub(crate) use study::tabulate;
pub use study::{Observation, Observations, Spec};
pub use value::Datum;
pub use verdicts::Verdicts;
