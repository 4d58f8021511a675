//! The storage report, with the filters that were tried.

use h5gauge_engine::filters::{FilterReport, Trial, Tried};
use h5gauge_file::storage::DatasetStorage;
use h5gauge_model::Evidence;
use h5gauge_model::text::{bytes, counted};
use h5gauge_report::{Block, Document, Grid};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{merged, more, room};
use crate::flags::Reporting;
use crate::output::Report;

pub(crate) struct FiltersView(pub(crate) FilterReport);

impl FiltersView {
    fn datasets(&self) -> impl Iterator<Item = (&DatasetStorage, &Tried)> {
        self.0.storage.datasets.iter().zip(&self.0.datasets)
    }

    /// What `--filter auto` would save.
    fn saving(&self) -> Block {
        let (mut count, mut saved) = (0, 0);
        for (dataset, tried) in self.datasets() {
            let saving = tried
                .best()
                .map_or(0, |best| dataset.stored_bytes.saturating_sub(best.estimated_bytes));
            (count, saved) = (count + u64::from(saving > 0), saved + saving);
        }
        if count == 0 {
            return Block::Text("No filter that needs no plugin would save a twentieth of any dataset that was tried.".into());
        }
        Block::Finding {
            title: format!("About {} can be saved, with no plugin", bytes(saved)),
            lines: vec![format!(
                "This takes the best such filter for {}.",
                counted(count, "dataset")
            )],
            code: Some(self.0.command.clone()),
        }
    }
}

impl Serialize for FiltersView {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let datasets: Vec<_> =
            self.datasets().map(|(it, tried)| merged(json!(it), json!(tried))).collect();
        merged(json!(self.0.storage), json!({ "datasets": datasets })).serialize(out)
    }
}

impl Report for FiltersView {
    fn document(&self, reporting: &Reporting) -> Document {
        let mut document = self.0.storage.document(reporting);
        if self.0.command.is_empty() {
            return document;
        }
        let blocks = &mut document.blocks;
        blocks.extend([Block::Heading("Filters".into()), self.saving()]);

        let (mut tried, untried): (Vec<_>, Vec<_>) =
            self.datasets().partition(|(_, it)| !it.trials.is_empty());
        tried.sort_by_key(|(dataset, _)| std::cmp::Reverse(dataset.stored_bytes));
        let shown = room(reporting, 2);
        blocks.extend(tried.iter().take(shown).flat_map(|(dataset, tried)| trials(dataset, tried)));
        blocks.extend(more(tried.len(), shown, "dataset"));
        let largest = untried.iter().max_by_key(|(dataset, _)| dataset.charged_bytes());
        blocks.extend(largest.map(|(dataset, tried)| {
            Block::Note(format!(
                "Not tried: {}. The largest is {}: {}.",
                counted(untried.len() as u64, "dataset"),
                dataset.path,
                tried.not_tried.as_deref().unwrap_or_default()
            ))
        }));
        document
    }

    fn rows(&self) -> Vec<Value> {
        let rows = self.datasets().flat_map(|(dataset, tried)| {
            let about = json!({ "file": self.0.storage.file, "path": dataset.path, "storedBytes": dataset.stored_bytes });
            tried.trials.iter().map(move |trial| merged(about.clone(), json!(trial)))
        });
        rows.collect()
    }

    fn columns(&self) -> Vec<&str> {
        "file path storedBytes filter estimatedBytes evidence decodedBytesPerSecond needsPlugin pluginFor".split(' ').collect()
    }
}

fn trials(dataset: &DatasetStorage, tried: &Tried) -> Vec<Block> {
    let mut sorted: Vec<&Trial> = tried.trials.iter().collect();
    sorted.sort_by_key(|trial| trial.estimated_bytes);
    let row = |trial: &&Trial| {
        let is_best = tried.best().is_some_and(|best| best.filter == trial.filter);
        vec![
            format!("{}{}", trial.filter, if is_best { " (auto)" } else { "" }),
            bytes(trial.estimated_bytes),
            format!(
                "{:.0}%",
                100.0 * trial.estimated_bytes as f64 / dataset.stored_bytes.max(1) as f64
            ),
            format!("{}/s", bytes(trial.decoded_bytes_per_second)),
            trial.plugin_for.clone().unwrap_or_else(|| "nobody".into()),
        ]
    };
    let is_whole = sorted.iter().all(|trial| trial.evidence == Evidence::Measured);
    let (how, which) = match is_whole {
        true => ("measured on all of it", "Every value"),
        false => ("extrapolated from a sample", "Every value in the sample"),
    };
    let mut blocks = vec![
        Block::Heading(format!("{}, now {}: {how}", dataset.path, bytes(dataset.stored_bytes))),
        Block::Table(Grid::new(
            &["filter", ">size", ">of now", ">decodes", "who needs a plugin"],
            sorted.iter().map(row),
        )),
    ];
    blocks.extend(tried.narrower_type.as_ref().map(|narrower| {
        Block::Text(format!(
            "{which} fits {}, which takes {} before any filter, where {} takes {}. Only the program that writes the file can change that.",
            narrower.name,
            bytes(narrower.nominal_bytes),
            dataset.datatype,
            bytes(dataset.nominal_bytes)
        ))
    }));
    blocks
}
