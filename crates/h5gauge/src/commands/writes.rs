//! `h5gauge writes`

use anyhow::{Result, ensure};
use h5gauge_engine::worker::Request;
use h5gauge_engine::writes::{WriteAnswers, WriteQuestion};

use crate::asking::ask;
use crate::flags::{Reading, Reporting, Writing};
use crate::outcome::Outcome;
use crate::output::{self, Printer};

/// Count what a loop of writes costs, and name the cause
///
/// No file of yours is written to.
#[derive(clap::Args)]
#[command(
    mut_arg("file", |it| it.help("In place of --shape: a file with a dataset whose layout to imitate")),
    mut_arg("dataset", |it| it.help("That dataset's path")),
    mut_arg("predict", |it| it.help("Use the model alone: it writes nothing, and suits an array of any size")),
    mut_arg("max_work", |it| it.help("Work through every write, or refuse if that takes more steps than this")),
    mut_arg("language", |it| it.help("What the program writes with, for the cost of a call")),
    mut_arg("select", |it| it.help("What each write selects, as a NumPy index: 'i,:'")),
    mut_arg("pattern", |it| it.help("rows, columns, frames, time-series, tiles[:HxW], or 'INDEX for LOOP...'")),
    mut_arg("reopen", |it| it.help("Close and open this again between writes")),
    mut_arg("shape", |it| it.help("The shape that the array ends with, such as 200x16")),
    mut_arg("chunks", |it| it.help("Its chunk shape")),
    mut_arg("filter", |it| it.help("Its filters, such as gzip, lzf or shuffle+gzip:4")),
    after_help = "\
Examples:
  h5gauge writes --shape 200x8 --chunks 100x8 --dtype f4 --pattern rows --append 0 --flush-every 1
  h5gauge writes --shape 900x512x512 --chunks 60x64x64 --dtype f4 --filter lzf --pattern frames
  h5gauge writes --trace job.trace"
)]
pub(crate) struct Arguments {
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    reporting: Reporting,
}

pub(crate) fn run(Arguments { reading, writing, reporting }: Arguments) -> Result<Outcome> {
    let question = WriteQuestion {
        about: described(&reading, &reporting)?,
        habits: writing.habits(),
        advice: None,
    };
    print("writes", reporting, &answers(question, &reporting)?).map(|()| Outcome::Done)
}

pub(super) fn described(
    reading: &Reading,
    reporting: &Reporting,
) -> Result<h5gauge_engine::Question> {
    ensure!(
        reading.has_reads(),
        "say what is written, as in --select 'i,:' --for i=0:60, or --pattern rows"
    );
    reading.question(reporting)
}

pub(super) fn answers(question: WriteQuestion, reporting: &Reporting) -> Result<WriteAnswers> {
    ask(&Request::Writes(question), reporting.timeout, "writes")
}

pub(super) fn print(
    command: &'static str,
    reporting: Reporting,
    answers: &WriteAnswers,
) -> Result<()> {
    answers.warnings.iter().for_each(|warning| output::warn(warning));
    if answers.trace.is_some()
        && answers.datasets.is_empty()
        && answers.program.is_none()
        && answers.warnings.is_empty()
    {
        output::warn(
            "the trace holds no write. If the program made some, see what `h5gauge record` said",
        );
    }
    let mut printer = Printer::new(command, reporting);
    match answers.trace {
        Some(_) => printer.print(answers)?,
        None => answers.datasets.iter().try_for_each(|report| printer.print(report))?,
    }
    printer.finish()
}
