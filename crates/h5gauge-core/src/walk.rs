//! Visits each object of a file once: depth first, in byte order of link names, by hard links only.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use h5gauge_model::text;
use h5gauge_study::did_you_mean;

use crate::ffi::{File, Kind, Object, ObjectSizes};
use crate::open::DAMAGED;

/// Small, so that what the library decodes stays in the processor's cache.
pub(crate) const METADATA_CACHE_BYTES: u64 = 64 << 10;
/// The most that the library accepts.
const LARGEST_METADATA_CACHE: u64 = 128 << 20;

pub(crate) struct Found {
    pub(crate) path: Vec<u8>,
    pub(crate) address: u64,
    pub(crate) kind: Kind,
    pub(crate) object: Object,
    /// For groups only.
    pub(crate) sizes: ObjectSizes,
}

impl Found {
    pub(crate) fn name(&self) -> String {
        String::from_utf8_lossy(&self.path).into_owned()
    }
}

pub(crate) fn walk(file: &File, mut visit: impl FnMut(Found) -> Result<()>) -> Result<()> {
    let root = Object::at_path(file, b"/").and_then(|root| root.identity()).context(DAMAGED)?.1;
    let (mut waiting, mut seen) = (vec![(b"/".to_vec(), root)], HashSet::new());
    file.limit_metadata_cache(METADATA_CACHE_BYTES as usize)?;
    while let Some((path, address)) = waiting.pop() {
        if !seen.insert(address) {
            continue;
        }
        let mut step = || {
            let object = Object::at_address(file, address)?;
            let (kind, mut sizes) = (object.kind(), ObjectSizes::default());
            if kind == Kind::Group {
                sizes = object.sizes(true)?;
                let prefix = if path == b"/" { &[][..] } else { &path };
                let links = sorted_links(file, &object, &sizes)?.into_iter().rev();
                waiting
                    .extend(links.map(|(name, address)| ([prefix, b"/", &name].concat(), address)));
            }
            visit(Found { path: path.clone(), address, kind, object, sizes })
        };
        step().with_context(|| {
            format!(
                "it is damaged at {}. Restore it from a copy",
                text::printable(&String::from_utf8_lossy(&path))
            )
        })?;
    }
    Ok(())
}

fn sorted_links(file: &File, group: &Object, sizes: &ObjectSizes) -> Result<Vec<(Vec<u8>, u64)>> {
    // Listing a large group jumps about in its heap, which must then stay in the cache.
    let wanted = sizes.heap.saturating_mul(2).min(LARGEST_METADATA_CACHE);
    if wanted > METADATA_CACHE_BYTES {
        file.limit_metadata_cache(wanted as usize)?;
    }
    // More links than bytes would mean that the group's index runs in a circle.
    let mut links = group.hard_links(file.tap.len() as usize)?;
    if wanted > METADATA_CACHE_BYTES {
        file.limit_metadata_cache(METADATA_CACHE_BYTES as usize)?;
    }
    links.sort_unstable();
    Ok(links)
}

/// Opens the dataset that a user named, and gives the path that leads to it. A wrong name gets the near ones.
pub(crate) fn find_dataset(file: &File, name: &[u8]) -> Result<(Vec<u8>, Object)> {
    let path = if name.starts_with(b"/") { name.to_vec() } else { [b"/", name].concat() };
    let typed = String::from_utf8_lossy(&path).into_owned();
    let (shown, mut is_group) = (text::printable(&typed), false);
    // netCDF renames a variable that has a dimension's name and is not its coordinate.
    let (folder, leaf) =
        path.split_at(path.iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1));
    let renamed = [folder, h5gauge_study::storage::NETCDF_RENAMED.as_bytes(), leaf].concat();
    let path = if Object::at_path(file, &renamed).is_ok() { renamed } else { path };
    if let Ok(object) =
        Object::at_path(file, &path).inspect(|object| is_group = object.kind() == Kind::Group)
        && object.kind() == Kind::Dataset
    {
        if object.identity()?.0 != Object::at_path(file, b"/")?.identity()?.0 {
            bail!("{shown} is an external link. Name the file that holds the dataset");
        }
        return Ok((path, object));
    }
    let mut datasets = Vec::new();
    walk(file, |found| {
        datasets.extend((found.kind == Kind::Dataset).then(|| (found.name(), found.path)));
        Ok(())
    })?;
    // A name that is not UTF-8 can be given as reports print it.
    if let Some((_, path)) = datasets.iter().find(|(name, _)| *name == typed) {
        return Ok((path.clone(), Object::at_path(file, path)?));
    }
    let names = datasets
        .iter()
        .map(|(name, _)| name.as_str())
        .filter(|name| !is_group || name.starts_with(&typed));
    let problem = if is_group {
        format!("{shown} is a group, not a dataset")
    } else {
        format!("it has no dataset {shown}")
    };
    bail!("{problem}. {}", did_you_mean(&typed, names))
}
