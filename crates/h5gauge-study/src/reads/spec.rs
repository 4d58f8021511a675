//! The `study.toml` of a study of reads.

use anyhow::Result;
use h5gauge_model::{
    CacheOverrides, Pattern, PatternText, Reader, Reopen, Workload, estimate_visits, limits, text,
};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Observations;
use super::table::FIELDS;
use crate::checks::{check_cases, check_relative, named};
use crate::fixture::Array;
use crate::sweep::{self, Sweep, too_many_rows};
use crate::{Blame, Problem, did_you_mean};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "A study of reads")]
pub struct Spec {
    #[schemars(extend("const" = 1))]
    pub version: u32,
    #[schemars(extend("const" = "reads"))]
    pub kind: String,
    /// How often every case is run.
    #[serde(default = "once")]
    pub repetitions: u64,
    #[serde(default)]
    pub trace: TraceDetail,
    /// The columns of the CSV, in order.
    pub columns: Option<Vec<String>>,
    /// The array to generate...
    pub fixture: Option<Array>,
    /// ...or a file of your own, as a path from the study's folder,
    pub file: Option<String>,
    /// and the dataset in it.
    pub dataset: Option<String>,
    /// The orders of reading, by name.
    pub patterns: IndexMap<String, PatternSpec>,
    pub cases: Vec<Case>,
}

fn once() -> u64 {
    1
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TraceDetail {
    /// Totals for each run.
    #[default]
    Summary,
    /// Every selection and every read.
    Full,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PatternSpec {
    /// A NumPy index such as "i,j:j+10,:", or rows, columns, frames, time-series or tiles.
    pub select: Option<String>,
    /// Loops such as "i=0:60", outermost first.
    #[serde(default, rename = "for")]
    pub loops: Vec<String>,
    pub reopen: Option<Reopen>,
    /// In place of `select`: a trace from `h5gauge record`, as a path from the study's folder,
    pub recorded: Option<String>,
    /// and the dataset in it, if it has several.
    pub dataset: Option<String>,
}

impl PatternSpec {
    pub fn text(&self) -> Option<PatternText> {
        self.select.clone().map(|select| PatternText {
            select,
            loops: self.loops.clone(),
            reopen: self.reopen,
        })
    }

    fn check(&self) -> Result<(), Problem> {
        let typed = self.select.is_some() || !self.loops.is_empty() || self.reopen.is_some();
        match &self.recorded {
            Some(_) if typed => Err(Problem::new(
                "recorded",
                "a recorded pattern takes no `select`, `for` or `reopen`",
            )),
            Some(path) => check_relative("recorded", path),
            None => Problem::unless(
                self.select.is_some(),
                "select",
                "a pattern needs `select` or `recorded`",
            ),
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub id: String,
    /// The name of one of `patterns`.
    pub pattern: String,
    /// Whose defaults and rules apply. The linked library's, unless given.
    pub reader: Option<Reader>,
    nslots: Option<Sweep>,
    nbytes: Option<Sweep>,
    w0: Option<f64>,
    /// Ask the model alone, so that the array can be of any size.
    #[serde(default)]
    pub predict: bool,
    /// An array for this case alone.
    pub fixture: Option<Array>,
    /// The raw reads that the case must give. Any other count stops the run.
    expect: Option<u64>,
}

impl Case {
    /// The settings of each row that the case gives.
    pub fn settings(&self) -> Result<Vec<CacheOverrides>, Problem> {
        sweep::cache_settings(&self.nslots, &self.nbytes, self.w0)
    }
}

impl Spec {
    pub fn fixture_of<'a>(&'a self, case: &'a Case) -> Option<&'a Array> {
        case.fixture.as_ref().or(self.fixture.as_ref())
    }

    pub(crate) fn replication_script(&self) -> Option<&'static str> {
        let is_described = |case: &Case| {
            let is_typed = self.patterns.get(&case.pattern).is_some_and(|it| it.recorded.is_none());
            is_typed && self.fixture_of(case).is_some() && !case.predict
        };
        self.cases.iter().any(is_described).then_some(include_str!("replicate.py"))
    }

    pub(crate) fn check(&self) -> Result<(), Problem> {
        Problem::unless(self.repetitions > 0, "repetitions", "give 1 or more repetitions")?;
        check_cases(self.cases.iter().map(|case| &case.id))?;
        self.check_columns().at("columns")?;
        if let Some(file) = &self.file {
            check_relative("file", file)?;
            Problem::unless(self.fixture.is_none(), "file", "give `file` or [fixture], not both")?;
            Problem::unless(
                self.dataset.is_some(),
                "file",
                "add `dataset`, the name of the dataset to read",
            )?;
        }
        for (name, pattern) in &self.patterns {
            pattern.check().at(name).at("patterns")?;
        }

        let (mut rows, mut traced, mut work) = (0_u64, 0_u64, 0_u64);
        for (nth, case) in self.cases.iter().enumerate() {
            let settings = case.settings().at(nth).at("cases")?.len() as u64;
            let single = settings == 1 || case.expect.is_none();
            Problem::unless(
                single,
                "expect",
                "`expect` is one count, and this case has several settings",
            )
            .at(nth)
            .at("cases")?;
            let (selections, visits) = self.check_reads(nth, case)?;
            let runs = settings.saturating_mul(self.repetitions);
            rows = rows.saturating_add(runs);
            work = work.saturating_add(runs.saturating_mul(visits));
            if self.trace == TraceDetail::Full && !case.predict {
                traced = traced.saturating_add(runs.saturating_mul(selections.max(visits)));
            }
        }
        Problem::unless(rows <= limits::STUDY_ROWS, "repetitions", too_many_rows())?;
        let message = format!(
            "a full trace holds at most {} visits to chunks: use `trace = \"summary\"`",
            text::count(limits::TRACED_SELECTIONS)
        );
        Problem::unless(traced <= limits::TRACED_SELECTIONS, "trace", message)?;
        let message = format!(
            "the cases make over {} visits to chunks: shorten the loops",
            text::count(limits::DEFAULT_WORK)
        );
        Problem::unless(work <= limits::DEFAULT_WORK, "patterns", message)
    }

    fn check_columns(&self) -> Result<(), Problem> {
        let Some(columns) = &self.columns else { return Ok(()) };
        let known = || FIELDS.iter().map(|field| field.0.name);
        for (nth, name) in columns.iter().enumerate() {
            if !known().any(|known| known == name) {
                return Err(Problem::new(
                    nth,
                    format!("unknown column `{name}`. {}", did_you_mean(name, known())),
                ));
            }
            if columns[..nth].contains(name) {
                return Err(Problem::new(nth, format!("`{name}` is listed twice: remove one")));
            }
        }
        Problem::unless(
            columns.iter().any(|name| name == "case"),
            "",
            "the columns must include `case`",
        )
    }

    /// Checks a case against its array, and gives its selections and its visits to chunks.
    fn check_reads(&self, nth: usize, case: &Case) -> Result<(u64, u64), Problem> {
        let pattern = named(&self.patterns, "pattern", &case.pattern).at(nth).at("cases")?;
        let Some(array) = self.fixture_of(case) else {
            let message = "this case has nothing to read: add a [fixture], or `file` and `dataset`";
            return Problem::unless(self.file.is_some(), "id", message)
                .at(nth)
                .at("cases")
                .map(|()| (0, 0));
        };
        let checked = array.check().and_then(|()| {
            Problem::unless(array.dtype != "str", "dtype", "a study of reads needs a number type")?;
            let whole = array.written.is_none() || !case.predict;
            Problem::unless(
                whole,
                "written",
                "a predicted case takes every chunk as written: remove `written`",
            )?;
            if case.predict { Ok(()) } else { array.check_size() }
        });
        if case.fixture.is_some() {
            checked.at("fixture").at(nth).at("cases")
        } else {
            checked.at("fixture")
        }?;

        let Some(text) = pattern.text() else { return Ok((0, 0)) };
        let size = || {
            let pattern = Pattern::new(&text, &array.shape)?;
            anyhow::Ok((pattern.selections(), estimate_visits(&array.geometry()?, &pattern)?))
        };
        size().at("select").at(&case.pattern).at("patterns")
    }

    pub(crate) fn check_expectations(&self, observations: &Observations) -> Result<(), Problem> {
        for (nth, case) in self.cases.iter().enumerate() {
            let Some(expected) = case.expect else { continue };
            if let Some(run) = observations
                .runs
                .iter()
                .find(|run| run.case == case.id && run.counts.raw_reads != expected)
            {
                let message = format!(
                    "the case `{}` expects {expected} raw reads, and {} were {}. If that is right, change `expect`",
                    case.id,
                    run.counts.raw_reads,
                    run.evidence.name()
                );
                return Err(Problem::new("expect", message)).at(nth).at("cases");
            }
        }
        Ok(())
    }
}
