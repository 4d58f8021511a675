//! What each reader makes of each attribute, and how to mend those that are lost.

mod findings;
mod inventory;
mod openpmd;
mod portable;
mod report;
mod rules;
mod snippet;
mod verdicts;

pub use findings::{Finding, FindingGroup, Severity};
pub use inventory::{Facts, Inventory, Naming};
pub(crate) use report::absent;
pub use report::{Attribute, Report};
pub(crate) use rules::outcomes_of_name;
pub use rules::{NETCDF_RESERVED, OBSERVED, READERS, Seen, Verdict};
pub use verdicts::Verdicts;

pub use crate::observed::KNOWN_READERS;
