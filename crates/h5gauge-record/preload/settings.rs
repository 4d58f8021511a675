//! The settings of each `h5gauge run` around the program, and the log that tells it what they did.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::describe::Names;
use crate::format::{Input, Opened, Override, put, tag};
use crate::log::Log;

#[derive(Clone, Copy)]
pub(crate) struct Setting {
    /// One more than its position in its file.
    pub(crate) number: u64,
    pub(crate) cache: [u64; 3],
}

struct Run {
    /// An empty file name stands for any file.
    settings: BTreeMap<Names, Setting>,
    log: Log,
    /// Each setting's number, with each cache that it has been seen to end in.
    outcomes: BTreeSet<(u64, [u64; 3])>,
}

impl Run {
    fn setting_for(&self, names: &Names) -> Option<Setting> {
        let in_any_file = || Names { file: Vec::new(), dataset: names.dataset.clone() };
        self.settings.get(names).or_else(|| self.settings.get(&in_any_file())).copied()
    }
}

/// The outermost `run` first.
#[derive(Default)]
pub(crate) struct Settings(Vec<Run>);

impl Settings {
    pub(crate) fn add(&mut self, path: &Path, log: Log) {
        let bytes = std::fs::read(path).unwrap_or_default();
        let mut input = Input(&bytes);
        let mut settings = BTreeMap::new();
        for (number, it) in (1..).zip(std::iter::from_fn(|| Override::decode(&mut input))) {
            let names = Names { file: it.file, dataset: it.dataset };
            settings.entry(names).or_insert(Setting { number, cache: it.cache });
        }
        self.0.push(Run { settings, log, outcomes: BTreeSet::new() });
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The setting of the innermost `run` that has one.
    pub(crate) fn get(&self, names: &Names) -> Option<Setting> {
        self.0.iter().rev().find_map(|run| run.setting_for(names))
    }

    /// Tells each `run` that has a setting for this dataset which cache is in force, if that is news.
    pub(crate) fn report(&mut self, opened: &Opened) {
        let names = Names::of(opened);
        for run in &mut self.0 {
            let Some(Setting { number, .. }) = run.setting_for(&names) else { continue };
            if run.outcomes.insert((number, opened.cache)) {
                let mut record = Vec::new();
                put(&mut record, &[tag::OPEN, run.outcomes.len() as u64]);
                Opened { setting: number, ..opened.clone() }.encode(&mut record);
                run.log.append(&record);
            }
        }
    }

    pub(crate) fn forked(&mut self) {
        self.0.iter_mut().for_each(|run| run.log.start_again());
    }
}
