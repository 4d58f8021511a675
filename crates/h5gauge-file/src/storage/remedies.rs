//! Gives each finding that a rewrite would mend its `h5gauge repack` command.

use std::collections::{HashMap, HashSet};

use h5gauge_model::text::printable;

use super::{DatasetStorage, Finding, FindingKind, Report};
use crate::filter::SCALE_OFFSET;
use crate::rewrite::{Command, Holding};
use crate::{Dataset, Link, Name};

/// Tiny chunks grow to about this, which costs little more to read than any one request does.
const AMPLE_CHUNK_BYTES: u64 = 64 << 10;

/// A dataset that can still grow gets no smaller chunks, or their index would soon outweigh them.
const LEAST_GROWING_BYTES: u64 = 2 << 10;

/// What `repack` can do for a file, as a walk of it has found.
pub struct Rewrites {
    /// The command with no flags, or why it would refuse the file.
    pub command: Result<Command, String>,
    /// The datasets whose layout it cannot change.
    fixed: HashSet<String>,
    /// For each dataset that can grow, the first axis along which it can.
    growing: HashMap<String, usize>,
    /// What `--unchunk-small` would save.
    unchunked_bytes: u64,
    /// The version 1 B-trees of the other datasets.
    old_index_bytes: u64,
}

impl Rewrites {
    pub fn new(command: Result<Command, String>) -> Self {
        let (fixed, growing) = Default::default();
        Self { command, fixed, growing, unchunked_bytes: 0, old_index_bytes: 0 }
    }

    fn refuse(&mut self, path: &str, reason: &str) {
        if self.command.is_ok() {
            self.command = Err(format!("{} cannot be copied: {reason}", printable(path)));
        }
    }

    pub fn add_links(&mut self, group: &Name, links: &[Link]) {
        if let Some((reason, link)) =
            links.iter().find_map(|it| Some((it.obstacle_to_copying()?, it)))
        {
            self.refuse(&group.join(&link.name).to_string(), &reason);
        }
    }

    /// For one that is chunked or external. `missing_filter` is one of its own that h5gauge lacks.
    pub fn add_dataset(
        &mut self,
        dataset: &Dataset,
        storage: &DatasetStorage,
        missing_filter: Option<String>,
    ) {
        let holding =
            Holding { stored_bytes: storage.stored_bytes, missing_filter, ..Holding::default() };
        if let Some(reason) = dataset.obstacle_to_copying(&holding) {
            self.refuse(&storage.path, &reason);
        }
        let is_fixed = dataset.obstacle_to_changing(&holding).is_some();
        self.fixed.extend(is_fixed.then(|| storage.path.clone()));
        self.growing.extend(dataset.growing_axis().map(|axis| (storage.path.clone(), axis)));
        match dataset
            .saving_if_unchunked(storage.stored_bytes + storage.index_bytes)
            .filter(|_| !is_fixed)
        {
            Some(saving) => self.unchunked_bytes += saving,
            None if storage.index_kind.as_deref() == Some("B-tree v1") => {
                self.old_index_bytes += storage.index_bytes
            }
            None => {}
        }
    }

    /// The command with no flags, if it can change this dataset's layout.
    pub fn for_dataset(&self, path: &str) -> Option<Command> {
        self.command.clone().ok().filter(|_| !self.fixed.contains(path))
    }

    pub fn offer_in(&self, report: &mut Report) {
        let datasets: HashMap<_, _> = report.datasets.iter().map(|it| (&it.path, it)).collect();
        for finding in &mut report.findings {
            let dataset = finding.dataset.as_ref().and_then(|path| datasets.get(path));
            match (finding.finding, &self.command) {
                (FindingKind::DeadSpace, Ok(command)) => finding.remedy = command.to_string(),
                (FindingKind::DeadSpace, Err(why)) => {
                    finding.message += &format!(" No command is given, since {why}.")
                }
                (_, Err(_)) => {}
                (_, Ok(command)) => {
                    let command = match dataset {
                        Some(dataset) => self.of_dataset(finding.finding, dataset),
                        None => self.of_file(finding, command.clone()),
                    };
                    finding.remedy.extend(command.map(|command| format!("\n{command}")));
                }
            }
        }
    }

    fn of_file(&self, finding: &mut Finding, command: Command) -> Option<Command> {
        let pays = |saving: u64| saving >= finding.bytes / 5;
        match finding.finding {
            FindingKind::PagePadding => Some(command.with("--drop-pages")),
            FindingKind::WideGroup => Some(command.with("--index-groups")),
            FindingKind::ManyObjects
                if pays(self.unchunked_bytes) && self.unchunked_bytes >= self.old_index_bytes =>
            {
                Some(command.with("--unchunk-small"))
            }
            FindingKind::ManyObjects if pays(self.old_index_bytes) => {
                finding.remedy += " Those that can grow must keep their chunks, and get a smaller index, which needs HDF5 1.10 or later.";
                Some(command.with("--unchunk-small --newer-indexes"))
            }
            _ => None,
        }
    }

    fn of_dataset(&self, kind: FindingKind, dataset: &DatasetStorage) -> Option<Command> {
        let (command, name) = (self.for_dataset(&dataset.path)?, Name::from(&*dataset.path));
        let (shape, chunk) = (dataset.shape.as_deref()?, dataset.chunk_shape.as_deref()?);
        let is_sparse = dataset.unwritten_bytes > dataset.nominal_bytes / 5;
        match kind {
            FindingKind::UselessFilter => Some(command.filter(Some(&name), "auto")),
            _ if dataset.filters.contains(&SCALE_OFFSET) => None,
            FindingKind::Padding => {
                let mut tight = fitted(chunk, shape);
                if let Some(&axis) = self.growing.get(&dataset.path) {
                    let bytes =
                        tight.iter().copied().fold(dataset.element_bytes, u64::saturating_mul);
                    let least = LEAST_GROWING_BYTES / (bytes / tight[axis]).max(1);
                    tight[axis] = tight[axis].max(least.min(chunk[axis]));
                }
                Some(command.chunks(&name, &tight))
            }
            // Larger chunks would store what lies between the ones that were written.
            FindingKind::TinyChunks if !is_sparse => Some(
                command.chunks(&name, &fitted(&grown(chunk, shape, dataset.element_bytes), shape)),
            ),
            _ => None,
        }
    }
}

/// The shortest chunk that covers the array in as many.
fn fitted(chunk: &[u64], shape: &[u64]) -> Vec<u64> {
    let along = |(chunk, whole): (&u64, &u64)| whole.div_ceil(whole.div_ceil(*chunk).max(1)).max(1);
    chunk.iter().zip(shape).map(along).collect()
}

/// Doubles each axis in turn, so that the chunk suits the same reads as before.
fn grown(chunk: &[u64], shape: &[u64], element_bytes: u64) -> Vec<u64> {
    let mut chunk = chunk.to_vec();
    for axis in (0..shape.len()).rev().cycle().take(16 * shape.len()) {
        let bytes = chunk.iter().copied().fold(element_bytes, u64::saturating_mul);
        if chunk[axis] < shape[axis] && bytes <= AMPLE_CHUNK_BYTES / 2 {
            chunk[axis] *= 2;
        }
    }
    chunk
}
