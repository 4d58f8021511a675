//! The attribute report.

use h5gauge_model::text::{self, count, counted, printable};
use h5gauge_publish::charts::{self, Bar};
use h5gauge_publish::{Block, Document};
use h5gauge_study::Grid;
use h5gauge_study::attrs::{Attribute, FindingGroup, Report, Verdict};
use serde_json::{Value, json};

use super::{merged, more, room};
use crate::arguments::Reporting;
use crate::output::{self, Format};

const VALUE_WIDTH: usize = 60;
const WORST_FIRST: [Verdict; 5] =
    [Verdict::Fails, Verdict::Hidden, Verdict::Changed, Verdict::Unknown, Verdict::Ok];

impl output::Report for Report {
    fn document(&self, reporting: &Reporting) -> Document {
        let (total, lost) = (self.attributes.len() as u64, self.lost() as u64);
        let whom = if let [only] = &self.readers[..] { only } else { "some reader" };
        let unknown = self
            .attributes
            .iter()
            .filter(|it| it.readers.values().any(|verdict| verdict == Verdict::Unknown))
            .count() as u64;
        let mut lead = format!(
            "{}, of which {} lost by {whom}.",
            counted(total, "attribute"),
            match lost {
                0 => "none is".into(),
                1 => "1 is".into(),
                _ => format!("{} are", count(lost)),
            }
        );
        lead.extend((unknown > 0).then(|| format!(" No observation covers {}.", count(unknown))));
        lead.extend(
            self.open_pmd.as_ref().map(|version| format!(" The file declares openPMD {version}.")),
        );

        let mut findings: Vec<Block> = self.findings.iter().map(finding).collect();
        findings.splice(
            0..0,
            (!findings.is_empty()).then(|| Block::Heading("Findings, worst first".into())),
        );
        let note = Block::Note("Verdicts are predicted, by rules drawn from what each reader did with like attributes.".into());
        let blocks = if reporting.format == Format::Html {
            let shown = &self.attributes[..self.attributes.len().min(room(reporting, 0))];
            let list = [Block::Heading("Attributes".into()), Block::Table(table(shown))]
                .into_iter()
                .chain(more(self.attributes.len(), shown.len(), "attribute"));
            [Block::Lead(lead), Block::Chart(chart(self)), note]
                .into_iter()
                .chain(findings)
                .chain(list)
                .collect()
        } else {
            // The list can be long, so the answer comes last, where a terminal leaves the eye.
            let objects = self.attributes.chunk_by(|a, b| a.object == b.object);
            let width = if reporting.all { usize::MAX } else { VALUE_WIDTH };
            let list = objects.map(|own| Block::Code {
                label: own[0].object.clone(),
                text: text::joined(own.iter().map(|it| entry(it, width)), "\n"),
            });
            list.chain(findings).chain([Block::Lead(lead), note]).collect()
        };
        Document { title: self.file.clone(), blocks }
    }

    fn rows(&self) -> Vec<Value> {
        let row = |attribute: &Attribute| {
            let findings: Vec<_> =
                attribute.findings.iter().map(|finding| &finding.finding).collect();
            merged(
                merged(json!(attribute), json!(attribute.readers)),
                json!({ "file": self.file, "findings": findings }),
            )
        };
        self.attributes.iter().map(row).collect()
    }

    fn columns(&self) -> Vec<&str> {
        let own = "file object name typeClass spaceClass dims type dataspace value unit findings"
            .split(' ');
        own.chain(self.readers.iter().map(String::as_str)).collect()
    }
}

fn finding(group: &FindingGroup) -> Block {
    let others = group.count - group.examples.len() as u64;
    let places = format!(
        "{}{}",
        group.examples.join(", "),
        if others > 0 { format!(", and {} more", count(others)) } else { String::new() }
    );
    let lines = vec![places, format!("Remedy: {} With h5py:", group.finding.remedy)];
    Block::Finding {
        title: group.finding.message.clone(),
        lines,
        code: Some(group.finding.snippet.clone()),
    }
}

fn value(attribute: &Attribute, width: usize) -> String {
    let unit = attribute.unit.as_ref().map(|unit| format!(" ({unit})")).unwrap_or_default();
    format!(
        "{}{unit}",
        text::shortened(&printable(attribute.value.as_deref().unwrap_or("no value")), width)
    )
}

fn verdicts(attribute: &Attribute) -> String {
    if attribute.readers.values().all(|verdict| verdict == Verdict::Ok) {
        return "ok".into();
    }
    let group = |verdict: Verdict| {
        let readers = attribute.readers.with(verdict);
        let readers = if verdict == Verdict::Ok && !readers.is_empty() {
            "the others".into()
        } else {
            text::joined(readers, ", ")
        };
        (!readers.is_empty()).then(|| format!("{} in {readers}", verdict.name()))
    };
    text::joined(WORST_FIRST.into_iter().filter_map(group), "; ")
}

fn entry(attribute: &Attribute, width: usize) -> String {
    let (name, datatype) = (printable(&attribute.name), printable(&attribute.datatype));
    format!(
        "{name} = {}\n  {datatype}\n  {}: {}",
        value(attribute, width),
        attribute.dataspace,
        verdicts(attribute)
    )
}

fn table(attributes: &[Attribute]) -> Grid {
    let row = |it: &Attribute| {
        vec![
            it.object.clone(),
            it.name.clone(),
            verdicts(it),
            value(it, VALUE_WIDTH),
            it.dataspace.clone(),
            it.datatype.clone(),
        ]
    };
    Grid::new(
        &["object", "name", "readers", "value", "dataspace", "type"],
        attributes.iter().map(row),
    )
}

fn chart(report: &Report) -> charts::Figure {
    let order = [Verdict::Ok, Verdict::Hidden, Verdict::Changed, Verdict::Fails, Verdict::Unknown];
    let bar = |reader: &String| {
        let given = |wanted: &dyn Fn(Verdict) -> bool| {
            report
                .attributes
                .iter()
                .filter(|it| it.readers.iter().any(|(name, seen)| name == reader && wanted(seen)))
                .count() as u64
        };
        let values = order.iter().map(|verdict| given(&|seen| seen == *verdict) as f64).collect();
        Bar {
            label: reader.clone(),
            values,
            figure: format!("{} lost", count(given(&Verdict::loses_it))),
        }
    };
    let bars: Vec<_> = report.readers.iter().map(bar).collect();
    charts::bars(
        "Attributes by what each reader does with them",
        &order.map(|verdict| verdict.name().to_owned()),
        &bars,
        true,
    )
}
