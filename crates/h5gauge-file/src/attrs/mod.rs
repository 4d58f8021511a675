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
pub use report::{Attribute, Report};
pub use rules::{KNOWN_READERS, NETCDF_RESERVED, OBSERVED, READERS, Seen, Verdict};
pub use verdicts::Verdicts;
