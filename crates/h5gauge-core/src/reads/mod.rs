//! Runs reads on a real dataset through the tracing driver, and counts what reaches it.

mod appraise;
mod compression;
mod groups;
mod measure;
mod target;

#[doc(hidden)]
pub use appraise::{Appraisal, Basis, Reads};
#[doc(hidden)]
pub use groups::widest_group;
pub(crate) use measure::OnlyPredictable;
pub use measure::{Measured, Observed, RawRequest};
#[doc(hidden)]
pub use target::{Caveats, survey_datasets};
pub use target::{Target, chunked_datasets};
