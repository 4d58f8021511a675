//! `h5gauge storage`

use std::ffi::OsString;
use std::io::BufRead;

use anyhow::Result;
use h5gauge_model::text::{self, count};
use h5gauge_publish::Block;
use h5gauge_study::Grid;
use h5gauge_study::reads::ChunkRecord;
use h5gauge_study::storage::{DatasetStorage, Report};
use serde_json::{Value, json};

use crate::Outcome;
use crate::arguments::{Files, Reporting};
use crate::output::{self, Format, Printer, Report as _, json_line};
use crate::worker::{Reply, Request, for_each_file};

/// A page lists no more chunks than this.
const CHUNKS_ON_A_PAGE: usize = 2000;

/// Say where a file's bytes went
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  h5gauge storage scan.h5
  h5gauge storage scan.h5 --dataset /data --chunks --format csv
  h5gauge storage archive --jobs 8 --format json > archive.jsonl")]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,
    /// List this dataset alone
    #[arg(long, value_name = "PATH")]
    dataset: Option<OsString>,
    /// List each chunk's coordinate, offset, size and filter mask
    #[arg(long)]
    chunks: bool,
    #[command(flatten)]
    reporting: Reporting,
}

pub(crate) fn run(Arguments { files, dataset, chunks, reporting }: Arguments) -> Result<Outcome> {
    let mut printer = Printer::new("storage", reporting);
    let request = |file| Request::Storage { file, dataset: dataset.clone(), chunks };
    let outcome = for_each_file(&files, reporting.timeout, request, |reply: Reply<Report>| {
        output::warn_of(&reply.answer.file, &reply.answer.warnings);
        if chunks {
            print_with_chunks(&mut printer, &reporting, reply)
        } else {
            printer.print(&reply.answer)
        }
        .map(|()| Outcome::Done)
    })?;
    printer.finish().map(|()| outcome)
}

/// The chunks come dataset by dataset, a line each, and are never all in memory.
fn print_with_chunks(
    printer: &mut Printer,
    reporting: &Reporting,
    Reply { answer: mut report, items }: Reply<Report>,
) -> Result<()> {
    let mut lines = items.split(b'\n');
    if reporting.format == Format::Json {
        // `datasets` is the last key, so the report without it ends in `[]}`.
        let datasets = std::mem::take(&mut report.datasets);
        printer.write(&[json_line(&report)?.strip_suffix(b"]}").unwrap_or_default()])?;
        for (nth, dataset) in datasets.iter().enumerate() {
            let comma = |nth: usize| &b","[..nth.min(1)];
            printer.write(&[
                comma(nth),
                serde_json::to_vec(dataset)?.strip_suffix(b"}").unwrap_or_default(),
                b",\"chunks\":[",
            ])?;
            for (nth, line) in lines.by_ref().take(dataset.chunk_count as usize).enumerate() {
                printer.write(&[comma(nth), &line?])?;
            }
            printer.write(&[b"]}"])?;
        }
        return printer.write(&[b"]}\n"]);
    }

    let owners = report
        .datasets
        .iter()
        .flat_map(|dataset| std::iter::repeat_n(dataset, dataset.chunk_count as usize));
    let mut chunks = owners.zip(lines).map(|(dataset, line)| {
        anyhow::Ok((dataset, serde_json::from_slice::<ChunkRecord>(&line?)?))
    });
    let mut document = report.document(reporting);
    match reporting.format {
        Format::Csv => {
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
        Format::Html => {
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
