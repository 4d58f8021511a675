//! `h5gauge attrs`

use anyhow::Result;
use h5gauge_engine::Attributes;
use h5gauge_engine::worker::{Reply, Request};
use h5gauge_file::attrs::KNOWN_READERS;

use crate::asking::for_each_file;
use crate::flags::{Files, Reporting};
use crate::outcome::Outcome;
use crate::output::{self, Printer};
use crate::views::AttrsView;

/// List a file's attributes, and say which reader will lose which
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  h5gauge attrs scan.h5
  h5gauge attrs archive --check --reader netcdf-4.10")]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,
    /// Judge for this reader; may be repeated. netcdf-4.9 is 4.9.0 [default: all]
    #[arg(long = "reader", value_name = "NAME", value_parser = KNOWN_READERS)]
    readers: Vec<String>,
    /// Exit with 1 if a chosen reader hides or fails on an attribute, or refuses the file
    #[arg(long)]
    pub(crate) check: bool,
    #[command(flatten)]
    reporting: Reporting,
}

pub(crate) fn run(Arguments { files, readers, check, reporting }: Arguments) -> Result<Outcome> {
    let mut printer = Printer::new("attrs", reporting);
    let request = |file| Request::Attrs { file, readers: readers.clone() };
    let outcome = for_each_file(&files, reporting.timeout, request, |reply: Reply<Attributes>| {
        let Attributes { report, writer } = reply.answer;
        let view =
            AttrsView { warnings: Vec::from_iter(writer.as_ref().map(|it| it.warning())), report };
        output::warn_of(&view.report.file, &view.warnings);
        printer.after(reply.fetching).print(&view)?;
        Ok(Outcome::of_check(!check || (view.report.lost() == 0 && writer.is_none())))
    })?;
    printer.finish().map(|()| outcome)
}
