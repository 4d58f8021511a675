//! Reads the attributes of any file, and writes each encoding of one.

mod write;

use anyhow::Result;
use h5gauge_file::attrs::Inventory;
pub use write::generate;

use crate::{Origin, describe};

/// Decodes about `leaves` numbers or strings of each value.
pub fn inventory(origin: &Origin, leaves: usize) -> Result<Inventory> {
    Ok(Inventory::of(&describe(origin, leaves)?))
}
