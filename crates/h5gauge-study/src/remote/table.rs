//! What a study of remote reads observes, and its table. It has no seconds.

use h5gauge_model::Evidence::{Measured, Predicted};
use h5gauge_model::remote::{Client, Settings};
use h5gauge_model::text::{self, bytes, counted};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::results::Field;
use crate::{Column, Detail, Results, Table};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub case: String,
    pub file: String,
    /// Of a file that is not generated.
    pub sha256: Option<String>,
    pub file_bytes: u64,
    pub page_bytes: Option<u64>,
    /// `None` for a listing.
    pub reads: Option<String>,
    pub name: Client,
    #[serde(flatten)]
    pub settings: Settings,
    pub driver_reads: u64,
    pub driver_bytes: u64,
    pub requests: u64,
    pub fetched_bytes: u64,
}

#[rustfmt::skip]
const FIELDS: &[Field<Run>] = &[
    (Column::text("case", "The case's id in study.toml."), |run| json!(run.case)),
    (Column::text("client", "A cache, or a product with its defaults."), |run| json!(run.name)),
    (Column::number("requests", "Requests for a range of bytes, by h5gauge's model of the client's cache.").by(Predicted), |run| json!(run.requests)),
    (Column::number("fetchedBytes", "The bytes that those requests fetch.").by(Predicted), |run| json!(run.fetched_bytes)),
    (Column::number("driverReads", "Reads that the library makes of the client: measured for metadata, and predicted for data.").by(Predicted), |run| json!(run.driver_reads)),
    (Column::number("driverBytes", "The bytes that those reads ask for.").by(Predicted), |run| json!(run.driver_bytes)),
    (Column::number("fileBytes", "The size of the file.").by(Measured), |run| json!(run.file_bytes)),
    (Column::text("file", "The file's name in study.toml."), |run| json!(run.file)),
    (Column::text("cache", "The client's kind of cache."), |run| json!(run.settings.cache)),
    (Column::number("blockBytes", "The block size of that cache."), |run| json!(run.settings.block_bytes)),
    (Column::number("pageBufferBytes", "The library's page buffer. Empty if there is none."), |run| json!(run.settings.page_buffer_bytes)),
];

pub(crate) fn tabulate(runs: &[Run]) -> Results {
    let is_swept = runs.windows(2).any(|it| (&it[0].case, it[0].name) == (&it[1].case, it[1].name));
    let file = |run: &Run| {
        let facts = json!({ "fileBytes": run.file_bytes, "pageBytes": run.page_bytes, "sha256": run.sha256 });
        (run.file.clone(), facts)
    };
    let table = Table::of(FIELDS, runs);
    Results {
        evidence_type: "predicted-remote-requests",
        published: table.names(),
        table,
        key: ["case", "client"].into_iter().chain(is_swept.then_some("blockBytes")).collect(),
        fixture: json!({ "files": runs.iter().map(file).collect::<Map<String, Value>>() }),
        details: runs.iter().map(detail).collect(),
    }
}

fn detail(run: &Run) -> Detail {
    let pages = run.page_bytes.map(|page| format!("in pages of {}", bytes(page)));
    let file = [run.file.clone(), bytes(run.file_bytes)].into_iter().chain(pages);
    let amount = |count, noun, length| format!("{} for {}", counted(count, noun), bytes(length));
    let facts = vec![
        ("File", text::joined(file, ", ")),
        ("Task", run.reads.clone().unwrap_or("List every key and attribute".into())),
        ("Cache", run.settings.to_string()),
        ("The library asks for", amount(run.driver_reads, "read", run.driver_bytes)),
        ("The client makes, predicted", amount(run.requests, "request", run.fetched_bytes)),
    ];
    Detail { facts, ..Detail::default() }
}
