//! Studies of attributes: one row for each encoding and reader.

use h5gauge_file::attrs::OBSERVED;
use h5gauge_model::Evidence;
use h5gauge_report::charts::Tone;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Encoding, Facts, READERS, Seen, Verdict};
use crate::checks::check_cases;
use crate::results::Field;
use crate::{Blame, Column, Detail, Problem, Results, Table};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "A study of attributes")]
pub struct Spec {
    #[schemars(extend("const" = 1))]
    pub version: u32,
    #[schemars(extend("const" = "attributes"))]
    pub kind: String,
    pub cases: Vec<Encoding>,
}

impl Spec {
    pub(crate) fn check(&self) -> Result<(), Problem> {
        check_cases(self.cases.iter().map(|case| &case.id))?;
        self.cases
            .iter()
            .enumerate()
            .try_for_each(|(nth, case)| case.plan().map(drop).at(nth).at("cases"))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Observations {
    /// The program and version behind each reader's name.
    pub readers: IndexMap<String, String>,
    pub cases: Vec<Observation>,
}

/// A study keeps to the readers of its format's version, so that its rows never change under it.
fn of_studied_readers<T: Clone>(by_reader: &IndexMap<String, T>) -> IndexMap<String, T> {
    let mut studied = by_reader.clone();
    studied.retain(|reader, _| READERS.contains(&reader.as_str()));
    studied
}

impl Observations {
    pub fn new(cases: Vec<Observation>) -> Self {
        Self { readers: of_studied_readers(&OBSERVED.readers), cases }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observation {
    pub case: String,
    /// Of the fixture.
    pub sha256: String,
    #[serde(rename = "type")]
    pub datatype: String,
    pub dataspace: String,
    pub value: Option<String>,
    pub rule: String,
    pub evidence: Evidence,
    pub readers: IndexMap<String, Seen>,
}

impl Observation {
    /// Joins a fixture to what the readers did with those very bytes.
    pub fn of(case: &Encoding, sha256: String, facts: &Facts) -> Result<Self, Problem> {
        let (evidence, readers) = match OBSERVED
            .fixtures
            .iter()
            .find(|fixture| fixture.sha256 == sha256)
        {
            _ if case.predict => {
                let by_rule = |(reader, verdict): (&str, _)| {
                    (reader.to_owned(), Seen { verdict, shown: String::new() })
                };
                (
                    Evidence::Predicted,
                    READERS.into_iter().zip(facts.verdicts()).map(by_rule).collect(),
                )
            }
            Some(fixture) => (Evidence::Measured, of_studied_readers(&fixture.readers)),
            None => {
                let message = "this fixture is new or has changed, so no reader has been observed on it: \
                               run `cargo xtask interop`, or set `predict = true`";
                return Err(Problem::new("id", message));
            }
        };
        Ok(Self {
            case: case.id.clone(),
            sha256,
            datatype: facts.datatype.clone(),
            dataspace: facts.dataspace.clone(),
            value: facts.value.as_ref().map(ToString::to_string),
            rule: facts.rule(),
            evidence,
            readers,
        })
    }
}

pub(crate) fn tone_of(word: &str) -> Tone {
    let tones = [
        (Verdict::Ok, Tone::Good),
        (Verdict::Changed, Tone::Altered),
        (Verdict::Hidden, Tone::Missing),
        (Verdict::Fails, Tone::Failed),
    ];
    tones.into_iter().find(|(verdict, _)| verdict.name() == word).map_or(Tone::Neutral, |it| it.1)
}

struct Cell {
    observation: Observation,
    reader: String,
    seen: Seen,
}

#[rustfmt::skip]
const FIELDS: &[Field<Cell>] = &[
    (Column::text("case", "The encoding's id in study.toml."), |cell| json!(cell.observation.case)),
    (Column::text("reader", "The library that read the file."), |cell| json!(cell.reader)),
    (Column::text("verdict", "ok, changed (other values or sizes), hidden (silently left out), fails (an error) or unknown."), |cell| json!(cell.seen.verdict)),
    (Column::text("shown", "What the reader gave."), |cell| json!(cell.seen.shown)),
    (Column::text("evidence", "measured if the reader opened this very file, predicted if a rule stands in."), |cell| json!(cell.observation.evidence)),
    (Column::text("rule", "The kind of type and the rank that the encoding falls under."), |cell| json!(cell.observation.rule)),
];

pub(crate) fn tabulate(observations: &Observations) -> Results {
    let cells = observations.cases.iter().flat_map(|observation| {
        let cell = |(reader, seen): (&String, &Seen)| Cell {
            observation: observation.clone(),
            reader: reader.clone(),
            seen: seen.clone(),
        };
        observation.readers.iter().map(cell)
    });
    let cells: Vec<Cell> = cells.collect();
    let detail = |cell: &Cell| {
        let observation = &cell.observation;
        let facts = vec![
            ("Type", observation.datatype.clone()),
            ("Dataspace", observation.dataspace.clone()),
            ("Value", observation.value.clone().unwrap_or_else(|| "none".into())),
            ("SHA-256 of the file", observation.sha256.clone()),
            ("Reader", observations.readers.get(&cell.reader).unwrap_or(&cell.reader).clone()),
            (
                "Verdict",
                format!(
                    "{}, {}. {}",
                    cell.seen.verdict.name(),
                    observation.evidence.name(),
                    cell.seen.shown
                )
                .trim()
                .into(),
            ),
        ];
        Detail { facts, ..Detail::default() }
    };
    let table = Table::of(FIELDS, &cells);
    let files: Vec<_> = observations
        .cases
        .iter()
        .map(|case| json!({ "case": case.case, "sha256": case.sha256 }))
        .collect();
    let any_measured = observations.cases.iter().any(|case| case.evidence == Evidence::Measured);
    let fixture = json!({ "readers": observations.readers, "files": files });
    Results::of_readers(table, cells.iter().map(detail).collect(), fixture, any_measured)
}
