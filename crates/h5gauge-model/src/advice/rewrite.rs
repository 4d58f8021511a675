//! The chunk shape to rewrite a dataset in: nearly the best for the reads asked about, and as kind
//! to other reads and to the file's size as that allows.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::pricing::Pricing;
use super::shapes::{ShapeQuestion, ShapeRanking, is_sound, priced, rank_all};
use super::usual::{HARM, Slowdown, UsualReads};
use crate::price::{Cost, Habits, LEAST_GAIN, cost_for_gain};
use crate::{Dataset, Evidence, Layout, Stored};

/// What the index holds for a chunk: its address, its size, and its place along each axis.
const INDEX_BYTES: [f64; 2] = [24.0, 8.0];
/// A copy that is this many times larger is avoided, or owned up to.
pub const GROWTH: f64 = 1.25;
/// In a dataset this small, no growth is worth slower reads.
const TRIFLING_BYTES: u64 = 64 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rewrite {
    pub chunk_shape: Vec<u64>,
    /// The usual reads that it makes dearer, worst first.
    pub worse: Vec<Slowdown>,
    /// The dataset's bytes in the file, index included, after over now.
    pub growth: f64,
    /// `growth` takes compression from a sample. Otherwise it is taken to stay as it is.
    /// `None` without a filter.
    pub compression_sampled: Option<bool>,
    pub rewrite_seconds: f64,
}

pub struct Choice {
    /// The rewrite's shape comes first.
    pub ranking: ShapeRanking,
    /// With the cost before and after: of the reads or, for several patterns, of the dearest one
    /// read. `None` unless some shape is worth a rewrite.
    pub rewrite: Option<(Rewrite, [Cost; 2])>,
}

/// For a chunk shape, the stored bytes of a sample over those that it has now, if that can be found.
pub type Compression<'a> = &'a dyn Fn(&[u64]) -> Option<f64>;

/// `pricing` is that of the first of the question's patterns, and `now` what it costs.
pub fn choose_shape(
    question: &ShapeQuestion<'_>,
    pricing: &Pricing<'_>,
    now: &Cost,
    compression: Compression<'_>,
) -> Result<Choice> {
    let mut ranking = rank_all(question)?;
    if ranking.chunk_shapes.is_empty() || question.dataset.stored_share() == 0.0 {
        return Ok(Choice { ranking: ranking.shortened(), rewrite: None });
    }
    let chooser = Chooser::new(question, pricing)?;
    let dense = chooser.cost(&chooser.present)?;
    let before = dense.total();
    // Several patterns were weighed by the user, so their best shape stands.
    let is_mixed = question.patterns.len() > 1;
    let mut best: Option<(Vec<u64>, f64)> = None;
    for shape in ranking.chunk_shapes.iter().take(if is_mixed { 1 } else { usize::MAX }) {
        let seconds = chooser.seconds(&chooser.chunked(&shape.chunk_shape)?)?;
        if best.as_ref().is_none_or(|(_, least)| seconds < 0.999 * least) {
            best = Some((shape.chunk_shape.clone(), seconds));
        }
    }
    let worthwhile = cost_for_gain(before, LEAST_GAIN);
    let Some((best, least)) = best.filter(|(_, least)| *least <= worthwhile) else {
        return Ok(Choice { ranking: ranking.shortened(), rewrite: None });
    };

    // Where the gain is large, some of it is well spent on other reads.
    let [at_least, at_most] = [1.2, 1.7].map(|loss| cost_for_gain(least, 1.0 / loss));
    let allowed = (least + 0.02 * before).clamp(at_least, at_most).min(worthwhile);
    let (shape, (growth, compression_sampled)) = match is_mixed {
        true => (best.clone(), chooser.growth(&best, compression)?),
        false => chooser.keep_small(chooser.spare_others(best, allowed)?, allowed, compression)?,
    };
    if let Some(first) = priced(question, &shape)? {
        ranking.chunk_shapes.retain(|it| it.cost >= first.cost && it.chunk_shape != shape);
        ranking.chunk_shapes.insert(0, first);
    }
    let layout = chooser.chunked(&shape)?;
    let after = chooser.cost(&layout)?;
    // Both layouts were priced with every chunk written, which the dataset need not have.
    let data = after.data * (now.data / dense.data).min(1.0);
    let costs = if is_mixed { [dense, after] } else { [*now, Cost { data, ..after }] };
    let rewrite = Rewrite {
        worse: chooser.usual.made_worse(&chooser.present, &layout),
        growth,
        compression_sampled: question.dataset.filtered.then_some(compression_sampled),
        rewrite_seconds: pricing.prices.rewriting(question.dataset),
        chunk_shape: shape,
    };
    Ok(Choice { ranking: ranking.shortened(), rewrite: Some((rewrite, costs)) })
}

struct Chooser<'a> {
    question: &'a ShapeQuestion<'a>,
    pricing: &'a Pricing<'a>,
    /// With every chunk taken as written, as the other layouts are.
    present: Dataset,
    usual: UsualReads,
}

impl<'a> Chooser<'a> {
    fn new(question: &'a ShapeQuestion<'a>, pricing: &'a Pricing<'a>) -> Result<Self> {
        let Dataset { geometry, layout, filtered, .. } = question.dataset;
        let filtered = *filtered && *layout == Layout::Chunked;
        let present = Dataset { layout: *layout, ..Dataset::imagined(geometry.clone(), filtered) };
        let names: &[&str] = match geometry.shape().len() {
            _ if geometry.nominal_bytes() == 0 => &[],
            0 | 1 => &["whole"],
            2 => &["whole", "rows", "columns"],
            _ => &["whole", "frames", "time-series", "rows", "columns"],
        };
        let usual = UsualReads::new(names, geometry.shape(), pricing.prices, *pricing.config)?;
        Ok(Self { question, pricing, present, usual })
    }

    fn chunked(&self, chunk: &[u64]) -> Result<Dataset> {
        self.question.dataset.rechunked(chunk)
    }

    /// Of several patterns, that of the dearest mean read times its weight.
    fn cost(&self, dataset: &Dataset) -> Result<Cost> {
        let Pricing { prices, config, .. } = self.pricing;
        if self.question.patterns.len() == 1 {
            return self.pricing.on(dataset);
        }
        let mut data = 0.0;
        for (workload, weight) in &self.question.patterns {
            let reads = Habits::of(*workload, 0)?.sample;
            let all: f64 = reads.iter().map(|read| prices.cold_read(read, dataset, config)).sum();
            data = (weight * all / reads.len().max(1) as f64).max(data);
        }
        Ok(Cost { calls: 0.0, reopening: 0.0, selecting: 0.0, data, evidence: Evidence::Inferred })
    }

    fn seconds(&self, dataset: &Dataset) -> Result<f64> {
        self.cost(dataset).map(|cost| cost.total())
    }

    fn harm(&self, chunk: &[u64]) -> Result<f64> {
        let worse = self.usual.made_worse(&self.present, &self.chunked(chunk)?);
        Ok(worse.iter().map(|it| (it.times / HARM).ln()).sum())
    }

    /// The shapes with one axis doubled, one halved, or both.
    fn neighbours(&self, chunk: &[u64]) -> Vec<Vec<u64>> {
        let array = self.present.geometry.shape();
        let axes = || (0..chunk.len()).map(Some).chain([None]);
        let changed = |longer: Option<usize>, shorter: Option<usize>| {
            let mut next = chunk.to_vec();
            if let Some(axis) = longer {
                next[axis] = array[axis].div_ceil(array[axis].div_ceil(2 * next[axis]));
            }
            if let Some(axis) = shorter {
                next[axis] = next[axis].div_ceil(2);
            }
            next
        };
        let pairs = axes().flat_map(|longer| axes().map(move |shorter| (longer, shorter)));
        let shapes = pairs.filter(|(a, b)| a != b).map(|(a, b)| changed(a, b));
        shapes.filter(|next| next != chunk && is_sound(self.question, next)).collect()
    }

    /// Moves to ever less harmful shapes, for as long as the reads take at most `allowed` seconds.
    fn spare_others(&self, mut chunk: Vec<u64>, allowed: f64) -> Result<Vec<u64>> {
        const TRIES: usize = 40;
        let mut tries = 0..TRIES;
        'moves: loop {
            let harm = self.harm(&chunk)?;
            let mut kinder = Vec::new();
            for next in self.neighbours(&chunk) {
                kinder.push((self.harm(&next)?, next));
            }
            kinder.retain(|(less, _)| *less < harm - 0.05);
            kinder.sort_by(|a, b| a.0.total_cmp(&b.0));
            for ((_, next), _) in kinder.into_iter().zip(&mut tries) {
                if self.seconds(&self.chunked(&next)?)? <= allowed {
                    chunk = next;
                    continue 'moves;
                }
            }
            return Ok(chunk);
        }
    }

    /// Moves to larger chunks while the file would grow, and the reads can afford it.
    fn keep_small(
        &self,
        mut chunk: Vec<u64>,
        allowed: f64,
        compression: Compression<'_>,
    ) -> Result<(Vec<u64>, (f64, bool))> {
        let elements = |chunk: &[u64]| chunk.iter().product::<u64>();
        let mut growth = self.growth(&chunk, compression)?;
        let is_small = self.present.geometry.nominal_bytes() <= TRIFLING_BYTES;
        'moves: while growth.0 > GROWTH && !is_small {
            for next in self.neighbours(&chunk) {
                if 2 * elements(&next) > 3 * elements(&chunk)
                    && self.seconds(&self.chunked(&next)?)? <= allowed
                    && let less = self.growth(&next, compression)?
                    && less.0 < 0.95 * growth.0
                {
                    (chunk, growth) = (next, less);
                    continue 'moves;
                }
            }
            break;
        }
        Ok((chunk, growth))
    }

    /// As [`Rewrite`] has it, and whether compression was sampled.
    fn growth(&self, chunk: &[u64], compression: Compression<'_>) -> Result<(f64, bool)> {
        let (dataset, after) = (self.question.dataset, self.chunked(chunk)?.geometry);
        let now = &dataset.geometry;
        let chunks_now = now.chunk_count() as f64 * dataset.stored_share();
        let bytes_now = match &dataset.stored {
            Stored::Known(sizes) if !sizes.is_empty() => sizes.values().map(|it| *it as f64).sum(),
            _ => chunks_now * now.chunk_bytes() as f64,
        };
        // Each new chunk that overlaps a stored one must be stored.
        let overlaps = now.chunk().iter().zip(chunk).map(|(old, new)| old.div_ceil(*new) as f64);
        let chunks = (chunks_now * overlaps.product::<f64>()).min(after.chunk_count() as f64);
        let sampled = dataset.filtered.then(|| compression(chunk)).flatten();
        let bytes = match dataset.filtered {
            true => bytes_now * sampled.unwrap_or(1.0),
            false => chunks * after.chunk_bytes() as f64,
        };
        let entry = INDEX_BYTES[0] + INDEX_BYTES[1] * chunk.len() as f64;
        let growth = (bytes + chunks * entry) / (bytes_now + chunks_now * entry).max(1.0);
        Ok((growth, sampled.is_some()))
    }
}
