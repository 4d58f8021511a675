//! Studies of storage: one row for each file.

use h5gauge_model::Evidence::{Inferred, Measured};
use h5gauge_model::text::{self, count};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{DatasetStorage, Report};
use crate::checks::{check_cases, check_relative};
use crate::fixture::Array;
use crate::results::Field;
use crate::{Blame, Column, Detail, Grid, Problem, Results, Table};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "A study of storage")]
pub struct Spec {
    #[schemars(extend("const" = 1))]
    pub version: u32,
    #[schemars(extend("const" = "storage"))]
    pub kind: String,
    pub cases: Vec<Case>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub id: String,
    /// The array to generate...
    pub fixture: Option<Array>,
    /// ...or a file of your own, as a path from the study's folder.
    pub file: Option<String>,
}

pub(crate) fn check_files(cases: &[Case]) -> Result<(), Problem> {
    check_cases(cases.iter().map(|case| &case.id))?;
    cases.iter().enumerate().try_for_each(|(nth, case)| {
        match (&case.fixture, &case.file) {
            (Some(array), None) => array.check().and_then(|()| array.check_size()).at("fixture"),
            (None, Some(file)) => check_relative("file", file),
            _ => Err(Problem::new("id", "give this case either `fixture` or `file`")),
        }
        .at(nth)
        .at("cases")
    })
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Observation {
    pub case: String,
    /// Of the whole file.
    pub sha256: String,
    pub report: Report,
}

/// Something of the file's only dataset. Empty if it has several.
fn of_only(observation: &Observation, cell: fn(&DatasetStorage) -> Option<String>) -> Value {
    json!(if let [only] = &observation.report.datasets[..] { cell(only) } else { None })
}

fn three_decimals(ratio: Option<f64>) -> Value {
    json!(ratio.map(|ratio| (ratio * 1000.0).round() / 1000.0))
}

#[rustfmt::skip]
const FIELDS: &[Field<Observation>] = &[
    (Column::text("case", "The case's id in study.toml."), |o| json!(o.case)),
    (Column::text("chunkShape", "The shape of a chunk."), |o| of_only(o, |d| d.chunk_shape.as_deref().map(text::shape))),
    (Column::text("filters", "The filters, in the order that they are applied."), |o| of_only(o, |d| Some(d.filter_names.join(" ")))),
    (Column::number("nominalBytes", "Elements times the size of one.").by(Inferred), |o| json!(o.report.totals.nominal_bytes)),
    (Column::number("storedBytes", "Raw data in the file, after filters.").by(Measured), |o| json!(o.report.totals.stored_bytes)),
    (Column::number("fileBytes", "The size of the file.").by(Measured), |o| json!(o.report.file_bytes)),
    (Column::number("compressionRatio", "Nominal over stored bytes: the ratio that most tools print.").by(Inferred), |o| three_decimals(o.report.totals.compression_ratio)),
    (Column::number("filterRatio", "Bytes that went into the filters over bytes that came out.").by(Inferred), |o| three_decimals(o.report.totals.filter_ratio)),
    (Column::number("overheadRatio", "The size of the file over the stored bytes.").by(Inferred), |o| three_decimals(o.report.totals.overhead_ratio)),
    (Column::number("chunkCount", "Chunks stored.").by(Measured), |o| json!(o.report.totals.chunk_count)),
    (Column::number("paddingBytes", "Uncompressed bytes of stored chunks that lie outside the array.").by(Inferred), |o| json!(o.report.totals.padding_bytes)),
    (Column::number("indexBytes", "Bytes of chunk index.").by(Measured), |o| json!(o.report.space.chunk_indexes)),
    (Column::number("heapBytes", "Bytes of global heap, where variable-length data lies.").by(Measured), |o| json!(o.report.space.global_heap)),
    (Column::number("structureBytes", "Bytes of object headers, groups and superblock.").by(Measured), |o| json!(o.report.space.object_headers + o.report.space.groups + o.report.space.superblock)),
    (Column::number("deadBytes", "Bytes that are free or that nothing refers to.").by(Inferred), |o| json!(o.report.space.free_space + o.report.space.unreferenced)),
    (Column::text("findings", "What `h5gauge storage` finds, largest first.").by(Inferred), |o| json!(text::joined(o.report.findings.iter().map(|f| <&str>::from(f.finding)), " "))),
];

pub(crate) fn tabulate(observations: &[Observation]) -> Results {
    let table = Table::of(FIELDS, observations);
    let file = |o: &Observation| json!({ "case": o.case, "fileBytes": o.report.file_bytes, "sha256": o.sha256 });
    Results {
        evidence_type: "measured-file-storage",
        published: table.names(),
        table,
        key: vec!["case"],
        fixture: json!({ "files": observations.iter().map(file).collect::<Vec<_>>() }),
        details: observations.iter().map(detail).collect(),
    }
}

fn detail(observation: &Observation) -> Detail {
    let report = &observation.report;
    let mut facts = vec![("SHA-256 of the file", observation.sha256.clone())];
    facts.extend(
        report
            .findings
            .iter()
            .take(5)
            .map(|finding| (finding.finding.title(), finding.message.clone())),
    );
    let (heap, values) =
        (report.space.global_heap, report.datasets.iter().map(|it| it.heap_bytes).sum());
    if 0 < values && values < heap {
        let [heap, values] = [heap, values].map(text::bytes);
        let words = format!(
            "The heap takes {heap} of the file. The datasets' values fill {values} of that; the rest is the heap's own headers, its spare room and any attributes."
        );
        facts.push(("Global heap", words));
    }
    let parts = report.space.parts().map(|(name, bytes)| vec![name.to_owned(), count(bytes)]);
    let steps = Some(Grid::new(&["Part of the file", ">Bytes"], parts));
    Detail { facts, steps, timeline: Vec::new(), byte_map: Some(report.byte_map.clone()) }
}
