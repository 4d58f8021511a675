//! Runs reads on a real dataset through the tracing driver, and counts what reaches it.

mod measure;
mod target;

pub use measure::{Measured, Observed, RawRequest};
pub use target::{Target, chunked_datasets};
