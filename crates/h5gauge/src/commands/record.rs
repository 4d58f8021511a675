//! `h5gauge record` and `h5gauge run`. Standard output is the program's, and so is the exit status.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use h5gauge_engine::files::replace;
use h5gauge_engine::settings;
use h5gauge_model::Workload;
use h5gauge_model::quote::shell_path;
use h5gauge_model::text::{self, counted};
use h5gauge_record::{self as record, Recorded, Setting, Trace, Usage};

use crate::outcome::Outcome;
use crate::output::{inform, warn};

pub(super) const NOTHING_RECORDED: &str =
    "NO HDF5 READS WERE RECORDED, AND NO WRITES. The likely reasons:
  - the program opened no HDF5 file, or ended first;
  - it has HDF5 linked in statically, or reaches it through dlsym (as Julia, Java and ctypes do);
  - it reads with no libhdf5 at all (pyfive, netCDF-Java, kerchunk), or with one older than 1.10;
  - it is setuid, runs in a container, or clears LD_PRELOAD before the process that reads.";

pub(crate) fn record(output: &Path, program: &[OsString]) -> Result<Outcome> {
    record::check_supported()?;
    let replaceable = output.metadata().map_or(true, |facts| facts.is_file() && facts.len() == 0)
        || Trace::read_bytes(output).is_ok();
    ensure!(
        replaceable,
        "{} exists and is not a trace, so it is left alone. Choose another name",
        output.display()
    );
    let started = Instant::now();
    let status = record::run(program, output, None, || replace(output, &record::empty_trace()))?;
    let ran_for = started.elapsed();

    // Whatever goes wrong from here on, the exit status stays the program's.
    let finish = || {
        let finished = record::finish(&Trace::read_bytes(output)?, Some(ran_for))?;
        replace(output, &finished)
            .unwrap_or_else(|error| warn(&format!("{error:#}. The trace is usable as it is")));
        anyhow::Ok((Trace::parse(&finished)?, Usage::parse(&finished)?))
    };
    match finish() {
        Ok((trace, usage)) => summarise(&trace, usage, output),
        Err(error) => warn(&format!("{error:#}")),
    }
    record::exit_like(status)
}

fn name_of(file: Option<&Path>, dataset: &str) -> String {
    text::printable(&format!(
        "{dataset} in {}",
        file.map_or("any file".into(), Path::to_string_lossy)
    ))
    .into_owned()
}

fn summarise(trace: &Trace, usage: Option<Usage>, output: &Path) {
    trace.warnings.iter().for_each(|warning| warn(warning));
    let used = || trace.datasets.iter().filter(|it| it.selections() + it.writes() > 0);
    // One dataset has several entries if its file or its cache changed.
    let names: BTreeSet<_> = used().map(|it| (it.file(), it.dataset())).collect();
    if names.is_empty() && usage.is_none() {
        return warn(NOTHING_RECORDED);
    }
    let calls = match (used().map(Workload::selections).sum(), used().map(Recorded::writes).sum()) {
        (reads, 0) => counted(reads, "read"),
        (0, writes) => counted(writes, "write"),
        (reads, writes) => format!("{} and {}", counted(reads, "read"), counted(writes, "write")),
    };
    let datasets = counted(names.len() as u64, "dataset");
    inform(&format!(
        "recorded {calls} of {datasets}, and {} in HDF5. Next: h5gauge advise --trace {}",
        text::duration(usage.unwrap_or_default().hdf5_seconds()),
        shell_path(output.as_os_str().as_encoded_bytes())
    ));
}

pub(crate) fn run(path: &Path, program: &[OsString]) -> Result<Outcome> {
    record::check_supported()?;
    ensure!(
        !Trace::read_bytes(path).is_ok_and(|bytes| !bytes.is_empty()),
        "{}: it is a trace. Make settings of it with `h5gauge advise --trace TRACE --save SETTINGS`",
        path.display()
    );
    let settings = settings::read(path)?;
    if settings.is_empty() {
        warn(&format!(
            "{} holds no setting, so the program runs as it would alone",
            path.display()
        ));
    }
    let folder = tempfile::tempdir()?;
    let log = folder.path().join("opens.trace");
    let status =
        record::run(program, &log, Some(&settings), || replace(&log, &record::empty_trace()))?;
    match Trace::read_bytes(&log).and_then(|bytes| Trace::parse(&bytes)) {
        Ok(trace) => report_all(&settings, &trace),
        Err(error) => warn(&format!("cannot tell which settings were applied: {error:#}")),
    }
    drop(folder);
    record::exit_like(status)
}

fn report_all(settings: &[Setting], log: &Trace) {
    let mut matches = vec![Vec::new(); settings.len()];
    for recorded in &log.datasets {
        if let Some(matched) = recorded.setting().and_then(|nth| matches.get_mut(nth)) {
            matched.push(recorded);
        }
    }
    settings.iter().zip(matches).for_each(|(setting, matched)| report(setting, matched));
}

fn report(setting: &Setting, matched: Vec<&Recorded>) {
    let name = name_of(setting.file.as_deref(), &setting.dataset);
    // The library reports a cache with no bytes or no slots as having neither.
    let is_off = |cache: h5gauge_model::CacheSettings| cache.nbytes == 0 || cache.nslots == 0;
    let took_hold = |recorded: &&Recorded| {
        recorded.cache() == setting.cache || (is_off(recorded.cache()) && is_off(setting.cache))
    };
    if matched.is_empty() {
        warn(&format!("the setting for {name} matched nothing"));
    } else if matched.iter().all(took_hold) {
        inform(&format!("applied to {name}: {}", setting.cache));
    } else {
        warn(&format!(
            "the setting for {name} did not take hold: the dataset is not chunked, was open already under another name, lost its cache to a refresh, or got another from an inner `h5gauge run`"
        ));
    }
}
