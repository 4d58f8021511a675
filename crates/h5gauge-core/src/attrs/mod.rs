//! Reads the attributes of any file, and writes each encoding of one.

mod read;
mod write;

pub use read::inventory;
pub use write::generate;
