//! The reads that h5py makes of a file-like object, from which a remote client's requests follow.

mod listing;
mod logged;
mod page_buffer;
mod reading;

pub use listing::{Listing, listing};
pub use reading::reading;
