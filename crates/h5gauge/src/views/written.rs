//! The report on a recorded program's writes, alone or beside the advice on its reads.

use h5gauge_engine::writes::{WriteAnswers, WritesReport};
use h5gauge_engine::{AdviceReport, Answers};
use h5gauge_model::text::{self, count, counted, duration};
use h5gauge_report::{Block, Document, Grid};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::reads::title;
use super::trace::share;
use super::{more, room, write_fixes, writes};
use crate::flags::Reporting;
use crate::output::Report;

fn table(reports: &[WritesReport]) -> Block {
    let row = |WritesReport { about, explanation: it, seconds, .. }: &WritesReport| {
        let [writes, fewest, reads] = [it.raw_writes, it.fewest_writes, it.raw_reads]
            .map(|figure| figure.map_or("-".into(), count));
        let time = it.raw_writes.map_or("-".into(), |_| duration(*seconds));
        let causes = text::joined(it.causes.iter().map(|cause| cause.cause.name()), " ");
        vec![title(about), writes, fewest, reads, time, causes]
    };
    let titles =
        ["dataset, most waste first", ">raw writes", ">fewest", ">read back", ">about", "causes"];
    Block::Table(Grid::new(&titles, reports.iter().map(row)))
}

impl Report for WriteAnswers {
    fn document(&self, reporting: &Reporting) -> Document {
        let reports = &self.datasets;
        let recorded = format!(
            "{} to {}, {} with a cause of slowness.",
            counted(reports.iter().map(|it| it.explanation.selections).sum(), "recorded write"),
            counted(reports.len() as u64, "dataset"),
            reports.iter().filter(|it| !it.explanation.causes.is_empty()).count()
        );
        let is_unknown = self.datasets_skipped > 0
            || reports.iter().any(|it| it.explanation.unchecked.is_some());
        let outlook = match self.fixes.as_deref() {
            Some([best, ..]) => write_fixes::saving(best) + ".",
            Some([]) if is_unknown => {
                "No fix was found, but some writes are outside the model.".into()
            }
            Some([]) if !reports.is_empty() => "No one fix gains a fifth on the writes.".into(),
            _ => recorded.clone(),
        };
        let lead = text::joined(self.program.as_ref().map(share).into_iter().chain([outlook]), " ");
        let mut blocks = vec![Block::Lead(lead)];
        if let Some((fixes, worst)) = self.fixes.as_ref().zip(reports.first()) {
            let (name, it) =
                (worst.about.dataset.as_deref().unwrap_or_default(), &worst.explanation);
            let name = text::shortened(name, 40);
            blocks.push(Block::Text(format!("{name} ({}): {}", it.evidence.name(), it.verdict)));
            blocks.extend(writes::causes(worst).chain(write_fixes::listed(fixes)));
        }
        if reports.len() > 1 {
            let shown = room(reporting, 12).min(reports.len());
            let heading = if self.fixes.is_some() { recorded } else { "Datasets".into() };
            blocks.extend([Block::Heading(heading), table(&reports[..shown])]);
            blocks.extend(more(reports.len(), shown, "dataset"));
        }
        let in_full = room(reporting, if self.fixes.is_some() { 0 } else { 3 });
        let is_telling = |(nth, it): &(usize, &WritesReport)| {
            *nth == 0
                || reporting.all
                || !it.explanation.causes.is_empty()
                || it.explanation.unchecked.is_some()
        };
        for (_, report) in reports.iter().enumerate().filter(is_telling).take(in_full) {
            let own = report.document(reporting);
            blocks.push(Block::Heading(own.title));
            blocks.extend(own.blocks);
        }
        if let Some(worst) = reports.first().filter(|_| in_full == 0) {
            blocks.extend(writes::notes(worst));
            blocks.push(Block::Note(
                "Gains are estimates, on the writes alone and with what Python adds to each. --all shows each dataset's own fixes.".into(),
            ));
        }
        Document { title: self.trace.clone().unwrap_or_default(), blocks }
    }

    fn rows(&self) -> Vec<Value> {
        self.datasets.iter().flat_map(Report::rows).collect()
    }

    fn columns(&self) -> Vec<&str> {
        writes::COLUMNS.split(' ').collect()
    }
}

/// The advice on a program that writes.
pub(crate) struct ReadsAndWrites<'a> {
    pub(crate) reads: &'a Answers<AdviceReport>,
    pub(crate) writes: &'a WriteAnswers,
}

impl ReadsAndWrites<'_> {
    fn has_reads(&self) -> bool {
        !self.reads.datasets.is_empty()
    }

    fn writes_come_first(&self) -> bool {
        let of_reads = self.reads.fixes.iter().flatten().next().map(|fix| fix.gain);
        let of_writes = self.writes.fixes.iter().flatten().next().map(|fix| fix.priced.gain);
        let spends_more =
            self.reads.program.as_ref().is_some_and(|it| it.write_seconds > it.read_seconds);
        if of_reads.or(of_writes).is_some() {
            of_writes > of_reads
        } else {
            spends_more || !self.has_reads()
        }
    }
}

/// That of the reads, with `written`, and with the fixes and the program's causes of both.
impl Serialize for ReadsAndWrites<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut all, writes) = (json!(self.reads), json!(self.writes));
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let mut fixes = [items(&all["fixes"]), items(&writes["fixes"])].concat();
        let gain = |fix: &Value| fix["gain"].as_f64().unwrap_or(0.0);
        fixes.sort_by(|a, b| gain(b).total_cmp(&gain(a)));
        if let Some(causes) = all.pointer_mut("/program/causes").and_then(Value::as_array_mut) {
            let mut further = items(&writes["program"]["causes"]);
            further.retain(|cause| !causes.contains(cause));
            causes.extend(further);
        }
        (all["fixes"], all["written"]) = (fixes.into(), writes["datasets"].clone());
        all.serialize(serializer)
    }
}

impl Report for ReadsAndWrites<'_> {
    fn document(&self, reporting: &Reporting) -> Document {
        let (reads, writes) = (self.reads.document(reporting), self.writes.document(reporting));
        let says_more = self.has_reads() || self.reads.fixes.iter().flatten().next().is_some();
        let (mut first, second) = match self.writes_come_first() {
            true => (writes, says_more.then_some(("Reads and metadata", reads))),
            false => (reads, Some(("Writes", writes))),
        };
        if let Some((heading, second)) = second {
            first.blocks.push(Block::Heading(heading.into()));
            first.blocks.extend(second.blocks.into_iter().map(|block| match block {
                Block::Lead(words) => Block::Text(words),
                other => other,
            }));
        }
        first
    }

    fn rows(&self) -> Vec<Value> {
        if self.has_reads() { self.reads.rows() } else { self.writes.rows() }
    }

    fn columns(&self) -> Vec<&str> {
        if self.has_reads() { self.reads.columns() } else { self.writes.columns() }
    }
}
