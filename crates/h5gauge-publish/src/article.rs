//! `analysis.md`: Markdown whose numbers, tables, charts and citations come from the study.
//!
//! Whatever `{{ … }}` gives is set aside, and put in after the Markdown is rendered. So no cell,
//! whatever it holds, can be taken for markup.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use h5gauge_model::{limits, text};
use h5gauge_study::{Results, Source, did_you_mean};
use minijinja::value::{Kwargs, Object, Rest, Serde, ValueOrKwargs};
use minijinja::{Error, State, Value};
use pulldown_cmark::{Event, HeadingLevel, Options, Tag, TagEnd};
use serde_json::Map;

use crate::charts::{Rows, shown};
use crate::citations::{Bibliography, Citation, REFERENCES};
use crate::engine::{self, Guarded, refusal};
use crate::theme::breakable;
use crate::{escape, markdown};

/// Private-use characters around the number of something set aside.
const OPEN: char = '\u{e000}';
const CLOSE: char = '\u{e001}';
/// No name of a column, chart or citation is longer, and no list of values to pick rows by.
const ARGUMENT_BYTES: usize = 1 << 16;
/// What it costs to keep an insert, apart from its text.
const INSERT_BYTES: usize = 32;

pub(crate) struct Article {
    /// The first paragraph, which answers the study's question: as HTML, and as plain text.
    pub(crate) lead: String,
    pub(crate) lead_text: String,
    pub(crate) body: String,
    pub(crate) charts_used: BTreeSet<String>,
    /// Those of `about.toml`, and then those of the bibliography in the order of first mention.
    pub(crate) citations: Vec<Citation>,
}

/// What an article may draw on.
pub(crate) struct Material {
    pub(crate) rows: Rows,
    /// HTML by id.
    pub(crate) charts: BTreeMap<String, String>,
    pub(crate) citations: Mutex<Vec<Citation>>,
    pub(crate) bibliography: Arc<Bibliography>,
}

#[derive(Clone, Debug)]
struct Insert {
    html: String,
    text: String,
    kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Inline,
    Table,
    /// With its id.
    Chart(String),
}

impl Object for Insert {}

fn inline(html: String, text: String) -> Value {
    Value::from_object(Insert { html, text, kind: Kind::Inline })
}

/// Refuses an argument that is too long to be meant, before anything is searched for it.
fn short(argument: &str) -> Result<&str, Error> {
    Some(argument)
        .filter(|text| text.len() <= ARGUMENT_BYTES)
        .ok_or_else(|| refusal("an argument is too long to name anything: shorten it"))
}

impl Material {
    /// The rows that the keyword arguments pick, less the arguments named.
    fn chosen(
        &self,
        state: &State,
        arguments: &Kwargs,
        others: &[&str],
    ) -> Result<Vec<usize>, Error> {
        let mut conditions = Map::new();
        for name in arguments.args() {
            let wanted: Value = arguments.peek(name)?;
            short(&engine::spelled_out(state, &wanted)?)?;
            let wanted = serde_json::to_value(wanted).map_err(refusal)?;
            engine::charge(state, self.rows.len() * wanted.as_array().map_or(1, Vec::len) / 4)?;
            if !others.contains(&name) {
                conditions.insert(short(name)?.to_owned(), wanted);
            }
        }
        engine::charge(state, self.rows.len() / 4)?;
        self.rows.matching(&conditions).map_err(refusal)
    }

    /// The one value that the chosen rows have in a column, and the first row that has it.
    fn cell(
        &self,
        state: &State,
        column: &str,
        arguments: &Kwargs,
    ) -> Result<(usize, &serde_json::Value), Error> {
        self.rows.column(short(column)?).map_err(refusal)?;
        let chosen = self.chosen(state, arguments, &["format", "max", "min"])?;
        let extreme = |key: &str, sign: f64| -> Result<Option<usize>, Error> {
            let Some(by) = arguments.get::<Option<&str>>(key)? else { return Ok(None) };
            self.rows.column(by).map_err(refusal)?;
            let size = |row: &usize| {
                self.rows.cell(*row, by).as_f64().map_or(f64::INFINITY, |number| sign * number)
            };
            Ok(chosen.iter().copied().min_by(|a, b| size(a).total_cmp(&size(b))))
        };
        let picked = extreme("max", -1.0)?.or(extreme("min", 1.0)?);
        let row = picked.unwrap_or(chosen[0]);
        let cell = self.rows.cell(row, column);
        if picked.is_none() && chosen.iter().any(|other| self.rows.cell(*other, column) != cell) {
            return Err(refusal(format!(
                "{} rows match, and they differ in `{column}`: add a condition",
                chosen.len()
            )));
        }
        if cell.is_null() {
            Err(refusal(format!("`{column}` is empty in that row: choose another column")))
        } else {
            Ok((row, cell))
        }
    }

    fn value(&self, state: &State, column: &str, arguments: &Kwargs) -> Result<Value, Error> {
        let (row, cell) = self.cell(state, column, arguments)?;
        let text = match (arguments.get::<Option<&str>>("format")?, cell.as_u64()) {
            (None, _) => shown(cell),
            (Some("bytes"), Some(bytes)) => text::bytes(bytes),
            _ => return Err(refusal("the only format is \"bytes\", for whole numbers")),
        };
        Ok(inline(
            format!("<a class=\"value\" href=\"trace.html#row-{}\">{}</a>", row + 1, escape(&text)),
            text,
        ))
    }

    fn table(&self, state: &State, columns: &[Value], arguments: &Kwargs) -> Result<Value, Error> {
        let column = |name: &Value| {
            let name = short(&engine::spelled_out(state, name)?)?.to_owned();
            self.rows.is_numeric(&name).map(|is_numeric| (name, is_numeric)).map_err(refusal)
        };
        let header: Vec<_> = columns.iter().map(column).collect::<Result<_, _>>()?;
        let mut rows = Vec::new();
        for row in self.chosen(state, arguments, &[])? {
            let cells: Vec<_> = header.iter().map(|it| shown(self.rows.cell(row, &it.0))).collect();
            engine::charge(state, cells.iter().map(|cell| INSERT_BYTES + cell.len()).sum())?;
            rows.push(cells);
        }
        let html = grid_html(&h5gauge_study::Grid { header, rows });
        Ok(Value::from_object(Insert { html, text: String::new(), kind: Kind::Table }))
    }

    fn chart(&self, state: &State, id: &str) -> Result<Value, Error> {
        short(id)?;
        let unknown = || {
            refusal(format!(
                "about.toml has no chart `{id}`. {}",
                did_you_mean(id, self.charts.keys().map(String::as_str))
            ))
        };
        let html = self.charts.get(id).ok_or_else(unknown)?.clone();
        engine::charge(state, html.len())?;
        Ok(Value::from_object(Insert { html, text: String::new(), kind: Kind::Chart(id.into()) }))
    }

    fn cite(&self, state: &State, id: &str) -> Result<Value, Error> {
        let mut cited = self.citations.lock().map_err(refusal)?;
        engine::charge(state, short(id)?.len() + cited.len())?;
        let nth = cited.iter().position(|known| known.id == id).unwrap_or(cited.len());
        if nth == cited.len() {
            let found = self.bibliography.get(id).map_err(|error| {
                // The mistake is in the bibliography, and its first line says where.
                refusal(error.to_string().lines().next().unwrap_or_default())
            })?;
            let found = found.ok_or_else(|| {
                let known = cited.iter().map(|it| it.id.as_str()).chain(self.bibliography.keys());
                let offer = did_you_mean(id, known.collect::<BTreeSet<_>>());
                refusal(format!(
                    "about.toml has no citation `{id}`, and nor has {REFERENCES}. {offer}"
                ))
            })?;
            cited.push(found);
        }
        let number = nth + 1;
        Ok(inline(
            format!("<a class=\"cite\" href=\"#citation-{number}\">[{number}]</a>"),
            String::new(),
        ))
    }
}

fn grid_html(grid: &h5gauge_study::Grid) -> String {
    let class = |nth: usize| if grid.header[nth].1 { " class=\"number\"" } else { "" };
    let title = |(nth, column): (usize, &(String, bool))| {
        format!("<th scope=\"col\"{}>{}</th>", class(nth), breakable(&column.0))
    };
    let cell = |(nth, cell): (usize, &String)| format!("<td{}>{}</td>", class(nth), escape(cell));
    let row = |row: &Vec<String>| {
        format!("<tr>{}</tr>\n", row.iter().enumerate().map(cell).collect::<String>())
    };
    let head: String = grid.header.iter().enumerate().map(title).collect();
    let body: String = grid.rows.iter().map(row).collect();
    format!(
        "<div class=\"scroll\" tabindex=\"0\"><table class=\"pinned\">\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody></table></div>"
    )
}

pub(crate) fn render(
    source: &Source,
    results: &Results,
    environment: &Map<String, serde_json::Value>,
    material: Material,
) -> Result<Article> {
    let (material, inserts) = (Arc::new(material), Arc::new(Mutex::new(Vec::<Insert>::new())));
    let mut templates = engine::strict_environment(false)?;
    let context = serde_json::json!({ "rows": results.table.rows, "fixture": results.fixture, "environment": environment });
    let chart_bytes: usize = material.charts.values().map(String::len).sum();
    templates.set_fuel(Some(engine::fuel_for(&context) + chart_bytes as u64));
    let it = material.clone();
    templates.add_function("value", move |state: &State, column: &str, arguments: Kwargs| {
        it.value(state, column, &arguments)
    });
    let it = material.clone();
    templates.add_function("number", move |state: &State, column: &str, arguments: Kwargs| {
        Ok::<_, Error>(Value::from(Serde(it.cell(state, column, &arguments)?.1)))
    });
    let it = material.clone();
    templates.add_function("table", move |state: &State, arguments: Rest<ValueOrKwargs>| {
        let arguments = arguments.into_values();
        let (columns, arguments): (&[Value], Kwargs) = minijinja::value::from_args(&arguments)?;
        it.table(state, columns, &arguments)
    });
    let it = material.clone();
    templates.add_function("chart", move |state: &State, id: &str| it.chart(state, id));
    let it = material.clone();
    templates.add_function("cite", move |state: &State, id: &str| it.cite(state, id));
    templates.add_filter("bytes", text::bytes);
    let kept = inserts.clone();
    templates.set_formatter(move |out, state, value| {
        let insert = match value.downcast_object_ref::<Insert>() {
            Some(insert) => insert.clone(),
            None => {
                let number = Some(value).filter(|value| value.is_number());
                let text = match number.and_then(|number| f64::try_from(number.clone()).ok()) {
                    Some(number) if number >= 0.0 => text::rounded(number),
                    _ => engine::spelled_out(state, value)?,
                };
                Insert { html: escape(&text), text, kind: Kind::Inline }
            }
        };
        engine::charge(state, INSERT_BYTES + insert.html.len())?;
        let mut kept = kept.lock().map_err(refusal)?;
        kept.push(insert);
        Ok(write!(out, "{OPEN}{}{CLOSE}", kept.len() - 1)?)
    });

    let guarded = Guarded::new(source)?;
    let markdown = templates
        .render_named_str(
            &source.name,
            &guarded.text.replace([OPEN, CLOSE], "\u{fffd}"),
            Value::from(Serde(&context)),
        )
        .map_err(|error| {
            let (cause, error) = (engine::cause(&error), engine::innermost(&error));
            let lines_before = error.line().unwrap_or(1).saturating_sub(1);
            let start = source.text.split_inclusive('\n').take(lines_before).map(str::len).sum();
            let span =
                error.range().map(|it| guarded.in_source(it.start)..guarded.in_source(it.end));
            source.error_at(span.unwrap_or(start..start), &cause)
        })?;
    if markdown.len() as u64 > limits::ARTICLE_BYTES {
        let most = text::bytes(limits::ARTICLE_BYTES);
        return Err(
            source.error_at(0..0, &format!("the article comes to over {most}: shorten its loops"))
        );
    }
    let inserts = std::mem::take(&mut *inserts.lock().map_err(refusal)?);
    let citations = std::mem::take(&mut *material.citations.lock().map_err(refusal)?);
    assemble(&markdown, &inserts, citations).ok_or_else(|| {
        source.error_at(0..0, "start the article with a paragraph that gives the finding")
    })
}

fn assemble(markdown: &str, inserts: &[Insert], citations: Vec<Citation>) -> Option<Article> {
    let mut events =
        markdown::harmless_events(markdown, Options::ENABLE_SMART_PUNCTUATION, |url| {
            Some(url.into())
        });
    for event in &mut events {
        if let Event::Start(Tag::Heading { level, .. }) | Event::End(TagEnd::Heading(level)) = event
        {
            *level = HeadingLevel::H2.max(*level);
        }
    }
    let start = events
        .iter()
        .position(|event| *event == Event::Start(Tag::Paragraph))
        .filter(|start| *start == 0 || matches!(events[0], Event::Start(Tag::Heading { .. })))?;
    let end = events.iter().position(|event| *event == Event::End(TagEnd::Paragraph))?;
    let html = |events: &[Event<'_>]| {
        let html = without_paragraphs_around_blocks(&markdown::to_html(events), inserts);
        fill(&html, |nth| inserts.get(nth).map(|insert| &insert.html))
    };
    let chart_id = |insert: &Insert| match &insert.kind {
        Kind::Chart(id) => Some(id.clone()),
        Kind::Inline | Kind::Table => None,
    };
    Some(Article {
        lead: html(&events[start + 1..end]),
        lead_text: fill(&markdown::words(&events[start..end]), |nth| {
            inserts.get(nth).map(|insert| &insert.text)
        })
        .replace(" .", "."),
        body: html(&events[end + 1..]),
        charts_used: inserts.iter().filter_map(chart_id).collect(),
        citations,
    })
}

/// A chart or a table stands in place of its paragraph.
fn without_paragraphs_around_blocks(html: &str, inserts: &[Insert]) -> String {
    let opening = format!("<p>{OPEN}");
    let restore = |part: &str| {
        let block = part.split_once(CLOSE).and_then(|(nth, rest)| {
            let insert = inserts.get(nth.parse::<usize>().ok()?)?;
            let rest = rest.strip_prefix("</p>")?;
            (insert.kind != Kind::Inline).then(|| format!("{OPEN}{nth}{CLOSE}{rest}"))
        });
        block.unwrap_or_else(|| format!("{opening}{part}"))
    };
    let mut parts = html.split(&opening);
    parts.next().map(str::to_owned).into_iter().chain(parts.map(restore)).collect()
}

fn fill<'a>(text: &str, insert: impl Fn(usize) -> Option<&'a String>) -> String {
    let part = |part: &str| match part.split_once(CLOSE) {
        Some((nth, rest)) => {
            format!("{}{rest}", nth.parse().ok().and_then(&insert).map_or("", String::as_str))
        }
        None => part.to_owned(),
    };
    text.split(OPEN).map(part).collect()
}
