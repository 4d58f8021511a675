//! What a study's words make of its results: the charts, the article, and all that they draw on.

use anyhow::Result;
use h5gauge_model::Evidence;
use h5gauge_study::{Blame, Column, Problem, Results};
use indexmap::IndexSet;
use serde_json::{Map, Value};

use crate::article::{self, Article, Material};
use crate::charts::Rows;
use crate::workspace::{Study, Workspace};

pub(crate) struct Story {
    /// HTML by id, in the order of `about.toml`.
    pub(crate) charts: Vec<(String, String)>,
    pub(crate) article: Article,
    /// Those of the page's table of results.
    pub(crate) table_columns: Vec<Column>,
    pub(crate) main_column: &'static str,
    /// Every column that a page shows anywhere.
    pub(crate) columns_used: Vec<Column>,
}

impl Story {
    pub(crate) fn of(
        workspace: &Workspace,
        study: &Study,
        results: &Results,
        environment: &Map<String, Value>,
    ) -> Result<Self> {
        let (about, rows) = (&study.about, Rows::of(results));
        let locate = |problem: Problem| study.about_source.locate(problem);
        let mut charts = Vec::new();
        for (nth, chart) in about.charts.iter().enumerate() {
            let figure = chart.draw(&rows, results, study.spec.tones());
            let figure = figure.at(nth).at("charts").map_err(locate)?;
            charts.push((chart.id.clone(), workspace.theme.draw(&figure)?));
        }

        let mut names: Vec<&str> = results.published.iter().map(String::as_str).collect();
        for (nth, name) in about.extra_columns.iter().enumerate() {
            names.push(rows.column(name).at(nth).at("extra_columns").map_err(locate)?.name);
        }
        let charted = about.charts.first().and_then(|chart| chart.values.first());
        let main_column = match about.main_column.as_ref().or(charted) {
            Some(name) => rows.column(name).at("main_column").map_err(locate)?.name,
            None => likely_result(results),
        };
        names.extend(results.key.iter().chain([&main_column]));
        let table_columns = each_once(results, &names);

        let material = Material {
            rows: rows.clone(),
            charts: charts.iter().cloned().collect(),
            citations: study.citations.clone().into(),
            bibliography: workspace.bibliography.clone(),
        };
        let article = article::render(&study.article, results, environment, material)?;
        let columns_used = each_once(results, &[names, rows.columns_asked_for()].concat());
        Ok(Self { charts, article, table_columns, main_column, columns_used })
    }
}

/// The first measured column of the CSV, or else its first that is no key.
fn likely_result(results: &Results) -> &'static str {
    let columns = results.published.iter().filter_map(|name| results.table.column(name));
    let rank =
        |it: &&Column| (results.key.contains(&it.name), it.evidence != Some(Evidence::Measured));
    columns.min_by_key(rank).map_or("case", |column| column.name)
}

fn each_once(results: &Results, names: &[&str]) -> Vec<Column> {
    let names: IndexSet<_> = names.iter().collect();
    names.into_iter().filter_map(|name| results.table.column(name).copied()).collect()
}
