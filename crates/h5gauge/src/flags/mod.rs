//! The flags that several commands share.

mod network;
mod reading;
mod writing;

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use h5gauge_engine::repack::Profile;
use h5gauge_model::limits;
pub(crate) use network::{bandwidth, latency};
pub(crate) use reading::{Cache, Patterns, Reading, dims, weighted};
pub(crate) use writing::Writing;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum OutputFormat {
    #[default]
    Text,
    Json,
    Csv,
    Html,
    /// For the Python module: the lines of JSON, and then one that has the text and the page.
    #[value(hide = true)]
    Bundle,
}

impl OutputFormat {
    /// Whether it is made of documents, for people to read.
    pub(crate) fn is_read(self) -> bool {
        !matches!(self, Self::Json | Self::Csv)
    }

    pub(crate) fn has_pictures(self) -> bool {
        matches!(self, Self::Html | Self::Bundle)
    }
}

pub(crate) fn profile() -> impl TypedValueParser<Value = Profile> {
    let named = |name: String| if name == "cloud" { Profile::Cloud } else { Profile::Cmip7 };
    PossibleValuesParser::new(["cloud", "cmip7"]).map(named)
}

/// It may have its unit, as `--latency` must.
fn timeout(typed: &str) -> Result<u64, &'static str> {
    let seconds = typed.trim().trim_end_matches('s').trim().parse::<u32>().ok();
    seconds.filter(|it| *it > 0).map(u64::from).ok_or("give whole seconds from 1, as in 60 or 60s")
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
    #[arg(long, value_name = "SECONDS", default_value_t = limits::DEFAULT_STALL_SECONDS, value_parser = timeout)]
    pub(crate) timeout: u64,
}

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Report")]
pub(crate) struct Reporting {
    #[arg(long, value_enum, default_value_t, help = "How to write the report")]
    pub(crate) format: OutputFormat,
    /// Show every row and every name in full
    #[arg(long)]
    pub(crate) all: bool,
    /// Give up on a file after libhdf5, or a server, has made no progress for this long
    #[arg(long, value_name = "SECONDS", default_value_t = limits::DEFAULT_STALL_SECONDS, value_parser = timeout)]
    pub(crate) timeout: u64,
}

#[derive(Args)]
pub(crate) struct Files {
    /// Files, http(s) URLs, and folders to search for HDF5 files
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// Worker processes [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub(crate) jobs: Option<u16>,
}
