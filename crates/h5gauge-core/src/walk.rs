//! Visits each object of a file once: depth first, in byte order of link names, by hard links only.

use std::collections::HashSet;

use anyhow::{Result, anyhow, bail};
use h5gauge_file::{Link, LinkTarget, NETCDF_RENAMED, Name};
use h5gauge_model::text::{self, did_you_mean};

use crate::blame;
use crate::ffi::{Kind, Object, ObjectSizes};
use crate::open::Opened;
use crate::source::leaves_served_file;

/// Small, so that what the library decodes stays in the processor's cache.
pub(crate) const METADATA_CACHE_BYTES: usize = 64 << 10;

pub(crate) struct Found {
    pub(crate) path: Name,
    pub(crate) address: u64,
    pub(crate) kind: Kind,
    pub(crate) object: Object,
    /// For groups only, like `links`.
    pub(crate) sizes: ObjectSizes,
    pub(crate) links: Vec<Link>,
}

pub(crate) fn walk(opened: &Opened, visit: impl FnMut(Found) -> Result<()>) -> Result<()> {
    let Opened { file, medium } = opened;
    let root = Object::at_path(file, b"/").and_then(|root| root.identity());
    let root = root.map_err(|error| blame::for_reading(medium, None, error))?.address;
    walk_from(opened, (Name::root(), root), &mut HashSet::new(), visit)
}

/// Starts at the object with this name and address, and passes over those that have been `seen`.
pub(crate) fn walk_from(
    opened: &Opened,
    start: (Name, u64),
    seen: &mut HashSet<u64>,
    mut visit: impl FnMut(Found) -> Result<()>,
) -> Result<()> {
    let (Opened { file, medium }, mut waiting) = (opened, vec![start]);
    file.limit_metadata_cache(METADATA_CACHE_BYTES)?;
    while let Some((path, address)) = waiting.pop() {
        if !seen.insert(address) {
            continue;
        }
        let mut step = || {
            let object = Object::at_address(file, address)?;
            let (kind, mut sizes, mut links) = (object.kind(), ObjectSizes::default(), Vec::new());
            if kind == Kind::Group {
                sizes = object.sizes(true)?;
                links = sorted_links(opened, &object, &sizes)?;
                waiting.extend(links.iter().rev().filter_map(|link| match link.target {
                    LinkTarget::Hard(address) => Some((path.join(&link.name), address)),
                    _ => None,
                }));
            }
            visit(Found { path: path.clone(), address, kind, object, sizes, links })
        };
        step().map_err(|error| blame::for_reading(medium, Some(&path), error))?;
    }
    Ok(())
}

fn sorted_links(
    Opened { file, medium }: &Opened,
    group: &Object,
    sizes: &ObjectSizes,
) -> Result<Vec<Link>> {
    // Listing a large group jumps about in its heap, which must then stay in the cache.
    let wanted = usize::try_from(sizes.heap.saturating_mul(2)).unwrap_or(usize::MAX);
    if wanted > METADATA_CACHE_BYTES {
        file.limit_metadata_cache(wanted)?;
    }
    // More links than bytes would mean that the group's index runs in a circle.
    let mut links = group.links(medium.source.len() as usize)?;
    if wanted > METADATA_CACHE_BYTES {
        file.limit_metadata_cache(METADATA_CACHE_BYTES)?;
    }
    links.sort_unstable();
    Ok(links)
}

/// Opens the dataset that a user named, and gives the path that leads to it. A wrong name gets the near ones.
pub(crate) fn find_dataset(opened: &Opened, name: &[u8]) -> Result<(Name, Object)> {
    let file = &opened.file;
    let path = if name.starts_with(b"/") { name.to_vec() } else { [b"/", name].concat() };
    let typed = String::from_utf8_lossy(&path).into_owned();
    let shown = text::printable(&typed);
    // netCDF renames a variable that has a dimension's name and is not its coordinate.
    let (folder, leaf) =
        path.split_at(path.iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1));
    let renamed = [folder, NETCDF_RENAMED.as_bytes(), leaf].concat();
    let path = if Object::at_path(file, &renamed).is_ok() { renamed } else { path };
    let external = || anyhow!("{shown} is an external link. Name the file that holds the dataset");
    let (object, is_elsewhere) = leaves_served_file(|| Object::at_path(file, &path));
    if is_elsewhere && object.is_err() {
        return Err(external());
    }
    let is_group = object.as_ref().is_ok_and(|object| object.kind() == Kind::Group);
    if let Ok(object) = object
        && object.kind() == Kind::Dataset
    {
        if object.identity()?.file != Object::at_path(file, b"/")?.identity()?.file {
            return Err(external());
        }
        return Ok((Name(path), object));
    }
    let mut datasets = Vec::new();
    walk(opened, |found| {
        datasets
            .extend((found.kind == Kind::Dataset).then(|| (found.path.to_string(), found.path)));
        Ok(())
    })?;
    // A name that is not UTF-8 can be given as reports print it.
    if let Some((_, path)) = datasets.iter().find(|(name, _)| *name == typed) {
        return Ok((path.clone(), Object::at_path(file, &path.0)?));
    }
    let names = datasets
        .iter()
        .map(|(name, _)| name.as_str())
        .filter(|name| !is_group || name.starts_with(&typed));
    let is_sparse = is_group && datasets.iter().any(|(name, _)| *name == format!("{typed}/indptr"));
    let problem = if is_sparse {
        format!(
            "{shown} is a group that holds a sparse matrix. To learn why reading it is slow, run the program under `h5gauge record`"
        )
    } else if is_group {
        format!("{shown} is a group, not a dataset")
    } else {
        format!("it has no dataset {shown}")
    };
    bail!("{problem}. {}", did_you_mean(&typed, names))
}
