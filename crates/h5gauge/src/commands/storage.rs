//! `h5gauge storage`

use std::ffi::OsString;

use anyhow::Result;
use h5gauge_engine::filters::FilterReport;
use h5gauge_engine::worker::{Reply, Request};
use h5gauge_file::storage::Report;

use crate::asking::for_each_file;
use crate::flags::{Files, Reporting};
use crate::outcome::Outcome;
use crate::output::{self, Printer};
use crate::views::{FiltersView, print_with_chunks};

/// Say where a file's bytes went
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  h5gauge storage scan.h5
  h5gauge storage scan.h5 --dataset /data --chunks --format csv
  h5gauge storage scan.h5 --try-filters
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
    /// Try gzip, zstd, lzf and blosc on a sample of each dataset
    #[arg(long, conflicts_with = "chunks")]
    try_filters: bool,
    #[command(flatten)]
    reporting: Reporting,
}

pub(crate) fn run(
    Arguments { files, dataset, chunks, try_filters, reporting }: Arguments,
) -> Result<Outcome> {
    if let [file, name] = &files.paths[..]
        && file.is_file()
        && name.extension().is_none()
        && !name.exists()
    {
        output::inform(&format!("to list one dataset, give --dataset {}", name.display()));
    }
    let mut printer = Printer::new("storage", reporting);
    if try_filters {
        let request = |file| Request::TryFilters { file, dataset: dataset.clone() };
        let outcome =
            for_each_file(&files, reporting.timeout, request, |reply: Reply<FilterReport>| {
                output::warn_of(&reply.answer.storage.file, &reply.answer.storage.warnings);
                printer
                    .after(reply.fetching)
                    .print(&FiltersView(reply.answer))
                    .map(|()| Outcome::Done)
            })?;
        return printer.finish().map(|()| outcome);
    }
    let request = |file| Request::Storage { file, dataset: dataset.clone(), chunks };
    let outcome = for_each_file(&files, reporting.timeout, request, |reply: Reply<Report>| {
        output::warn_of(&reply.answer.file, &reply.answer.warnings);
        printer.after(reply.fetching.clone());
        if chunks { print_with_chunks(&mut printer, reply) } else { printer.print(&reply.answer) }
            .map(|()| Outcome::Done)
    })?;
    printer.finish().map(|()| outcome)
}
