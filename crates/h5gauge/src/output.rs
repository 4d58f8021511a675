//! Reports go to standard output in one of four formats; progress and warnings go to standard error.

use std::io::{BufWriter, StdoutLock, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use h5gauge_file::{Fetched, Fetching};
use h5gauge_model::{text, url};
use h5gauge_report::html::to_html;
use h5gauge_report::{Block, Document, csv, terminal};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde_json::{Value, json};

use crate::flags::{OutputFormat, Reporting};
use crate::words::WORDS;

/// One result that feeds every format.
pub(crate) trait Report: Serialize {
    fn document(&self, reporting: &Reporting) -> Document;

    /// The rows of its CSV, each as an object. Those of one command all have the same keys.
    fn rows(&self) -> Vec<Value>;

    /// The CSV's columns, so that it has a header even with no rows.
    fn columns(&self) -> Vec<&str>;
}

pub(crate) struct Printer {
    command: &'static str,
    reporting: Reporting,
    out: BufWriter<StdoutLock<'static>>,
    /// A page is written when all its reports are in.
    pages: Vec<Document>,
    /// In a bundle, the text waits too.
    held_text: Option<Vec<u8>>,
    started: bool,
    /// Goes with the next report.
    fetching: Option<Fetching>,
}

impl Printer {
    pub(crate) fn new(command: &'static str, reporting: Reporting) -> Self {
        Self {
            command,
            reporting,
            out: BufWriter::with_capacity(1 << 16, std::io::stdout().lock()),
            pages: Vec::new(),
            held_text: (reporting.format == OutputFormat::Bundle).then(Vec::new),
            started: false,
            fetching: None,
        }
    }

    /// Has the next report say what was fetched for it, and what was skipped.
    pub(crate) fn after(&mut self, fetching: Option<Fetching>) -> &mut Self {
        self.fetching = fetching;
        self
    }

    /// Calls `print` once or, for a bundle, once for each format in it.
    pub(crate) fn in_each_format(
        &mut self,
        mut print: impl FnMut(&mut Self, &Reporting) -> Result<()>,
    ) -> Result<()> {
        let asked = self.reporting;
        if asked.format != OutputFormat::Bundle {
            return print(self, &asked);
        }
        let fetching = self.fetching.take();
        for format in [OutputFormat::Json, OutputFormat::Text, OutputFormat::Html] {
            self.reporting.format = format;
            self.fetching = fetching.clone();
            print(self, &Reporting { format, ..asked })?;
        }
        self.reporting = asked;
        Ok(())
    }

    pub(crate) fn print(&mut self, report: &impl Report) -> Result<()> {
        self.print_unless(report, |_| false)
    }

    /// Leaves it out of the formats in which a summary will stand for it.
    pub(crate) fn print_unless(
        &mut self,
        report: &impl Report,
        is_summed: impl Fn(&Reporting) -> bool,
    ) -> Result<()> {
        let is_drawn =
            self.held_text.is_some() && ["reads", "advise", "remote"].contains(&self.command);
        self.in_each_format(|printer, reporting| match reporting.format {
            _ if is_summed(reporting) => Ok(()),
            OutputFormat::Json if is_drawn => printer.write_json(&without_pictures(json!(report))),
            OutputFormat::Json => printer.write_json(report),
            OutputFormat::Csv => {
                printer.write_csv(&report.columns(), report.rows().into_iter().map(Ok))
            }
            _ => printer.show(report.document(reporting)),
        })?;
        Ok(self.out.flush()?)
    }

    /// A summary has no JSON or CSV.
    pub(crate) fn show_where_read(
        &mut self,
        mut summary: impl FnMut(&Reporting) -> Document,
    ) -> Result<()> {
        self.in_each_format(|printer, reporting| match reporting.format.is_read() {
            true => printer.show(summary(reporting)),
            false => Ok(()),
        })
    }

    pub(crate) fn show(&mut self, mut document: Document) -> Result<()> {
        let fetching = self.fetching.take();
        document.blocks.extend(fetching.map(|it| Block::Note(of_fetching(&it))));
        document.blocks.extend(of_variable(&document).map(Block::Note));
        if self.reporting.format == OutputFormat::Html {
            self.pages.push(document);
            return Ok(());
        }
        let gap = if std::mem::replace(&mut self.started, true) { "\n" } else { "" };
        self.write(&[gap.as_bytes(), terminal::render(&document, self.reporting.all).as_bytes()])
    }

    pub(crate) fn write(&mut self, parts: &[&[u8]]) -> Result<()> {
        let out: &mut dyn Write = match &mut self.held_text {
            Some(text) if self.reporting.format == OutputFormat::Text => text,
            _ => &mut self.out,
        };
        Ok(parts.iter().try_for_each(|part| out.write_all(part))?)
    }

    /// One line, which starts with the version of its format.
    pub(crate) fn write_json(&mut self, report: &impl Serialize) -> Result<()> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Versioned<T> {
            schema_version: u32,
            #[serde(flatten)]
            report: T,
            #[serde(flatten)]
            fetching: Option<Fetching>,
        }
        let line = Versioned { schema_version: 1, report, fetching: self.fetching.take() };
        // As an error of I/O, a closed pipe is known for what it is.
        serde_json::to_writer(&mut self.out, &line).map_err(std::io::Error::from)?;
        self.write(&[b"\n"])
    }

    pub(crate) fn write_csv(
        &mut self,
        columns: &[&str],
        rows: impl Iterator<Item = Result<Value>>,
    ) -> Result<()> {
        self.fetching.take().inspect(|it| inform(&of_fetching(it)));
        let with_header = !std::mem::replace(&mut self.started, true);
        csv::write(&mut self.out, columns, with_header, rows)
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        if let Some(text) = self.held_text.take() {
            let html = to_html(self.command, &self.pages)?;
            self.write_json(&json!({ "text": String::from_utf8_lossy(&text), "html": html }))?;
        } else if !self.pages.is_empty() {
            let page = to_html(self.command, &self.pages)?;
            self.write(&[page.as_bytes()])?;
        }
        Ok(self.out.flush()?)
    }
}

/// A bundle's answer holds what its page draws, which is no part of the JSON.
fn without_pictures(value: Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(key, _)| key != "pictures" && key != "sketches")
            .map(|(key, value)| (key, without_pictures(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(without_pictures).collect(),
        other => other,
    }
}

pub(crate) fn of_fetched(Fetched { requests, bytes, file_bytes }: Fetched) -> String {
    let [bytes, all] = [bytes, file_bytes].map(text::bytes);
    format!("Fetched {bytes} of {all}, in {}.", text::counted(requests, "request"))
}

fn of_fetching(Fetching { fetched, skipped }: &Fetching) -> String {
    text::joined([&of_fetched(*fetched)].into_iter().chain(skipped), " ")
}

/// What to do before pasting lines that name a signed URL.
fn of_variable(document: &Document) -> Option<String> {
    let name = url::VARIABLE;
    let uses = [format!("\"${name}\""), format!("environ[\"{name}\"]")];
    let has_it = |block: &Block| match block {
        Block::Finding { code: Some(text), .. } | Block::Code { text, .. } => {
            uses.iter().any(|it| text.contains(it))
        }
        _ => false,
    };
    document.blocks.iter().any(has_it).then(|| {
        format!("A signature is never shown, so first give the whole address: export {name}='…'")
    })
}

/// A message may quote any argument, and an argument may be a signed URL.
pub(crate) fn without_signatures(message: &str) -> String {
    WORDS
        .iter()
        .fold(message.into(), |text, word| url::concealed_in(&text, &word.to_string_lossy()))
}

/// A line on standard output. Unlike `println!`, it does not panic on a closed pipe.
pub(crate) fn say(line: impl std::fmt::Display) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{line}")?)
}

fn tell(label: &str, style: Style, message: &str) {
    let message = text::joined(without_signatures(message).lines().map(text::printable), "\n");
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {message}");
}

pub(crate) fn error(message: &str) {
    tell("error", AnsiColor::Red.on_default().bold(), message);
}

pub(crate) fn warn(message: &str) {
    tell("warning", AnsiColor::Yellow.on_default().bold(), message);
}

pub(crate) fn warn_of(file: &str, warnings: &[String]) {
    warnings.iter().for_each(|warning| warn(&format!("{}: {warning}", text::printable(file))));
}

pub(crate) fn inform(message: &str) {
    tell("h5gauge", Style::new().bold(), message);
}

/// Drawn only on a terminal, and cleared when it is dropped.
pub(crate) fn progress_bar(total: u64, unit: &str) -> ProgressBar {
    bar(total, &format!("{{human_pos}}/{{human_len}} {unit}"))
}

pub(crate) fn files_bar(files: usize) -> ProgressBar {
    if files > 1 { progress_bar(files as u64, "files") } else { ProgressBar::hidden() }
}

/// For work that has no unit which people would count.
pub(crate) fn percent_bar(total: u64) -> ProgressBar {
    bar(total, "{percent}%")
}

fn bar(total: u64, count: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{wide_bar}} {count}, {{eta}} left"));
    ProgressBar::new(total)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear)
}
