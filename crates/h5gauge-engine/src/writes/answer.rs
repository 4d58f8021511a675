//! The answers to questions about writes.

use h5gauge_model::CacheSettings;
use h5gauge_model::writes::{Explanation, Fix, FixKind};
use serde::{Deserialize, Serialize};

use crate::answer::Setup;
use crate::fix::DatasetName;
use crate::language::Language;
use crate::program::Program;

/// What a pattern does between its writes. Of these, a trace tells only of SWMR.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WriteHabits {
    pub append: Option<usize>,
    pub flush_every: Option<u64>,
    pub swmr: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WritesReport {
    #[serde(flatten)]
    pub about: Setup,
    #[serde(flatten)]
    pub habits: WriteHabits,
    #[serde(flatten)]
    pub explanation: Explanation,
    /// These three are measured on the scratch file, or else `None`.
    pub file_bytes: Option<u64>,
    pub dead_bytes: Option<u64>,
    pub dead_bytes_under_swmr: Option<u64>,
    /// At the model's prices.
    pub seconds: f64,
    /// Best first. `None` if no advice was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixes: Option<Vec<WriteFix>>,
}

impl WritesReport {
    /// The change that `h5gauge run` can make.
    pub fn applicable(&self) -> Option<CacheSettings> {
        self.fixes.as_ref()?.iter().find(|it| it.priced.fix == FixKind::Cache)?.priced.plan.cache
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WriteFix {
    #[serde(flatten)]
    pub priced: Fix,
    pub language: Language,
    /// Lines in that language.
    pub code: Option<String>,
    /// The same, in the parts that like fixes may share.
    #[serde(skip)]
    pub(super) parts: Vec<String>,
    /// In a fix for a whole program, those that it applies to. All but the saving and a batch's code is the first's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub datasets: Vec<DatasetName>,
}

/// One report for a pattern; for a trace, one for each dataset, most waste first.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WriteAnswers {
    pub trace: Option<String>,
    pub warnings: Vec<String>,
    pub program: Option<Program>,
    /// For advice on a trace: the fixes for all its datasets together, best first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixes: Option<Vec<WriteFix>>,
    pub datasets: Vec<WritesReport>,
    /// The datasets that could not be reported on. A warning names each.
    pub datasets_skipped: u64,
}
