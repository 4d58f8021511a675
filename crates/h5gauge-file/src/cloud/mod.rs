//! What makes a file dear to read from a bucket, and the layout that does not. `docs/check.md` gives the rules.

mod chunks;
mod pages;

use std::collections::HashSet;

pub use chunks::{LEAST_CHUNK_BYTES, are_small, is_sparse, larger_chunks};
use h5gauge_model::remote::{Client, Cost, Network, Trail};
pub use pages::{Contents, Pieces};

/// Any client fetches a file of this size in a request or two, whatever its layout.
pub const SMALL_FILE_BYTES: u64 = 4 << 20;
pub const STRETCH_BYTES: u64 = 1 << 20;

/// The reads that list a file.
#[derive(Clone, Copy)]
pub struct Listing {
    pub bytes: u64,
    /// How many of the file's stretches of [`STRETCH_BYTES`] they touch.
    pub stretches: u64,
    /// With the defaults of fsspec over HTTP.
    pub usual_cost: Cost,
}

impl Listing {
    pub fn of(trail: &Trail) -> Self {
        let reads: HashSet<_> =
            trail.reads.iter().map(|it| it.offset..it.offset + it.bytes).collect();
        let stretches =
            reads.iter().flat_map(|it| it.start / STRETCH_BYTES..it.end.div_ceil(STRETCH_BYTES));
        Self {
            bytes: reads.iter().map(|it| it.end - it.start).sum(),
            stretches: stretches.collect::<HashSet<_>>().len() as u64,
            usual_cost: trail.cost(&Client::FsspecHttp.defaults(), &Network::default()),
        }
    }

    /// A gathered file has room for what a listing passes over, and its strings lie in other pages.
    pub fn is_scattered(self) -> bool {
        self.stretches > 3 + 2 * self.bytes.div_ceil(STRETCH_BYTES)
    }
}
