//! Asks workers, with a progress bar.

use std::ffi::OsString;

use anyhow::Result;
use h5gauge_engine::worker::{self, Reply, Request, Worker};
use serde::de::DeserializeOwned;

use crate::flags::Files;
use crate::outcome::Outcome;
use crate::output;

/// `unit` is what the worker counts its progress in.
pub(crate) fn ask<T: DeserializeOwned>(request: &Request, timeout: u64, unit: &str) -> Result<T> {
    Ok(reply_to(request, timeout, unit)?.answer)
}

pub(crate) fn reply_to<T: DeserializeOwned>(
    request: &Request,
    timeout: u64,
    unit: &str,
) -> Result<Reply<T>> {
    let mut bar = None;
    let mut show = |done, total| {
        bar.get_or_insert_with(|| output::progress_bar(total, unit)).set_position(done)
    };
    Worker::new(timeout).ask_with_progress(request, &mut show)
}

/// Asks about each file and reports on each in order. A bad file costs one error, and no more.
pub(crate) fn for_each_file<T: DeserializeOwned + Send + 'static>(
    files: &Files,
    timeout: u64,
    request: impl Fn(OsString) -> Request,
    mut report: impl FnMut(Reply<T>) -> Result<Outcome>,
) -> Result<Outcome> {
    let requests: Vec<_> =
        worker::find_files(&files.paths).into_iter().map(|file| file.map(&request)).collect();
    let bar = output::files_bar(requests.len());
    let mut worst = Outcome::Done;
    worker::for_each(requests, files.jobs.map(usize::from), timeout, |reply| {
        let outcome = bar.suspend(|| match reply {
            Ok(reply) => report(reply),
            Err(error) => {
                output::error(&format!("{error:#}"));
                Ok(Outcome::BadInput)
            }
        })?;
        worst = worst.max(outcome);
        bar.inc(1);
        Ok(())
    })?;
    Ok(worst)
}
