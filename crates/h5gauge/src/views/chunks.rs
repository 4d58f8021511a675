//! The storage report with each chunk listed.

use std::cell::RefCell;
use std::io::{self, BufRead, Seek};

use anyhow::Result;
use h5gauge_engine::worker::Reply;
use h5gauge_file::storage::{ChunkRecord, DatasetStorage, Report};
use h5gauge_model::text::{self, count};
use h5gauge_report::{Block, Grid};
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::flags::{OutputFormat, Reporting};
use crate::output::{Printer, Report as _};

/// A page lists no more chunks than this.
const CHUNKS_ON_A_PAGE: usize = 2000;

type Lines<'a> = dyn Iterator<Item = io::Result<String>> + 'a;

#[derive(Serialize)]
struct WithChunks<'a> {
    #[serde(flatten)]
    rest: Map<String, Value>,
    datasets: Vec<Listed<'a>>,
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    dataset: &'a DatasetStorage,
    chunks: Chunks<'a>,
}

/// This many of the next lines, each of which is a chunk as JSON.
struct Chunks<'a>(u64, &'a RefCell<Lines<'a>>);

impl Serialize for Chunks<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut list = out.serialize_seq(None)?;
        for line in (&mut *self.1.borrow_mut()).take(self.0 as usize) {
            let chunk = RawValue::from_string(line.map_err(S::Error::custom)?);
            list.serialize_element(&chunk.map_err(S::Error::custom)?)?;
        }
        list.end()
    }
}

/// The chunks come dataset by dataset, a line each, and are never all in memory.
pub(crate) fn print_with_chunks(printer: &mut Printer, mut reply: Reply<Report>) -> Result<()> {
    printer.in_each_format(|printer, reporting| {
        reply.items.rewind()?;
        print_in_one_format(printer, reporting, &mut reply.answer, (&mut reply.items).lines())
    })
}

fn print_in_one_format(
    printer: &mut Printer,
    reporting: &Reporting,
    report: &mut Report,
    lines: impl Iterator<Item = io::Result<String>>,
) -> Result<()> {
    if reporting.format == OutputFormat::Json {
        let datasets = std::mem::take(&mut report.datasets);
        let mut rest: Map<String, Value> = serde_json::from_value(json!(report))?;
        rest.shift_remove("datasets");
        report.datasets = datasets;
        let lines = RefCell::new(lines);
        let datasets = report
            .datasets
            .iter()
            .map(|dataset| Listed { dataset, chunks: Chunks(dataset.chunk_count, &lines) });
        return printer.write_json(&WithChunks { rest, datasets: datasets.collect() });
    }

    let owners = report
        .datasets
        .iter()
        .flat_map(|dataset| std::iter::repeat_n(dataset, dataset.chunk_count as usize));
    let mut chunks = owners
        .zip(lines)
        .map(|(dataset, line)| anyhow::Ok((dataset, serde_json::from_str::<ChunkRecord>(&line?)?)));
    let mut document = report.document(reporting);
    match reporting.format {
        OutputFormat::Csv => {
            let row = |(dataset, chunk): (&DatasetStorage, ChunkRecord)| {
                let mut row: Value = json!(chunk);
                (row["file"], row["path"]) = (json!(report.file), json!(dataset.path));
                row
            };
            printer.write_csv(
                &["file", "path", "coordinate", "offset", "storedBytes", "filterMask"],
                chunks.map(|chunk| chunk.map(row)),
            )
        }
        OutputFormat::Html => {
            let row = |(dataset, chunk): (&DatasetStorage, ChunkRecord)| {
                vec![
                    dataset.path.clone(),
                    text::coordinate(&chunk.coordinate),
                    count(chunk.offset),
                    count(chunk.stored_bytes),
                    chunk.filter_mask.to_string(),
                ]
            };
            let rows = chunks
                .by_ref()
                .take(CHUNKS_ON_A_PAGE)
                .map(|chunk| chunk.map(row))
                .collect::<Result<Vec<_>>>()?;
            document.blocks.extend([
                Block::Heading("Chunks".into()),
                Block::Table(Grid::new(
                    &["dataset", "coordinate", ">offset", ">stored", ">filter mask"],
                    rows,
                )),
            ]);
            document.blocks.extend(chunks.next().map(|_| {
                Block::Note("There are more chunks; --format csv lists them all.".into())
            }));
            printer.show(document)
        }
        _ => {
            printer.show(document)?;
            let mut heading = None;
            chunks.try_for_each(|chunk| {
                let (dataset, ChunkRecord { coordinate, offset, stored_bytes, filter_mask }) =
                    chunk?;
                if heading.replace(&dataset.path) != Some(&dataset.path) {
                    let titles = format!(
                        "{:>16}{:>12}{:>13}  coordinate",
                        "offset", "stored", "filter mask"
                    );
                    printer.write(&[format!(
                        "\nChunks of {}\n{titles}\n",
                        text::printable(&dataset.path)
                    )
                    .as_bytes()])?;
                }
                printer.write(&[format!(
                    "{offset:16}{stored_bytes:12}{filter_mask:13}  {}\n",
                    text::coordinate(&coordinate)
                )
                .as_bytes()])
            })
        }
    }
}
