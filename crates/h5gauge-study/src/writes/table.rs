//! What a study of writes observes, and its table.

use h5gauge_model::Evidence::{Inferred, Measured, Predicted};
use h5gauge_model::text::{self, count};
use h5gauge_model::{CacheSettings, Reader};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::results::Field;
use crate::{Column, Detail, Results, Table};

/// What is measured is `None` in a run that is only predicted.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub case: String,
    pub pattern: String,
    pub reader: Reader,
    pub shape: Vec<u64>,
    pub chunk_shape: Vec<u64>,
    pub filter: String,
    pub flush_every: Option<u64>,
    pub swmr: bool,
    pub cache: CacheSettings,
    pub selections: u64,
    pub fewest_writes: u64,
    pub raw_writes: Option<u64>,
    pub raw_reads: Option<u64>,
    pub predicted_writes: Option<u64>,
    pub predicted_reads: Option<u64>,
    pub encoded_bytes: Option<u64>,
    pub file_bytes: Option<u64>,
    pub dead_bytes: Option<u64>,
    pub causes: Vec<String>,
}

#[rustfmt::skip]
const FIELDS: &[Field<Run>] = &[
    (Column::text("case", "The case's id in study.toml."), |run| json!(run.case)),
    (Column::number("flushEvery", "Writes between two flushes. Empty if there is no flush."), |run| json!(run.flush_every)),
    (Column::number("rawWrites", "Requests to write raw data that reached the file driver.").by(Measured), |run| json!(run.raw_writes)),
    (Column::number("fewestWrites", "Chunks that the selections touch: the fewest writes possible.").by(Inferred), |run| json!(run.fewest_writes)),
    (Column::number("rawReads", "Requests that read raw data back.").by(Measured), |run| json!(run.raw_reads)),
    (Column::number("deadBytes", "Bytes of that file that are free, or that nothing refers to.").by(Measured), |run| json!(run.dead_bytes)),
    (Column::number("fileBytes", "The size of the file once it is closed.").by(Measured), |run| json!(run.file_bytes)),
    (Column::number("encodedBytes", "Filtered chunks written, times the uncompressed size of a chunk.").by(Inferred), |run| json!(run.encoded_bytes)),
    (Column::number("predictedWrites", "Requests to write raw data by h5gauge's model of the cache.").by(Predicted), |run| json!(run.predicted_writes)),
    (Column::number("predictedReads", "Requests that read raw data back by that model.").by(Predicted), |run| json!(run.predicted_reads)),
    (Column::text("causes", "The causes that the model names.").by(Predicted), |run| json!(run.causes.join(" "))),
    (Column::text("shape", "The shape that the array ends with."), |run| json!(text::shape(&run.shape))),
    (Column::text("chunks", "The shape of a chunk."), |run| json!(text::shape(&run.chunk_shape))),
    (Column::number("rdccNslots", "Slots in the chunk cache's hash table."), |run| json!(run.cache.nslots)),
    (Column::number("rdccNbytes", "Bytes of uncompressed chunks that the cache may hold."), |run| json!(run.cache.nbytes)),
    (Column::number("selections", "Calls to write to the dataset."), |run| json!(run.selections)),
];

pub(crate) fn tabulate(runs: &[Run]) -> Results {
    let swept = |setting: fn(&Run) -> Option<u64>| {
        runs.windows(2).any(|it| it[0].case == it[1].case && setting(&it[0]) != setting(&it[1]))
    };
    let mut key = vec!["case"];
    key.extend(swept(|run| run.flush_every).then_some("flushEvery"));
    key.extend(swept(|run| Some(run.cache.nslots)).then_some("rdccNslots"));
    key.extend(swept(|run| Some(run.cache.nbytes)).then_some("rdccNbytes"));
    let table = Table::of(FIELDS, runs);
    let array = |run: &Run| json!({ "shape": run.shape, "chunkShape": run.chunk_shape, "filter": run.filter });
    Results {
        evidence_type: match runs.iter().any(|run| run.raw_writes.is_some()) {
            true => "measured-library-writes",
            false => "predicted-library-writes",
        },
        published: table.names(),
        table,
        key,
        fixture: json!(runs.first().map(array)),
        details: runs.iter().map(detail).collect(),
    }
}

fn detail(run: &Run) -> Detail {
    let [shape, chunks] = [&run.shape, &run.chunk_shape].map(|lengths| text::shape(lengths));
    let swmr = if run.swmr { ", under SWMR" } else { "" };
    let mut facts = vec![
        ("Array", format!("{shape} in chunks of {chunks}, filter {}{swmr}", run.filter)),
        ("Cache", format!("{} ({})", run.cache, run.reader.name())),
        ("Selections", format!("{}, in the order {}", count(run.selections), run.pattern)),
    ];
    let counts = [
        ("Raw writes, measured", run.raw_writes),
        ("Raw writes, predicted", run.predicted_writes),
        ("Chunks read back, measured", run.raw_reads),
        ("Dead bytes, measured", run.dead_bytes),
    ];
    facts.extend(counts.into_iter().filter_map(|(name, figure)| Some((name, count(figure?)))));
    facts.extend((!run.causes.is_empty()).then(|| ("Causes", run.causes.join(", "))));
    Detail { facts, ..Detail::default() }
}
