//! What lies where the artifacts go, and whether it is ours to replace. Nothing here writes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail};
use h5gauge_model::text;

use crate::artifacts::{Artifacts, DATASETS, MANIFEST, SITE};
use crate::{manifest, traces};

/// Why something stands in the way of a file that we would write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    Unlisted,
    /// A link in place of a folder, which may lead anywhere.
    Link,
    NotAFolder,
    NotAFile,
}

impl Obstacle {
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::Unlisted => "no manifest of h5gauge's lists it",
            Self::Link => "it is a link, and nothing is written through one",
            Self::NotAFolder => "a folder must go there",
            Self::NotAFile => "it is a folder, and a file must go there",
        }
    }
}

/// The generated folders as they are, held against what they should be. Paths are from the root.
#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) added: Vec<String>,
    pub(crate) changed: Vec<String>,
    pub(crate) unchanged: usize,
    /// Generated before, and no longer.
    pub(crate) orphans: Vec<String>,
    /// Among the generated files, in the way of none, and never ours.
    pub(crate) strays: Vec<String>,
    pub(crate) obstacles: BTreeMap<String, Obstacle>,
    pub(crate) has_manifest: bool,
}

/// The folders that lead to a path, outermost first.
pub(crate) fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// The first of the folders that lead to `path` that exists and is no real folder.
pub(crate) fn obstacle_above<'a>(root: &Path, path: &'a str) -> Option<(&'a str, Obstacle)> {
    folders_of(path).find_map(|folder| {
        let facts = root.join(folder).symlink_metadata().ok().filter(|facts| !facts.is_dir())?;
        Some((folder, if facts.is_symlink() { Obstacle::Link } else { Obstacle::NotAFolder }))
    })
}

/// Opens only a regular file, since a pipe would wait for ever.
pub(crate) fn holds(path: &Path, bytes: &[u8]) -> bool {
    path.metadata().is_ok_and(|facts| facts.is_file() && facts.len() == bytes.len() as u64)
        && std::fs::read(path).is_ok_and(|found| found == bytes)
}

/// A link at the top, such as `site`, leads to people's own files too. They must replace it themselves.
fn can_be_set_aside(path: &str, obstacle: Obstacle) -> bool {
    obstacle != Obstacle::Link || path.contains('/')
}

impl Survey {
    pub(crate) fn of(root: &Path, artifacts: &Artifacts) -> Result<Self> {
        let listed = manifest::read(root)?;
        let mut survey = Self { has_manifest: listed.is_some(), ..Self::default() };
        let mut ours = listed.unwrap_or_default();
        ours.extend(survey.has_manifest.then(|| MANIFEST.to_owned()));
        let orphans: BTreeSet<&str> = ours
            .iter()
            .map(String::as_str)
            .filter(|path| !artifacts.files.contains_key(*path))
            .filter(|path| obstacle_above(root, path).is_none())
            .filter(|path| root.join(path).symlink_metadata().is_ok_and(|facts| !facts.is_dir()))
            .collect();

        for (path, bytes) in &artifacts.files {
            if holds(&root.join(path), bytes) {
                survey.unchanged += 1;
                continue;
            }
            let obstacle = match (obstacle_above(root, path), root.join(path).symlink_metadata()) {
                (Some((folder, Obstacle::NotAFolder)), _) if orphans.contains(folder) => None,
                (Some(above), _) => Some(above),
                (None, Err(_)) => None,
                (None, Ok(facts)) if facts.is_dir() => {
                    let goes = files_under(root, path)?.iter().all(|it| orphans.contains(&**it));
                    (!goes).then_some((path.as_str(), Obstacle::NotAFile))
                }
                _ if ours.contains(path) || traces::is_vouched_for(root, path) => {
                    survey.changed.push(path.clone());
                    continue;
                }
                _ => Some((path.as_str(), Obstacle::Unlisted)),
            };
            match obstacle {
                Some((place, obstacle)) => drop(survey.obstacles.insert(place.into(), obstacle)),
                None => survey.added.push(path.clone()),
            }
        }

        for folder in [DATASETS, SITE] {
            if obstacle_above(root, &format!("{folder}/")).is_none() {
                survey.strays.extend(files_under(root, folder)?);
            }
        }
        survey.strays.retain(|path| {
            let is_in_the_way =
                folders_of(path).chain([&**path]).any(|it| survey.obstacles.contains_key(it));
            let is_passed_through = artifacts.has_folder(path);
            !(artifacts.files.contains_key(path)
                || ours.contains(path)
                || is_in_the_way
                || is_passed_through)
        });
        survey.orphans = orphans.into_iter().map(Into::into).collect();
        Ok(survey)
    }

    /// Fails, naming each obstacle, unless there is none.
    pub(crate) fn check_clear(&self) -> Result<()> {
        if self.obstacles.is_empty() {
            return Ok(());
        }
        let mut message =
            "publishing would replace what is not h5gauge's, so nothing was changed:\n".to_owned();
        for (path, obstacle) in &self.obstacles {
            message += &format!("  {}: {}\n", text::printable(path), obstacle.reason());
        }
        if let Some(link) = self.fixed_links().next() {
            bail!("{message}Replace the link {link} with a real folder, and publish again");
        }
        if self.obstacles.contains_key(MANIFEST) {
            message += &format!(
                "If h5gauge did write {MANIFEST}, it is spoilt: restore it, or delete it.\n"
            );
        } else if !self.has_manifest {
            message += &format!(
                "If h5gauge did generate these, its manifest is lost: delete them, or restore it, as with `git checkout HEAD -- {MANIFEST}`.\n"
            );
        }
        bail!(
            "{message}To keep them and go on, publish with --set-aside, which moves them and any stray files into a new folder"
        )
    }

    /// The obstacles that cannot be set aside.
    pub(crate) fn fixed_links(&self) -> impl Iterator<Item = &str> {
        let fixed = self.obstacles.iter().filter(|(path, it)| !can_be_set_aside(path, **it));
        fixed.map(|(path, _)| path.as_str())
    }
}

/// Everything but folders under a real folder, which may be absent. No link is followed.
fn files_under(root: &Path, folder: &str) -> Result<Vec<String>> {
    let (top, mut files) = (root.join(folder), Vec::new());
    if !top.is_dir() {
        return Ok(files);
    }
    for entry in walkdir::WalkDir::new(top).min_depth(1).sort_by_file_name() {
        let entry = entry.with_context(|| format!("cannot list {folder}"))?;
        if !entry.file_type().is_dir() {
            files.push(entry.path().strip_prefix(root)?.to_string_lossy().into_owned());
        }
    }
    Ok(files)
}
