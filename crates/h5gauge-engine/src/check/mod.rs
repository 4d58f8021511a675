//! Checks files: all findings at once, from as many workers as there are cores.

pub mod saved;
pub mod settings;

use std::collections::VecDeque;
use std::ffi::OsString;

use anyhow::{Result, bail};
use h5gauge_core::check::Share;
use h5gauge_file::Unreadable;
use h5gauge_file::check::{Decoded, Policy, Report};
use h5gauge_model::url;

use crate::inspection::Checked;
use crate::worker::{self, Cause, Failure, Reply, Request};

/// A file is not worth another worker for less than this.
const SHARE_BYTES: u64 = 4 << 20;

pub struct Options {
    pub policy: Policy,
    pub deep: bool,
    pub jobs: Option<usize>,
    pub timeout: u64,
}

/// A file whose answers are coming in.
struct Pending {
    name: String,
    bytes: u64,
    /// Its folder has that name, even if as a link that leads nowhere.
    is_listed: bool,
    /// Of its chunks.
    shares: u64,
}

/// Hands on each file's report, in order. An error means that there is no such file to report on.
pub fn each_report(
    files: Vec<Result<OsString>>,
    options: &Options,
    mut each: impl FnMut(Result<Report>) -> Result<()>,
) -> Result<()> {
    let workers = worker::count(options.jobs) as u64;
    let (mut requests, mut pending) = (Vec::new(), VecDeque::new());
    for file in files {
        let path = file.as_ref().cloned().unwrap_or_default();
        let bytes = std::fs::metadata(&path).map_or(0, |facts| facts.len());
        let is_decoded = options.deep && file.is_ok() && !url::is_url(path.as_encoded_bytes());
        let shares = if is_decoded { bytes.div_ceil(SHARE_BYTES).clamp(1, workers) } else { 0 };
        requests.push(file.map(|file| Request::Check { file, policy: options.policy.clone() }));
        let share = |nth| Request::Decode { file: path.clone(), share: Share { nth, of: shares } };
        requests.extend((0..shares).map(share).map(Ok));
        let (name, is_listed) =
            (url::concealed(&path.to_string_lossy()), std::fs::symlink_metadata(&path).is_ok());
        pending.push_back(Pending { name, bytes, is_listed, shares });
    }
    let mut parts = Vec::new();
    worker::for_each(requests, options.jobs, options.timeout, |reply: Result<Reply<Checked>>| {
        parts.push(reply.map(|mut reply| {
            if let (Checked::Report(report), Some(fetching)) = (&mut reply.answer, reply.fetching) {
                report.add_fetching(fetching, options.deep);
            }
            reply.answer
        }));
        match pending.pop_front_if(|file| parts.len() as u64 > file.shares) {
            Some(file) => each(assemble(file, std::mem::take(&mut parts), &options.policy)),
            None => Ok(()),
        }
    })
}

/// The report comes first among the parts.
fn assemble(file: Pending, parts: Vec<Result<Checked>>, policy: &Policy) -> Result<Report> {
    let mut parts = parts.into_iter();
    let mut report = match parts.next() {
        Some(Ok(Checked::Report(report))) => with_shares(report, parts)?,
        Some(Err(error)) => of_failure(file, error, policy)?,
        _ => bail!("a worker answered out of turn"),
    };
    report.settle(policy);
    Ok(report)
}

fn with_shares(
    mut report: Report,
    shares: impl Iterator<Item = Result<Checked>>,
) -> Result<Report> {
    let (mut decoded, mut failure) = (None::<Decoded>, None);
    for share in shares {
        match share {
            Ok(Checked::Decoded(share)) => decoded.get_or_insert_default().merge(share),
            Ok(Checked::Report(_)) => bail!("a worker answered out of turn"),
            Err(error) => failure = Some(error.downcast::<Failure>()?),
        }
    }
    decoded.into_iter().for_each(|decoded| report.add_decoded(decoded));
    if let Some(failure) = failure {
        report.add_failure("Its chunks could not all be decoded", &failure.cause.to_string());
    }
    Ok(report)
}

fn of_failure(file: Pending, error: anyhow::Error, policy: &Policy) -> Result<Report> {
    let failure = error.downcast::<Failure>()?;
    let bytes = failure.fetching.as_ref().map_or(file.bytes, |it| it.fetched.file_bytes);
    let mut report = match &failure.cause {
        Cause::Unreadable(Unreadable::CannotOpen(_)) if !file.is_listed => {
            return Err(failure.into());
        }
        Cause::Unfetched(_) => return Err(failure.into()),
        Cause::Unreadable(why) => Report::unreadable(file.name, bytes, why, policy),
        other => Report::unfinished(file.name, bytes, &other.to_string(), policy),
    };
    failure.fetching.into_iter().for_each(|fetching| report.add_fetching(fetching, false));
    Ok(report)
}
