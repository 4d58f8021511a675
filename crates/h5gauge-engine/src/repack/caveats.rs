//! What no copy of a file could keep, and what its owner should know of one that is made.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use h5gauge_core::repack::{Output, Source};
use h5gauge_file::{Convention, Format, Name, Unreadable};
use h5gauge_model::text::{self, printable};

use super::draft::Draft;

pub(super) fn shown(name: &Name) -> String {
    printable(&name.to_string()).into_owned()
}

pub(super) fn refuse_what_cannot_be_kept(source: &Source) -> Result<()> {
    let file = &source.description;
    if let Some(writer) = source.writer() {
        bail!(Unreadable::Written(writer));
    }
    let of_links = file.links().filter_map(|(group, link)| {
        Some((link.obstacle_to_copying()?, group.path.join(&link.name)))
    });
    let of_datasets = file.datasets().filter_map(|(object, dataset)| {
        Some((dataset.obstacle_to_copying(source.holding(object.address))?, object.path.clone()))
    });
    match of_links.chain(of_datasets).next() {
        Some((reason, path)) => {
            bail!("{} cannot be copied, since {reason}. Keep the file as it is", shown(&path))
        }
        None => Ok(()),
    }
}

/// The first few, and the number of the rest.
fn some_of<'a>(names: impl IntoIterator<Item = &'a Name>) -> Option<String> {
    const SHOWN: usize = 3;
    let names: Vec<&Name> = names.into_iter().collect();
    let first = text::joined(names.iter().take(SHOWN).map(|name| shown(name)), ", ");
    match names.len().saturating_sub(SHOWN) {
        _ if names.is_empty() => None,
        0 => Some(first),
        rest => Some(format!("{first} and {} more", text::count(rest as u64))),
    }
}

pub(super) fn warnings(source: &Source, output: &Output, draft: &Draft) -> Vec<String> {
    let Draft { plan, left, traps, too_small, .. } = draft;
    let (file, mut warnings) = (&source.description, Vec::new());
    let path = |address: &u64| source.object(*address).ok().map(|object| &object.path);

    let mut undecoded: BTreeMap<&str, Vec<&Name>> = BTreeMap::new();
    for address in left.keys() {
        if let Some(filter) = &source.holding(*address).missing_filter {
            undecoded.entry(filter).or_default().extend(path(address));
        }
    }
    for (filter, paths) in undecoded {
        warnings.extend(
            some_of(paths).map(|paths| {
                format!("h5gauge cannot decode {filter}, and leaves as stored: {paths}")
            }),
        );
    }
    let mut recipes = plan.changes.values().filter_map(|change| change.recipe.as_ref());
    if let Some((recipe, who)) = recipes.find_map(|it| Some((it, it.who_needs_a_plugin()?))) {
        warnings.push(format!("to read {recipe} in the copy, {who} need a plugin"));
    }
    match plan.oldest_reader() {
        Format::Earliest => {}
        Format::V108 => {
            warnings.push("the copy needs HDF5 1.8 or later, for its indexed groups".into())
        }
        _ if !plan.newer_indexes => warnings.push(
            "the copy needs HDF5 1.10 or later, for its pages. With --drop-pages it has none"
                .into(),
        ),
        _ => warnings.push("the copy needs HDF5 1.10 or later, for its chunk indexes".into()),
    }
    warnings.extend(some_of(too_small.iter().filter_map(path)).map(|paths| {
        format!(
            "--chunks gives chunks that `h5gauge check --profile cloud` finds too small: {paths}"
        )
    }));
    let worst = traps.iter().max_by(|a, b| a.1.slowdown.total_cmp(&b.1.slowdown));
    if let Some((address, trap)) = worst {
        let others = match traps.len() as u64 - 1 {
            0 => String::new(),
            more => format!(", and {} fare alike", text::counted(more, "other dataset")),
        };
        warnings.push(format!(
            "in its larger chunks, reading {} by {} is {} times dearer than it need be under the default chunk cache of {}{others}. If it is read that way, give --pattern {}",
            some_of(path(address)).unwrap_or_default(),
            trap.pattern,
            text::rounded(trap.slowdown),
            text::joined(trap.readers.iter().map(|it| it.name()), ", "),
            trap.pattern
        ));
    }
    let relative = file.other_files().into_iter().filter(|name| !name.0.starts_with(b"/"));
    if let Some(names) = some_of(relative).filter(|_| !output.lies_beside(source)) {
        warnings.push(format!("it names other files by relative paths, which the copy may not find from its own folder: {names}"));
    }
    warnings.extend(
        some_of(&source.dangling)
            .map(|paths| format!("some references lead to nothing, in the copy too: see {paths}")),
    );
    if Convention::all_of(file).contains(&Convention::Jld2) {
        warnings.push("JLD2 reads HDF5 with code of its own, on which such copies are untested. Load the copy before you delete the source".into());
    }
    warnings
}
