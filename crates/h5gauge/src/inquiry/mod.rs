//! Questions about reads, as a worker answers them: the model first, then the library where it can.

mod advice;
mod attributes;
mod case;
mod survey;

use std::ffi::{OsStr, OsString};

pub(crate) use advice::{AdviceOptions, AdviceReport, advise};
use anyhow::Result;
pub(crate) use attributes::{Attributes, attributes};
use h5gauge_model::{CacheOverrides, Explanation, Layout, PatternText, Reader};
use serde::{Deserialize, Serialize};
pub(crate) use survey::{Survey, survey};

use self::case::{Case, Effort};

#[derive(Serialize, Deserialize)]
pub(crate) struct Question {
    pub(crate) subject: Subject,
    pub(crate) reader: Option<Reader>,
    pub(crate) overrides: CacheOverrides,
    pub(crate) predict: bool,
    pub(crate) max_work: u64,
    pub(crate) pictures: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Subject {
    File {
        file: OsString,
        dataset: OsString,
        patterns: Vec<Weighted>,
    },
    Imagined {
        shape: Vec<u64>,
        chunks: Option<Vec<u64>>,
        dtype: String,
        filter: Option<String>,
        patterns: Vec<Weighted>,
    },
    Trace(OsString),
}

impl Subject {
    pub(crate) fn path(&self) -> Option<&OsStr> {
        match self {
            Self::File { file: path, .. } | Self::Trace(path) => Some(path),
            Self::Imagined { .. } => None,
        }
    }

    pub(crate) fn patterns(&self) -> &[Weighted] {
        match self {
            Self::File { patterns, .. } | Self::Imagined { patterns, .. } => patterns,
            Self::Trace(_) => &[],
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Weighted {
    pub(crate) text: PatternText,
    pub(crate) weight: f64,
}

/// What was read, and by whom.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Description {
    pub(crate) file: Option<String>,
    pub(crate) dataset: Option<String>,
    pub(crate) shape: Vec<u64>,
    pub(crate) chunk_shape: Option<Vec<u64>>,
    pub(crate) layout: Layout,
    #[serde(rename = "type")]
    pub(crate) datatype: String,
    pub(crate) element_bytes: u64,
    pub(crate) filter_names: Vec<String>,
    pub(crate) reader: String,
    pub(crate) patterns: Vec<String>,
    /// The recorded program wrote to the dataset too.
    pub(crate) written: bool,
    /// The file is gone, or is not as it was when it was recorded.
    pub(crate) file_changed: bool,
    pub(crate) notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ReadsReport {
    #[serde(flatten)]
    pub(crate) about: Description,
    #[serde(flatten)]
    pub(crate) explanation: Explanation,
}

/// One report for a file; for a trace, one for each dataset, most waste first.
#[derive(Serialize, Deserialize)]
pub(crate) struct Answers<T> {
    pub(crate) trace: Option<String>,
    pub(crate) warnings: Vec<String>,
    pub(crate) datasets: Vec<T>,
}

/// Told of the selections measured so far, and of their total.
pub(crate) type Progress<'a> = &'a mut dyn FnMut(u64, u64) -> Result<()>;

pub(crate) fn reads(question: &Question, progress: Progress<'_>) -> Result<Answers<ReadsReport>> {
    let is_recorded = matches!(question.subject, Subject::Trace(_));
    let effort = if question.predict || is_recorded { Effort::Predict } else { Effort::Measure };
    let mut answers = Case::answer_each(question, |case| case.explain(question, effort, progress))?;
    answers.datasets.sort_by_key(|report| std::cmp::Reverse(report.waste()));
    Ok(answers)
}

impl ReadsReport {
    /// The bytes handled for nothing, and then the reads.
    fn waste(&self) -> (u64, u64) {
        let it = &self.explanation;
        (
            it.decoded_bytes.max(it.raw_bytes).unwrap_or(0).saturating_sub(it.selected_bytes),
            it.wasted_reads(),
        )
    }
}
