//! The report on a recorded program: its time, its fixes, and its datasets.

use h5gauge_engine::{Answers, Program, ReadsReport};
use h5gauge_model::text::{self, about, bytes, count, counted, duration};
use h5gauge_report::{Block, Document, Grid};
use serde_json::Value;

use super::reads::{OfDataset, title};
use super::{cause_block, facts, fixes, more, remote, room};
use crate::flags::Reporting;
use crate::output::Report;

/// With no fix at hand, there is nothing to gain from reads that take under this share of the run.
const SLIGHT_SHARE: f64 = 0.05;
/// A fix is headlined if it saves this share of the run.
const FELT_SHARE: f64 = 0.02;

pub(super) fn share(program: &Program) -> String {
    let inside = duration(program.hdf5_seconds);
    match (program.seconds, program.processes) {
        (None, _) => format!("The program spent {inside} in HDF5."),
        (Some(run), 0 | 1) => format!(
            "The program spent {inside} of its {} in HDF5: {}%.",
            duration(run),
            about(100.0 * program.hdf5_seconds / run)
        ),
        (Some(run), processes) => format!(
            "The program ran for {}, and {processes} processes spent {inside} in HDF5: {}% each.",
            duration(run),
            about(100.0 * program.hdf5_seconds / run / processes as f64)
        ),
    }
}

fn times(it: &Program, reports: &[&ReadsReport]) -> Block {
    let fetched =
        |requests, length| format!("{} for {}", counted(requests, "request"), bytes(length));
    let calls =
        [(it.file_opens, "file"), (it.object_opens, "object")].map(|(n, noun)| counted(n, noun));
    let metadata = format!(
        "{}: opened {}, {}; {}",
        duration(it.metadata_seconds),
        calls.join(" and "),
        counted(it.lookups, "look-up"),
        fetched(it.metadata_reads, it.metadata_bytes)
    );
    let others = [("Selecting", it.selection_seconds), ("Writing", it.write_seconds)];
    let others = others.into_iter().filter(|(_, seconds)| *seconds > 0.01 * it.hdf5_seconds);
    let reading = format!("{}: {}", duration(it.read_seconds), fetched(it.raw_reads, it.raw_bytes));
    let calling: f64 = reports.iter().map(|report| report.seconds.calls).sum();
    let outside = (calling > 2.0 * it.read_seconds)
        .then(|| ("Calling", format!("about {}, mostly outside HDF5", duration(calling))));
    facts(
        [("Reading", reading), ("Metadata", metadata)]
            .into_iter()
            .chain(others.map(|(name, seconds)| (name, duration(seconds))))
            .chain(outside),
    )
}

/// What is said when no fix is worth making for the program as a whole.
fn outlook<T>(answers: &Answers<T>, reports: &[&ReadsReport]) -> &'static str {
    let is_unknown =
        answers.datasets_skipped > 0 || reports.iter().any(|it| it.explanation.unchecked.is_some());
    let Some(program) = &answers.program else {
        return if is_unknown {
            "No fix was found, but some reads are outside the model."
        } else {
            "No fix gains a fifth."
        };
    };
    // A library such as xarray spends more on each call than HDF5 does.
    let spent = program.hdf5_seconds + reports.iter().map(|it| it.seconds.calls).sum::<f64>();
    match () {
        _ if program.seconds.is_some_and(|run| spent < SLIGHT_SHARE * run)
            && program.causes.is_empty() =>
        {
            "There is nothing to gain here: its time goes elsewhere."
        }
        _ if 2.0 * program.write_seconds > program.hdf5_seconds => "Most of that is writing.",
        _ if is_unknown => "No fix was found, but some reads are outside the model.",
        _ if program.causes.is_empty()
            && reports.iter().all(|it| it.explanation.causes.is_empty())
            && reports.first().is_some_and(|it| !it.about.filter_names.is_empty()) =>
        {
            "No read is wasted. `h5gauge storage --try-filters` shows which filters decode faster."
        }
        _ => "No one fix gains a fifth of that.",
    }
}

fn table(reports: &[&ReadsReport], shown: usize) -> Block {
    let row = |ReadsReport { about, explanation: it, seconds }: &ReadsReport| {
        let [reads, fewest] =
            [it.raw_reads, it.fewest_reads].map(|figure| figure.map_or("-".into(), count));
        let causes = it.causes.iter().map(|cause| cause.cause.name());
        let causes = text::joined(causes.chain(about.written.then_some("(also written)")), " ");
        vec![title(about), reads, fewest, duration(seconds.total()), causes]
    };
    let titles = ["dataset, most waste first", ">raw reads", ">fewest", ">about", "causes"];
    Block::Table(Grid::new(&titles, reports.iter().take(shown).map(|report| row(report))))
}

impl<T: OfDataset> Report for Answers<T> {
    fn document(&self, reporting: &Reporting) -> Document {
        let reports: Vec<&ReadsReport> = self.datasets.iter().filter_map(T::reads).collect();
        let recorded = format!(
            "{} of {}, {} with a cause of slowness.",
            counted(reports.iter().map(|it| it.explanation.selections).sum(), "recorded read"),
            counted(self.datasets.len() as u64, "dataset"),
            reports.iter().filter(|report| !report.explanation.causes.is_empty()).count()
        );
        let best = self.fixes.as_ref().filter(|_| reports.len() == self.datasets.len());
        let best = best.map(|fixes| {
            match (fixes.first(), self.program.as_ref().and_then(|it| it.seconds)) {
                (None, _) => outlook(self, &reports).into(),
                (Some(fix), None) => fixes::headline(fix) + ".",
                (Some(fix), Some(run)) if fix.seconds_saved < FELT_SHARE * run => {
                    format!(
                        "There is little to gain here: the best fix saves about {}.",
                        duration(fix.seconds_saved)
                    )
                }
                (Some(fix), Some(_)) => fixes::saving(fix) + ".",
            }
        });
        let opening = self.program.as_ref().map_or_else(|| recorded.clone(), share);
        let mut blocks = vec![Block::Lead(text::joined([opening].into_iter().chain(best), " "))];
        if let Some(program) = &self.program {
            blocks.push(times(program, &reports));
            blocks.extend(
                program
                    .causes
                    .iter()
                    .map(|cause| cause_block(cause.cause.name(), cause.detail.clone())),
            );
        }
        blocks.extend(remote::in_a_program(&self.remote));
        if let Some(worst) = reports.first().filter(|_| self.fixes.is_some()) {
            let of_program = || self.program.iter().flat_map(|program| &program.causes);
            let own = worst
                .explanation
                .causes
                .iter()
                .filter(|it| of_program().all(|said| said.cause != it.cause));
            let name = text::shortened(worst.about.dataset.as_deref().unwrap_or_default(), 40);
            blocks.extend(
                own.map(|cause| {
                    cause_block(cause.cause.name(), format!("{name}: {}", cause.detail))
                }),
            );
        }
        let fixes = self.fixes.as_deref().unwrap_or_default();
        let shown = room(reporting, 3);
        blocks.extend(fixes::listed(&fixes[..shown.min(fixes.len())]));
        blocks.extend((fixes.len() > shown).then(|| Block::Note("--all shows more fixes.".into())));

        let has_causes = reports.iter().any(|it| !it.explanation.causes.is_empty());
        let adds_nothing =
            self.fixes.is_some() && !reporting.all && (reports.len() == 1 || !has_causes);
        if !reports.is_empty() && !adds_nothing {
            let shown = room(reporting, if self.fixes.is_some() { 4 } else { 12 });
            let heading = if self.program.is_some() { recorded } else { "Datasets".into() };
            blocks.extend([Block::Heading(heading), table(&reports, shown)]);
            blocks.extend(more(reports.len(), shown, "dataset"));
        }
        // Advice has been given above. Of the reads, the worst are shown, and others that have a cause.
        let in_full =
            room(reporting, if self.fixes.is_some() && !reports.is_empty() { 0 } else { 3 });
        let is_telling = |(nth, report): &(usize, &T)| {
            *nth == 0
                || reporting.all
                || report.reads().is_none_or(|it| !it.explanation.causes.is_empty())
        };
        for (_, report) in self.datasets.iter().enumerate().filter(is_telling).take(in_full) {
            let own = report.document(reporting);
            blocks.push(Block::Heading(own.title));
            blocks.extend(own.blocks);
        }
        if let Some(worst) = self.datasets.first().filter(|_| in_full == 0) {
            blocks.extend(worst.notes().iter().cloned().map(Block::Note));
            let measured = if self.program.is_some() {
                "Times in HDF5 and requests are measured. "
            } else {
                ""
            };
            blocks.push(Block::Note(format!(
                "{measured}Gains are estimates, on the reads alone. --all shows more."
            )));
        }
        Document { title: self.trace.clone().unwrap_or_default(), blocks }
    }

    fn rows(&self) -> Vec<Value> {
        self.datasets.iter().flat_map(T::rows).collect()
    }

    fn columns(&self) -> Vec<&str> {
        T::csv_columns()
    }
}
