//! The commands, and the flags that several of them share.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use h5gauge_model::{CacheOverrides, PatternText, Reader, Reopen, limits, text};

use crate::commands::{advise, attrs, reads, storage};
use crate::inquiry::{Question, Subject, Weighted};
use crate::output::Format;

/// Measures what HDF5 really does with your file, and publishes results that anyone can rebuild.
#[derive(Parser)]
#[command(
    name = "h5gauge",
    max_term_width = 100,
    after_help = "\
Examples:
  h5gauge storage scan.h5      why is this file so large?
  h5gauge attrs scan.h5        will netCDF read my attributes?
  h5gauge advise scan.h5       which reads of it will be slow?

Exit status: 0 done; 1 a check failed; 2 bad usage or input."
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    Storage(storage::Arguments),
    Attrs(attrs::Arguments),
    Reads(Box<reads::Arguments>),
    Advise(Box<advise::Arguments>),
    /// Run a program unchanged, and record which HDF5 reads it makes
    #[command(
        after_help = "Examples:\n  h5gauge record --output job.trace -- python job.py\n  h5gauge reads --trace job.trace"
    )]
    Record {
        /// Where to write the trace
        #[arg(long, short, value_name = "TRACE")]
        output: PathBuf,
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        program: Vec<OsString>,
    },
    /// Run a program unchanged, with the chunk caches that a settings file gives
    #[command(
        after_help = "Examples:\n  h5gauge advise --trace job.trace --save cache.toml\n  h5gauge run --settings cache.toml -- python job.py"
    )]
    Run {
        /// A file from `h5gauge advise --save`
        #[arg(long)]
        settings: PathBuf,
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        program: Vec<OsString>,
    },
    /// Start a workspace with one working study
    #[command(after_help = "Examples:\n  h5gauge init studies\n  h5gauge publish --root studies")]
    Init {
        /// The folder. Nothing in it is overwritten
        dir: PathBuf,
    },
    /// Add a study to a workspace
    #[command(after_help = "Examples:\n  h5gauge new storage our-archive --root studies")]
    New {
        #[arg(value_parser = h5gauge_study::KINDS.map(|kind| kind.0))]
        kind: String,
        /// Its folder under research/, and its place in URLs
        slug: String,
        #[command(flatten)]
        root: Root,
    },
    /// Measure a workspace's studies, and write their data and their site
    #[command(
        after_help = "Examples:\n  h5gauge publish --root studies\n  h5gauge publish --root studies --no-measure"
    )]
    Publish {
        #[command(flatten)]
        root: Root,
        /// Render from the committed traces, after a change of words alone
        #[arg(long)]
        no_measure: bool,
        /// Move files that are in the way or stray into a new folder, set-aside-N
        #[arg(long)]
        set_aside: bool,
        #[command(flatten)]
        patience: Patience,
    },
    /// Measure afresh, and list every difference from what is published
    #[command(after_help = "Examples:\n  h5gauge verify --root studies")]
    Verify {
        #[command(flatten)]
        root: Root,
        /// Fail if this host differs from the recorded one
        #[arg(long)]
        strict: bool,
        #[command(flatten)]
        patience: Patience,
    },
    /// Print a completion script for your shell
    #[command(after_help = "Examples:\n  h5gauge completions bash > h5gauge.bash")]
    Completions {
        shell: clap_complete::Shell,
    },
    /// Answers one job on standard input. The xtask measures through this.
    #[command(hide = true)]
    Measure(Patience),
    #[command(hide = true)]
    Worker {
        timeout: u64,
    },
}

impl Command {
    pub(crate) fn is_check(&self) -> bool {
        match self {
            Self::Attrs(arguments) => arguments.check,
            Self::Advise(arguments) => arguments.check,
            other => matches!(other, Self::Verify { .. }),
        }
    }
}

#[derive(Args)]
pub(crate) struct Root {
    /// The workspace
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub(crate) root: PathBuf,
}

#[derive(Args)]
pub(crate) struct Patience {
    /// Give up on a study's file after libhdf5 has made no progress for this long
    #[arg(long, value_name = "SECONDS", default_value_t = limits::DEFAULT_STALL_SECONDS, value_parser = clap::value_parser!(u64).range(1..1 << 32))]
    pub(crate) timeout: u64,
}

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Report")]
pub(crate) struct Reporting {
    #[arg(long, value_enum, default_value_t, help = "How to write the report")]
    pub(crate) format: Format,
    /// Show every row and every name in full
    #[arg(long)]
    pub(crate) all: bool,
    /// Give up on a file after libhdf5 has made no progress for this long
    #[arg(long, value_name = "SECONDS", default_value_t = limits::DEFAULT_STALL_SECONDS, value_parser = clap::value_parser!(u64).range(1..1 << 32))]
    pub(crate) timeout: u64,
}

#[derive(Args)]
pub(crate) struct Files {
    /// Files, and folders to search for HDF5 files
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// Worker processes [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub(crate) jobs: Option<u16>,
}

pub(crate) fn size(text: &str) -> Result<u64> {
    text::parse_size(text)
}

#[derive(Clone)]
struct Dims(Vec<u64>);

fn dims(text: &str) -> Result<Dims> {
    let lengths = text
        .trim_matches(['(', ')', '[', ']', ' ', ','])
        .split(['x', ','])
        .map(|length| length.trim().parse());
    lengths
        .collect::<Result<_, _>>()
        .map(Dims)
        .map_err(|_| anyhow::anyhow!("write the lengths as in 60x30x9 or 60,30,9"))
}

/// As h5py, xarray, h5dump and JSON print it.
fn means_no_filter(name: &str) -> bool {
    ["", "none", "null", "false", "no", "off"].contains(&name.trim().to_lowercase().as_str())
}

fn reopen(what: String) -> Reopen {
    if what == "file" { Reopen::File } else { Reopen::Dataset }
}

/// Which reads of which dataset, under which cache.
#[derive(Args)]
pub(crate) struct Reading {
    /// An HDF5 or netCDF-4 file
    pub(crate) file: Option<PathBuf>,
    /// A dataset's path in it
    pub(crate) dataset: Option<OsString>,
    /// In place of a file and a pattern: a trace from `h5gauge record`
    #[arg(long, conflicts_with_all = ["file", "select", "loops", "pattern", "reopen", "shape"])]
    pub(crate) trace: Option<PathBuf>,
    /// Use the model alone: it reads no data, needs no filter, and suits a file of any size
    #[arg(long)]
    predict: bool,
    /// Refuse a question that would take more steps than this
    #[arg(long, value_name = "STEPS", default_value_t = limits::DEFAULT_WORK)]
    max_work: u64,

    /// What each read selects, as a NumPy index: 'i,j:j+10,:'
    #[arg(long, value_name = "INDEX", allow_hyphen_values = true, help_heading = "Pattern")]
    select: Option<String>,
    /// A loop around it, outermost first: i=0:60, i=0:60:4, i=3,1,2 or 'i=shuffle(0:60,seed=7)'
    #[arg(long = "for", value_name = "LOOP", help_heading = "Pattern")]
    loops: Vec<String>,
    /// rows, columns, frames, time-series, tiles[:HxW], or 'INDEX for LOOP...'. `advise` takes several, each with an optional @WEIGHT
    #[arg(long, allow_hyphen_values = true, help_heading = "Pattern")]
    pattern: Vec<String>,
    /// Close and open this again between reads
    #[arg(long, value_parser = PossibleValuesParser::new(["dataset", "file"]).map(reopen), help_heading = "Pattern")]
    reopen: Option<Reopen>,

    /// The library whose defaults and behaviour apply; netcdf-4.9 is 4.9.0 [default: hdf5-2.3]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(Reader::KNOWN.iter().map(|reader| reader.name())).try_map(|name| name.parse::<Reader>()), help_heading = "Cache")]
    pub(crate) reader: Option<Reader>,
    /// Slots in the cache's hash table
    #[arg(long, value_name = "N", help_heading = "Cache")]
    nslots: Option<u64>,
    /// Bytes in the cache, such as 16384 or 16KiB
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Cache")]
    nbytes: Option<u64>,
    /// How far eviction prefers fully read chunks, from 0 to 1
    #[arg(long, value_name = "X", help_heading = "Cache")]
    w0: Option<f64>,

    /// The array's shape, such as 60x30x9x717
    #[arg(long, value_parser = dims, conflicts_with = "file", requires = "dtype", help_heading = "With no file")]
    shape: Option<Dims>,
    /// Its chunk shape. Without it the array is contiguous
    #[arg(long, value_name = "SHAPE", value_parser = dims, requires = "shape", help_heading = "With no file")]
    chunks: Option<Dims>,
    /// Its type, as NumPy names it: float32, '<u2', bool
    #[arg(long, value_name = "TYPE", requires = "shape", help_heading = "With no file")]
    dtype: Option<String>,
    /// Its filter, such as gzip. Only whether there is one matters
    #[arg(long, value_name = "NAME", requires = "shape", help_heading = "With no file")]
    filter: Option<String>,
}

impl Reading {
    pub(crate) fn overrides(&self) -> Result<CacheOverrides> {
        let overrides = CacheOverrides { nslots: self.nslots, nbytes: self.nbytes, w0: self.w0 };
        overrides.check().map(|()| overrides)
    }

    pub(crate) fn has_reads(&self) -> bool {
        self.trace.is_some()
            || self.select.is_some()
            || !self.pattern.is_empty()
            || !self.loops.is_empty()
            || self.reopen.is_some()
    }

    fn patterns(&self) -> Result<Vec<Weighted>> {
        ensure!(
            self.select.is_some() || self.loops.is_empty(),
            "--for needs --select, the index that uses its variable"
        );
        let selected = self.select.clone().map(|select| PatternText {
            select,
            loops: self.loops.clone(),
            reopen: self.reopen,
        });
        let mut patterns = Vec::from_iter(selected.map(|text| Weighted { text, weight: 1.0 }));
        for pattern in &self.pattern {
            let (line, weight) = pattern.rsplit_once('@').unwrap_or((pattern, "1"));
            let Some(weight) =
                weight.trim().parse().ok().filter(|weight| (1e-9..1e9).contains(weight))
            else {
                bail!(
                    "`{}` is not a weight: give a number above 0, as in frames@3",
                    text::printable(weight)
                );
            };
            patterns.push(Weighted { text: PatternText::from_line(line, self.reopen), weight });
        }
        ensure!(
            !patterns.is_empty(),
            "say what is read, as in --select 'i,:' --for i=0:60, or --pattern rows"
        );
        Ok(patterns)
    }

    pub(crate) fn question(&self, reporting: &Reporting) -> Result<Question> {
        let subject = match (&self.trace, &self.file, &self.dataset, &self.shape) {
            (Some(trace), ..) => Subject::Trace(trace.into()),
            (_, Some(file), Some(dataset), _) => Subject::File {
                file: file.into(),
                dataset: dataset.clone(),
                patterns: self.patterns()?,
            },
            (_, Some(_), None, _) => {
                bail!("name a dataset after the file; `h5gauge storage` lists them")
            }
            (_, None, _, Some(shape)) => Subject::Imagined {
                shape: shape.0.clone(),
                chunks: self.chunks.clone().map(|chunks| chunks.0),
                dtype: self.dtype.clone().unwrap_or_default(),
                filter: self.filter.clone().filter(|name| !means_no_filter(name)),
                patterns: self.patterns()?,
            },
            (_, None, _, None) => bail!(
                "name a file and a dataset, or give --trace, or describe an array with --shape, --chunks and --dtype"
            ),
        };
        let pictures = reporting.format == Format::Html;
        Ok(Question {
            subject,
            reader: self.reader,
            overrides: self.overrides()?,
            predict: self.predict,
            max_work: self.max_work,
            pictures,
        })
    }
}
