//! The report on one dataset's writes, with their fixes if those were asked for.

use h5gauge_engine::writes::WritesReport;
use h5gauge_model::Evidence;
use h5gauge_model::text::{self, bytes, count, counted, duration};
use h5gauge_report::{Block, Document};
use serde_json::{Value, json};

use super::reads::{array, title};
use super::{cause_block, cost_table, facts, merged, write_fixes};
use crate::flags::Reporting;
use crate::output::Report;

pub(super) const COLUMNS: &str = "file dataset reader rdccNslots rdccNbytes rdccW0 evidence selections flushes reopenings rawWrites \
                                  rawReads fewestWrites encodedBytes fileBytes deadBytes deadBytesUnderSwmr causes bestFix gain";

fn setup(WritesReport { about, habits, explanation: it, .. }: &WritesReport) -> Block {
    let pattern = text::shortened(about.patterns.first().map_or("", String::as_str), 50);
    let flushes = format!("{} flush{}", count(it.flushes), if it.flushes == 1 { "" } else { "es" });
    let parts = [
        Some(counted(it.selections, "write")),
        (it.flushes > 0).then_some(flushes),
        (it.reopenings > 0).then(|| counted(it.reopenings, "reopening")),
        habits.append.map(|axis| format!("appending along axis {axis}")),
        habits.swmr.then(|| "under SWMR".into()),
    ];
    let pattern = format!("{pattern}: {}", text::joined(parts.into_iter().flatten(), ", "));
    let cache =
        about.chunk_shape.as_ref().map(|_| ("Cache", format!("{} ({})", it.cache, about.reader)));
    facts([("Array", array(about)), ("Pattern", pattern)].into_iter().chain(cache))
}

fn costs(report: &WritesReport) -> Block {
    let it = &report.explanation;
    let derived =
        if it.evidence == Evidence::Extrapolated { it.evidence } else { Evidence::Inferred };
    let under_swmr = report.dead_bytes_under_swmr.filter(|_| !report.habits.swmr);
    let rows = [
        ("Raw writes", it.raw_writes.map(count), it.evidence),
        ("Fewest possible", it.fewest_writes.map(count), derived),
        ("Read back", it.raw_reads.map(count), it.evidence),
        ("Selected", Some(bytes(it.selected_bytes)), derived),
        ("Encoded", it.encoded_bytes.filter(|encoded| *encoded > 0).map(bytes), derived),
        ("File", report.file_bytes.map(bytes), Evidence::Measured),
        ("Dead space", report.dead_bytes.map(bytes), Evidence::Measured),
        ("  under SWMR", under_swmr.map(bytes), Evidence::Measured),
    ];
    cost_table(rows)
}

fn dead_space(report: &WritesReport) -> Option<String> {
    let again = report.explanation.wasted_writes();
    if report.dead_bytes.is_some() {
        return Some("The sizes are those of a scratch file in memory, with seeded values.".into());
    }
    let fate = match report.habits.swmr {
        true => "Under SWMR, as here, the old place is never used again",
        false => "The old place can be used again while the file stays open, but never under SWMR",
    };
    (again > 0 && !report.about.filter_names.is_empty()).then(|| {
        format!(
            "A chunk moves if it is written again at another size: up to {} here. {fate}. The bytes depend on the data; `h5gauge storage` measures them.",
            counted(again, "time")
        )
    })
}

pub(super) fn notes(report: &WritesReport) -> impl Iterator<Item = Block> {
    dead_space(report).into_iter().chain(report.about.notes.clone()).map(Block::Note)
}

pub(super) fn causes(report: &WritesReport) -> impl Iterator<Item = Block> {
    report
        .explanation
        .causes
        .iter()
        .map(|cause| cause_block(cause.cause.name(), cause.detail.clone()))
}

impl Report for WritesReport {
    fn document(&self, _: &Reporting) -> Document {
        let it = &self.explanation;
        let lead = match self.fixes.as_deref() {
            None => it.verdict.clone(),
            Some([best, ..]) => write_fixes::headline(best) + ".",
            Some([]) if it.raw_writes.is_none() || it.unchecked.is_some() => {
                format!("No fix was found. {}", it.verdict)
            }
            Some([]) => {
                format!("No fix within --max-cache and --max-chunk gains a fifth. {}", it.verdict)
            }
        };
        let mut blocks = vec![Block::Lead(lead), setup(self)];
        match &self.fixes {
            None => {
                blocks.push(costs(self));
                blocks.extend((!it.causes.is_empty()).then(|| Block::Heading("Causes".into())));
                blocks.extend(causes(self).chain(notes(self)));
                let flag = if self.about.written { "" } else { " --write" };
                blocks.extend((!it.causes.is_empty()).then(|| {
                    Block::Note(format!(
                        "For the fix, give the same arguments to `h5gauge advise{flag}`."
                    ))
                }));
            }
            Some(fixes) => {
                blocks.extend((!fixes.is_empty()).then(|| {
                    let (evidence, time) = (it.evidence.name(), duration(self.seconds));
                    Block::Text(format!("Now ({evidence}, in about {time}): {}", it.verdict))
                }));
                blocks.extend(causes(self).chain(write_fixes::listed(fixes)));
                blocks.extend(self.about.notes.iter().cloned().map(Block::Note));
                blocks
                    .push(Block::Note("Times are estimates. --language gives other code.".into()));
            }
        }
        Document { title: title(&self.about), blocks }
    }

    fn rows(&self) -> Vec<Value> {
        let causes: Vec<_> = self.explanation.causes.iter().map(|cause| cause.cause).collect();
        let best = self.fixes.iter().flatten().next().map(|it| &it.priced);
        let extra = json!({ "causes": causes, "bestFix": best.map(|it| it.fix), "gain": best.map(|it| it.gain) });
        vec![merged(merged(json!(self), json!(self.explanation.cache)), extra)]
    }

    fn columns(&self) -> Vec<&str> {
        COLUMNS.split(' ').collect()
    }
}
