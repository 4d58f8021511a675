//! Follows links, the sources of virtual datasets, and external raw files.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use h5gauge_file::check::{Absence, Elsewhere, Lead};
use h5gauge_file::{Creation, Description, LinkTarget, Name, Object as Described};

use crate::ffi::{Kind, Object};
use crate::header_attributes::Shortcut;
use crate::open::Opened;
use crate::source::leaves_served_file;
use crate::walk::Found;
use crate::{Origin, VALUE_LEAVES, describe};

pub(super) fn leads(opened: &Opened, file: &Description) -> Result<HashMap<Name, Lead>> {
    let here = Object::at_path(&opened.file, b"/")?.identity()?.file;
    let follow = |path: &Name, target: &LinkTarget| {
        let reach = || Object::at_path(&opened.file, &path.0).and_then(|it| it.identity());
        let reached = match leaves_served_file(reach) {
            (Ok(reached), _) => reached,
            (Err(_), true) => return Lead::Unfollowed,
            (Err(_), false) => return Lead::Nowhere,
        };
        match target {
            _ if reached.file == here => Lead::Here(reached.address),
            LinkTarget::External { file, path } => open_other(as_path(file), home_of(opened))
                .and_then(|other| dataset_in(&other, path).filter(holds_its_data))
                .map_or(Lead::Other, |object| Lead::Dataset(object.into())),
            // The external link on its way is judged for itself.
            _ => Lead::Other,
        }
    };
    let named = file.links().filter(|(_, link)| !matches!(link.target, LinkTarget::Hard(_)));
    let paths = named.map(|(group, link)| (group.path.join(&link.name), &link.target));
    Ok(paths.map(|(path, target)| (path.clone(), follow(&path, target))).collect())
}

fn home_of(opened: &Opened) -> &Path {
    opened.medium.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
}

fn dataset_in(opened: &Opened, path: &Name) -> Option<Described> {
    let object =
        Object::at_path(&opened.file, &path.0).ok().filter(|it| it.kind() == Kind::Dataset)?;
    let (address, sizes, links) = (object.identity().ok()?.address, Default::default(), Vec::new());
    let found = Found { path: path.clone(), address, kind: Kind::Dataset, object, sizes, links };
    describe::object(found, VALUE_LEAVES, &mut Shortcut::new(&opened.medium)).ok()
}

fn holds_its_data(object: &Described) -> bool {
    object.dataset().is_some_and(|it| !it.creation.is_external() && it.creation.sources.is_empty())
}

pub(super) fn sources(opened: &Opened, file: &Description) -> Vec<(Name, Elsewhere)> {
    let folder = home_of(opened);
    let mut found = Vec::new();
    for (object, dataset) in file.datasets().filter(|it| it.1.nominal_bytes() > 0) {
        let creation = &dataset.creation;
        let all = match opened.medium.is_served {
            true => of_served(opened, creation),
            false => {
                let raw = missing_raw_file(creation, folder);
                raw.into_iter().chain(of_virtual(opened, creation, folder)).collect()
            }
        };
        found.extend(all.into_iter().map(|it| (object.path.clone(), it)));
    }
    found
}

/// The files that a served one names are not those of this disk.
fn of_served(opened: &Opened, creation: &Creation) -> Vec<Elsewhere> {
    if creation.is_external() || creation.sources.iter().any(|it| it.file != *".") {
        return vec![Elsewhere::UnfollowedFiles];
    }
    match leaves_served_file(|| of_virtual(opened, creation, Path::new(""))) {
        (found, false) => found,
        (_, true) => vec![Elsewhere::UnfollowedFiles],
    }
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
    let (mut kinds, mut missing, mut unfollowed) = (BTreeMap::new(), Vec::new(), false);
    for in_one_file in Vec::from_iter(names).chunk_by(|a, b| a.0 == b.0) {
        let name = in_one_file[0].0;
        let other = (*name != *".").then(|| open_other(as_path(name), folder));
        let holder = other.as_ref().map_or(Some(opened), Option::as_ref);
        for (file, dataset) in in_one_file {
            match holder.and_then(|holder| dataset_in(holder, dataset)) {
                None if is_pattern(file) || is_pattern(dataset) => unfollowed = true,
                None => missing.push((*file, *dataset)),
                Some(source) if other.is_some() => {
                    unfollowed |= !holds_its_data(&source);
                    let filters = source.dataset().into_iter().flat_map(|it| &it.creation.filters);
                    let filters = Vec::from_iter(filters.map(|it| (it.id, it.blosc_codec())));
                    kinds.insert((source.header.layout_version, filters), source);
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
    let found = (!kinds.is_empty()).then(|| Elsewhere::Sources(kinds.into_values().collect()));
    [lack, found, unfollowed.then_some(Elsewhere::UnfollowedSources)]
        .into_iter()
        .flatten()
        .collect()
}

/// Looks where the library does: at an absolute path, and then by its last name alone; or from the
/// first file's folder, and then from the working one.
fn open_other(name: &Path, folder: &Path) -> Option<Opened> {
    let (absolute, relative) = match name.file_name() {
        Some(leaf) if name.is_absolute() => (Some(name), leaf.as_ref()),
        _ => (None, name),
    };
    let places =
        absolute.map(PathBuf::from).into_iter().chain([folder.join(relative), relative.into()]);
    places.map(Origin::Path).find_map(|origin| origin.open().ok())
}
