//! `init`, `new`, `publish` and `verify`: the stages of the publishing library, with workers to measure.

use std::path::{Path, PathBuf};

use anyhow::Result;
use h5gauge_engine::worker::{Request, Worker};
use h5gauge_model::quote::shell_path;
use h5gauge_publish::{self as publish, Lock, Workspace, scaffold};
use serde_json::Value;

use crate::outcome::Outcome;
use crate::output::say;

fn run_job(job: &str, timeout: u64) -> Result<String> {
    Ok(Worker::new(timeout)
        .ask::<Value>(&Request::Job(serde_json::from_str(job)?))?
        .answer
        .to_string())
}

pub(crate) fn measure(timeout: u64) -> Result<Outcome> {
    say(run_job(&std::io::read_to_string(std::io::stdin())?, timeout)?).map(|()| Outcome::Done)
}

fn publish_command(root: &Path) -> String {
    if root == "." {
        "h5gauge publish".into()
    } else {
        format!("h5gauge publish --root {}", shell_path(root.as_os_str().as_encoded_bytes()))
    }
}

fn announce(root: &Path, files: &[PathBuf]) -> Result<Outcome> {
    files.iter().try_for_each(|file| {
        say(format!("added   {}", h5gauge_model::text::printable(&file.to_string_lossy())))
    })?;
    say(format!("Next: {}", publish_command(root))).map(|()| Outcome::Done)
}

pub(crate) fn init(root: &Path) -> Result<Outcome> {
    announce(root, &scaffold::init(root)?)
}

pub(crate) fn new(root: &Path, kind: &str, slug: &str) -> Result<Outcome> {
    announce(root, &scaffold::new_study(root, kind, slug)?)
}

pub(crate) fn publish(
    root: &Path,
    no_measure: bool,
    set_aside: bool,
    timeout: u64,
) -> Result<Outcome> {
    let workspace = Workspace::load(root)?;
    let lock = Lock::acquire(root)?;
    let traces = if no_measure {
        publish::committed_traces(&workspace)?
    } else {
        publish::measure(&workspace, |job| run_job(job, timeout))?
    };
    let artifacts = publish::render(&workspace, &traces)?;
    artifacts.warnings().for_each(|warning| eprintln!("{warning}"));
    let moved = if set_aside { publish::set_aside(&lock, &artifacts)? } else { String::new() };
    // What was moved is told even if the writing then fails.
    let changes = publish::write(&lock, &artifacts);
    moved.lines().try_for_each(say)?;
    say(changes?).map(|()| Outcome::Done)
}

pub(crate) fn verify(root: &Path, strict: bool, timeout: u64) -> Result<Outcome> {
    let workspace = Workspace::load(root)?;
    let artifacts =
        publish::render(&workspace, &publish::measure(&workspace, |job| run_job(job, timeout))?)?;
    artifacts.warnings().for_each(|warning| eprintln!("{warning}"));
    let verification = publish::compare(root, &artifacts, strict)?;
    verification.report(&publish_command(root))?;
    Ok(Outcome::of_check(verification.passed()))
}
