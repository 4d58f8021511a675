//! libhdf5 runs in child processes: it has one global lock, and a damaged file can crash or hang it.
//!
//! A request is a line of JSON. Each line of the reply starts with a mark that says what it is.

mod child;
mod parent;
mod pool;

use std::ffi::OsString;

pub(crate) use child::serve;
use h5gauge_model::{CacheOverrides, Reader};
use h5gauge_study::Job;
pub(crate) use parent::{Reply, Worker};
pub(crate) use pool::for_each_file;
use serde::{Deserialize, Serialize};

use crate::inquiry::{AdviceOptions, Question};

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Job(Job),
    Storage {
        file: OsString,
        dataset: Option<OsString>,
        chunks: bool,
    },
    Attrs {
        file: OsString,
        readers: Vec<String>,
    },
    Survey {
        file: OsString,
        dataset: Option<OsString>,
        readers: Vec<Reader>,
        overrides: CacheOverrides,
    },
    Reads(Question),
    Advise(Question, AdviceOptions),
}

/// One of a list that is too long for memory. Filters may print too, so no mark is plain text.
const ITEM: u8 = 1;
/// Steps done, and steps in all.
const PROGRESS: u8 = 2;
const ANSWER: u8 = 3;
const FAILURE: u8 = 4;

/// The exit status of a worker that its watchdog has ended.
const STALLED: i32 = 124;
/// That of a worker that has panicked.
const PANICKED: i32 = 101;
/// That of a worker that a signal has ended inside libhdf5, less the signal's number.
const CRASHED_IN_LIBRARY: i32 = 160;
/// Asks for the library's error stack, and for whatever else a worker prints.
const DEBUG_VARIABLE: &str = "H5GAUGE_DEBUG";

impl Request {
    /// What errors call the input.
    fn input(&self) -> Option<String> {
        let name = match self {
            Self::Job(Job::Study { source, .. }) => source.name.as_ref(),
            Self::Job(Job::Probes { .. }) => return None,
            Self::Storage { file, .. } | Self::Attrs { file, .. } | Self::Survey { file, .. } => {
                file.as_os_str()
            }
            Self::Reads(question) | Self::Advise(question, _) => question.subject.path()?,
        };
        Some(h5gauge_model::text::printable(&name.to_string_lossy()).into_owned())
    }
}
