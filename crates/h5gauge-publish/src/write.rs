//! Writes artifacts so that a crash, a kill or a full disk leaves every file whole.
//!
//! All changed files are staged first. Only then is each renamed into place.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use h5gauge_model::text;

use crate::artifacts::{Artifacts, MANIFEST};
use crate::manifest;
use crate::ownership::{Survey, folders_of};

const STAGING: &str = ".h5gauge-staging";
const SET_ASIDE: &str = "set-aside";

/// The right to publish in a folder. The system takes it back when the process ends, however it ends.
pub struct Lock {
    root: PathBuf,
    _folder: File,
}

impl Lock {
    /// Also proves that the folder can be written to, so that a bad one fails before the work starts.
    pub fn acquire(root: &Path) -> Result<Self> {
        let folder = File::open(root)
            .with_context(|| format!("cannot open {}. Check the path", root.display()))?;
        // A file system with no locks is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = folder.try_lock() {
            bail!("another publish is running in {}. Wait for it to end", root.display());
        }
        check_writable(root)?;
        Ok(Self { root: root.into(), _folder: folder })
    }
}

fn check_writable(folder: &Path) -> Result<()> {
    let probe =
        tempfile::tempfile_in(folder).map(drop).map_err(|error| std::io::Error::from(error.kind()));
    probe.with_context(|| {
        format!(
            "cannot write in {}, so nothing was changed. Check its permissions and free space",
            folder.display()
        )
    })
}

#[derive(Default)]
pub struct Changes {
    added: Vec<String>,
    changed: Vec<String>,
    removed: Vec<String>,
    unchanged: usize,
    strays: Vec<String>,
}

impl std::fmt::Display for Changes {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let lists =
            [("added", &self.added), ("changed", &self.changed), ("removed", &self.removed)];
        for (verb, paths) in lists {
            paths.iter().try_for_each(|path| writeln!(out, "{verb:8}{}", text::printable(path)))?;
        }
        for path in &self.strays {
            writeln!(
                out,
                "kept    {}: it is not generated, so verify fails until you remove it",
                text::printable(path)
            )?;
        }
        let counts = lists
            .map(|(verb, paths)| (!paths.is_empty()).then(|| format!("{} {verb}", paths.len())));
        match text::joined(counts.into_iter().flatten(), ", ").as_str() {
            "" => write!(out, "Nothing changed: all {} files are up to date.", self.unchanged),
            counts => write!(out, "Published: {counts}, {} unchanged.", self.unchanged),
        }
    }
}

/// Replaces and removes only what is ours. If anything else is in the way, nothing is changed.
pub fn write(lock: &Lock, artifacts: &Artifacts) -> Result<Changes> {
    let (root, staging) = (&lock.root, lock.root.join(STAGING));
    let survey = Survey::of(root, artifacts)?;
    survey.check_clear()?;
    let Survey { added, changed, unchanged, orphans, strays, .. } = survey;
    let changes = Changes { added, changed, removed: orphans, unchanged, strays };
    // A killed run may have left one.
    clear(&staging);
    let outcome = replace(root, &staging, artifacts, &changes);
    clear(&staging);
    outcome.map(|()| changes)
}

/// Moves what is in the way of the artifacts, and each stray, to the same path under a new folder.
/// Returns a line for each move.
pub fn set_aside(lock: &Lock, artifacts: &Artifacts) -> Result<String> {
    let (root, survey) = (&lock.root, Survey::of(&lock.root, artifacts)?);
    if survey.fixed_links().next().is_some() {
        survey.check_clear()?;
    }
    let mut names = (1..).map(|nth| format!("{SET_ASIDE}-{nth}"));
    let folder = names.find(|name| root.join(name).symlink_metadata().is_err()).unwrap_or_default();
    let mut report = String::new();
    for path in survey.obstacles.keys().chain(&survey.strays) {
        let (shown, aside) = (text::printable(path), root.join(&folder).join(path));
        aside
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::rename(root.join(path), &aside))
            .with_context(|| format!("cannot move {shown} into {folder}. Move it away yourself"))?;
        report += &format!("moved   {shown} into {folder}\n");
    }
    Ok(report)
}

/// Removes the staging folder, if it is a real folder that holds only what we stage.
fn clear(staging: &Path) {
    let is_staged = |name: &str| name == ".gitignore" || name.parse::<usize>().is_ok();
    let holds_only_ours = fs::read_dir(staging).is_ok_and(|entries| {
        entries.flatten().all(|entry| is_staged(&entry.file_name().to_string_lossy()))
    });
    if holds_only_ours && !staging.is_symlink() {
        let _ = fs::remove_dir_all(staging);
    }
}

fn replace(root: &Path, staging: &Path, artifacts: &Artifacts, changes: &Changes) -> Result<()> {
    let mut writes: Vec<(&str, &[u8])> = changes
        .added
        .iter()
        .chain(&changes.changed)
        .map(|path| (path.as_str(), &artifacts.files[path][..]))
        .collect();
    // While files come and go, the manifest claims both the old and the new. So whenever a run is
    // killed, the next one knows what is its own to remove.
    let both = artifacts.files.keys().filter(|path| *path != MANIFEST).chain(&changes.removed);
    let both = manifest::text(both.cloned().collect())?;
    if writes.iter().any(|write| write.0 == MANIFEST) || !changes.removed.is_empty() {
        writes.retain(|write| write.0 != MANIFEST);
        writes.insert(0, (MANIFEST, both.as_bytes()));
        writes.push((MANIFEST, &artifacts.files[MANIFEST]));
    }
    if writes.is_empty() {
        return Ok(());
    }

    let untouched = |path: &str| {
        format!(
            "cannot write {path}, so nothing was changed. Check the free space and the permissions"
        )
    };
    if staging.symlink_metadata().is_ok() {
        bail!("{STAGING} is not h5gauge's, so nothing was changed. Move it away");
    }
    fs::create_dir(staging)
        .and_then(|()| fs::write(staging.join(".gitignore"), "*\n"))
        .with_context(|| untouched(STAGING))?;
    let staged = |nth: usize| staging.join(nth.to_string());
    for (nth, (path, bytes)) in writes.iter().enumerate() {
        File::create(staged(nth))
            .and_then(|mut file| file.write_all(bytes))
            .with_context(|| untouched(path))?;
    }
    let touched =
        writes.iter().map(|write| write.0).chain(changes.removed.iter().map(String::as_str));
    let nearest_folder = |path| {
        let folders = folders_of(path).map(|folder| root.join(folder));
        folders.take_while(|folder| folder.is_dir()).last()
    };
    let folders: BTreeSet<_> = touched.filter_map(nearest_folder).collect();
    folders.iter().try_for_each(|folder| check_writable(folder))?;

    for (nth, (path, _)) in writes.iter().enumerate() {
        put(&staged(nth), &root.join(path))
            .with_context(|| format!("cannot replace {path}. Mend the cause and publish again"))?;
        // Orphans go early, since one may lie where a new file or folder belongs.
        if nth == 0 {
            changes.removed.iter().try_for_each(|orphan| remove(root, orphan))?;
        }
    }
    Ok(())
}

/// Renames a staged file into place, where there may be no folder for it yet, or empty folders.
fn put(staged: &Path, place: &Path) -> std::io::Result<()> {
    if place.symlink_metadata().is_ok_and(|facts| facts.is_dir()) {
        let mut inside_out = walkdir::WalkDir::new(place).contents_first(true).into_iter();
        inside_out.try_for_each(|entry| fs::remove_dir(entry?.path()))?;
    }
    place.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(staged, place)
}

/// Removes a file, and then the folders that this leaves empty, short of the top-level one.
fn remove(root: &Path, path: &str) -> Result<()> {
    fs::remove_file(root.join(path))
        .with_context(|| format!("cannot remove {path}. Mend the cause and publish again"))?;
    let folders =
        Path::new(path).ancestors().skip(1).filter(|folder| folder.components().count() > 1);
    let _ = folders.into_iter().try_for_each(|folder| fs::remove_dir(root.join(folder)));
    Ok(())
}
