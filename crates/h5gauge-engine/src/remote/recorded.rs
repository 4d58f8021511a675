//! A recorded program's reads of file-like objects.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use h5gauge_model::remote::Client;
use h5gauge_model::text::{counted, duration};
use h5gauge_model::{CacheOverrides, quote};
use h5gauge_record::{FileObject, Trace};
use serde::{Deserialize, Serialize};

use super::costs::Traced;
use super::report::{Options, RemoteReport, TaskKind, Waiting};

/// How the clients' objects name themselves.
const KNOWN_OBJECTS: [(&str, Client); 3] = [
    ("HTTPFileSystem", Client::FsspecHttp),
    ("S3FileSystem", Client::S3fs),
    ("RemFile", Client::Remfile),
];
/// Those that lie on this machine, or in its memory.
const LOCAL_OBJECTS: [&str; 5] = [
    "<_io.",
    "<tempfile.",
    "<zipfile.",
    "<fsspec.implementations.local.",
    "<fsspec.implementations.memory.",
];

#[derive(Serialize, Deserialize)]
pub struct RemoteTrace {
    /// The dearest first.
    pub reports: Vec<RemoteReport>,
    pub warnings: Vec<String>,
}

pub(crate) fn of_trace(path: &Path, options: &Options) -> Result<RemoteTrace> {
    let bytes = Trace::read_bytes(path).map_err(|error| anyhow!("{}", error.root_cause()))?;
    let reports = reports(path, FileObject::parse(&bytes)?, options);
    ensure!(
        !reports.is_empty(),
        "it holds no read of a file-like object. Record a program that hands one to h5py, \
         or name a file: `h5gauge remote FILE`"
    );
    Ok(RemoteTrace { reports, warnings: Trace::parse(&bytes)?.warnings })
}

/// On the objects that may be remote.
pub(crate) fn of_program(path: &Path, trace: &[u8], pictures: bool) -> Result<Vec<RemoteReport>> {
    let mut objects = FileObject::parse(trace)?;
    objects.retain(|it| !LOCAL_OBJECTS.iter().any(|start| it.name.starts_with(start)));
    Ok(reports(path, objects, &Options { pictures, ..Options::default() }))
}

fn reports(trace: &Path, objects: Vec<FileObject>, options: &Options) -> Vec<RemoteReport> {
    let mut reports: Vec<_> = objects.into_iter().map(|it| report(trace, it, options)).collect();
    reports.sort_by(|a, b| b.asked.cost.seconds.total_cmp(&a.asked.cost.seconds));
    reports
}

fn report(trace: &Path, object: FileObject, options: &Options) -> RemoteReport {
    let client = options.client.or(client_of(&object.name));
    let (local, FileObject { name, opens, seconds, slow_reads, trail }) =
        (local_copy(&object), object);
    let summary = format!(
        "{}, and {} in the object, with {} of 1 ms or more",
        counted(opens, "opening"),
        duration(seconds),
        counted(slow_reads, "read")
    );
    let overrides = CacheOverrides::default();
    let traced = Traced { trail, dataset: None, summary, overrides, notes: Vec::new() };
    let options = Options { client, page_buffer_bytes: None, ..*options };
    let flag = format!("--trace {}", quote::shell_path(trace.as_os_str().as_encoded_bytes()));
    RemoteReport {
        waiting: Some(Waiting { seconds, slow_reads }),
        ..RemoteReport::of(name, local, (TaskKind::Recorded, Some(flag)), traced, &options)
    }
}

fn client_of(name: &str) -> Option<Client> {
    KNOWN_OBJECTS.into_iter().find(|(word, _)| name.contains(word)).map(|(_, client)| client)
}

/// fsspec's objects end with their path.
pub(crate) fn path_in(object: &str) -> Option<&Path> {
    Some(object.strip_prefix('<')?.strip_suffix('>')?.split_once(", ")?.1.as_ref())
}

/// A file here of that name and size is taken to be the same.
fn local_copy(object: &FileObject) -> Option<PathBuf> {
    let path = path_in(&object.name)?;
    let is_it = |it: &&Path| it.metadata().is_ok_and(|it| it.len() == object.trail.file_bytes);
    [path, path.file_name()?.as_ref()].into_iter().find(is_it).map(Into::into)
}

impl RemoteReport {
    /// Whether a program that did use a network spent no more than the best settings would cost.
    pub fn is_tuned_already(&self) -> bool {
        let best = self.costs.advice.recommended.cost;
        // On a busy machine a few reads are slow that make no request.
        let few = (2 * best.requests).max(self.asked.cost.requests / 3);
        let is_no_worse = |it: Waiting| it.slow_reads <= few && it.seconds <= best.seconds;
        client_of(&self.file).is_some() && self.waiting.is_some_and(is_no_worse)
    }
}
