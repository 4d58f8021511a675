//! The worker's side: answers requests until its input ends, under a watchdog.

use std::io::{BufWriter, Write};
use std::os::unix::process::parent_id;
use std::time::{Duration, Instant};

use anyhow::Result;
use h5gauge_core::{LibraryError, Origin, check, progress, storage, studies};
use h5gauge_file::{Unfetched, Unreadable};
use serde::Serialize;

use super::failure::Cause;
use super::protocol::{
    ANSWER, CRASHED_IN_LIBRARY, FAILURE, FETCHING, ITEM, PANICKED, PROGRESS, STALLED,
};
use super::request::Request;
use super::urls;
use crate::inspection::{self, Checked, Memory};
use crate::{advice, attributes, filters, reads, remote, repack, survey, writes};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

pub fn serve(timeout: u64) -> Result<()> {
    // A panic in a callback from the library would abort, and so pass for a crash of the library's.
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print(panic);
        std::process::exit(PANICKED);
    }));
    h5gauge_core::exit_on_crash_in_library(CRASHED_IN_LIBRARY);
    let parent = parent_id();
    std::thread::spawn(move || watch(parent, Duration::from_secs(timeout)));
    let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    let mut memory = Memory::default();
    for line in std::io::stdin().lines() {
        let mut request: Request = serde_json::from_str(&line?)?;
        let outcome = match urls::take(&mut request) {
            Some(url) => answer_at(&url, timeout, &request, &mut memory, &mut out),
            None => answer(&request, &mut memory, &mut out),
        };
        if let Err(error) = outcome {
            if let Some(error) = error.downcast_ref::<LibraryError>() {
                eprint!("{}", error.stack);
            }
            send(&mut out, FAILURE, &cause_of(&request, &error))?;
        }
        out.flush()?;
    }
    Ok(())
}

fn cause_of(request: &Request, error: &anyhow::Error) -> Cause {
    if let Some(unfetched) = error.downcast_ref::<Unfetched>() {
        return Cause::Unfetched(unfetched.clone());
    }
    match (error.downcast_ref::<Unreadable>(), request) {
        (Some(unreadable), _) => Cause::Unreadable(unreadable.clone()),
        (None, Request::Job(_)) => Cause::InStudy(format!("{error:#}")),
        (None, _) => Cause::Refused(format!("{error:#}")),
    }
}

fn send(out: &mut impl Write, mark: u8, value: &impl Serialize) -> Result<()> {
    out.write_all(&[mark])?;
    serde_json::to_writer(&mut *out, value)?;
    Ok(out.write_all(b"\n")?)
}

/// The answer is held back until it is known to rest on no failed request.
fn answer_at(
    url: &str,
    timeout: u64,
    request: &Request,
    memory: &mut Memory,
    out: &mut impl Write,
) -> Result<()> {
    let mut held = Vec::new();
    let work = || answer(request, memory, &mut held);
    let (outcome, fetching) = h5gauge_core::with_url(url, Duration::from_secs(timeout), work)?;
    send(out, FETCHING, &fetching)?;
    outcome?;
    Ok(out.write_all(&held)?)
}

fn answer(request: &Request, memory: &mut Memory, out: &mut impl Write) -> Result<()> {
    match request {
        Request::Job(job) => send(out, ANSWER, &studies::run(job)?),
        Request::Storage { file, dataset, chunks } => {
            let mut list = |chunk| send(out, ITEM, &chunk);
            let report = storage::scan(
                &Origin::Path(file.into()),
                &file.to_string_lossy(),
                dataset.as_deref(),
                chunks.then_some(&mut list),
            )?;
            send(out, ANSWER, &report)
        }
        Request::Attrs { file, readers } => {
            send(out, ANSWER, &attributes::attributes(file, readers)?)
        }
        Request::Survey { file, dataset, readers, overrides } => {
            send(out, ANSWER, &survey::survey(file, dataset.as_deref(), readers, *overrides)?)
        }
        Request::Check { file, policy } => {
            send(out, ANSWER, &Checked::Report(inspection::report(file, policy, memory)?))
        }
        Request::Decode { file, share } => {
            send(out, ANSWER, &Checked::Decoded(check::decode(&Origin::Path(file.into()), *share)?))
        }
        Request::Reads(question) => {
            let answers = reads::reads(question, &mut progress_to(out))?;
            send(out, ANSWER, &answers)
        }
        Request::Advise(question, options) => {
            let answers = advice::advise(question, options, &mut progress_to(out))?;
            send(out, ANSWER, &answers)
        }
        Request::Writes(question) => {
            let answers = writes::writes(question, &mut progress_to(out))?;
            send(out, ANSWER, &answers)
        }
        Request::Remote { file, task, options } => {
            send(out, ANSWER, &remote::of_file(file, task, options)?)
        }
        Request::RemoteTrace { trace, options } => {
            send(out, ANSWER, &remote::of_trace(trace.as_ref(), options)?)
        }
        Request::TryFilters { file, dataset } => {
            send(out, ANSWER, &filters::try_filters(file, dataset.as_deref())?)
        }
        Request::Repack(order) => {
            let report = repack::repack(order, &mut progress_to(out))?;
            send(out, ANSWER, &report)
        }
    }
}

fn progress_to(out: &mut impl Write) -> impl FnMut(u64, u64) -> Result<()> {
    let mut last = Instant::now();
    move |done, total| {
        if last.elapsed() >= PROGRESS_INTERVAL {
            last = Instant::now();
            send(out, PROGRESS, &[done, total])?;
            out.flush()?;
        }
        Ok(())
    }
}

/// Ends the process when its parent has gone, or when one call into libhdf5 has stood still too long.
fn watch(parent: u32, timeout: Duration) {
    const TICK: Duration = Duration::from_millis(50);
    // Ticks are counted and the clock is not read, so that a suspended job does not time out.
    let (mut pulse, mut left) = (None, timeout);
    while parent_id() == parent && !left.is_zero() {
        std::thread::sleep(TICK);
        let before = std::mem::replace(&mut pulse, progress::library_pulse());
        left = if pulse.is_some() && pulse == before {
            left.saturating_sub(TICK)
        } else {
            timeout.saturating_add(progress::grace())
        };
    }
    std::process::exit(STALLED);
}
