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
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use serde_json::Map;

use crate::charts::{Rows, shown};
use crate::engine::{self, Guarded, refusal};
use crate::escape;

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
}

/// What an article may draw on.
pub(crate) struct Material {
    pub(crate) rows: Rows,
    /// HTML by id.
    pub(crate) charts: BTreeMap<String, String>,
    pub(crate) citations: Vec<String>,
}

#[derive(Clone, Debug)]
struct Insert {
    html: String,
    text: String,
    chart: Option<String>,
}

impl Object for Insert {}

fn insert(html: String, text: String) -> Value {
    Value::from_object(Insert { html, text, chart: None })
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
        let (row, cell) =
            (picked.unwrap_or(chosen[0]), self.rows.cell(picked.unwrap_or(chosen[0]), column));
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
        Ok(insert(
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
        Ok(insert(grid_html(&h5gauge_study::Grid { header, rows }), String::new()))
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
        Ok(Value::from_object(Insert { html, text: String::new(), chart: Some(id.into()) }))
    }

    fn cite(&self, id: &str) -> Result<Value, Error> {
        short(id)?;
        let unknown = || {
            refusal(format!(
                "about.toml has no citation `{id}`. {}",
                did_you_mean(id, self.citations.iter().map(String::as_str))
            ))
        };
        let number = self.citations.iter().position(|known| known == id).ok_or_else(unknown)? + 1;
        Ok(insert(
            format!("<a class=\"cite\" href=\"#citation-{number}\">[{number}]</a>"),
            String::new(),
        ))
    }
}

fn grid_html(grid: &h5gauge_study::Grid) -> String {
    let class = |nth: usize| if grid.header[nth].1 { " class=\"number\"" } else { "" };
    let cells = |cells: Vec<&String>, open: &str, close: &str| -> String {
        cells
            .into_iter()
            .enumerate()
            .map(|(nth, cell)| format!("<{open}{}>{}</{close}>", class(nth), escape(cell)))
            .collect()
    };
    let head =
        cells(grid.header.iter().map(|column| &column.0).collect(), "th scope=\"col\"", "th");
    let body: String = grid
        .rows
        .iter()
        .map(|row| format!("<tr>{}</tr>\n", cells(row.iter().collect(), "td", "td")))
        .collect();
    format!(
        "<div class=\"scroll\" tabindex=\"0\"><table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody></table></div>"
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
    templates.add_function("cite", move |id: &str| material.cite(id));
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
                Insert { html: escape(&text), text, chart: None }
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
    assemble(&markdown, &inserts).ok_or_else(|| {
        source.error_at(0..0, "start the article with a paragraph that gives the finding")
    })
}

fn assemble(markdown: &str, inserts: &[Insert]) -> Option<Article> {
    let events = harmless_events(markdown);
    let start = events
        .iter()
        .position(|event| *event == Event::Start(Tag::Paragraph))
        .filter(|start| *start == 0 || matches!(events[0], Event::Start(Tag::Heading { .. })))?;
    let end = events.iter().position(|event| *event == Event::End(TagEnd::Paragraph))?;
    let html = |events: &[Event<'_>]| {
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, events.iter().cloned());
        let html = without_paragraphs_around_blocks(&html, inserts);
        let html = html
            .replace("<table>", "<div class=\"scroll\" tabindex=\"0\"><table>")
            .replace("</table>", "</table></div>");
        fill(&html.replace("<th>", "<th scope=\"col\">"), |nth| {
            inserts.get(nth).map(|insert| &insert.html)
        })
    };
    let words = events[start..end].iter().map(|event| match event {
        Event::Text(words) | Event::Code(words) => words,
        Event::SoftBreak | Event::HardBreak => " ",
        _ => "",
    });
    Some(Article {
        lead: html(&events[start + 1..end]),
        lead_text: fill(&words.collect::<String>(), |nth| {
            inserts.get(nth).map(|insert| &insert.text)
        })
        .replace(" .", "."),
        body: html(&events[end + 1..]),
        charts_used: inserts.iter().filter_map(|insert| insert.chart.clone()).collect(),
    })
}

/// A chart or a table stands in place of its paragraph.
fn without_paragraphs_around_blocks(html: &str, inserts: &[Insert]) -> String {
    let opening = format!("<p>{OPEN}");
    let restore = |part: &str| {
        let block = part.split_once(CLOSE).and_then(|(nth, rest)| {
            let html = &inserts.get(nth.parse::<usize>().ok()?)?.html;
            let rest = rest.strip_prefix("</p>")?;
            (html.starts_with("<figure") || html.starts_with("<div"))
                .then(|| format!("{OPEN}{nth}{CLOSE}{rest}"))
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

/// The article's events, with raw HTML as text, no images, and no link that could run script.
fn harmless_events(markdown: &str) -> Vec<Event<'_>> {
    let is_harmless = |url: &str| {
        ["https://", "http://", "mailto:"].iter().any(|scheme| url.starts_with(scheme))
            || !url.contains(':')
    };
    let demoted = |level: HeadingLevel| level.max(HeadingLevel::H2);
    let mut link_is_kept = true;
    let events =
        Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_SMART_PUNCTUATION)
            .filter_map(|event| {
                Some(match event {
                    Event::Html(raw) | Event::InlineHtml(raw) => Event::Text(raw),
                    Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
                    Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
                    Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => return None,
                    Event::Start(Tag::Link { link_type, dest_url, id, .. }) => {
                        link_is_kept = is_harmless(&dest_url);
                        Some(Event::Start(Tag::Link { link_type, dest_url, title: "".into(), id }))
                            .filter(|_| link_is_kept)?
                    }
                    Event::End(TagEnd::Link) if !link_is_kept => return None,
                    Event::Start(Tag::CodeBlock(_)) => {
                        Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
                    }
                    Event::Start(Tag::Heading { level, id, classes, attrs }) => {
                        Event::Start(Tag::Heading { level: demoted(level), id, classes, attrs })
                    }
                    Event::End(TagEnd::Heading(level)) => {
                        Event::End(TagEnd::Heading(demoted(level)))
                    }
                    other => other,
                })
            });
    events.collect()
}
