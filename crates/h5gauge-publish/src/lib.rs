//! Turns tables into CSV, JSON, hashes and pages, and then writes them or compares them.
//!
//! ```text
//! Workspace::load -> measure (or committed_traces) -> render -> write (or compare)
//! ```
//!
//! It knows tables, not HDF5.
//!
//! Its public items keep their paths and signatures in every later release.
#![forbid(unsafe_code)]

mod about;
mod article;
mod artifacts;
pub mod charts;
mod citations;
mod compare;
mod dataset;
mod differences;
mod engine;
mod fields;
#[doc(hidden)]
pub mod fuzzing;
mod manifest;
mod manual;
mod markdown;
mod markers;
mod metadata;
mod ownership;
mod pages;
mod render;
mod replications;
pub mod scaffold;
mod story;
mod theme;
mod traces;
mod typed;
mod warnings;
mod workspace;
mod write;

pub use artifacts::{Artifacts, SITE};
pub use compare::{Verification, compare};
#[doc(inline)]
pub use h5gauge_report::csv::spreadsheet_safe;
#[doc(inline)]
pub use h5gauge_report::html::{escape, to_html};
#[doc(inline)]
pub use h5gauge_report::{Block, Document};
pub use render::render;
#[doc(hidden)]
pub use replications::{Replicable, ScriptRun};
pub use traces::{Trace, committed_traces, measure};
pub use typed::{read_source, read_source_up_to};
pub use workspace::Workspace;
#[doc(hidden)]
pub use write::set_aside;
pub use write::{Changes, Lock, write};

/// The exit status for an error: 1 if a check failed, and 2 for bad usage or input.
pub fn exit_status(error: &anyhow::Error) -> u8 {
    if error.is::<h5gauge_study::CheckFailed>() { 1 } else { 2 }
}
