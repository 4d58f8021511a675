//! The report on reads, for one dataset.

use h5gauge_engine::{ReadsReport, Setup};
use h5gauge_model::text::{self, bytes, count, counted};
use h5gauge_model::{Evidence, Explanation};
use h5gauge_report::{Block, Document, charts};
use serde_json::{Value, json};

use super::{cause_block, cost_table, facts, merged};
use crate::flags::Reporting;
use crate::output::Report;

const COLUMNS: &str = "file dataset reader rdccNslots rdccNbytes rdccW0 evidence selections selectedBytes rawReads rawChunkReads \
                       rawBytes decodedBytes distinctChunks fewestReads peakCacheBytes causes";

pub(super) fn title(about: &Setup) -> String {
    match (&about.file, &about.dataset) {
        (Some(file), Some(dataset)) if dataset.is_empty() => {
            format!("An unnamed dataset in {file}")
        }
        (Some(file), Some(dataset)) => format!("{dataset} in {file}"),
        _ => format!("An array of {}", text::shape(&about.shape)),
    }
}

pub(super) fn array(about: &Setup) -> String {
    let array = format!("{} of {}", text::shape(&about.shape), about.datatype);
    let layout = match (&about.chunk_shape, about.filter_names.as_slice()) {
        (Some(chunk), _) => {
            let chunk_bytes = chunk.iter().product::<u64>() * about.element_bytes;
            format!("chunks of {} ({})", text::shape(chunk), bytes(chunk_bytes))
        }
        (None, []) => about.layout.name().into(),
        // An array can be described with a filter and no chunks, though it cannot be stored so.
        (None, filters) => return format!("{array}, yet to be chunked for {}", filters.join(", ")),
    };
    text::joined([array, layout].iter().chain(&about.filter_names), ", ")
}

pub(super) fn setup(report: &ReadsReport) -> Block {
    let (about, it) = (&report.about, &report.explanation);
    let pattern =
        text::shortened(about.patterns.first().map_or("", String::as_str), 70).into_owned();
    let cache =
        about.chunk_shape.as_ref().map(|_| ("Cache", format!("{} ({})", it.cache, about.reader)));
    facts(
        [
            ("Array", array(about)),
            ("Pattern", format!("{pattern}: {}", counted(it.selections, "selection"))),
        ]
        .into_iter()
        .chain(cache),
    )
}

pub(super) fn causes(explanation: &Explanation) -> impl Iterator<Item = Block> {
    explanation.causes.iter().map(|cause| cause_block(cause.cause.name(), cause.detail.clone()))
}

pub(super) fn pictures(explanation: &Explanation) -> Vec<Block> {
    let Some(pictures) =
        explanation.pictures.as_ref().filter(|pictures| !pictures.timeline.is_empty())
    else {
        return Vec::new();
    };
    let timeline =
        charts::timeline("Hits and misses, from the start", &[(String::new(), &pictures.timeline)]);
    let heat_map = charts::heat_map("Reads of each chunk", &pictures.heat_map);
    let timeline = timeline.with_note("Time runs across, and each chunk has a lane. Predicted.");
    vec![
        Block::Chart(timeline),
        Block::Chart(
            heat_map.with_note("The grid of chunks; a cell shows its most-read chunk. Predicted."),
        ),
    ]
}

impl Report for ReadsReport {
    fn document(&self, _: &Reporting) -> Document {
        let it = &self.explanation;
        let derived =
            |usual| if it.evidence == Evidence::Extrapolated { it.evidence } else { usual };
        let rows = [
            ("Raw reads", it.raw_reads.map(count), it.evidence),
            (
                "  of whole chunks",
                it.raw_chunk_reads
                    .filter(|whole| it.fewest_reads.is_some() && Some(*whole) != it.raw_reads)
                    .map(count),
                it.evidence,
            ),
            ("Fewest possible", it.fewest_reads.map(count), derived(Evidence::Inferred)),
            ("Selected", Some(bytes(it.selected_bytes)), derived(Evidence::Inferred)),
            ("Fetched", it.raw_bytes.map(bytes), it.evidence),
            (
                "Decoded",
                it.decoded_bytes.filter(|decoded| *decoded > 0).map(bytes),
                derived(Evidence::Inferred),
            ),
            (
                "Peak cache memory",
                it.fewest_reads.map(|_| bytes(it.peak_cache_bytes)),
                derived(Evidence::Predicted),
            ),
        ];
        let mut blocks = vec![Block::Lead(it.verdict.clone()), setup(self), cost_table(rows)];
        blocks.extend((!it.causes.is_empty()).then(|| Block::Heading("Causes".into())));
        blocks.extend(causes(it).chain(pictures(it)));
        blocks.extend(self.about.notes.iter().cloned().map(Block::Note));
        blocks.extend((!it.causes.is_empty()).then(|| {
            Block::Note("For the fix, give the same arguments to `h5gauge advise`.".into())
        }));
        Document { title: title(&self.about), blocks }
    }

    fn rows(&self) -> Vec<Value> {
        let causes: Vec<_> = self.explanation.causes.iter().map(|cause| cause.cause).collect();
        vec![merged(
            merged(json!(self), json!(self.explanation.cache)),
            json!({ "causes": causes }),
        )]
    }

    fn columns(&self) -> Vec<&str> {
        Self::csv_columns()
    }
}

/// A report that a trace has one of for each dataset.
pub(super) trait OfDataset: Report {
    fn reads(&self) -> Option<&ReadsReport>;

    fn notes(&self) -> &[String];

    fn csv_columns() -> Vec<&'static str>;
}

impl OfDataset for ReadsReport {
    fn reads(&self) -> Option<&ReadsReport> {
        Some(self)
    }

    fn notes(&self) -> &[String] {
        &self.about.notes
    }

    fn csv_columns() -> Vec<&'static str> {
        COLUMNS.split(' ').collect()
    }
}
