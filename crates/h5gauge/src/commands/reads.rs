//! `h5gauge reads`

use anyhow::{Result, ensure};
use h5gauge_engine::worker::Request;
use h5gauge_engine::{Answers, ReadsReport, Subject};

use crate::asking::ask;
use crate::flags::{Reading, Reporting};
use crate::outcome::Outcome;
use crate::output::{self, Printer, Report};

/// Count what a loop of reads costs, and name the cause
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  h5gauge reads scan.h5 /data --select 'i,j,:' --for i=0:8 --for j=0:30
  h5gauge reads scan.h5 /data --pattern columns --reader hdf5-1.14 --predict
  h5gauge reads --shape 60x30x9x717 --chunks 4x30x9x717 --dtype f4 --filter gzip --pattern rows
  h5gauge reads --trace job.trace")]
pub(crate) struct Arguments {
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    reporting: Reporting,
}

pub(crate) fn run(Arguments { reading, reporting }: Arguments) -> Result<Outcome> {
    let question = reading.question(&reporting)?;
    ensure!(
        question.subject.patterns().len() <= 1,
        "`reads` takes one pattern; `advise` ranks chunk shapes for several"
    );
    let filters_nothing =
        matches!(question.subject, Subject::Imagined { chunks: None, filter: Some(_), .. });
    ensure!(!filters_nothing, "a filter needs chunks: add --chunks");
    let answers: Answers<ReadsReport> = ask(&Request::Reads(question), reporting.timeout, "reads")?;
    if answers.program.as_ref().is_some_and(|it| it.write_seconds > it.read_seconds) {
        output::inform("the program spends more on writing: `h5gauge writes --trace` counts that");
    }
    print(Printer::new("reads", reporting), &answers).map(|()| Outcome::Done)
}

pub(super) fn print<T: Report>(mut printer: Printer, answers: &Answers<T>) -> Result<()>
where
    Answers<T>: Report,
{
    answers.warnings.iter().for_each(|warning| output::warn(warning));
    if answers.trace.is_some() {
        if answers.datasets.is_empty() && answers.program.is_none() {
            output::warn(super::record::NOTHING_RECORDED);
        }
        printer.print(answers)?;
    } else {
        answers.datasets.iter().try_for_each(|report| printer.print(report))?;
    }
    printer.finish()
}
