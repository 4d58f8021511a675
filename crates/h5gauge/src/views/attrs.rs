//! The attribute report.

use h5gauge_file::attrs::{Attribute, FindingGroup, Report, Verdict};
use h5gauge_model::text::{self, count, counted, printable};
use h5gauge_report::charts::{self, Bar};
use h5gauge_report::{Block, Document, Grid};
use serde::Serialize;
use serde_json::{Value, json};

use super::{merged, more, room, warnings};
use crate::flags::{OutputFormat, Reporting};
use crate::output;

const VALUE_WIDTH: usize = 60;
const WORST_FIRST: [Verdict; 5] =
    [Verdict::Fails, Verdict::Hidden, Verdict::Changed, Verdict::Unknown, Verdict::Ok];

#[derive(Serialize)]
pub(crate) struct AttrsView {
    #[serde(flatten)]
    pub(crate) report: Report,
    /// Why readers refuse the whole file, if they do.
    pub(crate) warnings: Vec<String>,
}

impl AttrsView {
    fn lead(&self) -> String {
        let report = &self.report;
        let total = counted(report.attributes.len() as u64, "attribute");
        let whom = if let [only] = &report.readers[..] { only } else { "some reader" };
        let are = |number: usize| {
            format!("{} {}", count(number as u64), if number == 1 { "is" } else { "are" })
        };
        let mut lead = match (report.lost(), report.unknown()) {
            (0, 0) => format!("{total}, of which none is lost by {whom}."),
            (0, unknown) => format!(
                "{total}, of which {} unknown: no observation says whether {whom} loses such an attribute.",
                are(unknown)
            ),
            (lost, 0) => format!("{total}, of which {} lost by {whom}.", are(lost)),
            (lost, unknown) => format!(
                "{total}, of which {} lost by {whom} and {} unknown.",
                are(lost),
                are(unknown)
            ),
        };
        if !self.warnings.is_empty() {
            lead = format!(
                "Ordinary readers refuse this file while it is open for writing, or marked so. It has {total}."
            );
        }
        lead.extend(
            report
                .open_pmd
                .as_ref()
                .map(|version| format!(" The file declares openPMD {version}.")),
        );
        lead
    }
}

impl output::Report for AttrsView {
    fn document(&self, reporting: &Reporting) -> Document {
        let (report, lead) = (&self.report, self.lead());
        let mut findings: Vec<Block> = report.findings.iter().map(finding).collect();
        findings.splice(
            0..0,
            (!findings.is_empty()).then(|| Block::Heading("Findings, worst first".into())),
        );
        let note = Block::Note("Verdicts are predicted, by rules drawn from what each reader did with like attributes.".into());
        let blocks = if reporting.format == OutputFormat::Html {
            let shown = &report.attributes[..report.attributes.len().min(room(reporting, 0))];
            let list = [Block::Heading("Attributes".into()), Block::Table(table(shown))]
                .into_iter()
                .chain(more(report.attributes.len(), shown.len(), "attribute"));
            [Block::Lead(lead)]
                .into_iter()
                .chain(warnings(&self.warnings, reporting))
                .chain([Block::Chart(chart(report)), note])
                .chain(findings)
                .chain(list)
                .collect()
        } else {
            // The list can be long, so the answer comes last, where a terminal leaves the eye.
            let objects = report.attributes.chunk_by(|a, b| a.object == b.object);
            let width = if reporting.all { usize::MAX } else { VALUE_WIDTH };
            let list = objects.map(|own| Block::Code {
                label: own[0].object.clone(),
                text: text::joined(own.iter().map(|it| entry(it, width)), "\n"),
            });
            list.chain(findings).chain([Block::Lead(lead), note]).collect()
        };
        Document { title: report.file.clone(), blocks }
    }

    fn rows(&self) -> Vec<Value> {
        let row = |attribute: &Attribute| {
            let findings: Vec<_> =
                attribute.findings.iter().map(|finding| &finding.finding).collect();
            merged(
                merged(json!(attribute), json!(attribute.readers)),
                json!({ "file": self.report.file, "findings": findings, "value": value_cell(attribute) }),
            )
        };
        self.report.attributes.iter().map(row).collect()
    }

    fn columns(&self) -> Vec<&str> {
        let own = "file object name typeClass spaceClass dims type dataspace value unit findings"
            .split(' ');
        own.chain(self.report.readers.iter().map(String::as_str)).collect()
    }
}

/// A negative number must not be taken for text, which would get a quote to keep it from being a formula.
fn value_cell(attribute: &Attribute) -> Value {
    let is_number = ["integer", "float"].contains(&attribute.type_class.as_str());
    let negative = attribute.value.as_ref().filter(|value| is_number && value.starts_with('-'));
    negative
        .and_then(|value| value.parse().ok())
        .map_or_else(|| json!(attribute.value), Value::Number)
}

fn finding(group: &FindingGroup) -> Block {
    let others = group.count - group.examples.len() as u64;
    let places = format!(
        "{}{}",
        group.examples.join(", "),
        if others > 0 { format!(", and {} more", count(others)) } else { String::new() }
    );
    let code = Some(group.finding.snippet.clone()).filter(|snippet| !snippet.is_empty());
    let lead_in = if code.is_some() { " With h5py:" } else { "" };
    let lines = vec![places, format!("Remedy: {}{lead_in}", group.finding.remedy)];
    Block::Finding { title: group.finding.message.clone(), lines, code }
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
            figure: match (
                count(given(&Verdict::loses_it)),
                given(&|seen| seen == Verdict::Unknown),
            ) {
                (lost, 0) => format!("{lost} lost"),
                (lost, unknown) => format!("{lost} lost, {} unknown", count(unknown)),
            },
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
