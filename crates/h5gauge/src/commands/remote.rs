//! `h5gauge remote`

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use h5gauge_engine::remote::{Options, RemoteReport, RemoteTrace, Task};
use h5gauge_engine::worker::{Reply, Request};
use h5gauge_model::remote::{Client, Network};
use h5gauge_model::text::parse_size;
use h5gauge_model::{CacheOverrides, PatternText};

use crate::asking::{ask, for_each_file};
use crate::flags::{Cache, Files, Patterns, Reporting, bandwidth, latency};
use crate::outcome::Outcome;
use crate::output::{self, Printer};
use crate::views::summary_of_requests;

/// Count a file's requests over HTTP or S3, and give the best settings
#[derive(clap::Args)]
#[command(
    mut_arg("pattern", |it| it.help("rows, columns, frames, time-series, tiles[:HxW], or 'INDEX for LOOP...'")),
    mut_arg("reader", |it| it.help("The library whose chunk cache applies [default: hdf5-2.0, as in h5py 3.16]")),
    after_help = "\
Examples:
  h5gauge remote scan.h5
  h5gauge remote scan.h5 /data --select ':,5,:' --client s3fs
  h5gauge remote scan.h5 /data --pattern rows --client blockcache --block-size 1MiB --latency 120ms
  h5gauge record --output job.trace -- python job.py && h5gauge remote --trace job.trace"
)]
pub(crate) struct Arguments {
    /// An HDF5 or netCDF-4 file, a folder of them, or an http(s) URL
    #[arg(required_unless_present = "trace")]
    path: Option<PathBuf>,
    /// A dataset to read, whole or by a pattern. Without one, every key and attribute is listed
    dataset: Option<OsString>,
    /// In place of a file: a trace of a program that reads through a file-like object
    #[arg(long, conflicts_with_all = ["path", "Patterns", "Cache"])]
    trace: Option<PathBuf>,
    /// Give each request's range of bytes too
    #[arg(long)]
    ranges: bool,
    /// Worker processes, for a folder [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,

    /// A cache, or a product with its defaults [default: fsspec-http]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(Client::ALL.iter().map(|it| it.name())).try_map(|name| name.parse::<Client>()), help_heading = "Client")]
    client: Option<Client>,
    /// The client's block size, such as 4MiB
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Client")]
    block_size: Option<u64>,
    /// How many blocks a blockcache keeps [default: 32]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..1 << 32), help_heading = "Client")]
    max_blocks: Option<u64>,
    /// The library's page buffer, for a paged file; 0 for none
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Client")]
    page_buffer: Option<u64>,
    /// The wait for each request, such as 20ms or 0.1s
    #[arg(long, value_name = "TIME", value_parser = latency, default_value = "50ms", help_heading = "Client")]
    latency: f64,
    /// The rate at which its bytes then come, such as 20MB/s or 100Mbit/s
    #[arg(long, value_name = "RATE", value_parser = bandwidth, default_value = "100MiB/s", help_heading = "Client")]
    bandwidth: u64,

    #[command(flatten)]
    patterns: Patterns,
    #[command(flatten)]
    cache: Cache,
    #[command(flatten)]
    reporting: Reporting,
}

impl Arguments {
    fn options(&self) -> Result<Options> {
        let client = self.client.unwrap_or(Client::FsspecHttp);
        self.block_size.map_or(Ok(()), |bytes| client.check_block(bytes))?;
        let has_blocks = client.defaults().max_blocks.is_some();
        ensure!(
            self.max_blocks.is_none() || has_blocks,
            "--max-blocks needs --client blockcache or xarray"
        );
        Ok(Options {
            client: self.client,
            block_bytes: self.block_size,
            max_blocks: self.max_blocks,
            page_buffer_bytes: self.page_buffer,
            network: Network { latency_seconds: self.latency, bytes_per_second: self.bandwidth },
            ranges: self.ranges,
            pictures: self.reporting.format.has_pictures(),
        })
    }

    fn task(&self) -> Result<Task> {
        let Some(dataset) = self.dataset.clone() else {
            let sets_cache =
                self.cache.reader.is_some() || self.cache.overrides()? != CacheOverrides::default();
            ensure!(
                !self.patterns.are_given() && !sets_cache,
                "a pattern or a chunk cache needs a dataset: name one after the file. `h5gauge storage` lists them"
            );
            return Ok(Task::Listing);
        };
        let mut patterns =
            if self.patterns.are_given() { self.patterns.weighted()? } else { Vec::new() };
        ensure!(patterns.len() <= 1, "`remote` takes one pattern");
        let pattern = patterns.pop().map_or(PatternText::from_line("...", None), |it| it.text);
        Ok(Task::Reads {
            dataset,
            pattern,
            reader: self.cache.reader,
            overrides: self.cache.overrides()?,
        })
    }
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let (options, timeout) = (arguments.options()?, arguments.reporting.timeout);
    let mut printer = Printer::new("remote", arguments.reporting);
    let outcome = match &arguments.trace {
        Some(trace) => {
            let request = Request::RemoteTrace { trace: trace.into(), options };
            let RemoteTrace { reports, warnings } = ask(&request, timeout, "reads")?;
            warnings.iter().for_each(|warning| output::warn(warning));
            reports.iter().try_for_each(|report| printer.print(report))?;
            Outcome::Done
        }
        None => {
            let task = arguments.task()?;
            let is_folder = arguments.path.as_ref().is_some_and(|path| path.is_dir());
            let is_summed = |it: &Reporting| is_folder && it.format.is_read() && !it.all;
            let files = Files { paths: Vec::from_iter(arguments.path), jobs: arguments.jobs };
            let request = |file| Request::Remote { file, task: task.clone(), options };
            let mut reports = Vec::new();
            let outcome = for_each_file(&files, timeout, request, |reply: Reply<RemoteReport>| {
                printer.after(reply.fetching).print_unless(&reply.answer, is_summed)?;
                reports.extend(is_summed(&arguments.reporting).then_some(reply.answer));
                Ok(Outcome::Done)
            })?;
            if !reports.is_empty() {
                printer
                    .show_where_read(|reporting| summary_of_requests(&mut reports, reporting))?;
            }
            outcome
        }
    };
    printer.finish().map(|()| outcome)
}
