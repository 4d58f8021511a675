//! `replications.json`: what a second implementation counted on other libraries.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use h5gauge_model::{Evidence, limits};
use h5gauge_report::csv::spreadsheet_safe;
use h5gauge_study::{Results, Source, cell_text, sha256};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::artifacts::pretty;
use crate::charts::Rows;
use crate::typed::read_source_up_to;

pub(crate) const FILE: &str = "replications.json";
pub(crate) const SCRIPT_PATH: &str = "/replicate.py";
const VERSION: u32 = 1;

/// It keeps what the script printed, so that each publish judges that against the rows of the day.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Record {
    schema_version: u32,
    source_sha256: String,
    runs: Vec<ScriptRun>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptRun {
    /// Such as "HDF5 1.14.6".
    pub library: String,
    /// Such as "h5py 3.15.0".
    pub program: String,
    /// The lines of the CSV.
    pub printed: Vec<String>,
}

/// A study that its script can repeat.
pub struct Replicable {
    /// From the workspace's root.
    pub study_path: String,
    pub record_path: String,
    pub script: &'static str,
    pub(crate) source_sha256: String,
}

impl Replicable {
    /// The text that belongs at `record_path`.
    pub fn record(&self, runs: Vec<ScriptRun>) -> Result<String> {
        pretty(&Record { schema_version: VERSION, source_sha256: self.source_sha256.clone(), runs })
    }
}

/// A run of `replicatePath` on another library.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Replication {
    library: String,
    program: String,
    /// Whether it gave every measured row, with the same cells.
    agrees: bool,
    rows_compared: usize,
    differences: Vec<Disagreement>,
}

#[derive(Serialize, JsonSchema)]
struct Disagreement {
    /// The row's number from 1, and what tells it from the others.
    row: usize,
    title: String,
    column: String,
    published: String,
    replicated: String,
}

type Cells = HashMap<String, String>;

impl Record {
    /// `None` if there is no record, and an error if it is not one of this `study.toml`.
    pub(crate) fn read(root: &Path, name: &str, study: &Source) -> Result<Option<Self>> {
        if !root.join(name).exists() {
            return Ok(None);
        }
        let text = read_source_up_to(&root.join(name), name, limits::BIBLIOGRAPHY_BYTES)?.text;
        let record: Self =
            serde_json::from_str(&text).map_err(|error| anyhow!("{name}: {error}"))?;
        ensure!(record.schema_version == VERSION, "{name}: it is of a later version");
        ensure!(record.source_sha256 == sha256(&study.text), "{name}: it is of another study.toml");
        Ok(Some(record))
    }

    /// A run that shares no measured row with the results proves nothing, and is left out.
    pub(crate) fn judge(&self, results: &Results) -> Vec<Replication> {
        let judged = self.runs.iter().map(|run| run.judge(results));
        judged.filter(|replication| replication.rows_compared > 0).collect()
    }
}

impl ScriptRun {
    fn judge(&self, results: &Results) -> Replication {
        let text = self.printed.join("\n");
        let mut printed: HashMap<String, Vec<Cells>> = HashMap::new();
        for cells in csv::Reader::from_reader(text.as_bytes()).deserialize::<Cells>().flatten() {
            printed.entry(cells.get("case").cloned().unwrap_or_default()).or_default().push(cells);
        }
        // The script leaves out whole cases, and keeps the order of the rest.
        let mut printed: HashMap<_, _> =
            printed.into_iter().map(|(case, rows)| (case, rows.into_iter())).collect();
        let is_measured = |row: &Map<String, Value>| {
            let mut columns = results.table.columns.iter();
            columns.any(|it| it.evidence == Some(Evidence::Measured) && !row[it.name].is_null())
        };
        let (rows, mut rows_compared, mut differences) = (Rows::of(results), 0, Vec::new());
        for (nth, row) in results.table.rows.iter().enumerate() {
            let Some(of_case) = printed.get_mut(&*spreadsheet_safe(&cell_text(&row["case"])))
            else {
                continue;
            };
            let cells = of_case.next();
            if !is_measured(row) {
                continue;
            }
            rows_compared += 1;
            let cells = cells.unwrap_or_else(|| [("case".into(), "no such row".into())].into());
            for column in &results.published {
                let Some(found) = cells.get(column).filter(|found| !equal(&row[column], found))
                else {
                    continue;
                };
                differences.push(Disagreement {
                    row: nth + 1,
                    title: rows.title(nth),
                    column: column.clone(),
                    published: cell_text(&row[column]),
                    replicated: found.clone(),
                });
            }
        }
        Replication {
            library: self.library.clone(),
            program: self.program.clone(),
            agrees: differences.is_empty(),
            rows_compared,
            differences,
        }
    }
}

fn equal(cell: &Value, printed: &str) -> bool {
    match cell.as_f64() {
        Some(number) => printed.parse() == Ok(number),
        None => spreadsheet_safe(&cell_text(cell)) == printed,
    }
}
