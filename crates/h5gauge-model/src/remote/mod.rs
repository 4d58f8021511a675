//! The requests that a client of an object store makes for the library's reads, and what they cost.

mod advice;
mod caches;
mod client;
mod cost;
mod data;
mod trail;

pub use advice::{Advice, Priced, advise};
pub use client::{CacheKind, Client, Settings};
pub use cost::{Cost, Fetch, Network};
pub use data::{Library, trace_reads};
pub use trail::{Purpose, Read, Tracer, Trail};
