//! Where a file's bytes went, and what follows from that.

mod findings;
mod growing;
mod places;
mod remedies;
mod report;
mod structure;

pub use findings::{Finding, FindingKind, Pages};
pub use growing::Growing;
pub use places::{ByteMap, ChunkRecord, Extent};
pub use remedies::Rewrites;
pub use report::{DatasetStorage, Report, Space, Totals};
pub use structure::Structure;
