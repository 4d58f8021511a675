//! The checks of many files, on one screen.

use h5gauge_file::check::{Severity, Standing, Summary, reader_names};
use h5gauge_model::text::{self, bytes, count, counted};
use h5gauge_report::{Block, Document, Grid};

use super::check::errors_and_warnings;
use super::room;
use crate::flags::Reporting;

pub(crate) fn summary_of(summary: &Summary, reporting: &Reporting) -> Document {
    let mut blocks = vec![Block::Lead(lead(summary))];
    blocks.extend((summary.unreported > 0).then(|| {
        Block::Lead(format!(
            "{} could not be checked at all.",
            counted(summary.unreported, "more path")
        ))
    }));
    blocks.push(readers(summary));
    let (findings, most) = (summary.findings(), room(reporting, 8));
    let rows = findings.iter().take(most).map(|(severity, name, tally)| {
        let at_stake = tally.bytes.map(bytes).unwrap_or_default();
        vec![
            name.to_string(),
            severity.to_string(),
            count(tally.files),
            count(tally.count),
            at_stake,
        ]
    });
    if !findings.is_empty() {
        blocks.push(Block::Table(Grid::new(
            &["Finding", "Severity", ">Files", ">Times", ">At stake"],
            rows,
        )));
        let others = findings.iter().skip(most).map(|(severity, name, tally)| {
            let mark = if *severity == Severity::Error { " (error)" } else { "" };
            format!("{name}{mark} in {}", count(tally.files))
        });
        let others =
            (findings.len() > most).then(|| format!("And {}.", text::joined(others, ", ")));
        blocks.extend(others.map(Block::Text));
        let rows = summary.worst.iter().take(room(reporting, 5)).map(standing);
        blocks.push(Block::Table(Grid::new(&["Worst files", "Have", "First of all"], rows)));
    }
    blocks.push(Block::Note(note(summary)));
    Document {
        title: format!("{}, {}", counted(summary.files, "file"), bytes(summary.bytes)),
        blocks,
    }
}

fn lead(summary: &Summary) -> String {
    let clean = summary.files - summary.with_errors - summary.with_only_warnings;
    if clean == summary.files {
        return "Nothing found.".into();
    }
    let recoverable = match summary.recoverable_bytes {
        0 => String::new(),
        some => format!(" Up to {} can be recovered.", bytes(some)),
    };
    format!(
        "{} with errors, {} with only warnings, {} with neither.{recoverable}",
        count(summary.with_errors),
        count(summary.with_only_warnings),
        count(clean)
    )
}

/// Readers that fare alike share a row.
fn readers(summary: &Summary) -> Block {
    let readers = summary.readers();
    let rows = readers.chunk_by(|a, b| a.1 == b.1).map(|alike| {
        let [ok, unknown, partial, fails] = alike[0].1.map(count);
        let names = reader_names(&Vec::from_iter(alike.iter().map(|it| it.0)));
        vec![names, ok, partial, fails, unknown]
    });
    Block::Table(Grid::new(&["Reader", ">Whole", ">In part", ">Not at all", ">Unknown"], rows))
}

fn standing(it: &Standing) -> Vec<String> {
    vec![it.file.clone(), errors_and_warnings(it.errors, it.warnings), it.first_finding.clone()]
}

fn note(summary: &Summary) -> String {
    let skipped = (summary.with_skipped > 0)
        .then(|| format!("Something was skipped in {}.", counted(summary.with_skipped, "file")));
    let shallow = match summary.files - summary.decoded {
        0 => None,
        _ if summary.decoded == 0 => Some("Only --deep decodes chunks.".into()),
        some => Some(format!("No chunk was decoded in {}.", counted(some, "file"))),
    };
    let details = "Verdicts are predicted. For remedies, check one file, or give --all.".into();
    let fetched = summary.fetched.map(crate::output::of_fetched);
    text::joined([Some(details), skipped, shallow, fetched].into_iter().flatten(), " ")
}
