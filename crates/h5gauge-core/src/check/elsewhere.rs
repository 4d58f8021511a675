//! Follows links, the sources of virtual datasets, and external raw files.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use h5gauge_file::check::{Absence, Elsewhere, Lead};
use h5gauge_file::{Creation, Description, Filter, LinkTarget, Name};

use crate::Origin;
use crate::ffi::{Dataset, Kind, Object};
use crate::open::Opened;

pub(super) fn leads(opened: &Opened, file: &Description) -> Result<HashMap<Name, Lead>> {
    let here = Object::at_path(&opened.file, b"/")?.identity()?.file;
    let follow = |path: &Name| {
        let object = Object::at_path(&opened.file, &path.0)?;
        let identity = object.identity()?;
        anyhow::Ok(match object.kind() {
            _ if identity.file == here => Lead::Here(identity.address),
            Kind::Dataset => match Dataset::of(object)?.creation()? {
                it if it.is_external() || !it.sources.is_empty() => Lead::Other,
                it => Lead::Dataset(it.filters),
            },
            _ => Lead::Other,
        })
    };
    let named = file.links().filter(|(_, link)| !matches!(link.target, LinkTarget::Hard(_)));
    let paths = named.map(|(group, link)| group.path.join(&link.name));
    Ok(paths.map(|path| (path.clone(), follow(&path).unwrap_or(Lead::Nowhere))).collect())
}

pub(super) fn sources(opened: &Opened, file: &Description) -> Vec<(Name, Elsewhere)> {
    let folder = opened.medium.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
    let mut found = Vec::new();
    for (object, dataset) in file.datasets().filter(|it| it.1.nominal_bytes() > 0) {
        let raw = missing_raw_file(&dataset.creation, folder);
        let all = raw.into_iter().chain(of_virtual(opened, &dataset.creation, folder));
        found.extend(all.map(|it| (object.path.clone(), it)));
    }
    found
}

fn as_path(name: &Name) -> &Path {
    OsStr::from_bytes(&name.0).as_ref()
}

fn missing_raw_file(creation: &Creation, folder: &Path) -> Option<Elsewhere> {
    let name = &creation.raw_files.iter().find(|raw| !as_path(&raw.name).is_file())?.name;
    let absence =
        if folder.join(as_path(name)).is_file() { Absence::Beside } else { Absence::Gone };
    Some(Elsewhere::MissingRawFile(name.clone(), absence))
}

fn of_virtual(opened: &Opened, creation: &Creation, folder: &Path) -> Vec<Elsewhere> {
    let names: BTreeSet<_> = creation.sources.iter().map(|it| (&it.file, &it.dataset)).collect();
    let is_pattern = |name: &Name| name.0.contains(&b'%');
    let (mut filters, mut missing, mut unfollowed) = (Vec::<Filter>::new(), Vec::new(), false);
    for in_one_file in Vec::from_iter(names).chunk_by(|a, b| a.0 == b.0) {
        let name = in_one_file[0].0;
        let other = (*name != *".").then(|| open_source(as_path(name), folder));
        let holder = other.as_ref().map_or(Some(opened), Option::as_ref);
        for (file, dataset) in in_one_file {
            let open =
                |it: &Opened| Dataset::of(Object::at_path(&it.file, &dataset.0)?)?.creation();
            match holder.and_then(|holder| open(holder).ok()) {
                None if is_pattern(file) || is_pattern(dataset) => unfollowed = true,
                None => missing.push((*file, *dataset)),
                Some(source) if other.is_some() => {
                    unfollowed |= source.is_external() || !source.sources.is_empty();
                    filters.extend(source.filters);
                    filters.sort_by_key(|filter| (filter.id, filter.blosc_codec()));
                    filters.dedup_by_key(|filter| (filter.id, filter.blosc_codec()));
                }
                Some(_) => {}
            }
        }
    }
    let lack = missing.first().map(|(file, dataset)| Elsewhere::MissingSource {
        file: (*file).clone(),
        dataset: (*dataset).clone(),
        count: missing.len() as u64,
    });
    let filters = (!filters.is_empty()).then_some(Elsewhere::Filters(filters));
    [lack, filters, unfollowed.then_some(Elsewhere::UnfollowedSources)]
        .into_iter()
        .flatten()
        .collect()
}

/// Looks where the library does: at an absolute path, and then by its last name alone; or from the
/// virtual file's folder, and then from the working one.
fn open_source(name: &Path, folder: &Path) -> Option<Opened> {
    let (absolute, relative) = match name.file_name() {
        Some(leaf) if name.is_absolute() => (Some(name), leaf.as_ref()),
        _ => (None, name),
    };
    let places =
        absolute.map(PathBuf::from).into_iter().chain([folder.join(relative), relative.into()]);
    places.map(Origin::Path).find_map(|origin| origin.open().ok())
}
