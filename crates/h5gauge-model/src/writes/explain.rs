//! What some writes cost, and why. Each cause is judged with the other obstacles taken away.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::counts::{Counts, Prices};
use super::outline::Outline;
use super::script::Script;
use super::simulate::{Obstacles, Prediction, Simulator};
use super::wording;
use crate::scale::margin_of_error;
use crate::wording::no_count;
use crate::{CacheSettings, CauseKind, Dataset, Evidence, Layout, Rules, limits};

/// The steps that stand for a script that is too long to play whole.
const PART_STEPS: u64 = 1_000_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cause {
    pub cause: CauseKind,
    /// The writes predicted if this were the only obstacle.
    pub writes_alone: u64,
    pub detail: String,
}

/// A count is `None` where there is no trustworthy number.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub verdict: String,
    pub evidence: Evidence,
    pub cache: CacheSettings,
    /// The calls that write.
    pub selections: u64,
    pub selected_bytes: u64,
    pub flushes: u64,
    pub reopenings: u64,
    pub raw_writes: Option<u64>,
    /// For the sake of a partial write, or of a read among the writes.
    pub raw_reads: Option<u64>,
    pub fewest_writes: Option<u64>,
    /// Inferred from the chunks that pass through the filters.
    pub encoded_bytes: Option<u64>,
    /// Predicted.
    pub peak_cache_bytes: u64,
    pub causes: Vec<Cause>,
    /// What the model has not been checked on, if that is met here.
    pub unchecked: Option<String>,
}

impl Explanation {
    /// Replaces the model's counts with the library's.
    pub fn set_measured(&mut self, raw_writes: u64, raw_reads: u64, dataset: &Dataset) {
        let mut whole = Counts::default();
        whole.add_whole_writes(raw_writes, dataset);
        self.evidence = Evidence::Measured;
        (self.raw_writes, self.raw_reads) = (Some(raw_writes), Some(raw_reads));
        self.encoded_bytes = Some(whole.encoded_bytes);
        self.judge();
    }

    /// Withdraws the predicted counts, because the model has not been checked on `what`.
    pub fn set_unchecked(&mut self, what: String) {
        (self.raw_writes, self.raw_reads, self.encoded_bytes) = (None, None, None);
        self.unchecked = Some(what);
        self.causes.clear();
        self.judge();
    }

    /// The writes beyond the fewest possible.
    pub fn wasted_writes(&self) -> u64 {
        let counts = self.raw_writes.zip(self.fewest_writes);
        counts.map_or(0, |(writes, fewest)| writes.saturating_sub(fewest))
    }

    fn judge(&mut self) {
        self.verdict = match (self.raw_writes.zip(self.fewest_writes), self.unchecked.as_deref()) {
            (Some((writes, fewest)), unchecked) => {
                wording::verdict(writes, fewest, !self.causes.is_empty(), unchecked)
            }
            (None, Some(unchecked)) => no_count(unchecked),
            (None, None) => wording::NOT_CHUNKED.into(),
        };
    }
}

/// A script on a dataset, whose geometry has the greatest length that each axis reaches.
#[derive(Clone, Copy)]
pub struct Writing<'a> {
    pub dataset: &'a Dataset,
    pub script: &'a dyn Script,
    pub outline: &'a Outline,
    pub rules: Rules,
    /// Past about so many steps, the counts are extrapolated.
    pub steps: u64,
}

impl Writing<'_> {
    /// The `steps` for a pattern: all of it, unless that would take long.
    pub fn usual_steps(outline: &Outline, dataset: &Dataset) -> u64 {
        match outline.steps(dataset.geometry.chunk()) <= limits::PREDICTED_WORK {
            true => 4 * limits::PREDICTED_WORK,
            false => PART_STEPS,
        }
    }

    pub(super) fn count(&self, obstacles: Obstacles) -> Result<Prediction> {
        let simulator = Simulator::new(self.dataset, self.rules, obstacles, None);
        let mut prediction = simulator.play(self.script, self.steps)?;
        if prediction.is_extrapolated && self.outline.starts == 1 {
            // A start shows badly how often new chunks come, and arithmetic often knows.
            let in_reach = self.outline.cells(self.dataset.geometry.chunk()).iter().product();
            let counts = &mut prediction.counts;
            let is_dense = self.outline.coverage() > 0.99;
            let fewest = if is_dense { in_reach } else { counts.fewest_writes.min(in_reach) };
            // Each pass over more chunks than the cache holds writes them all again.
            let room = self.outline.cache.capacity(self.dataset.geometry.chunk_bytes());
            let passes = match obstacles.bytes && is_dense && fewest > room {
                true => (counts.fewest_writes as f64 / fewest as f64).min(self.outline.coverage()),
                false => 1.0,
            };
            counts.set_fewest(fewest.saturating_mul(passes.round().max(1.0) as u64), self.dataset);
            counts.fewest_writes = fewest;
        }
        Ok(prediction)
    }

    pub fn explain(&self) -> Result<(Explanation, Prediction)> {
        let is_chunked = self.dataset.layout == Layout::Chunked;
        let actual = if is_chunked { self.count(Obstacles::ALL)? } else { Prediction::default() };
        let (counts, known) = (&actual.counts, |count| is_chunked.then_some(count));
        let element_bytes = self.dataset.geometry.element_bytes();
        let mut explanation = Explanation {
            verdict: String::new(),
            evidence: actual.evidence(),
            cache: self.outline.cache,
            selections: self.outline.writes,
            selected_bytes: (self.outline.elements * element_bytes as f64).round() as u64,
            flushes: self.outline.flushes,
            reopenings: self.outline.reopenings,
            raw_writes: known(counts.raw_writes),
            raw_reads: known(counts.raw_reads),
            fewest_writes: known(counts.fewest_writes),
            encoded_bytes: known(counts.encoded_bytes),
            peak_cache_bytes: actual.peak_cache_bytes,
            causes: Vec::new(),
            unchecked: None,
        };
        match actual.unchecked.clone() {
            Some(what) => explanation.set_unchecked(what),
            None => {
                explanation.causes = self.causes(&actual)?;
                explanation.judge();
            }
        }
        Ok((explanation, actual))
    }

    /// The dearest first.
    fn causes(&self, actual: &Prediction) -> Result<Vec<Cause>> {
        let (cache, chunk_bytes) = (&self.outline.cache, self.dataset.geometry.chunk_bytes());
        let (fewest, room) = (actual.counts.fewest_writes, cache.capacity(chunk_bytes));
        let margin = if actual.is_extrapolated { margin_of_error(fewest) } else { 0 };
        let enough = fewest.saturating_add(margin);
        let mut causes = Vec::new();
        if actual.counts.raw_writes <= enough {
            return Ok(causes);
        }
        let mut add = |cause, writes_alone, detail| {
            causes.extend((writes_alone > enough).then_some(Cause { cause, writes_alone, detail }))
        };
        let none = Obstacles::NONE;
        // Pieces of an unfiltered chunk go to the file at once, and leave nothing to flush.
        let is_held = room > 0 || self.dataset.filtered;
        if is_held && actual.counts.flushes > 0 {
            let writes = self.count(Obstacles { flushing: true, ..none })?.counts.raw_writes;
            add(CauseKind::Flush, writes, wording::flush(writes.saturating_sub(fewest)));
        }
        if is_held && actual.counts.reopenings > 0 {
            let writes = self.count(Obstacles { reopening: true, ..none })?.counts.raw_writes;
            add(CauseKind::Reopen, writes, wording::reopen(writes.saturating_sub(fewest)));
        }
        if is_held {
            let Prediction { counts, clash, .. } = self.count(Obstacles { slots: true, ..none })?;
            let detail = wording::collision(clash.as_ref(), cache.nslots);
            add(CauseKind::Collision, counts.raw_writes, detail);
        }
        let alone = self.count(Obstacles { bytes: true, ..none })?.counts;
        if room > 0 {
            add(CauseKind::Capacity, alone.raw_writes, wording::capacity(room, chunk_bytes));
        } else if is_held || self.has_dear_pieces(&alone) {
            add(CauseKind::OversizeChunk, alone.raw_writes, wording::oversize(self.dataset, cache));
        }
        if causes.is_empty() && room > 0 {
            // The obstacles do harm only together, by changing what is evicted.
            let (writes_alone, detail) =
                (actual.counts.raw_writes, wording::capacity(room, chunk_bytes));
            causes.push(Cause { cause: CauseKind::Capacity, writes_alone, detail });
        }
        causes.sort_by_key(|cause| std::cmp::Reverse(cause.writes_alone));
        Ok(causes)
    }

    /// Whether writing in pieces takes twice as long as writing each chunk once would.
    fn has_dear_pieces(&self, counts: &Counts) -> bool {
        let mut whole = Counts { selected_bytes: counts.selected_bytes, ..Counts::default() };
        whole.add_whole_writes(counts.fewest_writes, self.dataset);
        let prices = Prices { call: 0.0, filter: 1.0, pace: 1.0 };
        let [now, least] = [counts, &whole].map(|it| prices.seconds_in_library(it, self.dataset));
        now > 2.0 * least
    }
}

impl Prediction {
    pub(super) fn evidence(&self) -> Evidence {
        if self.is_extrapolated { Evidence::Extrapolated } else { Evidence::Predicted }
    }
}
