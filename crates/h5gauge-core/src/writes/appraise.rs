//! Predicts some writes and, where that is wanted and faithful, measures them.

use anyhow::Result;
use h5gauge_model::Reader;
use h5gauge_model::writes::{Counts, Explanation, Prediction, Writing};
use serde::{Deserialize, Serialize};

use super::measure::{Bench, Measured};
use crate::{Origin, storage};

/// Measuring a call or a request costs about as much as predicting this many visits...
const STEPS_PER_CALL: u64 = 40;
/// ...and so does writing this many bytes, for one.
const BYTES_PER_STEP: u64 = 32;

/// Of the scratch file, once it is closed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sizes {
    pub file_bytes: u64,
    /// Free, or with nothing that refers to them.
    pub dead_bytes: u64,
}

pub enum Basis {
    Measured(Sizes),
    Predicted,
    /// The linked library would not write as the one asked about does.
    OtherRules,
}

pub struct Appraisal {
    pub explanation: Explanation,
    pub prediction: Prediction,
    pub basis: Basis,
}

pub fn measuring_steps(counts: &Counts) -> u64 {
    let Counts { writes, resizes, flushes, reopenings, raw_writes, raw_reads, .. } = *counts;
    let calls = [writes, resizes, flushes, reopenings, raw_writes, raw_reads];
    let calls = calls.into_iter().fold(0, u64::saturating_add);
    let bytes = counts.written_bytes.max(counts.selected_bytes);
    calls.saturating_mul(STEPS_PER_CALL).saturating_add(bytes / BYTES_PER_STEP)
}

impl Measured {
    pub fn sizes(self) -> Result<Sizes> {
        let report = storage::scan(&Origin::image(self.file), "the scratch file", None, None)?;
        let dead_bytes = report.space.unreferenced + report.space.free_space;
        Ok(Sizes { file_bytes: report.file_bytes, dead_bytes })
    }
}

/// Commands and studies both count writes here. With no `bench` they are only predicted.
pub fn appraise(
    writing: &Writing<'_>,
    bench: Option<&Bench>,
    is_worthwhile: impl FnOnce(&Counts) -> Result<bool>,
    wrote: &mut dyn FnMut() -> Result<()>,
) -> Result<Appraisal> {
    let (mut explanation, prediction) = writing.explain()?;
    let basis = match bench {
        Some(_) if writing.rules != Reader::LINKED.rules() && prediction.depends_on_release => {
            Basis::OtherRules
        }
        Some(bench) if is_worthwhile(&prediction.counts)? => {
            let measured = bench.measure(writing.script, wrote)?;
            explanation.set_measured(measured.raw_writes, measured.raw_reads, writing.dataset);
            Basis::Measured(measured.sizes()?)
        }
        _ => Basis::Predicted,
    };
    Ok(Appraisal { explanation, prediction, basis })
}
