//! Measures writes, on a file that exists only in memory.

mod appraise;
mod measure;

pub use appraise::{Appraisal, Basis, Sizes, appraise, measuring_steps};
pub use measure::{Bench, Measured};

pub use crate::source::Transfer;
