//! Studies of what opens where: one row for each file and reader.

use h5gauge_file::check::{Report, Verdict};
use h5gauge_file::observed::{self, Outcome};
use h5gauge_model::{Evidence, text};
use h5gauge_report::charts::Tone;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::results::Field;
use crate::storage::Case;
use crate::{Column, Detail, Results, Table};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "A study of what opens where")]
pub struct Spec {
    #[schemars(extend("const" = 1))]
    pub version: u32,
    #[schemars(extend("const" = "opens"))]
    pub kind: String,
    pub cases: Vec<Case>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Observations {
    /// The program and version behind each reader's name.
    readers: IndexMap<String, String>,
    cases: Vec<Observation>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Observation {
    case: String,
    sha256: String,
    /// What each reader did with these very bytes, if that has been observed.
    seen: Option<IndexMap<String, Outcome>>,
    check: Report,
}

impl Observations {
    pub fn new(cases: Vec<Observation>) -> Self {
        Self { readers: observed::TABLE.readers.clone(), cases }
    }
}

impl Observation {
    pub fn new(case: &Case, sha256: String, check: Report) -> Self {
        let seen = observed::fixture(&sha256).map(|fixture| fixture.readers.clone());
        Self { case: case.id.clone(), sha256, seen, check }
    }
}

pub(crate) fn tone_of(word: &str) -> Tone {
    let tones = [
        (Verdict::Ok, Tone::Good),
        (Verdict::Partial, Tone::Altered),
        (Verdict::Fails, Tone::Failed),
    ];
    tones.into_iter().find(|it| <&str>::from(it.0) == word).map_or(Tone::Neutral, |it| it.1)
}

struct Cell {
    case: String,
    reader: String,
    seen: Option<Outcome>,
    predicted: Verdict,
    findings: String,
}

impl Cell {
    fn evidence(&self) -> Evidence {
        if self.seen.is_some() { Evidence::Measured } else { Evidence::Predicted }
    }
}

#[rustfmt::skip]
const FIELDS: &[Field<Cell>] = &[
    (Column::text("case", "The file's id in study.toml."), |cell| json!(cell.case)),
    (Column::text("reader", "The library that read the file."), |cell| json!(cell.reader)),
    (Column::text("verdict", "ok, partial (the file opens, and something in it is lost), fails or unknown."), |cell| json!(cell.seen.map_or(cell.predicted, Verdict::from))),
    (Column::text("seen", "What the reader did: whole, left-out, wrong-values, no-numpy-type, error, refused or crashed."), |cell| json!(cell.seen)),
    (Column::text("evidence", "measured if the reader opened this very file, predicted if a rule stands in."), |cell| json!(cell.evidence())),
    (Column::text("checkVerdict", "The verdict of `h5gauge check --deep`.").by(Evidence::Predicted), |cell| json!(cell.predicted)),
    (Column::text("findings", "What `h5gauge check --deep` finds for this reader.").by(Evidence::Predicted), |cell| json!(cell.findings)),
];

pub(crate) fn tabulate(observations: &Observations) -> Results {
    let (mut cells, mut details) = (Vec::new(), Vec::new());
    for Observation { case, sha256, seen, check } in &observations.cases {
        for (reader, predicted) in &check.readers {
            let findings = check.findings.iter().filter(|it| it.readers.contains(reader));
            let program = observations.readers.get(reader).unwrap_or(reader);
            let mut facts =
                vec![("SHA-256 of the file", sha256.clone()), ("Reader", program.clone())];
            facts.extend(findings.clone().take(5).map(|it| ("Finding", it.message.clone())));
            details.push(Detail { facts, ..Detail::default() });
            let mut names: Vec<_> = findings.map(|it| &it.finding).collect();
            names.sort_unstable();
            names.dedup();
            cells.push(Cell {
                case: case.clone(),
                reader: reader.clone(),
                seen: seen.as_ref().and_then(|seen| seen.get(reader).copied()),
                predicted: *predicted,
                findings: text::joined(names, " "),
            });
        }
    }
    let table = Table::of(FIELDS, &cells);
    let file = |it: &Observation| json!({ "case": it.case, "sha256": it.sha256 });
    let files: Vec<_> = observations.cases.iter().map(file).collect();
    let fixture = json!({ "readers": observations.readers, "files": files });
    Results::of_readers(table, details, fixture, cells.iter().any(|cell| cell.seen.is_some()))
}
