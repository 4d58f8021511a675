//! One pass over a workload that gives its counts, its causes and its pictures.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::causes::CauseFinder;
use crate::pictures::PictureData;
use crate::simulate::{Ideal, Simulator};
use crate::walk::{Listener, Prefix, Visit, Walker};
use crate::wording::{Obstacle, Verdict};
use crate::{
    CacheSettings, Cause, Config, Counts, Dataset, Flow, Layout, Pictures, Prediction, Step,
    Workload,
};

/// How a figure was obtained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// By running the real library.
    Measured,
    /// By the model.
    Predicted,
    /// By arithmetic.
    Inferred,
    /// From a part. No study publishes such a figure.
    #[schemars(skip)]
    Extrapolated,
}

impl Evidence {
    pub(crate) fn of_playing(workload: &dyn Workload) -> Self {
        if workload.scale().is_some() { Self::Extrapolated } else { Self::Predicted }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Measured => "measured",
            Self::Predicted => "predicted",
            Self::Inferred => "inferred",
            Self::Extrapolated => "extrapolated",
        }
    }
}

/// What a workload costs and why. A count is `None` where there is no trustworthy number.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub verdict: String,
    pub evidence: Evidence,
    pub cache: CacheSettings,
    pub selections: u64,
    pub selected_bytes: u64,
    pub raw_reads: Option<u64>,
    pub raw_chunk_reads: Option<u64>,
    pub raw_bytes: Option<u64>,
    /// Inferred from the chunk reads.
    pub decoded_bytes: Option<u64>,
    /// The stored chunks that the selections touch.
    pub distinct_chunks: u64,
    /// Each of those once in each process. `None` without chunks.
    pub fewest_reads: Option<u64>,
    /// Predicted.
    pub peak_cache_bytes: u64,
    pub causes: Vec<Cause>,
    /// What the model has not been checked on, if that is met here.
    pub unchecked: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pictures: Option<Pictures>,
    #[serde(skip)]
    pub prediction: Prediction,
}

impl Explanation {
    /// Replaces the model's counts with the library's.
    pub fn set_measured(&mut self, counts: &Counts) {
        self.evidence = Evidence::Measured;
        self.set_counts(Some(counts), true);
    }

    /// Withdraws the predicted counts, because the model has not been checked on `what`.
    pub fn set_unchecked(&mut self, what: String) {
        self.unchecked = Some(what);
        self.causes.clear();
        self.set_counts(None, false);
    }

    /// For reads that fetched chunks as they are stored, so that the library decoded and cached none.
    #[doc(hidden)]
    pub fn set_direct(&mut self) {
        self.causes.clear();
        (self.decoded_bytes, self.prediction.counts.decoded_bytes) = (Some(0), 0);
        self.verdict = Verdict::Direct { reads: self.selections }.to_string();
    }

    /// Adds a cause that the counts alone do not show.
    pub(crate) fn add_cause(&mut self, obstacle: Obstacle) {
        let reads_alone = self.fewest_reads.or(self.raw_reads).unwrap_or(0);
        self.causes.push(Cause::new(obstacle, reads_alone));
        self.verdict = self.judge().to_string();
    }

    /// The reads beyond the fewest possible.
    pub fn wasted_reads(&self) -> u64 {
        self.raw_reads
            .zip(self.fewest_reads)
            .map_or(0, |(reads, fewest)| reads.saturating_sub(fewest))
    }

    pub(crate) fn blames_the_cache(&self) -> bool {
        self.causes.iter().any(|cause| cause.cause.is_about_the_cache())
    }

    fn set_counts(&mut self, counts: Option<&Counts>, knows_sizes: bool) {
        self.raw_reads = counts.map(|counts| counts.raw_reads);
        self.raw_chunk_reads = counts.map(|counts| counts.raw_chunk_reads);
        self.raw_bytes = counts.filter(|_| knows_sizes).map(|counts| counts.raw_bytes);
        self.decoded_bytes = counts.map(|counts| counts.decoded_bytes);
        self.verdict = self.judge().to_string();
    }

    fn judge(&self) -> Verdict<'_> {
        let cause = self.causes.first().map(|cause| cause.detail.as_str());
        match (self.raw_reads, self.fewest_reads, self.unchecked.as_deref()) {
            (None, _, unchecked) => {
                Verdict::NoCount { unchecked: unchecked.unwrap_or_default(), cause }
            }
            (Some(reads), None, _) => Verdict::NotChunked { reads, cause },
            (Some(reads), Some(fewest), _) if self.blames_the_cache() => {
                Verdict::Wasteful { reads, fewest }
            }
            (Some(reads), _, Some(unchecked)) if cause.is_none() => {
                Verdict::NoCause { reads, unchecked }
            }
            (Some(reads), Some(fewest), _) => Verdict::CacheIsFine { reads, fewest, cause },
        }
    }
}

/// All that listens to the one pass.
struct Listeners<'a> {
    actual: Simulator<'a, 'a>,
    cause_finder: CauseFinder<'a>,
    picture_data: Option<PictureData>,
}

impl Listener for Listeners<'_> {
    #[inline]
    fn step(&mut self, step: Step<'_>) -> Flow {
        self.cause_finder.step(step);
        self.actual.step(step)
    }

    #[inline]
    fn visit(&mut self, visit: &Visit<'_>) -> Result<()> {
        let before = self.actual.counts.raw_reads;
        self.actual.visit(visit)?;
        if let Some(picture_data) = &mut self.picture_data {
            picture_data.note(visit.chunk, self.actual.counts.raw_reads - before);
        }
        self.cause_finder.visit(visit)
    }
}

/// Predicts a workload's cost and names its causes.
pub fn explain(
    dataset: &Dataset,
    workload: &dyn Workload,
    config: &Config,
    pictures: bool,
) -> Result<Explanation> {
    explain_start(&mut Walker::new(dataset, workload), config, pictures, u64::MAX)
}

/// As `explain`, for about the first `visits` visits to chunks.
pub(crate) fn explain_start(
    walker: &mut Walker<'_>,
    config: &Config,
    pictures: bool,
    visits: u64,
) -> Result<Explanation> {
    let dataset = walker.dataset();
    let chunked = dataset.layout == Layout::Chunked;
    let scale = walker.workload().scale();
    let listeners = Listeners {
        actual: Simulator::new(walker, config, Ideal::NOTHING),
        cause_finder: CauseFinder::new(config, scale),
        picture_data: (pictures && chunked && scale.is_none()).then(PictureData::default),
    };
    let mut start = Prefix::new(listeners, visits);
    walker.play(&mut start)?;
    let mut listeners = start.listener;
    listeners.cause_finder.scale_up();

    let collided = listeners.actual.collided();
    let prediction = listeners.actual.finish();
    let (counts, mut bytes_alone) = (prediction.counts, prediction.counts);
    if counts.raw_reads > listeners.cause_finder.fewest_reads
        && (collided || listeners.cause_finder.saw_reopening())
    {
        let ideal = Ideal { stays_open: true, never_collides: true };
        let mut again = Prefix::new(Simulator::new(walker, config, ideal), visits);
        walker.play(&mut again)?;
        bytes_alone = again.listener.finish().counts;
    }
    let stored_chunks = walker.chunks().iter().filter(|chunk| chunked && chunk.stored.is_some());
    let (met, fewest) = (stored_chunks.count() as u64, listeners.cause_finder.fewest_reads);
    let distinct_chunks = match scale {
        Some(_) if chunked => fewest.min(dataset.geometry.chunk_count()),
        _ => met,
    };
    let mut peak_cache_bytes = prediction.peak_cache_bytes;
    if scale.is_some() && !listeners.cause_finder.saw_reopening() {
        // The whole goes on to fill a cache that the part may not.
        let chunk_bytes = dataset.geometry.chunk_bytes();
        let held = config.cache.capacity(chunk_bytes).min(config.cache.nslots);
        peak_cache_bytes = peak_cache_bytes.max(held.min(distinct_chunks) * chunk_bytes);
    }
    let mut explanation = Explanation {
        verdict: String::new(),
        evidence: Evidence::of_playing(walker.workload()),
        cache: config.cache,
        selections: counts.selections,
        selected_bytes: counts.selected_bytes,
        raw_reads: None,
        raw_chunk_reads: None,
        raw_bytes: None,
        decoded_bytes: None,
        distinct_chunks,
        fewest_reads: chunked.then_some(fewest),
        peak_cache_bytes,
        causes: listeners.cause_finder.causes(walker, config, &counts, &bytes_alone),
        unchecked: None,
        pictures: listeners.picture_data.map(|picture_data| picture_data.into_pictures(walker)),
        prediction,
    };
    match explanation.prediction.unchecked.clone() {
        Some(what) => explanation.set_unchecked(what),
        None => explanation.set_counts(Some(&counts), dataset.knows_sizes()),
    }
    Ok(explanation)
}
