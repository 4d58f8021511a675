//! Chunk geometry, access patterns, an exact model of HDF5's chunk cache, and advice drawn from it.
//!
//! Pure: no HDF5 and no I/O.
//!
//! Its public items keep their paths and signatures in every later release.
#![forbid(unsafe_code)]

pub mod advice;
#[doc(hidden)]
pub mod bucket;
mod cache;
mod causes;
mod dataset;
mod direct;
mod estimate;
mod explain;
mod geometry;
pub mod limits;
mod lru;
mod part;
mod pattern;
mod pictures;
#[doc(hidden)]
pub mod price;
#[doc(hidden)]
pub mod quote;
mod reader;
mod region;
#[doc(hidden)]
pub mod remote;
mod scale;
mod selection;
mod simulate;
pub mod text;
#[doc(hidden)]
pub mod url;
mod walk;
mod wording;
#[doc(hidden)]
pub mod writes;

pub use causes::{Cause, CauseKind};
pub use dataset::{Dataset, Layout, Stored};
pub use estimate::{estimate_visits, estimate_work};
pub use explain::{Evidence, Explanation, explain};
pub use geometry::Geometry;
pub use lru::lru_reads;
#[doc(hidden)]
pub use part::{Abridge, Draft, Part};
pub use pattern::{Pattern, PatternText, mix};
pub use pictures::{HeatMap, Pictures, Tick};
pub use reader::{CacheOverrides, CacheSettings, Config, Reader, Rules};
#[doc(hidden)]
pub use region::Region;
pub use selection::{Flow, Reopen, Selection, Span, Step, Workload};
pub use simulate::{Counts, Prediction, Request, predict};
pub use walk::chunks_of;
