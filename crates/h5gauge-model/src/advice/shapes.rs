//! Chunk shapes ranked for weighted patterns. Arithmetic picks a short list; the cache model ranks it.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::causes::{REQUEST_BYTES, TINY_CHUNK_COUNT, cost};
use crate::explain::explain_start;
use crate::walk::Walker;
use crate::{
    Config, Dataset, Flow, Layout, Selection, Span, Step, Workload, estimate_visits, limits, text,
};

/// Shapes scored by arithmetic.
const SCORED: f64 = 1e6;
/// Shapes taken from each of the two scores for simulation.
const LEADERS: usize = 8;
const SHOWN: usize = 5;
/// Chunk visits simulated for each shape and pattern.
const SIMULATED_VISITS: u64 = 100_000;
const SAMPLE: u64 = 64;
/// Many chunks smaller than this swell the index, compress badly, and slow every larger read.
const LEAST_CHUNK_BYTES: u64 = 8 << 10;

pub fn cost_model(patterns: usize) -> String {
    let order = if patterns > 1 {
        "Mixed reads come in no order, so each starts with an empty cache. \
         A shape costs its dearest pattern's mean read, times that pattern's weight."
    } else {
        "A shape costs the mean read, made in the pattern's order through the current cache."
    };
    let request = text::bytes(REQUEST_BYTES);
    format!(
        "A read costs the bytes it decodes, padding included, plus {request} for each request. {order}"
    )
}

/// A sample of a workload's reads, none of which finds anything in the cache.
struct Unordered(Vec<Selection>);

impl Workload for Unordered {
    fn selections(&self) -> u64 {
        self.0.len() as u64
    }

    fn replay(&self, visit: &mut dyn FnMut(Step<'_>) -> Result<Flow>) -> Result<()> {
        for step in self.0.iter().flat_map(|read| [Step::Read(read), Step::NewProcess]) {
            if visit(step)? == Flow::Stop {
                break;
            }
        }
        Ok(())
    }

    fn sample(&self, wanted: u64) -> Result<Vec<Selection>> {
        Ok(self.0.iter().take(wanted as usize).cloned().collect())
    }
}

pub struct ShapeQuestion<'a> {
    pub dataset: &'a Dataset,
    /// Each with its weight.
    pub patterns: Vec<(&'a dyn Workload, f64)>,
    pub config: &'a Config,
    pub max_chunk_bytes: u64,
}

/// The mean read of one pattern.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PatternCost {
    pub chunks_per_read: f64,
    pub requests_per_read: f64,
    pub bytes_per_read: f64,
    /// The selections that were simulated, and their requests.
    pub selections: u64,
    pub raw_reads: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RankedShape {
    pub chunk_shape: Vec<u64>,
    pub chunk_bytes: u64,
    /// The share of the chunks' bytes that lies outside the array.
    pub padding: f64,
    pub cost: f64,
    pub patterns: Vec<PatternCost>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ShapeRanking {
    /// Best first.
    pub chunk_shapes: Vec<RankedShape>,
    pub current_shape: Option<RankedShape>,
}

impl ShapeRanking {
    pub(super) fn shortened(mut self) -> Self {
        self.chunk_shapes.truncate(SHOWN);
        self
    }
}

pub fn rank_shapes(question: &ShapeQuestion<'_>) -> Result<ShapeRanking> {
    rank_all(question).map(ShapeRanking::shortened)
}

/// Whether chunks of this shape are neither too large nor, unless they are few, too small.
pub(super) fn is_sound(question: &ShapeQuestion<'_>, chunk: &[u64]) -> bool {
    let element_bytes = question.dataset.geometry.element_bytes();
    let bytes = chunk.iter().copied().fold(element_bytes, u64::saturating_mul);
    bytes <= question.max_chunk_bytes && is_large_enough(question, bytes)
}

fn is_large_enough(question: &ShapeQuestion<'_>, chunk_bytes: u64) -> bool {
    chunk_bytes >= LEAST_CHUNK_BYTES.min(question.max_chunk_bytes / 2)
        || question.dataset.geometry.nominal_bytes() / chunk_bytes < TINY_CHUNK_COUNT / 4
}

pub(super) fn rank_all(question: &ShapeQuestion<'_>) -> Result<ShapeRanking> {
    let geometry = &question.dataset.geometry;
    if geometry.shape().is_empty() || geometry.nominal_bytes() == 0 {
        return Ok(ShapeRanking::default());
    }
    let chunked = question.dataset.layout == Layout::Chunked;
    let current_shape = if chunked { priced(question, geometry.chunk())? } else { None };
    let mut ranked = Vec::new();
    for shape in short_list(question)? {
        ranked.extend(priced(question, &shape)?);
    }
    let allowed = |current: &&RankedShape| current.chunk_bytes <= question.max_chunk_bytes;
    if let Some(current) = current_shape.as_ref().filter(allowed) {
        ranked.retain(|shape| shape.chunk_shape != current.chunk_shape);
        ranked.insert(0, current.clone());
    }
    let total = |shape: &RankedShape| {
        shape.patterns.iter().map(|pattern| pattern.requests_per_read).sum::<f64>()
    };
    ranked.sort_by(|a, b| {
        a.cost
            .total_cmp(&b.cost)
            .then(total(a).total_cmp(&total(b)))
            .then(a.padding.total_cmp(&b.padding))
    });
    Ok(ShapeRanking { chunk_shapes: ranked, current_shape })
}

/// `None` if a single read would touch too many chunks to simulate.
pub(super) fn priced(question: &ShapeQuestion<'_>, chunk: &[u64]) -> Result<Option<RankedShape>> {
    let dataset = question.dataset.rechunked(chunk)?;
    let geometry = &dataset.geometry;
    let allocated = geometry.chunk_count() as f64 * geometry.chunk_bytes() as f64;
    let mut shape = RankedShape {
        chunk_shape: chunk.into(),
        chunk_bytes: geometry.chunk_bytes(),
        padding: 1.0 - geometry.nominal_bytes() as f64 / allocated,
        cost: 0.0,
        patterns: Vec::new(),
    };
    for (workload, weight) in &question.patterns {
        let unordered = Unordered(workload.sample(SAMPLE)?);
        let chunks_per_read =
            estimate_visits(geometry, &unordered)? as f64 / unordered.selections().max(1) as f64;
        if chunks_per_read > (limits::DISTINCT_CHUNKS / 8) as f64 {
            return Ok(None);
        }
        let mut walker =
            Walker::new(&dataset, if question.patterns.len() > 1 { &unordered } else { *workload });
        let counts =
            explain_start(&mut walker, question.config, false, SIMULATED_VISITS)?.prediction.counts;
        let reads = counts.selections.max(1) as f64;
        shape.cost = shape.cost.max(weight * cost(&counts) / reads);
        shape.patterns.push(PatternCost {
            chunks_per_read,
            requests_per_read: counts.raw_reads as f64 / reads,
            bytes_per_read: counts.handled_bytes() as f64 / reads,
            selections: counts.selections,
            raw_reads: counts.raw_reads,
        });
    }
    Ok(Some(shape))
}

/// One chunk length along one axis, and for each pattern the chunks along that axis that a read
/// touches, and that all its reads touch.
struct AxisChoice {
    length: u64,
    touched: Vec<(f64, f64)>,
}

/// The best shapes if the cache keeps nothing, and if it keeps all that a read touches.
fn short_list(question: &ShapeQuestion<'_>) -> Result<BTreeSet<Vec<u64>>> {
    let mut samples = Vec::new();
    for (workload, _) in &question.patterns {
        let slabs = workload
            .sample(SAMPLE)?
            .into_iter()
            .flat_map(|read| read.slabs().into_iter().take(SAMPLE as usize));
        samples.push(
            slabs.filter(|spans| spans.iter().all(|span| span.count > 0)).collect::<Vec<_>>(),
        );
    }
    let geometry = &question.dataset.geometry;
    let mut axes: Vec<usize> = (0..geometry.shape().len()).collect();
    axes.sort_by_key(|axis| geometry.shape()[*axis]);
    let mut choices: Vec<Vec<AxisChoice>> = axes.iter().map(|_| Vec::new()).collect();
    let mut allowance = SCORED;
    for (done, axis) in axes.iter().enumerate() {
        let spans: Vec<Vec<Span>> =
            samples.iter().map(|slabs| slabs.iter().map(|spans| spans[*axis]).collect()).collect();
        let longest =
            geometry.shape()[*axis].min(question.max_chunk_bytes / geometry.element_bytes()).max(1);
        let wanted = allowance.powf(1.0 / (axes.len() - done) as f64) as usize;
        let lengths = lengths(geometry.shape()[*axis], longest, wanted, &spans);
        allowance /= lengths.len() as f64;
        let choice = |length| AxisChoice {
            length,
            touched: spans.iter().map(|spans| touched(spans, length)).collect(),
        };
        choices[*axis] = lengths.into_iter().map(choice).collect();
    }

    let mut scorer = Scorer {
        question,
        choices: &choices,
        picked: Vec::new(),
        leaders: [Vec::new(), Vec::new()],
    };
    scorer.descend(geometry.element_bytes());
    Ok(scorer.leaders.into_iter().flatten().map(|(_, shape)| shape).collect())
}

/// About `wanted` chunk lengths for an axis: those that cut it evenly, and the lengths of the reads.
fn lengths(axis: u64, longest: u64, wanted: usize, spans: &[Vec<Span>]) -> BTreeSet<u64> {
    let mut even = vec![1];
    while let Some(parts) =
        axis.div_ceil(even[even.len() - 1]).checked_sub(1).filter(|parts| *parts > 0)
    {
        let next = axis.div_ceil(parts);
        if next > longest || even.len() > 1 << 16 {
            break;
        }
        even.push(next);
    }
    let mut lengths = BTreeSet::from([1]);
    if even.len() <= wanted {
        lengths.extend(even);
    } else if wanted > 1 {
        let spaced = (1..wanted)
            .map(|nth| (longest as f64).powf(nth as f64 / (wanted - 1) as f64).round() as u64);
        lengths
            .extend(spaced.map(|length| axis.div_ceil(axis.div_ceil(length.max(1))).min(longest)));
    }
    if wanted > 2 {
        let read_lengths = spans.iter().filter_map(|spans| spans.first()).map(Span::elements);
        lengths.extend(read_lengths.filter(|length| *length <= longest));
    }
    lengths
}

fn touched(spans: &[Span], length: u64) -> (f64, f64) {
    let each: f64 = spans.iter().map(|span| span.chunks_touched(length) as f64).sum();
    let first = spans.iter().map(|span| span.start).min().unwrap_or(0);
    let last = spans.iter().map(Span::last).max().unwrap_or(0);
    (each / spans.len().max(1) as f64, (last / length - first / length + 1) as f64)
}

struct Scorer<'a> {
    question: &'a ShapeQuestion<'a>,
    choices: &'a [Vec<AxisChoice>],
    picked: Vec<&'a AxisChoice>,
    leaders: [Vec<(f64, Vec<u64>)>; 2],
}

impl Scorer<'_> {
    fn descend(&mut self, bytes: u64) {
        let Some(choices) = self.choices.get(self.picked.len()) else { return self.score(bytes) };
        for choice in choices {
            let bytes = bytes.saturating_mul(choice.length);
            if bytes > self.question.max_chunk_bytes && choice.length > 1 {
                break;
            }
            self.picked.push(choice);
            self.descend(bytes);
            self.picked.pop();
        }
    }

    fn score(&mut self, bytes: u64) {
        if !is_large_enough(self.question, bytes) {
            return;
        }
        let in_order = self.question.patterns.len() == 1;
        let room = if in_order { self.question.config.cache.capacity(bytes) as f64 } else { 0.0 };
        let mut scores = [0.0_f64; 2];
        for (nth, (workload, weight)) in self.question.patterns.iter().enumerate() {
            let along = self.picked.iter().map(|choice| choice.touched[nth]);
            let (each, all) =
                along.fold((1.0, 1.0), |(each, all), axis| (each * axis.0, all * axis.1));
            let if_kept = if each <= room {
                each.min(all / workload.selections().max(1) as f64)
            } else {
                each
            };
            for (score, chunks) in scores.iter_mut().zip([each, if_kept]) {
                *score = score.max(weight * chunks * (REQUEST_BYTES + bytes) as f64);
            }
        }
        for (leaders, score) in self.leaders.iter_mut().zip(scores) {
            let place = leaders.partition_point(|(leader, _)| *leader < score);
            if place < LEADERS {
                leaders.insert(
                    place,
                    (score, self.picked.iter().map(|choice| choice.length).collect()),
                );
                leaders.truncate(LEADERS);
            }
        }
    }
}
