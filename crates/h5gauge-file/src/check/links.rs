//! Links and sources that lead nowhere, circles of links, and names that netCDF cannot take.

use std::collections::{HashMap, HashSet};

use h5gauge_model::text::counted;

use super::suspect::Suspect;
use super::{Absence, Elsewhere, Examined, Lead};
use crate::netcdf::NameFault;
use crate::observed::Outcomes;
use crate::{Link, LinkTarget, Name, Object};

type Objects<'a> = HashMap<u64, &'a Object>;

pub(super) fn suspects(file: &Examined, objects: &Objects<'_>) -> Vec<Suspect> {
    let mut suspects = Vec::new();
    for (group, link) in file.description.links() {
        let path = || group.path.join(&link.name);
        if !matches!(link.target, LinkTarget::Hard(_)) {
            suspects.extend(of_link(link, file.leads.get(&path())).map(|it| it.at(&path())));
        }
        if let Some(fault) = NameFault::of(&link.name.0) {
            let target = target(file, objects, group, link);
            let kind = target.map_or("dataset", Object::kind_of_holder);
            let outcomes = Outcomes::of(&format!("{kind} name {fault}"));
            let suspect =
                Suspect::new("unportable-name", outcomes, fault.subject(), fault.remedy());
            suspects.push(suspect.at(&path()));
        }
    }
    suspects.extend(file.elsewhere.iter().filter_map(|(path, it)| Some(of_source(it)?.at(path))));
    suspects.extend(circles(file, objects).iter().map(|path| {
        let what = "A link back to a group that holds it";
        let remedy = "Delete the link, and keep its target's path in a string attribute.";
        Suspect::new("link-circle", Outcomes::of("circle of links"), what, remedy).at(path)
    }));
    suspects
}

fn of_link(link: &Link, lead: Option<&Lead>) -> Option<Suspect> {
    let (outcomes, what, remedy) = match (&link.target, lead) {
        (LinkTarget::UserDefined(class), _) => (
            Outcomes::of("user-defined link"),
            format!("A link of a program's own class ({class})"),
            "Read the file with the program that wrote it, or replace the link with a soft or external one.",
        ),
        (LinkTarget::Soft(path), Some(Lead::Nowhere)) => (
            Outcomes::of("dangling link"),
            format!("A link to {path}, which is not there,"),
            "Restore what it points to, or delete the link.",
        ),
        (LinkTarget::External { file, path }, Some(Lead::Nowhere)) => (
            Outcomes::of("broken external link"),
            format!("A link to {path} in {file}, which is not found,"),
            "Keep that file beside this one, and send the two together; or delete the link.",
        ),
        (LinkTarget::External { file, .. }, Some(Lead::Other)) => {
            (Outcomes::UNKNOWN, format!("A link to a group in {file}"), "")
        }
        (_, Some(Lead::Unfollowed)) => (
            Outcomes::UNKNOWN,
            "A link to another file, which is not followed from a URL".into(),
            "",
        ),
        _ => return None,
    };
    Some(Suspect::new("broken-link", outcomes, what, remedy))
}

fn of_source(source: &Elsewhere) -> Option<Suspect> {
    let (outcomes, what, remedy) = match source {
        Elsewhere::Sources(_) => return None,
        Elsewhere::UnfollowedSources => (
            Outcomes::UNKNOWN,
            "A source that is itself virtual, or is named by a pattern".into(),
            "",
        ),
        Elsewhere::UnfollowedFiles => {
            (Outcomes::UNKNOWN, "Data in other files, which are not sought from a URL".into(), "")
        }
        Elsewhere::MissingSource { file, dataset, count } => (
            Outcomes::of("virtual with no source"),
            format!(
                "A virtual dataset that lacks {} ({dataset} in {}{})",
                counted(*count, "source"),
                if *file == *"." { "this file".into() } else { file.to_string() },
                if *count > 1 { ", for one" } else { "" }
            ),
            "Readers give the fill value for a missing source. Keep the source files beside this one, and send them together.",
        ),
        Elsewhere::MissingRawFile(name, absence) => (
            Outcomes::of("external data with no file"),
            format!("A dataset stored in the raw file {name}, which is not found,"),
            match absence {
                Absence::Gone => "Restore that file, and send it with this one.",
                Absence::Beside => {
                    "HDF5 seeks that file in the working folder. To have it look beside this one:\nexport HDF5_EXTFILE_PREFIX='${ORIGIN}'"
                }
            },
        ),
    };
    Some(Suspect::new("broken-link", outcomes, what, remedy))
}

/// The object of this file that a link leads to.
fn target<'a>(
    file: &Examined,
    objects: &Objects<'a>,
    group: &Object,
    link: &Link,
) -> Option<&'a Object> {
    let address = match &link.target {
        LinkTarget::Hard(address) => address,
        _ => match file.leads.get(&group.path.join(&link.name))? {
            Lead::Here(address) => address,
            _ => return None,
        },
    };
    objects.get(address).copied()
}

/// The links that lead to a group on the way to themselves.
fn circles(file: &Examined, objects: &Objects<'_>) -> Vec<Name> {
    let root = file.description.root();
    let (mut seen, mut on_the_way) = (HashSet::from([root.address]), HashSet::from([root.address]));
    let (mut way, mut circles) = (vec![(root, root.links().iter())], Vec::new());
    while let Some((group, links)) = way.last_mut() {
        let Some(link) = links.next() else {
            on_the_way.remove(&group.address);
            way.pop();
            continue;
        };
        let next = target(file, objects, group, link).filter(|it| !it.links().is_empty());
        let Some(next) = next else { continue };
        if on_the_way.contains(&next.address) {
            circles.push(group.path.join(&link.name));
        } else if seen.insert(next.address) {
            on_the_way.insert(next.address);
            way.push((next, next.links().iter()));
        }
    }
    circles
}
