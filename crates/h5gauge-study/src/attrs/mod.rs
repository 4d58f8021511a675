//! Studies of attributes: how to write each encoding, and the table of what readers make of it.

mod encoding;
mod probes;
mod study;

pub use encoding::{Base, Encoding, Fold, Host, Plan, Sharing};
#[doc(inline)]
pub use h5gauge_file::attrs::{
    Attribute, Facts, Finding, FindingGroup, Inventory, Naming, READERS, Report, Seen, Severity,
    Verdict, Verdicts,
};
#[doc(inline)]
pub use h5gauge_file::{Datum, TypeKind};
pub use probes::{WrittenProbe, probes};
pub use study::{Observation, Observations, Spec};
pub(crate) use study::{tabulate, tone_of};
