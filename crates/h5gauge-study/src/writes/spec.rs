//! The `study.toml` of a study of writes.

use anyhow::Result;
use h5gauge_file::rewrite::Recipe;
use h5gauge_file::{Element, Format};
use h5gauge_model::writes::Routine;
use h5gauge_model::{Dataset, Geometry, PatternText, Reader, Reopen, limits};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::table::Run;
use crate::checks::{check_cases, check_expected, check_shape, named};
use crate::sweep::{self, Sweep, too_many_rows};
use crate::{Blame, Problem};

/// The oldest format that allows SWMR.
pub const FORMAT: [Format; 2] = [Format::V110; 2];

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "A study of writes")]
pub struct Spec {
    #[schemars(extend("const" = 1))]
    pub version: u32,
    #[schemars(extend("const" = "writes"))]
    pub kind: String,
    array: Array,
    /// The orders of writing, by name.
    patterns: IndexMap<String, PatternSpec>,
    pub cases: Vec<Case>,
}

/// The array that each case creates.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Array {
    /// The shape that it ends with.
    shape: Vec<u64>,
    chunks: Vec<u64>,
    /// A type as NumPy names it, such as "<f4".
    dtype: String,
    /// Steps joined by +, such as "shuffle+gzip:4".
    filter: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PatternSpec {
    /// A NumPy index such as "i,:", or rows, columns, frames, time-series or tiles.
    select: String,
    /// Loops such as "i=0:60", outermost first.
    #[serde(default, rename = "for")]
    loops: Vec<String>,
    reopen: Option<Reopen>,
    /// An axis that starts empty, and grows to just hold each selection.
    append: Option<usize>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub id: String,
    /// The name of one of `patterns`.
    pub pattern: String,
    /// The writes between two flushes of the file.
    flush_every: Option<Sweep>,
    /// Write as the one writer among SWMR readers.
    #[serde(default)]
    pub swmr: bool,
    /// Whose defaults and rules apply. The linked library's, unless given.
    reader: Option<Reader>,
    nslots: Option<Sweep>,
    nbytes: Option<Sweep>,
    w0: Option<f64>,
    /// Ask the model alone.
    #[serde(default)]
    pub predict: bool,
    /// An array for this case alone.
    array: Option<Array>,
    /// The raw writes that each row of the case must give. Any other count stops the run.
    expect: Option<u64>,
}

/// One row of a case, checked and ready to run.
pub struct Trial {
    pub dataset: Dataset,
    pub element: Element,
    pub recipe: Recipe,
    pub routine: Routine,
    pub reader: Reader,
    pub flush_every: Option<u64>,
}

impl Array {
    fn parse(&self) -> Result<(Dataset, Element, Recipe), Problem> {
        let element = self.dtype.parse::<Element>().at("dtype")?;
        let recipe = self.filter.as_deref().unwrap_or("none").parse::<Recipe>().at("filter")?;
        check_shape(&self.shape)?;
        let geometry = Geometry::new(&self.shape, &self.chunks, element.bytes).at("chunks")?;
        Ok((Dataset::created(geometry, !recipe.0.is_empty()), element, recipe))
    }
}

impl Spec {
    pub fn trials(&self, case: &Case) -> Result<Vec<Trial>, Problem> {
        let (dataset, element, recipe) =
            case.array.as_ref().unwrap_or(&self.array).parse().at("array")?;
        let PatternSpec { select, loops, reopen, append } =
            named(&self.patterns, "pattern", &case.pattern)?;
        let text = PatternText { select: select.clone(), loops: loops.clone(), reopen: *reopen };
        let (geometry, reader) = (&dataset.geometry, case.reader.unwrap_or(Reader::LINKED));
        let flushes = sweep::each_of(&case.flush_every).at("flush_every")?;
        let settings = sweep::cache_settings(&case.nslots, &case.nbytes, case.w0)?;
        let rows = (flushes.len() * settings.len()) as u64;
        Problem::unless(rows <= limits::STUDY_ROWS, "id", too_many_rows())?;
        Problem::unless(!flushes.contains(&Some(0)), "flush_every", "give 1 or more writes")?;

        let mut trials = Vec::new();
        for flush_every in flushes {
            for &overrides in &settings {
                let cache = reader.config(geometry.chunk_bytes(), overrides).cache;
                let routine = Routine::new(&text, geometry.shape(), *append, flush_every, cache)
                    .at("pattern")?;
                let (dataset, element, recipe) = (dataset.clone(), element.clone(), recipe.clone());
                trials.push(Trial { dataset, element, recipe, routine, reader, flush_every });
            }
        }
        Ok(trials)
    }

    pub(crate) fn check(&self) -> Result<(), Problem> {
        check_cases(self.cases.iter().map(|case| &case.id))?;
        self.array.parse().at("array")?;
        let mut rows = 0;
        for (nth, case) in self.cases.iter().enumerate() {
            rows += self.trials(case).at(nth).at("cases")?.len() as u64;
            Problem::unless(rows <= limits::STUDY_ROWS, "cases", too_many_rows())?;
        }
        Ok(())
    }

    pub(crate) fn check_expectations(&self, runs: &[Run]) -> Result<(), Problem> {
        for (nth, case) in self.cases.iter().enumerate() {
            let own = runs.iter().filter(|run| run.case == case.id);
            let counts = own.filter_map(|run| run.raw_writes.or(run.predicted_writes));
            check_expected(&case.id, case.expect, counts, "raw writes").at(nth).at("cases")?;
        }
        Ok(())
    }
}
