//! What a worker can be asked.

use std::ffi::{OsStr, OsString};

use h5gauge_core::check::Share;
use h5gauge_file::check::Policy;
use h5gauge_model::{CacheOverrides, Reader, text, url};
use h5gauge_study::Job;
use serde::{Deserialize, Serialize};

use crate::remote::{Options, Task};
use crate::repack::Order;
use crate::writes::WriteQuestion;
use crate::{AdviceOptions, Question};

#[derive(Serialize, Deserialize)]
pub enum Request {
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
    Check {
        file: OsString,
        policy: Policy,
    },
    Decode {
        file: OsString,
        share: Share,
    },
    Reads(Question),
    Advise(Question, AdviceOptions),
    TryFilters {
        file: OsString,
        dataset: Option<OsString>,
    },
    Repack(Order),
    Writes(WriteQuestion),
    Remote {
        file: OsString,
        task: Task,
        options: Options,
    },
    RemoteTrace {
        trace: OsString,
        options: Options,
    },
}

impl Request {
    /// What errors call the input.
    pub(super) fn input(&self) -> Option<String> {
        Some(text::printable(&url::concealed(&self.path()?.to_string_lossy())).into_owned())
    }

    pub(super) fn path(&self) -> Option<&OsStr> {
        let name = match self {
            Self::Job(Job::Study { source, .. }) => source.name.as_ref(),
            Self::Job(Job::Probes { .. }) => return None,
            Self::Storage { file, .. }
            | Self::Attrs { file, .. }
            | Self::Survey { file, .. }
            | Self::Check { file, .. }
            | Self::Decode { file, .. } => file.as_os_str(),
            Self::Reads(question) | Self::Advise(question, _) => question.subject.path()?,
            Self::Remote { file, .. } | Self::RemoteTrace { trace: file, .. } => file,
            Self::Writes(question) => question.about.subject.path()?,
            Self::TryFilters { file, .. } | Self::Repack(Order { source: file, .. }) => file,
        };
        Some(name)
    }
}
