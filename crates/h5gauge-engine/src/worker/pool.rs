//! Many files, several workers, and one stable order.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use h5gauge_model::text;
use serde::de::DeserializeOwned;

use super::parent::{Reply, Worker};
use super::request::Request;

/// In a folder, a file with one of these endings is taken even without HDF5's signature, so that a
/// damaged one is reported and not passed over.
const ENDINGS: [&str; 9] = ["h5", "hdf5", "hdf", "he5", "nc", "nc4", "nwb", "nxs", "h5ad"];
/// Replies that may wait, for each worker, behind a slow file.
const AHEAD: usize = 4;

/// The files that `paths` stand for, or in a path's place why it stands for none.
pub fn find_files(paths: &[PathBuf]) -> Vec<Result<OsString>> {
    paths.iter().flat_map(|path| expand(path)).collect()
}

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

/// How many workers to start: as many as were asked for, or one for each core.
pub(crate) fn count(jobs: Option<usize>) -> usize {
    jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}

type Task<T> = (Request, Sender<Result<Reply<T>>>);

/// Puts each request to one of `jobs` workers, or to one for each core, and hands on the outcomes in order.
pub fn for_each<T: DeserializeOwned + Send + 'static>(
    requests: Vec<Result<Request>>,
    jobs: Option<usize>,
    timeout: u64,
    mut each: impl FnMut(Result<Reply<T>>) -> Result<()>,
) -> Result<()> {
    let jobs = count(jobs).min(requests.len());
    let (tasks, queue) = unbounded::<Task<T>>();
    let work = |queue: Receiver<Task<T>>| {
        let mut worker = Worker::new(timeout);
        move || queue.iter().for_each(|(request, reply)| drop(reply.send(worker.ask(&request))))
    };
    // Not scoped: after an error the command ends at once, and each worker then ends itself.
    let threads: Vec<_> = (0..jobs).map(|_| std::thread::spawn(work(queue.clone()))).collect();

    let (mut requests, mut waiting) = (requests.into_iter(), VecDeque::new());
    loop {
        for request in requests.by_ref().take(AHEAD * jobs - waiting.len()) {
            let (reply, outcome) = bounded(1);
            waiting.push_back(request.map(|request| {
                let _ = tasks.send((request, reply));
                outcome
            }));
        }
        let Some(next) = waiting.pop_front() else { break };
        each(next.and_then(|outcome| outcome.recv()?))?;
    }
    drop(tasks);
    threads.into_iter().for_each(|thread| drop(thread.join()));
    Ok(())
}
