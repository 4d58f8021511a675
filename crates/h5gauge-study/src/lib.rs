//! The kinds of study: for each its spec, its observations and its table.
//!
//! Pure: no HDF5 and no I/O.
//!
//! Its public items keep their paths and signatures in every later release.
#![forbid(unsafe_code)]

pub mod attrs;
mod checks;
pub mod fixture;
mod kinds;
mod measurement;
#[doc(hidden)]
pub mod opens;
pub mod reads;
#[doc(hidden)]
pub mod remote;
mod results;
pub mod storage;
mod sweep;
#[doc(hidden)]
pub mod writes;

pub use checks::{check_unique, check_version};
#[doc(inline)]
pub use h5gauge_file::storage::ByteMap;
#[doc(inline)]
pub use h5gauge_model::quote::quoted;
#[doc(inline)]
pub use h5gauge_model::text::did_you_mean;
#[doc(inline)]
pub use h5gauge_report::source::{Blame, CheckFailed, Problem, Source};
#[doc(inline)]
pub use h5gauge_report::{Grid, cell_text, json::to_compact_json};
pub use kinds::{KINDS, KNOWN_KINDS, Spec};
pub use measurement::{Host, Job, Library, Locked, Measurement, RawTrace, sha256};
pub use results::{Column, ColumnType, Detail, Results, Table};
