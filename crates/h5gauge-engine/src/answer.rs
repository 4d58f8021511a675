//! The answers to questions about reads.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::Result;
use h5gauge_file::Name;
use h5gauge_model::advice::{Action, BlockLoop, CurvePoint, Recommended, ShapeRanking};
use h5gauge_model::price::Cost;
use h5gauge_model::{Dataset, Explanation, Layout};
use serde::{Deserialize, Serialize};

use crate::fix::Fix;
use crate::language::Language;
use crate::program::Program;
use crate::remote::RemoteReport;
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

impl Setup {
    /// All that the model knows of a dataset.
    pub(crate) fn of(model: &Dataset) -> Self {
        let geometry = &model.geometry;
        Self {
            file: None,
            dataset: None,
            shape: geometry.shape().into(),
            chunk_shape: (model.layout == Layout::Chunked).then(|| geometry.chunk().into()),
            layout: model.layout,
            datatype: format!("{}-byte", geometry.element_bytes()),
            element_bytes: geometry.element_bytes(),
            filter_names: Vec::from_iter(model.filtered.then(|| "a filter".into())),
            reader: String::new(),
            patterns: Vec::new(),
            written: false,
            file_changed: false,
            notes: Vec::new(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadsReport {
    #[serde(flatten)]
    pub about: Setup,
    #[serde(flatten)]
    pub explanation: Explanation,
    /// What the reads take at the model's prices.
    pub seconds: Cost,
}

/// One report for a file; for a trace, one for each dataset, most waste first.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answers<T> {
    pub trace: Option<String>,
    pub warnings: Vec<String>,
    /// `None` without a trace, and for one that holds no times.
    pub program: Option<Program>,
    /// For advice on a trace: the fixes for all its datasets together, best first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixes: Option<Vec<Fix>>,
    /// On each file-like object that the program read and that may be remote, the dearest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remote: Vec<RemoteReport>,
    pub datasets: Vec<T>,
    /// The datasets that could not be reported on. A warning names each.
    pub datasets_skipped: u64,
}

impl<T> Answers<T> {
    /// Puts the most wasteful dataset first, and tells the program of the causes that lie in it.
    pub(crate) fn finish(&mut self, reads: impl Fn(&T) -> Option<&ReadsReport>) {
        self.datasets.sort_by_key(|report| Reverse(reads(report).map(ReadsReport::waste)));
        let Some(program) = &mut self.program else { return };
        for ReadsReport { about, explanation, .. } in self.datasets.iter().filter_map(reads) {
            program.add_causes(about.dataset.as_deref().unwrap_or_default(), explanation);
        }
    }
}

/// Told of the selections measured so far, and of their total.
pub(crate) type Progress<'a> = &'a mut dyn FnMut(u64, u64) -> Result<()>;

impl ReadsReport {
    /// The nanoseconds that go on anything but fetching and decoding the selected bytes once.
    fn waste(&self) -> u64 {
        let it = &self.explanation;
        let handled = it.decoded_bytes.max(it.raw_bytes).unwrap_or(0).max(1);
        let needed = (it.selected_bytes as f64 / handled as f64).min(1.0) * self.seconds.data;
        (1e9 * (self.seconds.total() - needed)) as u64
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AdviceReport {
    #[serde(flatten)]
    pub about: Setup,
    /// Best first.
    pub fixes: Vec<Fix>,
    pub language: Language,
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
    /// The file's path and the dataset's, byte for byte.
    #[serde(skip)]
    pub(crate) names: (PathBuf, Name),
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
