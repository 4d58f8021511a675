//! The commands.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::commands::{advise, attrs, check, reads, remote, repack, storage, writes};
use crate::flags::{Patience, Root};

/// Measures what HDF5 really does with your file, and publishes results that anyone can rebuild.
#[derive(Parser)]
#[command(
    name = "h5gauge",
    max_term_width = 100,
    after_help = "\
Examples:
  h5gauge check scan.h5        what is wrong with it, and who can open it?
  h5gauge storage scan.h5      why is this file so large?
  h5gauge attrs scan.h5        will netCDF read my attributes?
  h5gauge advise scan.h5       which reads of it will be slow?
  h5gauge remote scan.h5       how many requests will it take over HTTP or S3?
  h5gauge repack scan.h5 b.h5  rewrite it, and prove that nothing is lost

`h5gauge COMMAND --help` has each one's flags and examples.
Exit status: 0 done; 1 a check failed; 2 bad usage or input."
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    Check(check::Arguments),
    Storage(storage::Arguments),
    Attrs(attrs::Arguments),
    Reads(Box<reads::Arguments>),
    Writes(Box<writes::Arguments>),
    Advise(Box<advise::Arguments>),
    Remote(Box<remote::Arguments>),
    Repack(Box<repack::Arguments>),
    /// Run a program unchanged, and record which HDF5 reads and writes it makes
    #[command(
        after_help = "Examples:\n  h5gauge record --output job.trace -- python job.py\n  h5gauge advise --trace job.trace"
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
        #[arg(value_parser = h5gauge_study::KNOWN_KINDS.map(|kind| kind.0))]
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
            other => matches!(other, Self::Check(_) | Self::Verify { .. }),
        }
    }
}
