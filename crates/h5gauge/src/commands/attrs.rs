//! `h5gauge attrs`

use anyhow::Result;
use h5gauge_study::attrs::{READERS, Report};

use crate::Outcome;
use crate::arguments::{Files, Reporting};
use crate::output::Printer;
use crate::worker::{Reply, Request, for_each_file};

/// List a file's attributes, and say which reader will lose which
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  h5gauge attrs scan.h5
  h5gauge attrs archive --check --reader netcdf-4.10")]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,
    /// Judge for this reader; may be repeated [default: all]
    #[arg(long = "reader", value_name = "NAME", value_parser = READERS)]
    readers: Vec<String>,
    /// Exit with 1 if a chosen reader hides or fails on an attribute
    #[arg(long)]
    pub(crate) check: bool,
    #[command(flatten)]
    reporting: Reporting,
}

pub(crate) fn run(Arguments { files, readers, check, reporting }: Arguments) -> Result<Outcome> {
    let mut printer = Printer::new("attrs", reporting);
    let request = |file| Request::Attrs { file, readers: readers.clone() };
    let outcome = for_each_file(&files, reporting.timeout, request, |reply: Reply<Report>| {
        printer.print(&reply.answer)?;
        Ok(Outcome::of_check(!check || reply.answer.lost() == 0))
    })?;
    printer.finish().map(|()| outcome)
}
