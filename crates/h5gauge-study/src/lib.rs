//! The kinds of study: for each its spec, its observations and its table.
//!
//! Pure: no HDF5 and no I/O.
//!
//! Its public items keep their paths and signatures in every later release.
#![forbid(unsafe_code)]

pub mod attrs;
pub mod fixture;
mod kinds;
mod measurement;
pub mod reads;
mod results;
mod source;
pub mod storage;

#[doc(inline)]
pub use h5gauge_file::storage::ByteMap;
#[doc(inline)]
pub use h5gauge_model::quote::quoted;
#[doc(inline)]
pub use h5gauge_model::text::did_you_mean;
pub use kinds::{KINDS, Spec};
pub use measurement::{Host, Job, Library, Locked, Measurement, RawTrace, sha256, to_compact_json};
pub use results::{Column, ColumnType, Detail, Grid, Results, Table, cell_text};
pub use source::{Blame, CheckFailed, Problem, Source, check_unique, check_version};
