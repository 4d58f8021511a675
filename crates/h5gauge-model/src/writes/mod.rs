//! The chunk cache under writes, resizes, flushes and closes, mixed with reads.
//!
//! A [`Script`] says what a program does to one dataset, and its [`Outline`] sums that up. A
//! [`Writing`] counts the requests and names the causes, and an [`Adviser`] prices other ways.

mod advice;
mod counts;
mod explain;
mod ledger;
mod outline;
mod plan;
mod script;
mod shapes;
mod simulate;
mod wording;

pub use advice::{Adviser, Fix, FixKind};
pub use counts::{Counts, Prices};
pub use explain::{Cause, Explanation, Writing};
pub use ledger::Request;
pub use outline::Outline;
pub use plan::{Blocks, Plan};
pub use script::{Manner, Op, Routine, Script};
pub use simulate::{Prediction, predict};
