//! The site's pages: what each template is given.

use anyhow::Result;
use h5gauge_model::text;
use h5gauge_study::{Blame, ColumnType, Problem, Results, cell_text};
use serde::Serialize;
use serde_json::json;

use crate::article::{self, Material};
use crate::charts::{self, Figure, Rows, shown};
use crate::dataset::Published;
use crate::metadata::json_ld;
use crate::workspace::{Study, Workspace};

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
    workspace
        .theme
        .render("index.html", json!({ "site": workspace.site, "root": "", "studies": studies }))
}

pub(crate) fn of_study(
    workspace: &Workspace,
    study: &Study,
    results: &Results,
    dataset: &Published,
) -> Result<StudyPages> {
    let (about, theme, rows) = (&study.about, &workspace.theme, Rows::of(results));
    let locate = |problem: Problem| study.about_source.locate(problem);
    let draw = |figure: &Figure| {
        theme.render("chart.html", json!({ "figure": figure })).map(|html| html.trim().to_owned())
    };
    let mut charts = Vec::new();
    for (nth, chart) in about.charts.iter().enumerate() {
        charts.push((
            chart.id.clone(),
            draw(
                &chart
                    .draw(&rows, &results.details, study.spec.tones())
                    .at(nth)
                    .at("charts")
                    .map_err(locate)?,
            )?,
        ));
    }
    let mut columns = Vec::new();
    for (nth, name) in results
        .published
        .iter()
        .chain(about.extra_columns.iter().filter(|name| !results.published.contains(name)))
        .enumerate()
    {
        columns.push(
            *rows
                .column(name)
                .at(nth.saturating_sub(results.published.len()))
                .at("extra_columns")
                .map_err(locate)?,
        );
    }
    let citations = about.citations.iter().map(|citation| citation.id.clone()).collect();
    let material =
        Material { rows: rows.clone(), charts: charts.iter().cloned().collect(), citations };
    let article = article::render(&study.article, results, &dataset.environment, material)?;

    let unused =
        |(id, html): &(String, String)| (!article.charts_used.contains(id)).then(|| html.clone());
    let cells = |row: &serde_json::Map<_, _>| {
        columns.iter().map(|column| shown(&row[column.name])).collect::<Vec<_>>()
    };
    let environment = dataset.environment.iter().filter(|(_, value)| !value.is_null());
    let environment = environment.map(|(name, value)| {
        (
            name,
            value.as_array().map_or_else(
                || cell_text(value),
                |list| text::joined(list.iter().map(cell_text), " to "),
            ),
        )
    });
    let page = json!({
        "site": workspace.site,
        "root": "../../",
        "dataset": dataset,
        "jsonPath": dataset.json_path(),
        "jsonLd": json_ld(&workspace.site, dataset),
        "lead": article.lead,
        "leadText": article.lead_text,
        "firstChart": charts.first().and_then(unused),
        "article": article.body,
        "otherCharts": charts.iter().skip(1).filter_map(unused).collect::<Vec<_>>(),
        "columns": columns,
        "numeric": columns.iter().map(|column| column.kind == ColumnType::Number).collect::<Vec<_>>(),
        "rows": results.table.rows.iter().map(cells).collect::<Vec<_>>(),
        "environment": environment.collect::<Vec<_>>(),
    });

    let mut details = Vec::new();
    for (row, detail) in results.details.iter().enumerate() {
        let timeline = (!detail.timeline.is_empty())
            .then(|| charts::timeline("Hits and misses", &[(String::new(), &detail.timeline)]));
        let byte_map =
            detail.byte_map.as_ref().filter(|_| timeline.is_none()).map(|map| {
                charts::byte_map("The file, from start to end", &[(String::new(), map)])
            });
        let figure = timeline.or(byte_map).as_ref().map(draw).transpose()?;
        details.push(json!({ "title": rows.title(row), "facts": detail.facts, "steps": detail.steps, "figure": figure, "stepped": !detail.timeline.is_empty() }));
    }
    let trace =
        json!({ "site": workspace.site, "root": "../../", "dataset": dataset, "details": details });
    let teaser = Teaser {
        slug: study.slug.clone(),
        title: about.title.0.clone(),
        finding: article.lead_text,
        chart: charts.into_iter().next().map(|chart| chart.1),
    };
    Ok(StudyPages {
        page: theme.render("study.html", page)?,
        trace: theme.render("trace.html", trace)?,
        teaser,
    })
}
