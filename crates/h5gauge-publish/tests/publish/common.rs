//! A copy of the frozen workspace, in a folder that also has room outside it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use h5gauge_publish::{self as publish, Artifacts, Lock, Workspace};

pub(crate) const ABOUT: &str = "research/hdf5-chunk-cache-reads/about.toml";
pub(crate) const ARTICLE: &str = "research/hdf5-chunk-cache-reads/analysis.md";
pub(crate) const CSV: &str = "data/datasets/hdf5-chunk-cache-reads.csv";
pub(crate) const INDEX: &str = "site/public/index.html";
pub(crate) const MANIFEST: &str = "data/manifest.json";
pub(crate) const PAGE: &str = "site/public/analyses/hdf5-chunk-cache-reads/index.html";

pub(crate) struct Folder(tempfile::TempDir);

fn files_under(top: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = walkdir::WalkDir::new(top).into_iter().flatten();
    let file = |entry: walkdir::DirEntry| {
        let path = entry.path().strip_prefix(top).unwrap().to_str().unwrap().to_owned();
        (path, fs::read(entry.path()).unwrap())
    };
    entries.filter(|entry| entry.file_type().is_file()).map(file).collect()
}

impl Folder {
    pub(crate) fn empty() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir(folder.root()).unwrap();
        folder
    }

    pub(crate) fn unpublished() -> Self {
        let folder = Self::empty();
        let frozen = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen");
        files_under(&frozen).iter().for_each(|(path, bytes)| folder.write(path, bytes));
        folder
    }

    pub(crate) fn published() -> Self {
        let folder = Self::unpublished();
        folder.publish().unwrap();
        folder
    }

    pub(crate) fn root(&self) -> PathBuf {
        self.0.path().join("workspace")
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.root().join(file)
    }

    pub(crate) fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub(crate) fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), bytes).unwrap();
    }

    pub(crate) fn append(&self, file: &str, text: &str) {
        self.write(file, self.read(file) + text);
    }

    #[track_caller]
    pub(crate) fn has(&self, file: &str, parts: &[&str]) {
        let text = self.read(file);
        parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
    }

    pub(crate) fn dataset(&self) -> serde_json::Value {
        serde_json::from_str(&self.read(&CSV.replace(".csv", ".json"))).unwrap()
    }

    pub(crate) fn warnings(&self) -> String {
        self.render().unwrap().warnings().collect()
    }

    /// Replaces the first `old`, and returns the number of its line.
    #[track_caller]
    pub(crate) fn edit(&self, file: &str, old: &str, new: &str) -> usize {
        let text = self.read(file);
        let (before, after) = text.split_once(old).unwrap();
        self.write(file, [before, new, after].concat());
        before.matches('\n').count() + 1
    }

    /// Moves a folder out of the workspace, or makes one there, and leaves a link to it.
    pub(crate) fn link_outside(&self, folder: &str) {
        let outside = self.0.path().join("outside");
        fs::create_dir_all(self.path(folder)).unwrap();
        fs::rename(self.path(folder), &outside).unwrap();
        std::os::unix::fs::symlink(outside, self.path(folder)).unwrap();
    }

    /// Those outside the workspace too.
    pub(crate) fn files(&self) -> BTreeMap<String, Vec<u8>> {
        files_under(self.0.path())
    }

    pub(crate) fn render(&self) -> Result<Artifacts> {
        let workspace = Workspace::load(&self.root())?;
        publish::render(&workspace, &publish::committed_traces(&workspace)?)
    }

    pub(crate) fn publish(&self) -> Result<String> {
        Ok(publish::write(&Lock::acquire(&self.root())?, &self.render()?)?.to_string())
    }

    pub(crate) fn verifies(&self) -> bool {
        publish::compare(&self.root(), &self.render().unwrap(), false).unwrap().passed()
    }

    /// Asserts that publishing fails with each of `words`, and changes nothing.
    #[track_caller]
    pub(crate) fn refuses(&self, words: &[&str]) -> String {
        let before = self.files();
        let error = format!("{:#}", self.publish().unwrap_err());
        words.iter().for_each(|word| assert!(error.contains(word), "no {word:?} in:\n{error}"));
        assert!(self.files() == before, "something changed before:\n{error}");
        error
    }
}
