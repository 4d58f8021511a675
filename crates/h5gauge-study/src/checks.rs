//! Checks that every kind of typed file shares.

use h5gauge_model::text;
use h5gauge_report::source::{Blame, Problem};
use indexmap::IndexMap;

pub fn check_version(version: u32) -> Result<(), Problem> {
    let message =
        format!("this h5gauge reads version 1 of the format, not {version}: use a newer h5gauge");
    Problem::unless(version == 1, "version", message)
}

/// An id is shown in tables and compared between files, so what cannot be seen in it is refused.
fn check_id(id: &str) -> Result<(), Problem> {
    let visible = !id.is_empty() && id.trim() == id && text::printable(id) == id;
    Problem::unless(
        visible,
        "id",
        format!("the id {id:?} is empty or has a stray space or control character: retype it"),
    )
}

/// Checks the `id` of each entry in an array of tables.
pub fn check_unique<'a>(ids: impl IntoIterator<Item = &'a String>) -> Result<(), Problem> {
    let mut seen = std::collections::HashSet::new();
    ids.into_iter().enumerate().try_for_each(|(nth, id)| {
        check_id(id).at(nth)?;
        Problem::unless(
            seen.insert(id),
            "id",
            format!("duplicate id `{id}`: give each entry its own"),
        )
        .at(nth)
    })
}

pub(crate) fn check_cases<'a>(
    ids: impl ExactSizeIterator<Item = &'a String>,
) -> Result<(), Problem> {
    Problem::unless(ids.len() > 0, "cases", "a study needs at least one [[cases]] entry")?;
    check_unique(ids).at("cases")
}

/// A file that a study names. An absolute path would be published, and found on no other machine.
pub(crate) fn check_relative(key: &str, path: &str) -> Result<(), Problem> {
    let relative = !path.is_empty() && std::path::Path::new(path).is_relative();
    Problem::unless(
        relative,
        key,
        "give a path from the study's folder, so that it holds on other machines",
    )
}

/// Each row of a case must give the count that it expects, if it expects one.
pub(crate) fn check_expected(
    id: &str,
    expect: Option<u64>,
    mut counts: impl Iterator<Item = u64>,
    what: &str,
) -> Result<(), Problem> {
    let Some(expected) = expect else { return Ok(()) };
    let Some(other) = counts.find(|count| *count != expected) else { return Ok(()) };
    let message = format!(
        "the case `{id}` expects {expected} {what}, and gives {other}. If that is right, change `expect`"
    );
    Err(Problem::new("expect", message))
}

pub(crate) fn check_shape(shape: &[u64]) -> Result<(), Problem> {
    let has_elements = !shape.is_empty() && !shape.contains(&0);
    Problem::unless(has_elements, "shape", "give one or more axes, each of length 1 or more")
}

/// The one of `all` that a case names under `key`.
pub(crate) fn named<'a, T>(
    all: &'a IndexMap<String, T>,
    key: &str,
    name: &str,
) -> Result<&'a T, Problem> {
    all.get(name).ok_or_else(|| {
        let offer = match all.is_empty() {
            true => format!("Describe it under [{key}s.{name}]"),
            false => text::did_you_mean(name, all.keys().map(String::as_str)),
        };
        Problem::new(key, format!("no {key} is named `{name}`. {offer}"))
    })
}
