//! `h5gauge repack`

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{OsStringValueParser, TypedValueParser};
use h5gauge_engine::Weighted;
use h5gauge_engine::repack::{FilterChoice, Order, Profile, RepackReport};
use h5gauge_engine::worker::{Request, Worker};
use h5gauge_model::{limits, text};

use crate::flags::{Reporting, dims, profile, weighted};
use crate::outcome::Outcome;
use crate::output::{self, Printer};
use h5gauge_model::quote::shell_path;

/// Write a smaller or faster copy, and prove that it holds the same
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  h5gauge repack scan.h5 plain.h5
  h5gauge repack scan.h5 rows.h5 --chunks /data=1x30x9x256 --filter shuffle+gzip:4
  h5gauge repack scan.h5 cloud.h5 --profile cloud
  h5gauge repack scan.h5 series.h5 --pattern time-series --filter auto --dry-run")]
pub(crate) struct Arguments {
    /// An HDF5 or netCDF-4 file, which is never written to
    #[arg(value_name = "IN")]
    source: PathBuf,
    /// The copy. It gets this name only once it is proved
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// Show the plan and its expected size, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace OUT if it exists
    #[arg(long)]
    force: bool,
    /// The most memory for data. What does not fit waits in a file beside OUT [default: 1GiB]
    #[arg(long, value_name = "SIZE", value_parser = text::parse_size)]
    max_memory: Option<u64>,
    /// Threads that decode and encode [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,

    /// New chunks for a dataset, as in /data=100x10x10, or /data=contiguous
    #[arg(long, value_name = "DATASET=SHAPE", value_parser = OsStringValueParser::new().try_map(chunks), help_heading = "Layout")]
    chunks: Vec<(OsString, Option<Vec<u64>>)>,
    /// For one dataset or for all: none, auto, or steps joined by +, from shuffle, gzip:LEVEL, zstd:LEVEL, lzf, blosc:CODEC:LEVEL and fletcher32
    #[arg(long, value_name = "[DATASET=]FILTER", value_parser = OsStringValueParser::new().try_map(filter), help_heading = "Layout")]
    filter: Vec<(Option<OsString>, FilterChoice)>,
    /// Take the chunks that `advise` ranks first for these reads, such as time-series or /data=frames@2
    #[arg(long, value_name = "[DATASET=]PATTERN", allow_hyphen_values = true, value_parser = OsStringValueParser::new().try_map(pattern), help_heading = "Layout")]
    pattern: Vec<(Option<OsString>, Weighted)>,
    /// Take those that it ranks first for a trace from `h5gauge record`
    #[arg(long, conflicts_with = "pattern", help_heading = "Layout")]
    trace: Option<OsString>,
    /// Lay it out for reading from a bucket, or to CMIP7's rules
    #[arg(long, value_name = "NAME", value_parser = profile(), help_heading = "Layout")]
    profile: Option<Profile>,
    /// Make each small chunked dataset contiguous, where that takes less room
    #[arg(long, help_heading = "Layout")]
    unchunk_small: bool,
    /// Rewrite wide groups in the style of HDF5 1.8, which looks a name up in an index
    #[arg(long, help_heading = "Layout")]
    index_groups: bool,
    /// Use the chunk indexes of HDF5 1.10, which are smaller. Older releases cannot read them
    #[arg(long, help_heading = "Layout")]
    newer_indexes: bool,
    /// Do not hand out space in pages, even if IN does
    #[arg(long, help_heading = "Layout")]
    drop_pages: bool,
    #[command(flatten)]
    reporting: Reporting,
}

/// A dataset's name, and what follows the `=` at this position.
fn split(text: &OsStr, equals: Option<usize>) -> (Option<OsString>, String) {
    let bytes = text.as_bytes();
    let value = String::from_utf8_lossy(&bytes[equals.map_or(0, |at| at + 1)..]);
    (equals.map(|at| OsStr::from_bytes(&bytes[..at]).into()), value.into())
}

/// A name may hold `=`, and a shape or a filter cannot.
fn split_at_last(text: &OsStr) -> (Option<OsString>, String) {
    split(text, text.as_bytes().iter().rposition(|byte| *byte == b'='))
}

fn chunks(text: OsString) -> Result<(OsString, Option<Vec<u64>>)> {
    let (name, shape) = split_at_last(&text);
    let name = name.context("name the dataset too, as in /data=100x10x10")?;
    if shape.trim() == "contiguous" {
        return Ok((name, None));
    }
    let lengths = dims(&shape)?.0;
    ensure!(!lengths.contains(&0), "each length must be 1 or more");
    Ok((name, Some(lengths)))
}

fn filter(text: OsString) -> Result<(Option<OsString>, FilterChoice)> {
    let (name, filter) = split_at_last(&text);
    // h5repack writes a level after `=`.
    let habit = name.as_ref().filter(|_| filter.parse::<u8>().is_ok());
    if let Some(step) = habit.map(|step| step.to_string_lossy().to_lowercase()) {
        bail!("a level follows a colon, as in {}:{filter}", text::printable(&step));
    }
    Ok((name, filter.parse()?))
}

/// The `=` of a loop comes after ` for `, and so after that of a name.
fn pattern(text: OsString) -> Result<(Option<OsString>, Weighted)> {
    let bytes = text.as_bytes();
    let loops = bytes.windows(5).position(|word| word == b" for ").unwrap_or(bytes.len());
    let (name, pattern) = split(&text, bytes[..loops].iter().rposition(|byte| *byte == b'='));
    Ok((name, weighted(&pattern, None)?))
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    ensure!(
        !(arguments.newer_indexes && arguments.profile == Some(Profile::Cmip7)),
        "CMIP7's checker reads only the oldest chunk indexes. Drop --newer-indexes"
    );
    ensure!(
        !arguments.source.is_dir(),
        "{}: it is a folder, and `repack` takes one file. Loop over them, with your own flags:\n  \
         mkdir -p {1} && for f in {2}/*.*; do h5gauge repack \"$f\" {1}/\"${{f##*/}}\"; done",
        arguments.source.display(),
        shell_path(arguments.output.as_os_str().as_bytes()),
        shell_path(arguments.source.as_os_str().as_bytes())
    );
    let request = Request::Repack(Order {
        source: arguments.source.into(),
        output: arguments.output.into(),
        chunks: arguments.chunks,
        filters: arguments.filter,
        patterns: arguments.pattern,
        trace: arguments.trace,
        profile: arguments.profile,
        unchunk_small: arguments.unchunk_small,
        index_groups: arguments.index_groups,
        newer_indexes: arguments.newer_indexes,
        drop_pages: arguments.drop_pages,
        max_memory: arguments.max_memory.unwrap_or(limits::DEFAULT_REWRITE_MEMORY),
        jobs: arguments.jobs.map(usize::from),
        dry_run: arguments.dry_run,
        force: arguments.force,
    });
    let mut bar = None;
    let mut show =
        |done, total| bar.get_or_insert_with(|| output::percent_bar(total)).set_position(done);
    let report: RepackReport =
        Worker::new(arguments.reporting.timeout).ask_with_progress(&request, &mut show)?.answer;
    drop(bar);

    output::warn_of(&report.file, &report.warnings);
    let mut printer = Printer::new("repack", arguments.reporting);
    printer.print(&report)?;
    printer.finish().map(|()| Outcome::Done)
}
