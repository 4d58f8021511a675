//! What a rewrite did, or would do.

use std::collections::BTreeMap;

use h5gauge_engine::repack::{Fixed, RepackReport, RepackedDataset, Rule, Stored};
use h5gauge_model::text::{self, bytes, counted, rounded};
use h5gauge_report::{Block, Document, Grid};
use serde_json::{Value, json};

use super::{cloud, facts, more, room, warnings};
use crate::flags::Reporting;
use crate::output::Report;

const COMPARED: &str =
    "Links, types, attributes, the targets of references and values were compared.";

impl Report for RepackReport {
    fn document(&self, reporting: &Reporting) -> Document {
        let (before, after) = (self.before.file_bytes, self.after.file_bytes);
        let sizes =
            format!("{}, from {}: {}", bytes(after), bytes(before), difference(before, after));
        let lead = match self.verified {
            true => format!(
                "Wrote {}, and proved that it holds the same. It takes {sizes}.",
                self.output
            ),
            false => format!("Nothing was written. {} would take about {sizes}.", self.output),
        };
        let mut blocks = vec![Block::Lead(lead)];
        blocks.extend(warnings(&self.warnings, reporting));
        blocks.extend(self.fixed.as_deref().map(|it| of_profile(it, self.verified)));
        blocks.extend(self.cloud.iter().flat_map(|it| cloud::blocks(it, &self.output)));

        let (mut changed, kept): (Vec<_>, Vec<_>) = self.datasets.iter().partition(|it| it.changed);
        changed.sort_by_key(|it| std::cmp::Reverse(it.before.stored_bytes));
        let shown = &changed[..changed.len().min(room(reporting, 12))];
        let has_gains = shown.iter().any(|it| it.gain.is_some());
        if !shown.is_empty() {
            let titles = ["dataset", "from", "to", ">before", ">after", ">times as fast"];
            let width = titles.len() - usize::from(!has_gains);
            let rows = shown.iter().map(|it| row(it).into_iter().take(width).collect());
            blocks.push(Block::Heading("New layouts, largest first".into()));
            blocks.push(Block::Table(Grid::new(&titles[..width], rows)));
            blocks.extend(more(changed.len(), shown.len(), "dataset"));
        }
        let groups = self.indexed_groups.len() as u64;
        let groups = (groups > 0).then(|| ("Indexed", counted(groups, "group")));
        let rest: Vec<_> = unchanged(&kept).into_iter().chain(groups).collect();
        blocks.extend((!rest.is_empty()).then(|| facts(rest)));

        let is_undecoded =
            |it: &&RepackedDataset| it.before.filter != "none" && it.before.stored_bytes > 0;
        let method = match (self.verified, kept.iter().any(is_undecoded)) {
            (true, true) => format!(
                "{COMPARED} Chunks that keep their layout were compared as stored, so one that was corrupt still is: `h5gauge check --deep` decodes them."
            ),
            (true, false) => COMPARED.into(),
            (false, _) => "The new sizes are extrapolated from a sample.".into(),
        };
        let gain = if has_gains {
            " How much faster is predicted: what the reads cost before, over what they cost after."
        } else {
            ""
        };
        blocks.push(Block::Note(format!("{method}{gain}")));
        Document { title: self.file.clone(), blocks }
    }

    fn rows(&self) -> Vec<Value> {
        let row = |it: &RepackedDataset| {
            json!({
                "file": self.file,
                "output": self.output,
                "path": it.path,
                "changed": it.changed,
                "chunkShapeBefore": it.before.chunk_shape,
                "chunkShapeAfter": it.after.chunk_shape,
                "filterBefore": it.before.filter,
                "filterAfter": it.after.filter,
                "storedBytesBefore": it.before.stored_bytes,
                "storedBytesAfter": it.after.stored_bytes,
                "evidence": it.after.evidence,
                "gain": it.gain,
                "leftBecause": it.left_because,
                "verified": self.verified,
            })
        };
        self.datasets.iter().map(row).collect()
    }

    fn columns(&self) -> Vec<&str> {
        "file output path changed chunkShapeBefore chunkShapeAfter filterBefore filterAfter storedBytesBefore \
         storedBytesAfter evidence gain leftBecause verified"
            .split(' ')
            .collect()
    }
}

fn of_profile(fixed: &[Fixed], is_done: bool) -> Block {
    if fixed.is_empty() {
        return Block::Text("Nothing in it had to be fixed for the profile.".into());
    }
    let line = |Fixed { finding, datasets }: &Fixed| {
        let names = match &datasets[..] {
            [first, _, _, ..] => {
                format!("{} like {first}", counted(datasets.len() as u64, "dataset"))
            }
            few => few.join(" and "),
        };
        let words = match finding {
            Rule::Cmip7Metadata => "every chunk index before the first chunk".into(),
            Rule::Cmip7Time => format!("one chunk for {names}"),
            Rule::Cmip7Chunks => format!("chunks of about 4 MiB, or one chunk, for {names}"),
            Rule::ScatteredMetadata => "the headers, groups and attributes at the start".into(),
            Rule::SmallChunks => format!("larger chunks for {names}"),
        };
        format!("{finding}: {words}.")
    };
    let title = if is_done { "Fixed" } else { "Would fix" };
    Block::Finding { title: title.into(), lines: fixed.iter().map(line).collect(), code: None }
}

fn difference(before: u64, after: u64) -> String {
    let ratio = after as f64 / before.max(1) as f64;
    match ratio {
        2.0.. => format!("{} times as much", rounded(ratio)),
        1.005.. => format!("{:.0}% more", 100.0 * (ratio - 1.0)),
        0.995.. => "about the same".into(),
        _ => format!("{:.0}% less", (100.0 * (1.0 - ratio)).min(99.0)),
    }
}

fn layout(stored: &Stored) -> String {
    let layout = stored.chunk_shape.as_deref().map_or(stored.layout.name().into(), text::shape);
    if stored.filter == "none" { layout } else { format!("{layout} {}", stored.filter) }
}

fn row(it: &RepackedDataset) -> [String; 6] {
    let size = |stored: &Stored| bytes(stored.stored_bytes.saturating_add(stored.index_bytes));
    let gain = it.gain.map(rounded).unwrap_or_default();
    [
        it.path.clone(),
        layout(&it.before),
        layout(&it.after),
        size(&it.before),
        size(&it.after),
        gain,
    ]
}

/// How many datasets keep their layout, for each reason.
fn unchanged(datasets: &[&RepackedDataset]) -> Vec<(&'static str, String)> {
    let mut by_reason: BTreeMap<Option<&str>, Vec<&str>> = BTreeMap::new();
    for dataset in datasets {
        by_reason.entry(dataset.left_because.as_deref()).or_default().push(&dataset.path);
    }
    let line = |(reason, paths): (Option<&str>, Vec<&str>)| match (reason, paths.len() as u64) {
        (None, count) => ("Unchanged", counted(count, "dataset")),
        (Some(reason), 1) => ("Passed over", format!("{}: {reason}", paths[0])),
        (Some(reason), count) => {
            ("Passed over", format!("{} like {}: {reason}", counted(count, "dataset"), paths[0]))
        }
    };
    by_reason.into_iter().map(line).collect()
}
