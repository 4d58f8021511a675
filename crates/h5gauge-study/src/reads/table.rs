//! The table of a study of reads.

use h5gauge_model::Evidence::{Inferred, Measured, Predicted};
use h5gauge_model::Tick;
use h5gauge_model::text::{self, coordinate, count};
use serde_json::{Value, json};

use super::{Observations, Run, Spec, TracedSelection};
use crate::results::Field;
use crate::{ByteMap, Column, Detail, Grid, Results, Table, cell_text};

/// A measured column is empty in a row that is only predicted.
fn measured(run: &Run, number: u64) -> Value {
    json!((run.evidence == Measured).then_some(number))
}

#[rustfmt::skip]
pub(super) const FIELDS: &[Field<Run>] = &[
    (Column::number("repetition", "Which run of the case this is, from 1."), |run| json!(run.repetition)),
    (Column::text("case", "The case's id in study.toml."), |run| json!(run.case)),
    (Column::text("order", "The pattern that decides the order of the selections."), |run| json!(run.pattern)),
    (Column::text("reader", "The library whose defaults and rules apply."), |run| json!(run.reader)),
    (Column::text("shape", "The shape of the array."), |run| json!(text::shape(&run.shape))),
    (Column::number("rdccNslots", "Slots in the chunk cache's hash table."), |run| json!(run.cache.nslots)),
    (Column::number("rdccNbytes", "Bytes of uncompressed chunks that the cache may hold."), |run| json!(run.cache.nbytes)),
    (Column::number("rdccW0", "How far eviction prefers fully read chunks, from 0 to 1."), |run| json!(run.cache.w0)),
    (Column::number("selections", "Calls to read from the dataset."), |run| json!(run.counts.selections)),
    (Column::number("scalarSelections", "Calls to read from the dataset, each for one element."), |run| json!(run.counts.selections)),
    (Column::number("selectedBytes", "Bytes that those calls asked for."), |run| json!(run.counts.selected_bytes)),
    (Column::number("distinctChunks", "Stored chunks that the selections touch: the fewest reads possible.").by(Inferred), |run| json!(run.distinct_chunks)),
    (Column::number("rawReads", "Requests for raw data that reached the file driver.").by(Measured), |run| measured(run, run.counts.raw_reads)),
    (Column::number("rawBytes", "Bytes in the requests for raw data.").by(Measured), |run| measured(run, run.counts.raw_bytes)),
    (Column::number("rawChunkReads", "Requests at the file driver that match a stored chunk exactly.").by(Measured), |run| measured(run, run.counts.raw_chunk_reads)),
    (Column::number("rawChunkBytes", "Bytes in the requests that match a stored chunk.").by(Measured), |run| measured(run, run.counts.raw_chunk_bytes)),
    (Column::number("filterCalls", "Times that the filter pipeline decoded a chunk.").by(Measured), |run| json!(run.filter_calls)),
    (Column::number("predictedReads", "Requests for raw data by h5gauge's model of the cache.").by(Predicted), |run| json!(run.predicted_reads)),
    (Column::number("lruReads", "Chunks that a textbook least-recently-used cache of that size would fetch.").by(Predicted), |run| json!(run.lru_reads)),
    (Column::number("chunkDecodeBytesInferred", "Filtered chunks read, times the uncompressed size of a chunk.").by(Inferred), |run| json!(run.counts.decoded_bytes)),
    (Column::text("causes", "The causes that the model names.").by(Predicted), |run| json!(run.causes.join(" "))),
];

const DEFAULT_COLUMNS: &str = "repetition case order rdccNslots rdccNbytes rdccW0 selections distinctChunks \
                               rawReads predictedReads rawBytes chunkDecodeBytesInferred";

pub(crate) fn tabulate(spec: &Spec, observations: &Observations) -> Results {
    let runs = &observations.runs;
    let mut key = vec!["case"];
    let swept = |setting: fn(&Run) -> u64| {
        runs.windows(2)
            .any(|pair| pair[0].case == pair[1].case && setting(&pair[0]) != setting(&pair[1]))
    };
    key.extend(swept(|run| run.cache.nslots).then_some("rdccNslots"));
    key.extend(swept(|run| run.cache.nbytes).then_some("rdccNbytes"));
    key.extend((spec.repetitions > 1).then_some("repetition"));

    let byte_map = observations.file_bytes.filter(|_| !observations.fixture.chunks.is_empty()).map(
        |file_bytes| {
            let mut map = ByteMap::new(file_bytes);
            observations
                .fixture
                .chunks
                .iter()
                .for_each(|chunk| map.add_raw_data(chunk.offset, chunk.stored_bytes));
            map
        },
    );
    let reads_first_fixture = |run: &Run| {
        let fixture_of = |id: &str| {
            spec.cases.iter().find(|case| case.id == id).map(|case| spec.fixture_of(case))
        };
        fixture_of(&run.case) == fixture_of(&runs[0].case)
    };
    let detail = |run| Detail {
        byte_map: byte_map.clone().filter(|_| reads_first_fixture(run)),
        ..detail(run)
    };
    Results {
        evidence_type: if runs.iter().any(|run| run.evidence == Measured) {
            "measured-library-reads"
        } else {
            "predicted-library-reads"
        },
        table: Table::of(FIELDS, runs),
        published: spec
            .columns
            .clone()
            .unwrap_or_else(|| DEFAULT_COLUMNS.split(' ').map(Into::into).collect()),
        key,
        fixture: json!(observations.fixture),
        details: runs.iter().map(detail).collect(),
    }
}

fn detail(run: &Run) -> Detail {
    let mut facts = vec![
        ("Array", text::shape(&run.shape)),
        ("Cache", format!("{} ({})", run.cache, run.reader.name())),
        ("Selections", format!("{}, in the order {}", count(run.counts.selections), run.pattern)),
        ("Raw reads", format!("{}, {}", count(run.counts.raw_reads), run.evidence.name())),
    ];
    facts.extend(
        run.filter_calls.map(|calls| ("Filter calls", format!("{}, measured", count(calls)))),
    );
    facts.extend((!run.causes.is_empty()).then(|| ("Causes", run.causes.join(", "))));

    let titles =
        [">Step", "Selection", ">First value", "Raw reads", ">Metadata reads", ">Filter calls"];
    let steps = (1..).zip(&run.selections).map(|(nth, step)| step_row(nth, step));
    let ticks = run.selections.iter().flat_map(|step| {
        let was_read =
            |chunk: &Vec<u64>| step.raw_reads.iter().any(|read| read.chunk.as_ref() == Some(chunk));
        step.chunks.iter().map(move |chunk| Tick { chunk: chunk.clone(), miss: was_read(chunk) })
    });
    let steps = (!run.selections.is_empty()).then(|| Grid::new(&titles, steps));
    Detail { facts, steps, timeline: ticks.collect(), byte_map: None }
}

fn step_row(nth: u64, step: &TracedSelection) -> Vec<String> {
    let reads = match &step.raw_reads[..] {
        [] => "none".to_owned(),
        [read] => {
            let chunk = read.chunk.as_ref().map(|chunk| format!(", chunk {}", coordinate(chunk)));
            format!(
                "{} B at {}{}",
                count(read.bytes),
                count(read.offset),
                chunk.unwrap_or_default()
            )
        }
        many => format!(
            "{} reads, {} B",
            count(many.len() as u64),
            count(many.iter().map(|read| read.bytes).sum())
        ),
    };
    let calls = step.filter_calls.map(count).unwrap_or_default();
    vec![
        count(nth),
        format!("[{}]", step.select),
        cell_text(&step.value),
        reads,
        count(step.metadata_reads.len() as u64),
        calls,
    ]
}
