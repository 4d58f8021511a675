//! The check of one file: who can open it, and its findings.

use h5gauge_file::check::{Finding, Report, Severity, Verdict, reader_names};
use h5gauge_model::text::{self, count, counted};
use h5gauge_report::{Block, Document};
use serde_json::{Value, json};

use super::{facts, merged, more, room};
use crate::flags::Reporting;
use crate::output;

/// `2 errors and 1 warning`
pub(super) fn errors_and_warnings(errors: u64, warnings: u64) -> String {
    let some = [(errors, "error"), (warnings, "warning")].into_iter().filter(|it| it.0 > 0);
    text::joined(some.map(|(number, noun)| counted(number, noun)), " and ")
}

fn line(finding: &Finding) -> String {
    finding.place().map_or(finding.message.clone(), |place| format!("{place}: {}", finding.message))
}

/// The first of some like findings, and how many more there are.
pub(crate) fn headline_of(alike: &[&Finding]) -> String {
    match alike.len() as u64 - 1 {
        0 => line(alike[0]),
        others => format!("{} And {} more like it.", line(alike[0]), count(others)),
    }
}

fn block(alike: &[&Finding], examples: usize) -> Block {
    let first = alike[0];
    let mut lines = Vec::new();
    let (shown, rest) = alike.split_at(examples.min(alike.len()));
    for same in shown.chunk_by(|a, b| a.message == b.message) {
        let places = text::joined(same.iter().filter_map(|it| it.place()), ", ");
        lines.push(if same.len() == 1 {
            line(same[0])
        } else {
            format!("{places}: {}", same[0].message)
        });
    }
    lines.extend(
        (!rest.is_empty()).then(|| format!("And {} more like it.", count(rest.len() as u64))),
    );
    let (words, code) = first.advice();
    let of_first = first.place().filter(|_| alike.iter().any(|it| it.advice().1 != code));
    lines.push(format!(
        "Remedy{}: {words}",
        of_first.map(|it| format!(" for {it}")).unwrap_or_default()
    ));
    let at_stake = alike.iter().filter_map(|it| it.bytes).fold(0, u64::saturating_add);
    let at_stake =
        if at_stake > 0 { format!(", {} at stake", text::bytes(at_stake)) } else { String::new() };
    let title = format!("{}: {}{at_stake}", first.severity, first.finding);
    Block::Finding { title, lines, code: code.map(Into::into) }
}

fn with_verdict(report: &Report, wanted: Verdict) -> Option<String> {
    let readers: Vec<_> =
        report.readers.iter().filter(|it| *it.1 == wanted).map(|it| it.0).collect();
    (!readers.is_empty()).then(|| reader_names(&readers))
}

fn depth(report: &Report) -> String {
    match report.chunks_decoded {
        None if report.fetched.is_some() => "No chunk of a URL is decoded.".into(),
        None => "Only --deep decodes chunks.".into(),
        Some(chunks) => format!("Decoded {}.", counted(chunks, "chunk")),
    }
}

impl output::Report for Report {
    fn document(&self, reporting: &Reporting) -> Document {
        let title = self
            .convention
            .as_ref()
            .map_or(self.file.clone(), |it| format!("{} ({it})", self.file));
        let is_whole = self.readers.values().all(|verdict| *verdict == Verdict::Ok);
        let opens = with_verdict(self, Verdict::Ok).filter(|_| is_whole);
        let opens =
            opens.map(|readers| format!(" It opens whole in {readers}.")).unwrap_or_default();
        let mut blocks = vec![Block::Lead(match self.severity() {
            None if is_whole => format!("Nothing found.{opens} {}", depth(self)),
            None => {
                format!("No finding counts against it, but it may not open whole. {}", depth(self))
            }
            Some(_) => {
                let [errors, warnings] =
                    [Severity::Error, Severity::Warning].map(|it| self.count(it));
                format!("{}.{opens}", errors_and_warnings(errors, warnings))
            }
        })];
        let verdicts = [
            ("Does not open in", Verdict::Fails),
            ("Loses something in", Verdict::Partial),
            ("Not known for", Verdict::Unknown),
            ("Opens whole in", Verdict::Ok),
        ];
        let verdicts =
            verdicts.into_iter().filter_map(|it| Some((it.0, with_verdict(self, it.1)?)));
        blocks.extend((!is_whole).then(|| facts(verdicts)));

        let (groups, most) = (self.alike(), room(reporting, 8));
        blocks.extend(groups.iter().take(most).map(|alike| block(alike, room(reporting, 3))));
        blocks.extend(more(groups.len(), most, "kind"));
        let mut notes: Vec<_> = self.skipped.iter().take(room(reporting, 3)).cloned().collect();
        let unsaid = self.skipped.len() - notes.len();
        notes.extend(
            (unsaid > 0)
                .then(|| format!("--all shows {} more that was skipped.", count(unsaid as u64))),
        );
        let is_spared = |it: &Finding| it.severity == Severity::Warning && it.outcome.is_some();
        if self.findings.iter().any(is_spared) {
            notes.push("A loss is only a warning if the file may not be meant for that reader; --reader makes it an error.".into());
        }
        if self.findings.iter().any(|it| it.finding != "unreadable") {
            notes.push(format!(
                "Verdicts are predicted from what each reader did with like files. {}",
                depth(self)
            ));
        }
        notes.extend(self.fetched.map(output::of_fetched));
        blocks.extend((!notes.is_empty()).then(|| Block::Note(notes.join(" "))));
        Document { title, blocks }
    }

    fn rows(&self) -> Vec<Value> {
        let row = |it: &Finding| {
            merged(json!(it), json!({ "file": self.file, "attribute": it.attribute }))
        };
        self.findings.iter().map(row).collect()
    }

    fn columns(&self) -> Vec<&str> {
        "file finding severity object attribute readers bytes message remedy".split(' ').collect()
    }
}
