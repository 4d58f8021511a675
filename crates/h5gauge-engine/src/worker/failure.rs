//! Why a request got no answer.

use h5gauge_file::{Fetching, Unfetched, Unreadable};
use serde::{Deserialize, Serialize};

use super::protocol::DEBUG_VARIABLE;

const SIGKILL: i32 = 9;

#[derive(Debug)]
pub struct Failure {
    /// The file that the request is about, fit to print.
    pub input: Option<String>,
    pub cause: Cause,
    /// For a URL that could be fetched.
    pub fetching: Option<Fetching>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Cause {
    Unreadable(Unreadable),
    Unfetched(Unfetched),
    /// The question is at fault, or lies past a limit.
    Refused(String),
    /// A mistake in a study, which names its own file and line.
    InStudy(String),
    /// In these, the worker is gone, and whether the file is sound is not known.
    Stalled {
        seconds: u64,
    },
    Panicked,
    CrashedInLibrary {
        signal: i32,
    },
    Signalled {
        signal: i32,
    },
    Exited {
        status: i32,
    },
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.input, &self.cause) {
            (None, cause) | (_, cause @ Cause::InStudy(_)) => write!(out, "{cause}"),
            (Some(input), cause) => write!(out, "{input}: {cause}"),
        }
    }
}

impl std::error::Error for Failure {}

impl std::fmt::Display for Cause {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let details = format!("Run again with {DEBUG_VARIABLE}=1 to see more");
        match self {
            Self::Unreadable(unreadable) => write!(out, "{unreadable}"),
            Self::Unfetched(unfetched) => write!(out, "{unfetched}"),
            Self::Refused(message) | Self::InStudy(message) => out.write_str(message),
            Self::Stalled { seconds } => write!(
                out,
                "libhdf5 made no progress for {seconds} s, and was stopped. The disk or the machine may be slow, or something in the file may hold the library in a loop. To wait longer, raise --timeout"
            ),
            Self::Panicked => {
                write!(
                    out,
                    "the worker panicked, which is a bug in h5gauge. {details}, and please report it"
                )
            }
            Self::CrashedInLibrary { signal } => write!(
                out,
                "the worker was ended by signal {signal} inside libhdf5. The library may have met something in the file that it mishandles, or run out of memory. See whether `h5dump` reads the file"
            ),
            Self::Signalled { signal: SIGKILL } => write!(
                out,
                "the worker was ended by signal {SIGKILL}. The system sends that when memory runs out, or a job passes its limits. Ask for less, or allow more"
            ),
            Self::Signalled { signal } => write!(
                out,
                "the worker was ended by signal {signal}, and not by a crash in the library. Another program may have sent it, memory may have run out, or h5gauge may have a bug. {details}"
            ),
            Self::Exited { status } => {
                write!(out, "the worker failed (exit status: {status}). {details}")
            }
        }
    }
}
