//! The site's pages: what each template is given.

use anyhow::Result;
use h5gauge_model::{Evidence, text};
use h5gauge_study::{Column, ColumnType, Results, cell_text};
use serde::Serialize;
use serde_json::{Value, json};

use crate::charts::{self, Rows, is_bytes, shown};
use crate::citations::OwnCitation;
use crate::dataset::Published;
use crate::metadata::json_ld;
use crate::story::Story;
use crate::workspace::{Study, Workspace};

/// The columns that a folded table of results shows on a wide screen.
const UNFOLDED_COLUMNS: usize = 7;

/// A study as the index shows it.
#[derive(Serialize)]
pub(crate) struct Teaser {
    slug: String,
    title: String,
    finding: String,
    chart: Option<String>,
}

pub(crate) struct StudyPages {
    pub(crate) page: String,
    pub(crate) trace: String,
    pub(crate) teaser: Teaser,
}

pub(crate) fn index(workspace: &Workspace, studies: &[Teaser]) -> Result<String> {
    let (site, introduction) = (&workspace.site, workspace.manual.introduction());
    let context =
        json!({ "site": site, "root": "", "studies": studies, "introduction": introduction });
    workspace.theme.render("index.html", context)
}

/// Each page of the manual, by its path from the site's root.
pub(crate) fn of_manual(workspace: &Workspace) -> Result<Vec<(String, String)>> {
    let pages = workspace.manual.pages();
    let render = |file: &str, page: Value| {
        let context =
            json!({ "site": workspace.site, "root": "../", "pages": pages, "page": page });
        Ok((format!("/manual/{file}"), workspace.theme.render("manual.html", context)?))
    };
    // A page that is named `index` comes later, and so replaces the bare list of pages.
    let contents = workspace.site.manual.iter().map(|_| render("index.html", Value::Null));
    contents.chain(pages.iter().map(|page| render(&page.file, json!(page)))).collect()
}

pub(crate) fn of_study(
    workspace: &Workspace,
    study: &Study,
    results: &Results,
    story: Story,
    dataset: &Published,
) -> Result<StudyPages> {
    let page = workspace.theme.render("study.html", page(workspace, results, &story, dataset))?;
    let trace =
        workspace.theme.render("trace.html", trace(workspace, results, &story, dataset)?)?;
    let teaser = Teaser {
        slug: study.slug.clone(),
        title: study.about.title.0.clone(),
        finding: story.article.lead_text,
        chart: story.charts.into_iter().next().map(|chart| chart.1),
    };
    Ok(StudyPages { page, trace, teaser })
}

fn page(workspace: &Workspace, results: &Results, story: &Story, dataset: &Published) -> Value {
    let (site, article, columns) = (&workspace.site, &story.article, &story.table_columns);
    let unused =
        |(id, html): &(String, String)| (!article.charts_used.contains(id)).then(|| html.clone());
    let cells = |row: &serde_json::Map<_, _>| {
        columns.iter().map(|column| shown(&row[column.name])).collect::<Vec<_>>()
    };
    let environment = dataset.environment.iter().filter(|(_, value)| !value.is_null());
    let environment = environment.map(|(name, value)| {
        let list = value.as_array().map(|list| text::joined(list.iter().map(cell_text), " to "));
        (name, list.unwrap_or_else(|| cell_text(value)))
    });
    let citation = OwnCitation {
        slug: &dataset.slug,
        creator: &site.creator.0,
        title: &dataset.title.0,
        site: &site.title.0,
        year: &dataset.published.0[..4],
        updated: &dataset.updated.0,
        revision: &dataset.revision,
        csv_sha256: &dataset.hashes.csv_sha256.0,
        url: site.base_url.as_ref().map(|_| &*dataset.human_page),
    };
    json!({
        "site": site,
        "root": "../../",
        "dataset": dataset,
        "jsonPath": dataset.json_path(),
        "jsonLd": json_ld(site, dataset),
        "bibtex": citation.bibtex(),
        "lead": article.lead,
        "leadText": article.lead_text,
        "firstChart": story.charts.first().and_then(unused),
        "article": article.body,
        "otherCharts": story.charts.iter().skip(1).filter_map(unused).collect::<Vec<_>>(),
        "columns": columns,
        "key": results.key,
        "layout": layout(columns, &results.key, story.main_column),
        "numeric": columns.iter().map(|column| column.kind == ColumnType::Number).collect::<Vec<_>>(),
        "rows": results.table.rows.iter().map(cells).collect::<Vec<_>>(),
        "environment": environment.collect::<Vec<_>>(),
    })
}

/// Each column's position and classes, in the order shown: the case, its result, the other keys, the rest.
fn layout(columns: &[Column], key: &[&str], main: &str) -> Vec<(usize, String)> {
    let leading: Vec<&str> =
        key.iter().take(1).chain([&main]).chain(key.iter().skip(1)).copied().collect();
    let rank = |at: &usize| leading.iter().position(|name| *name == columns[*at].name);
    let mut order: Vec<usize> = (0..columns.len()).collect();
    // A result that is predicted or inferred is followed by one that is measured.
    let is_measured = |column: &Column| column.evidence == Some(Evidence::Measured);
    let is_backed = columns.iter().any(|it| it.name == main && is_measured(it));
    let backing = columns.iter().position(is_measured).filter(|_| !is_backed);
    order.sort_by_key(|at| (rank(at).unwrap_or(usize::MAX), Some(*at) != backing));
    let classes = |place: usize, at: usize| {
        let classes = [
            (columns[at].kind == ColumnType::Number, "number"),
            (columns[at].name == main, "result"),
            (rank(&at).is_none(), if place < UNFOLDED_COLUMNS { "minor" } else { "folded" }),
        ];
        text::joined(classes.iter().filter(|it| it.0).map(|it| it.1), " ")
    };
    order.into_iter().enumerate().map(|(place, at)| (at, classes(place, at))).collect()
}

fn trace(
    workspace: &Workspace,
    results: &Results,
    story: &Story,
    dataset: &Published,
) -> Result<Value> {
    let (rows, pieces, mut details) = (Rows::of(results), results.pieces(), Vec::new());
    for (row, detail) in results.details.iter().enumerate() {
        let stepped = !detail.timeline.is_empty();
        let figure = if stepped {
            Some(charts::timeline("Hits and misses", &[(String::new(), &detail.timeline)]))
        } else {
            let files = detail.byte_map.as_ref().map(|map| [(String::new(), map)]);
            files.map(|files| charts::piece_map("The file, from start to end", &files, &pieces))
        };
        let cells = story.columns_used.iter().filter_map(|column| {
            let cell = Some(rows.cell(row, column.name)).filter(|it| !cell_text(it).is_empty())?;
            Some((column.name, in_every_form(column.name, cell)))
        });
        details.push(json!({
            "title": rows.title(row),
            "cells": cells.collect::<Vec<_>>(),
            "facts": detail.facts,
            "steps": detail.steps,
            "figure": figure.map(|figure| workspace.theme.draw(&figure)).transpose()?,
            "stepped": stepped,
        }));
    }
    Ok(json!({ "site": workspace.site, "root": "../../", "dataset": dataset, "details": details }))
}

/// A cell as an article may have shown it, and exactly if that is rounded.
fn in_every_form(column: &str, cell: &Value) -> String {
    let (shown, exact) = (shown(cell), cell_text(cell));
    match cell.as_u64().filter(|_| is_bytes(column)).map(text::bytes) {
        Some(size) if size == format!("{shown} B") => size,
        Some(size) => format!("{shown} ({size})"),
        None if cell.is_f64() && shown != exact => format!("{shown} ({exact})"),
        None => shown,
    }
}
