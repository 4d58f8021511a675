//! Many files, several workers, and one stable order.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};

use anyhow::{Result, anyhow};
use h5gauge_model::text;
use serde::de::DeserializeOwned;

use super::{Reply, Request, Worker};
use crate::arguments::Files;
use crate::{Outcome, output};

/// In a folder, a file with one of these endings is taken even without HDF5's signature, so that a
/// damaged one is reported and not passed over.
const ENDINGS: [&str; 9] = ["h5", "hdf5", "hdf", "he5", "nc", "nc4", "nwb", "nxs", "h5ad"];
/// Replies that may wait, for each worker, behind a slow file.
const AHEAD: usize = 4;

/// The files that a path stands for, or why it stands for none.
fn expand(path: &Path) -> Vec<Result<OsString>> {
    if !path.is_dir() {
        return vec![Ok(path.into())];
    }
    let shown = |path: &Path| text::printable(&path.to_string_lossy()).into_owned();
    let is_wanted = |path: &Path| {
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        !path.is_dir()
            && (ENDINGS.contains(&ending.as_str()) || h5gauge_core::looks_like_hdf5(path))
    };
    let visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(visible);
    let found: Vec<_> = entries
        .filter_map(|entry| match entry {
            Ok(entry) => is_wanted(entry.path()).then(|| Ok(entry.into_path().into())),
            Err(error) => Some(Err(anyhow!(
                "{}: cannot list it. Check its permissions",
                shown(error.path().unwrap_or(path))
            ))),
        })
        .collect();
    if found.is_empty() {
        vec![Err(anyhow!("{}: this folder has no HDF5 files. Check the path", shown(path)))]
    } else {
        found
    }
}

/// Asks about each file and reports on each in order. A bad file costs one error, and no more.
pub(crate) fn for_each_file<T: DeserializeOwned + Send + 'static>(
    files: &Files,
    timeout: u64,
    request: impl Fn(OsString) -> Request,
    mut report: impl FnMut(Reply<T>) -> Result<Outcome>,
) -> Result<Outcome> {
    let paths: Vec<_> = files.paths.iter().flat_map(|path| expand(path)).collect();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let jobs = files.jobs.map_or(cores, usize::from).min(paths.len());

    let (tasks, queue) = mpsc::channel::<(Request, mpsc::Sender<Result<Reply<T>>>)>();
    let queue = Arc::new(Mutex::new(queue));
    let work = |queue: Arc<Mutex<mpsc::Receiver<(Request, mpsc::Sender<_>)>>>| {
        let mut worker = Worker::new(timeout);
        move || {
            while let Some((request, reply)) = queue.lock().ok().and_then(|queue| queue.recv().ok())
            {
                let _ = reply.send(worker.ask(&request));
            }
        }
    };
    // Not scoped: after an error the command ends at once, and each worker then ends itself.
    let threads: Vec<_> = (0..jobs).map(|_| std::thread::spawn(work(queue.clone()))).collect();

    let bar = if paths.len() > 1 {
        output::progress_bar(paths.len() as u64, "files")
    } else {
        indicatif::ProgressBar::hidden()
    };
    let (mut paths, mut waiting, mut outcome) = (paths.into_iter(), VecDeque::new(), Outcome::Done);
    loop {
        for path in paths.by_ref().take(AHEAD * jobs - waiting.len()) {
            let (reply, receiver) = mpsc::channel();
            waiting.push_back(
                path.map(|path| drop(tasks.send((request(path), reply)))).map(|()| receiver),
            );
        }
        let Some(next) = waiting.pop_front() else { break };
        match next.and_then(|receiver| receiver.recv()?) {
            Ok(reply) => outcome = outcome.max(bar.suspend(|| report(reply))?),
            Err(error) => {
                bar.suspend(|| output::error(&format!("{error:#}")));
                outcome = Outcome::BadInput;
            }
        }
        bar.inc(1);
    }
    drop(tasks);
    threads.into_iter().for_each(|thread| drop(thread.join()));
    Ok(outcome)
}
