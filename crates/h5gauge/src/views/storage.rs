//! The storage report.

use h5gauge_file::storage::{DatasetStorage, Finding, FindingKind, Report, Space};
use h5gauge_model::text::{self, bytes, count, counted, rounded};
use h5gauge_model::{Evidence, Layout};
use h5gauge_report::charts::{self, Bar};
use h5gauge_report::{Block, Document, Grid};
use serde_json::{Value, json};

use super::{facts, merged, more, room, warnings};
use crate::flags::{OutputFormat, Reporting};
use crate::output;

fn ratio(ratio: Option<f64>) -> String {
    ratio.map_or("-".into(), rounded)
}

impl output::Report for Report {
    fn document(&self, reporting: &Reporting) -> Document {
        let mut parts: Vec<_> = self.space.parts().into_iter().filter(|part| part.1 > 0).collect();
        let is_whole = self.evidence == Evidence::Measured;
        for (name, _) in parts.iter_mut().filter(|it| !is_whole && it.0 == Space::REMAINDER) {
            *name = "Not looked into";
        }
        parts.sort_by_key(|part| std::cmp::Reverse(part.1));
        let share = |part: u64| format!("{:.1}%", 100.0 * part as f64 / self.file_bytes as f64);
        let largest = parts.first().map(|(name, part)| {
            format!(" The largest part, at {}: {}.", share(*part), name.to_lowercase())
        });
        let lead = format!(
            "{} on disk, with {}.{}",
            bytes(self.file_bytes),
            counted(self.totals.dataset_count, "dataset"),
            largest.unwrap_or_default()
        );
        let mut blocks = vec![Block::Lead(lead)];
        blocks.extend(warnings(&self.warnings, reporting));
        blocks.push(Block::Heading("Where the bytes went".into()));

        if reporting.format == OutputFormat::Html {
            let bar = |(name, part): &(&str, u64)| Bar {
                label: name.to_string(),
                values: vec![*part as f64],
                figure: format!("{}, {}", bytes(*part), share(*part)),
            };
            blocks.push(Block::Chart(charts::bars(
                "Parts of the file",
                &[],
                &parts.iter().map(bar).collect::<Vec<_>>(),
                false,
            )));
            blocks.push(Block::Chart(charts::byte_map(
                "The file, from start to end",
                &[(String::new(), &self.byte_map)],
            )));
        } else {
            let bar = |part: u64| {
                "█".repeat((20.0 * part as f64 / self.file_bytes as f64).round() as usize)
            };
            let row = |(name, part): &(&str, u64)| {
                vec![name.to_string(), count(*part), share(*part), bar(*part)]
            };
            blocks.push(Block::Table(Grid::new(
                &["part", ">bytes", ">share", ""],
                parts.iter().map(row),
            )));
        }
        blocks.extend([Block::Heading("Totals".into()), totals(self)]);
        blocks.extend(findings(&self.findings, room(reporting, 3)));
        blocks.extend(datasets(&self.datasets, reporting));
        blocks.push(Block::Note(match is_whole {
            true => "Sizes are measured. Ratios, each dataset's share of the heap and what nothing refers to are inferred.".into(),
            false => "Sizes are measured only in part.".into(),
        }));
        Document { title: self.file.clone(), blocks }
    }

    fn rows(&self) -> Vec<Value> {
        self.datasets
            .iter()
            .map(|dataset| merged(json!(dataset), json!({ "file": self.file })))
            .collect()
    }

    fn columns(&self) -> Vec<&str> {
        "file path type shape elements elementBytes layout chunkShape indexKind filterNames nominalBytes storedBytes compressionRatio \
         filterRatio chunkCount indexBytes heapBytes unwrittenBytes paddingBytes external unallocated netcdfShape"
            .split(' ')
            .collect()
    }
}

fn totals(report: &Report) -> Block {
    let totals = &report.totals;
    let asides =
        [(totals.unwritten_bytes, "was never written"), (totals.virtual_bytes, "is virtual")];
    let asides: Vec<_> = asides
        .iter()
        .filter(|aside| aside.0 > 0)
        .map(|(amount, what)| format!("{} {what}", bytes(*amount)))
        .collect();
    let of_which = if asides.is_empty() {
        String::new()
    } else {
        format!(", of which {}", asides.join(" and "))
    };
    let chunks = if totals.chunk_count > 0 {
        format!(", with {}", counted(totals.chunk_count, "chunk"))
    } else {
        String::new()
    };
    let padding = if totals.padding_bytes > 0 {
        format!(" that hold {} of edge padding", bytes(totals.padding_bytes))
    } else {
        String::new()
    };
    let real = totals.filter_ratio.map_or("nothing is filtered".into(), |real| {
        format!("the filters themselves give {}", rounded(real))
    });
    facts([
        ("Nominal", format!("{}{of_which}", bytes(totals.nominal_bytes))),
        ("Stored", format!("{}{chunks}{padding}", bytes(totals.stored_bytes))),
        ("Compression", format!("{} (nominal / stored); {real}", ratio(totals.compression_ratio))),
        ("Overhead", format!("{} (file / stored)", ratio(totals.overhead_ratio))),
    ])
}

/// One block for each kind of finding, with its `examples` largest cases.
fn findings(findings: &[Finding], examples: usize) -> Vec<Block> {
    let mut kinds: Vec<(FindingKind, Vec<&Finding>)> = Vec::new();
    for finding in findings {
        match kinds.iter_mut().find(|kind| kind.0 == finding.finding) {
            Some((_, alike)) => alike.push(finding),
            None => kinds.push((finding.finding, vec![finding])),
        }
    }
    let at_stake = |alike: &[&Finding]| alike.iter().map(|finding| finding.bytes).sum::<u64>();
    kinds.sort_by_key(|(_, alike)| std::cmp::Reverse(at_stake(alike)));
    let block = |(kind, alike): (FindingKind, Vec<&Finding>)| {
        let line = |finding: &&Finding| {
            finding
                .dataset
                .as_ref()
                .map_or(finding.message.clone(), |path| format!("{path}: {}", finding.message))
        };
        let mut lines: Vec<String> = alike.iter().take(examples).map(line).collect();
        lines.extend(
            (alike.len() > examples).then(|| {
                format!("And {}.", counted((alike.len() - examples) as u64, "more dataset"))
            }),
        );
        let first = alike[0];
        let (words, code) = match first.remedy.split_once('\n') {
            _ if first.remedy.is_empty() => ("", None),
            _ if kind == FindingKind::DeadSpace => {
                ("copy what is live to a new file.", Some(&*first.remedy))
            }
            Some((words, command)) => (words, Some(command)),
            None => (&*first.remedy, None),
        };
        let has_others = alike.iter().any(|it| it.remedy != first.remedy);
        let of_first =
            first.dataset.as_ref().filter(|_| has_others).map(|path| format!(" for {path}"));
        lines.extend(
            (!words.is_empty()).then(|| format!("Remedy{}: {words}", of_first.unwrap_or_default())),
        );
        Block::Finding {
            title: format!("{}: {} at stake", kind.title(), bytes(at_stake(&alike))),
            lines,
            code: code.map(Into::into),
        }
    };
    let heading = (!kinds.is_empty()).then(|| Block::Heading("Findings".into()));
    heading.into_iter().chain(kinds.into_iter().map(block)).collect()
}

/// The layout, and whatever would make the numbers beside it mislead.
fn how_stored(dataset: &DatasetStorage) -> String {
    let layout = dataset
        .chunk_shape
        .as_deref()
        .map_or(dataset.layout.name().into(), |chunk| format!("chunks {}", text::shape(chunk)));
    let is_sparse =
        dataset.layout == Layout::Chunked && !dataset.unallocated && dataset.unwritten_bytes > 0;
    let marks = [
        (dataset.external, "external"),
        (dataset.unallocated, "unallocated"),
        (is_sparse, "sparse"),
        (dataset.netcdf_shape.is_some(), "short"),
    ];
    let marks: Vec<_> = marks.iter().filter(|mark| mark.0).map(|mark| mark.1.to_owned()).collect();
    // A mark says more than "contiguous" does.
    let layout = (marks.is_empty() || dataset.layout != Layout::Contiguous).then_some(layout);
    text::joined(marks.into_iter().chain(layout).chain(dataset.filter_names.iter().cloned()), " ")
}

fn datasets(datasets: &[DatasetStorage], reporting: &Reporting) -> Vec<Block> {
    let shape =
        |dataset: &DatasetStorage| dataset.shape.as_deref().map_or("null".into(), text::shape);
    if let [only] = datasets {
        let index = only.index_kind.as_ref().map(|kind| {
            format!(
                "{}, under an index of {} ({kind})",
                count(only.chunk_count),
                bytes(only.index_bytes)
            )
        });
        let lines = [
            (
                "Array",
                Some(format!(
                    "{} of {}: {}",
                    shape(only),
                    only.datatype,
                    counted(only.elements, "element")
                )),
            ),
            ("Layout", Some(how_stored(only))),
            (
                "Bytes",
                Some(format!(
                    "{} nominal, {} stored, ratio {}",
                    count(only.nominal_bytes),
                    count(only.stored_bytes),
                    ratio(only.compression_ratio)
                )),
            ),
            ("Chunks", index),
            ("Heap", (only.heap_bytes > 0).then(|| bytes(only.heap_bytes))),
            (
                "In netCDF",
                only.netcdf_shape
                    .as_deref()
                    .map(|shown| format!("{}, padded with fill values", text::shape(shown))),
            ),
        ];
        return vec![
            Block::Heading(format!("Dataset {}", only.path)),
            facts(lines.into_iter().filter_map(|(name, value)| Some((name, value?)))),
        ];
    }
    let mut sorted: Vec<_> = datasets.iter().collect();
    sorted
        .sort_by_key(|dataset| std::cmp::Reverse((dataset.charged_bytes(), dataset.nominal_bytes)));
    sorted.truncate(room(reporting, 12));

    let in_full = reporting.all || reporting.format == OutputFormat::Html;
    let titles = [
        "dataset",
        "type",
        "shape",
        ">stored",
        ">ratio",
        "layout",
        ">heap",
        ">elements",
        ">nominal",
        ">chunks",
        "index",
        ">index bytes",
    ];
    let has_heap = sorted.iter().any(|dataset| dataset.heap_bytes > 0);
    let width = if in_full { titles.len() } else { 6 + usize::from(has_heap) };
    let row = |it: &&DatasetStorage| {
        let brief = [
            it.path.clone(),
            it.datatype.clone(),
            shape(it),
            bytes(it.stored_bytes),
            ratio(it.compression_ratio),
            how_stored(it),
        ];
        let rest = [
            bytes(it.heap_bytes),
            count(it.elements),
            bytes(it.nominal_bytes),
            count(it.chunk_count),
            it.index_kind.clone().unwrap_or_default(),
            bytes(it.index_bytes),
        ];
        brief.into_iter().chain(rest).take(width).collect()
    };
    let mut blocks = Vec::new();
    if !datasets.is_empty() {
        blocks = vec![
            Block::Heading("Datasets, largest first".into()),
            Block::Table(Grid::new(&titles[..width], sorted.iter().map(row))),
        ];
    }
    let any_short = sorted.iter().any(|dataset| dataset.netcdf_shape.is_some());
    blocks.extend(any_short.then(|| {
        Block::Note(
            "short: stored shorter than its netCDF dimensions, and read back with fill values."
                .into(),
        )
    }));
    blocks.extend(more(datasets.len(), sorted.len(), "dataset"));
    blocks
}
