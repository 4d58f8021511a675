//! The requests that a client of an object store makes for the library's reads, and what they cost.

mod advice;
mod caches;
mod causes;
mod client;
mod cost;
mod data;
mod sketch;
mod stretches;
mod trail;

pub use advice::{Advice, Priced, advise};
pub use causes::{Cause, CauseKind};
pub use client::{CacheKind, Client, Settings};
pub use cost::{Cost, Fetch, Network};
pub use data::{Library, trace_reads};
pub use sketch::{Lane, Mark, Sketch};
pub use trail::{Purpose, Read, Tracer, Trail};
