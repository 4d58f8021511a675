//! Studies of reads: patterns run on an array under chunk-cache settings.

mod observations;
mod spec;
mod table;

#[doc(inline)]
pub use h5gauge_file::storage::{ChunkRecord, Extent};
pub use observations::{FixtureFacts, Observations, RawRead, Run, TracedSelection};
pub use spec::{Case, PatternSpec, Spec, TraceDetail};
pub(crate) use table::tabulate;
