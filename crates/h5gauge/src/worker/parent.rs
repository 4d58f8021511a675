//! The command's side: starts a worker, asks it, and explains its death.

use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

use anyhow::{Context, Result, anyhow};
use indicatif::ProgressBar;
use serde::de::DeserializeOwned;
use tempfile::SpooledTempFile;

use super::{
    ANSWER, CRASHED_IN_LIBRARY, DEBUG_VARIABLE, FAILURE, ITEM, PANICKED, PROGRESS, Request, STALLED,
};
use crate::output;

/// Items past this many bytes wait on disk.
const SPOOL_BYTES: usize = 1 << 20;
/// How the names start of the variables that libhdf5 and its filters obey. No worker inherits one.
const LIBRARY_VARIABLES: [&str; 4] = ["HDF5_", "H5_", "H5FD_", "BLOSC_"];
const SIGKILL: i32 = 9;

pub(crate) struct Reply<T> {
    pub(crate) answer: T,
    /// Lines of JSON. They are held back until the answer comes, so that a crash prints half of nothing.
    pub(crate) items: BufReader<SpooledTempFile>,
}

struct Process(Child, BufReader<ChildStdout>);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(crate) struct Worker {
    timeout: u64,
    process: Option<Process>,
}

impl Worker {
    pub(crate) fn new(timeout: u64) -> Self {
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

    /// A worker that has failed is not used again, since the library's state may have suffered.
    pub(crate) fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<Reply<T>> {
        let mut process = self
            .process
            .take()
            .map_or_else(|| self.start().context("cannot start a worker process"), Ok)?;
        let mut line = serde_json::to_vec(request)?;
        line.push(b'\n');
        // If this fails the worker is dead, and its exit status will say why.
        let _ = process.0.stdin.as_mut().map(|input| input.write_all(&line));

        let mut items = BufWriter::new(SpooledTempFile::new(SPOOL_BYTES));
        let mut bar: Option<ProgressBar> = None;
        line.clear();
        while process.1.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            match line[0] {
                ITEM => items
                    .write_all(&line[1..])
                    .context("cannot write a temporary file. Check the free space in TMPDIR")?,
                PROGRESS => {
                    let [done, total] = serde_json::from_slice(&line[1..])?;
                    bar.get_or_insert_with(|| output::progress_bar(total, "reads"))
                        .set_position(done);
                }
                ANSWER => {
                    self.process = Some(process);
                    let mut items = items.into_inner().map_err(|error| error.into_error())?;
                    items.rewind()?;
                    return Ok(Reply {
                        answer: serde_json::from_slice(&line[1..])?,
                        items: BufReader::new(items),
                    });
                }
                FAILURE => return Err(anyhow!(serde_json::from_slice::<String>(&line[1..])?)),
                _ => {}
            }
            line.clear();
        }
        let cause = self.explain(process.0.wait()?);
        Err(anyhow!(
            "{}{cause}",
            request.input().map(|input| format!("{input}: ")).unwrap_or_default()
        ))
    }

    /// What ended a worker, and the likely reasons. Whether the file is sound is not known.
    fn explain(&self, status: ExitStatus) -> String {
        let details = format!("Run again with {DEBUG_VARIABLE}=1 to see more");
        match (status.code(), status.signal()) {
            (Some(STALLED), _) => format!(
                "libhdf5 made no progress for {} s, and was stopped. The disk or the machine may be slow, or something in the file may hold the library in a loop. To wait longer, raise --timeout",
                self.timeout
            ),
            (Some(PANICKED), _) => {
                format!(
                    "the worker panicked, which is a bug in h5gauge. {details}, and please report it"
                )
            }
            (Some(code), _) if code > CRASHED_IN_LIBRARY => format!(
                "the worker was ended by signal {} inside libhdf5. The library may have met something in the file that it mishandles, or run out of memory. See whether `h5dump` reads the file",
                code - CRASHED_IN_LIBRARY
            ),
            (_, Some(SIGKILL)) => format!(
                "the worker was ended by signal {SIGKILL}. The system sends that when memory runs out, or a job passes its limits. Ask for less, or allow more"
            ),
            (_, Some(signal)) => format!(
                "the worker was ended by signal {signal}, and not by a crash in the library. Another program may have sent it, memory may have run out, or h5gauge may have a bug. {details}"
            ),
            _ => format!("the worker failed ({status}). {details}"),
        }
    }
}
