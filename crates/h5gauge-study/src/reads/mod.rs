//! Studies of reads: patterns run on an array under chunk-cache settings.

mod observations;
mod spec;
mod table;

pub use observations::{
    ChunkRecord, Extent, FixtureFacts, Observations, RawRead, Run, TracedSelection,
};
pub use spec::{Case, PatternSpec, Spec, TraceDetail};
pub(crate) use table::tabulate;
