//! The `study.toml` of a study of remote reads.

use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};
use h5gauge_model::remote::{Client, Settings};
use h5gauge_model::{CacheOverrides, Pattern, PatternText, Reader, Reopen, limits, text};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::table::Run;
use crate::checks::{check_cases, check_expected, check_relative, named};
use crate::fixture::{Array, DATASET, Format};
use crate::sweep::{self, Sweep, too_many_rows};
use crate::{Blame, Problem};

/// The library's smallest page, and the largest that leaves a fixture of a sane size.
const SPACE_BYTES: RangeInclusive<u64> = 512..=limits::FIXTURE_BYTES / 4;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "A study of remote reads")]
pub struct Spec {
    #[schemars(extend("const" = 1))]
    pub version: u32,
    #[schemars(extend("const" = "remote"))]
    pub kind: String,
    /// The files, by name.
    pub files: IndexMap<String, FileSpec>,
    /// The reads, by name.
    #[serde(default)]
    patterns: IndexMap<String, PatternSpec>,
    pub cases: Vec<Case>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileSpec {
    /// The array to generate...
    pub fixture: Option<Array>,
    /// ...or a file of your own, as a path from the study's folder.
    path: Option<String>,
    /// How many such arrays are written, one after another: data, data2, data3 and so on.
    variables: Option<u64>,
    /// The room that is set aside for metadata at a time, such as "1MiB".
    meta_block_size: Option<Size>,
    /// Hand out all space in pages of this size.
    page_size: Option<Size>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a count of bytes, or a size such as \"1MiB\"")]
enum Size {
    Bytes(u64),
    Typed(String),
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
    /// "data", unless given.
    dataset: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub id: String,
    /// The name of one of `files`.
    pub file: String,
    /// The name of one of `patterns`. Without it, every key and attribute is listed.
    pattern: Option<String>,
    /// Caches, or products with their defaults. Each gives a row. fsspec-http, unless given.
    clients: Option<Vec<Client>>,
    block_size: Option<Sweep>,
    /// The library's page buffer, for a paged file; 0 for none.
    page_buffer: Option<Size>,
    /// Whose chunk cache applies. That of h5py 3.16, unless given.
    pub reader: Option<Reader>,
    /// The size of the chunk cache.
    nbytes: Option<Size>,
    /// The requests that each row of the case must give. Any other count stops the run.
    expect: Option<u64>,
}

/// One of `files`, checked.
pub enum Stored<'a> {
    Generated(Generated<'a>),
    At(&'a str),
}

pub struct Generated<'a> {
    pub array: &'a Array,
    pub variables: u64,
    pub meta_block_bytes: Option<u64>,
    pub page_bytes: Option<u64>,
}

/// A case, checked and ready to run.
pub struct Trial<'a> {
    /// A dataset and its pattern, or `None` for a listing.
    pub reads: Option<(&'a str, PatternText)>,
    pub overrides: CacheOverrides,
    /// One for each row.
    pub clients: Vec<(Client, Settings)>,
}

fn bytes(size: &Option<Size>) -> Result<Option<u64>> {
    match size {
        None => Ok(None),
        Some(Size::Bytes(bytes)) => Ok(Some(*bytes)),
        Some(Size::Typed(typed)) => text::parse_size(typed).map(Some),
    }
}

fn space(size: &Option<Size>) -> Result<Option<u64>> {
    let (bytes, [least, most]) = (bytes(size)?, [SPACE_BYTES.start(), SPACE_BYTES.end()]);
    let is_sane = bytes.is_none_or(|it| SPACE_BYTES.contains(&it));
    ensure!(is_sane, "give from {} to {}", text::bytes(*least), text::bytes(*most));
    Ok(bytes)
}

impl FileSpec {
    pub fn stored(&self) -> Result<Stored<'_>, Problem> {
        let shapes_it =
            self.variables.is_some() || self.meta_block_size.is_some() || self.page_size.is_some();
        match (&self.fixture, &self.path) {
            (Some(array), None) => self.generated(array).map(Stored::Generated),
            (None, Some(path)) => {
                let why = "`variables`, `meta_block_size` and `page_size` need a `fixture`";
                Problem::unless(!shapes_it, "path", why)?;
                check_relative("path", path).map(|()| Stored::At(path))
            }
            _ => Err(Problem::new("path", "give this file either `fixture` or `path`")),
        }
    }

    fn generated<'a>(&self, array: &'a Array) -> Result<Generated<'a>, Problem> {
        array.check().and_then(|()| array.check_size()).at("fixture")?;
        let meta_block_bytes = space(&self.meta_block_size).at("meta_block_size")?;
        let page_bytes = space(&self.page_size).at("page_size")?;
        let can_page = page_bytes.is_none() || array.format[1] >= Format::V110;
        Problem::unless(can_page, "page_size", "pages need format v110 or later")?;
        let has_both = page_bytes.is_some() && meta_block_bytes.is_some();
        Problem::unless(!has_both, "meta_block_size", "a paged file ignores this: give only one")?;
        let variables = self.variables.unwrap_or(1);
        check_variables(array, variables).at("variables")?;
        Ok(Generated { array, variables, meta_block_bytes, page_bytes })
    }
}

fn check_variables(array: &Array, variables: u64) -> Result<()> {
    let most = limits::FIXTURE_VARIABLES;
    ensure!((1..=most).contains(&variables), "give from 1 to {}", text::count(most));
    let mut stacked = Array { written: None, ..array.clone() };
    stacked.shape[0] = stacked.shape[0].saturating_mul(variables);
    if variables > 1 && stacked.check_size().is_err() {
        bail!("so many are more than a fixture holds, {}", text::bytes(limits::FIXTURE_BYTES));
    }
    Ok(())
}

impl Spec {
    pub fn trial(&self, case: &Case) -> Result<Trial<'_>, Problem> {
        let file = named(&self.files, "file", &case.file)?;
        let pattern = case.pattern.as_ref().map(|name| named(&self.patterns, "pattern", name));
        let reads = pattern.transpose()?.map(|it| {
            let (select, loops) = (it.select.clone(), it.loops.clone());
            let dataset = it.dataset.as_deref().unwrap_or(DATASET);
            (dataset, PatternText { select, loops, reopen: it.reopen })
        });
        if let (Some((_, pattern)), Some(array)) = (&reads, &file.fixture) {
            Pattern::new(pattern, &array.shape).at("pattern")?;
        }
        let nbytes = bytes(&case.nbytes).at("nbytes")?;
        let overrides = CacheOverrides { nbytes, ..Default::default() };
        overrides.check().at("nbytes")?;
        Ok(Trial { reads, overrides, clients: case.clients()? })
    }

    pub(crate) fn check(&self) -> Result<(), Problem> {
        check_cases(self.cases.iter().map(|case| &case.id))?;
        for (name, file) in &self.files {
            file.stored().at(name.as_str()).at("files")?;
        }
        let mut rows = 0;
        for (nth, case) in self.cases.iter().enumerate() {
            rows += self.trial(case).at(nth).at("cases")?.clients.len() as u64;
            Problem::unless(rows <= limits::STUDY_ROWS, "cases", too_many_rows())?;
        }
        Ok(())
    }

    pub(crate) fn check_expectations(&self, runs: &[Run]) -> Result<(), Problem> {
        for (nth, case) in self.cases.iter().enumerate() {
            let counts = runs.iter().filter(|run| run.case == case.id).map(|run| run.requests);
            check_expected(&case.id, case.expect, counts, "requests").at(nth).at("cases")?;
        }
        Ok(())
    }
}

impl Case {
    fn clients(&self) -> Result<Vec<(Client, Settings)>, Problem> {
        let clients = self.clients.as_deref().unwrap_or(&[Client::FsspecHttp]);
        let blocks = sweep::each_of(&self.block_size).at("block_size")?;
        Problem::unless(is_a_set(clients), "clients", "give one or more, each once")?;
        let buffer = bytes(&self.page_buffer).at("page_buffer")?;
        let mut rows = Vec::new();
        for client in clients {
            for block in &blocks {
                block.map_or(Ok(()), |bytes| client.check_block(bytes)).at("block_size")?;
                rows.push((*client, client.with(*block, buffer)));
            }
        }
        Ok(rows)
    }
}

fn is_a_set<T: PartialEq>(items: &[T]) -> bool {
    !items.is_empty() && items.iter().enumerate().all(|(nth, it)| !items[..nth].contains(it))
}
