//! The answers to questions about reads.

use anyhow::Result;
use h5gauge_model::advice::{Action, BlockLoop, CurvePoint, Recommended, ShapeRanking};
use h5gauge_model::{Explanation, Layout};
use serde::{Deserialize, Serialize};

use crate::snippets::Snippets;

/// What was read, and by whom.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Setup {
    pub file: Option<String>,
    pub dataset: Option<String>,
    pub shape: Vec<u64>,
    pub chunk_shape: Option<Vec<u64>>,
    pub layout: Layout,
    #[serde(rename = "type")]
    pub datatype: String,
    pub element_bytes: u64,
    pub filter_names: Vec<String>,
    pub reader: String,
    pub patterns: Vec<String>,
    /// The recorded program wrote to the dataset too.
    pub written: bool,
    /// The file is gone, or is not as it was when it was recorded.
    pub file_changed: bool,
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ReadsReport {
    #[serde(flatten)]
    pub about: Setup,
    #[serde(flatten)]
    pub explanation: Explanation,
}

/// One report for a file; for a trace, one for each dataset, most waste first.
#[derive(Serialize, Deserialize)]
pub struct Answers<T> {
    pub trace: Option<String>,
    pub warnings: Vec<String>,
    pub datasets: Vec<T>,
}

/// Told of the selections measured so far, and of their total.
pub(crate) type Progress<'a> = &'a mut dyn FnMut(u64, u64) -> Result<()>;

impl ReadsReport {
    /// The bytes handled for nothing, and then the reads.
    pub(crate) fn waste(&self) -> (u64, u64) {
        let it = &self.explanation;
        (
            it.decoded_bytes.max(it.raw_bytes).unwrap_or(0).saturating_sub(it.selected_bytes),
            it.wasted_reads(),
        )
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AdviceReport {
    #[serde(flatten)]
    pub about: Setup,
    /// `None` when only shapes are ranked.
    pub current: Option<ReadsReport>,
    /// `None` also where there is no cache, or no trustworthy count.
    pub recommended: Option<Recommended>,
    /// The best that settings can do if the dataset is still reopened.
    pub settings_alone: Option<Recommended>,
    pub curve: Vec<CurvePoint>,
    pub exhaustive: bool,
    pub block_loop: Option<BlockLoop>,
    #[serde(flatten)]
    pub shapes: ShapeRanking,
    pub cost_model: String,
    pub snippets: Snippets,
}

impl AdviceReport {
    /// The change that `h5gauge run` can make, which cannot keep a dataset open.
    pub fn applicable(&self) -> Option<&Recommended> {
        self.settings_alone
            .as_ref()
            .or(self.recommended.as_ref())
            .filter(|it| it.action != Action::None)
    }
}
