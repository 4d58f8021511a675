//! Whether a file will open for each reader, and all else that is wrong with it. `docs/check.md` gives the rules.

mod attributes;
mod cloud;
mod cmip7;
mod examined;
mod filters;
mod format;
mod judge;
mod links;
mod other_files;
mod policy;
mod report;
mod scales;
mod summary;
mod suspect;
#[cfg(test)]
mod tests;
mod types;

pub use examined::{Absence, Corrupt, Decoded, Elsewhere, Examined, Lead, Packing};
pub use policy::{FINDINGS, PATTERNS, Policy};
pub use report::{Finding, Report, Severity, Verdict};
pub use summary::{Standing, Summary, Tally};
pub use suspect::reader_names;
