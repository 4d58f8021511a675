//! The command's side: starts a worker, asks it, and explains its death.

use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

use anyhow::{Context, Result};
use h5gauge_file::Fetching;
use serde::de::DeserializeOwned;
use tempfile::SpooledTempFile;

use super::failure::{Cause, Failure};
use super::protocol::{
    ANSWER, CRASHED_IN_LIBRARY, DEBUG_VARIABLE, FAILURE, FETCHING, ITEM, PANICKED, PROGRESS,
    STALLED,
};
use super::request::Request;

/// Items past this many bytes wait on disk.
const SPOOL_BYTES: usize = 1 << 20;
/// How the names start of the variables that libhdf5 and its filters obey. No worker inherits one.
const LIBRARY_VARIABLES: [&str; 4] = ["HDF5_", "H5_", "H5FD_", "BLOSC_"];

pub struct Reply<T> {
    pub answer: T,
    /// Lines of JSON. They are held back until the answer comes, so that a crash prints half of nothing.
    pub items: BufReader<SpooledTempFile>,
    /// For a URL.
    pub fetching: Option<Fetching>,
}

struct Process(Child, BufReader<ChildStdout>);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Worker {
    timeout: u64,
    process: Option<Process>,
}

impl Worker {
    pub fn new(timeout: u64) -> Self {
        Self { timeout, process: None }
    }

    fn start(&self) -> Result<Process> {
        let chatter = if std::env::var_os(DEBUG_VARIABLE).is_some() {
            Stdio::inherit()
        } else {
            Stdio::null()
        };
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(["worker", &self.timeout.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(chatter);
        for (name, _) in std::env::vars_os() {
            if LIBRARY_VARIABLES.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        let mut child = command.spawn()?;
        let replies = BufReader::with_capacity(1 << 16, child.stdout.take().context("no pipe")?);
        Ok(Process(child, replies))
    }

    pub fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<Reply<T>> {
        self.ask_with_progress(request, &mut |_, _| ())
    }

    /// `progress` is told the steps done, and the steps in all. An error is a [`Failure`] unless it is
    /// this process's own. A worker that has failed is not used again, since the library's state may have suffered.
    pub fn ask_with_progress<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<Reply<T>> {
        let failure = |cause, fetching| Failure { input: request.input(), cause, fetching }.into();
        super::urls::check(request)?;
        let mut process = self
            .process
            .take()
            .map_or_else(|| self.start().context("cannot start a worker process"), Ok)?;
        let mut line = serde_json::to_vec(request)?;
        line.push(b'\n');
        // If this fails the worker is dead, and its exit status will say why.
        let _ = process.0.stdin.as_mut().map(|input| input.write_all(&line));

        let mut items = BufWriter::new(SpooledTempFile::new(SPOOL_BYTES));
        let mut fetching = None;
        line.clear();
        while process.1.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            match line[0] {
                ITEM => items
                    .write_all(&line[1..])
                    .context("cannot write a temporary file. Check the free space in TMPDIR")?,
                PROGRESS => {
                    let [done, total] = serde_json::from_slice(&line[1..])?;
                    progress(done, total);
                }
                FETCHING => fetching = Some(serde_json::from_slice(&line[1..])?),
                ANSWER => {
                    self.process = Some(process);
                    let mut items = items.into_inner().map_err(|error| error.into_error())?;
                    items.rewind()?;
                    return Ok(Reply {
                        answer: serde_json::from_slice(&line[1..])?,
                        items: BufReader::new(items),
                        fetching,
                    });
                }
                FAILURE => return Err(failure(serde_json::from_slice(&line[1..])?, fetching)),
                _ => {}
            }
            line.clear();
        }
        Err(failure(self.cause_of(process.0.wait()?), None))
    }

    fn cause_of(&self, status: ExitStatus) -> Cause {
        match (status.code(), status.signal()) {
            (Some(STALLED), _) => Cause::Stalled { seconds: self.timeout },
            (Some(PANICKED), _) => Cause::Panicked,
            (Some(code), _) if code > CRASHED_IN_LIBRARY => {
                Cause::CrashedInLibrary { signal: code - CRASHED_IN_LIBRARY }
            }
            (_, Some(signal)) => Cause::Signalled { signal },
            (code, None) => Cause::Exited { status: code.unwrap_or_default() },
        }
    }
}
