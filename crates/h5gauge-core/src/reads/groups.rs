//! The groups that make look-ups slow.

use anyhow::Result;
use h5gauge_file::Name;

use crate::Origin;
use crate::walk::walk;

/// The group whose names take the most room, with its number of links, if they take `bytes` or more.
pub fn widest_group(origin: &Origin, mut bytes: u64) -> Result<Option<(Name, u64)>> {
    let mut widest = None;
    walk(&origin.open()?, |found| {
        if !found.links.is_empty() && found.sizes.heap >= bytes {
            (widest, bytes) = (Some((found.path, found.links.len() as u64)), found.sizes.heap);
        }
        Ok(())
    })?;
    Ok(widest)
}
