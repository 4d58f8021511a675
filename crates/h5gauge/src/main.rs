//! The `h5gauge` command: arguments in; text, JSON, CSV or HTML out.
#![forbid(unsafe_code)]

mod arguments;
mod asking;
mod commands;
mod flags;
mod outcome;
mod output;
mod usage;
mod views;
mod words;

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use clap::FromArgMatches;

use crate::arguments::{Arguments, Command};
use crate::outcome::Outcome;
use crate::words::WORDS;

/// What a shell reports for a death by SIGPIPE.
const CLOSED_PIPE: u8 = 141;

fn main() -> ExitCode {
    let matches = usage::command().try_get_matches_from(&*WORDS);
    let parsed = matches.and_then(|it| Arguments::from_arg_matches(&it));
    let arguments = match parsed {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => {
            let rendered = output::without_signatures(&error.render().ansi().to_string());
            match usage::missing_command(&error) {
                Some(hint) => output::error(&hint),
                None => anstream::eprint!("{rendered}"),
            }
            return ExitCode::from(Outcome::BadInput as u8);
        }
        Err(help) => help.exit(),
    };
    let is_check = arguments.command.is_check();
    match run(arguments.command) {
        Ok(outcome) => ExitCode::from(outcome as u8),
        // Whoever closed the pipe has read all that they wanted, but a check cut short has not passed.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::from(if is_check { CLOSED_PIPE } else { 0 })
        }
        Err(error) => {
            output::error(&format!("{error:#}"));
            ExitCode::from(h5gauge_publish::exit_status(&error))
        }
    }
}

fn run(command: Command) -> Result<Outcome> {
    use commands::{advise, attrs, check, reads, record, remote, repack, site, storage, writes};
    match command {
        Command::Check(arguments) => check::run(arguments),
        Command::Storage(arguments) => storage::run(arguments),
        Command::Attrs(arguments) => attrs::run(arguments),
        Command::Reads(arguments) => reads::run(*arguments),
        Command::Writes(arguments) => writes::run(*arguments),
        Command::Advise(arguments) => advise::run(*arguments),
        Command::Remote(arguments) => remote::run(*arguments),
        Command::Repack(arguments) => repack::run(*arguments),
        Command::Record { output, program } => record::record(&output, &program),
        Command::Run { settings, program } => record::run(&settings, &program),
        Command::Init { dir } => site::init(&dir),
        Command::New { kind, slug, root } => site::new(&root.root, &kind, &slug),
        Command::Publish { root, no_measure, set_aside, patience } => {
            site::publish(&root.root, no_measure, set_aside, patience.timeout)
        }
        Command::Verify { root, strict, patience } => {
            site::verify(&root.root, strict, patience.timeout)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut usage::command(), "h5gauge", &mut script);
            output::say(String::from_utf8_lossy(&script).trim_end()).map(|()| Outcome::Done)
        }
        Command::Measure(patience) => site::measure(patience.timeout),
        Command::Worker { timeout } => {
            h5gauge_engine::worker::serve(timeout).map(|()| Outcome::Done)
        }
    }
}
