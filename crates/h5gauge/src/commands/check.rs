//! `h5gauge check`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use h5gauge_engine::check::{self, Options, saved, settings};
use h5gauge_engine::worker::find_files;
use h5gauge_file::Fetching;
use h5gauge_file::check::{FINDINGS, Policy, Report, Severity, Summary};
use h5gauge_file::observed::KNOWN_READERS;
use h5gauge_report::github;

use crate::flags::{Files, OutputFormat, Reporting, profile};
use crate::outcome::Outcome;
use crate::output::{self, Printer};
use crate::views::{headline_of, summary_of};
use h5gauge_engine::repack::Profile;
use h5gauge_model::url;

/// Say what is wrong with a file or an archive, and who can open it
#[derive(clap::Args)]
#[command(after_help = "\
A PATH of -, or one that ends in .jsonl or .json, holds lines that were saved earlier.
Exit status: 0 passed; 1 an error was found; 2 bad usage, or a file that cannot be read.

Examples:
  h5gauge check scan.h5
  h5gauge check scan.h5 --profile cloud
  h5gauge check archive --deep --reader netcdf-4.10
  h5gauge check archive --format json > here.jsonl
  h5gauge check here.jsonl")]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,
    /// Judge for this reader; may be repeated. netcdf-4.9 is 4.9.0 [default: those that the file's
    /// convention is for]
    #[arg(long = "reader", value_name = "NAME", value_parser = KNOWN_READERS)]
    readers: Vec<String>,
    /// Hold files to the rules for a bucket too, or to CMIP7's
    #[arg(long, value_name = "NAME", value_parser = profile())]
    profile: Option<Profile>,
    /// Decode every chunk, and name those that are corrupt
    #[arg(long)]
    deep: bool,
    /// Leave this finding out; may be repeated
    #[arg(long, value_name = "FINDING", value_parser = FINDINGS, value_delimiter = ',', hide_possible_values = true)]
    ignore: Vec<String>,
    /// Exit with 1 on a warning too
    #[arg(long)]
    strict: bool,
    /// A TOML file of readers, a profile, patterns, thresholds and findings to ignore
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
}

impl Arguments {
    fn policy(&self) -> Result<Policy> {
        let mut policy =
            self.settings.as_deref().map(settings::read).transpose()?.unwrap_or_default();
        if !self.readers.is_empty() {
            policy.readers = self.readers.clone();
        }
        policy.ignore.extend(self.ignore.iter().cloned());
        if let Some(profile) = self.profile {
            (policy.cmip7, policy.cloud) = (profile == Profile::Cmip7, profile == Profile::Cloud);
        }
        Ok(policy)
    }
}

/// Takes reports as they come, and shows each of them, their summary, or both.
struct Gate {
    printer: Printer,
    reporting: Reporting,
    /// `None` for a single file, and in formats that have a line for each.
    summary: Option<Summary>,
    strict: bool,
    outcome: Outcome,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let policy = arguments.policy()?;
    let Arguments { files, readers, deep, profile, strict, reporting, .. } = arguments;
    let (lines, paths): (Vec<_>, Vec<_>) =
        files.paths.into_iter().partition(|it| saved::is_saved(it));
    ensure!(
        lines.is_empty() || readers.is_empty() && !deep && profile.is_none(),
        "saved lines cannot be judged anew. Give --reader, --profile and --deep to the runs that save them"
    );
    let judges =
        !policy.readers.is_empty() || policy.patterns.is_some() || policy.cmip7 || policy.cloud;
    if judges && !lines.is_empty() {
        output::warn(
            "saved lines keep the readers, patterns and profile of the runs that saved them",
        );
    }
    if deep && paths.iter().any(|it| url::is_url(it.as_os_str().as_encoded_bytes())) {
        output::warn("--deep decodes no chunk of a URL. Download the file for that");
    }
    let found = find_files(&paths);
    let is_archive = found.len() > 1 || !lines.is_empty() || paths.iter().any(|it| it.is_dir());
    let mut gate = Gate {
        printer: Printer::new("check", reporting),
        reporting,
        summary: (is_archive && reporting.format.is_read()).then(Summary::default),
        strict,
        outcome: Outcome::Done,
    };
    for path in &lines {
        saved::each_report(path, |mut report| {
            report.iter_mut().for_each(|report| report.settle(&policy));
            gate.take(report)
        })?;
    }
    let bar = output::files_bar(found.len());
    let options =
        Options { policy, deep, jobs: files.jobs.map(usize::from), timeout: reporting.timeout };
    check::each_report(found, &options, |report| {
        bar.inc(1);
        bar.suspend(|| gate.take(report))
    })?;
    drop(bar);
    gate.finish()
}

impl Gate {
    fn take(&mut self, report: Result<Report>) -> Result<()> {
        let report = match report {
            Ok(report) => report,
            Err(error) => {
                output::error(&format!("{error:#}"));
                self.outcome = Outcome::BadInput;
                self.summary.iter_mut().for_each(|summary| summary.unreported += 1);
                return Ok(());
            }
        };
        let is_unreadable = report
            .findings
            .iter()
            .any(|it| it.finding == "unreadable" && it.severity == Severity::Error);
        let fails = report.severity().is_some_and(|worst| self.strict || worst == Severity::Error);
        let outcome = if is_unreadable { Outcome::BadInput } else { Outcome::of_check(!fails) };
        self.outcome = self.outcome.max(outcome);
        self.summary.iter_mut().for_each(|summary| summary.add(&report));
        if let Some(fetched) = report.fetched.filter(|_| self.reporting.format == OutputFormat::Csv)
        {
            let skipped = report.skipped.clone();
            self.printer.after(Some(Fetching { fetched, skipped }));
        }
        let is_shown = self.summary.is_none() || self.reporting.all && !report.findings.is_empty();
        self.printer.print_unless(&report, |it| !is_shown && it.format.is_read())?;
        if github::is_in_actions() {
            self.annotate(&report)?;
        }
        Ok(())
    }

    /// The runner reads both streams, and only text leaves room for these on standard output.
    fn annotate(&mut self, report: &Report) -> Result<()> {
        let file = Path::new(&report.file);
        let folder = github::from_repository(&Path::new(".").join(file.parent().unwrap_or(file)));
        let file = folder.join(file.file_name().unwrap_or_default());
        for alike in report.alike() {
            let first = alike[0];
            let message = format!("{} {}", headline_of(&alike), first.remedy.replace('\n', " "));
            let title = format!("check: {}", first.finding);
            let line = github::annotation(&first.severity.to_string(), &file, &title, &message);
            match self.reporting.format {
                OutputFormat::Text => self.printer.write(&[line.as_bytes(), b"\n"])?,
                _ => writeln!(std::io::stderr(), "{line}")?,
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Outcome> {
        if let Some(summary) = self.summary.filter(|summary| summary.files > 0) {
            self.printer.show_where_read(|reporting| summary_of(&summary, reporting))?;
        }
        self.printer.finish().map(|()| self.outcome)
    }
}
