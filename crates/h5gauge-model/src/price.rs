//! Seconds for reads, so that fixes of different kinds can be ranked on one scale.
//!
//! The prices are those of h5py on one core, with the file in the page cache.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::direct::SIEVE_BYTES;
use crate::region::Region;
use crate::{Config, Counts, Dataset, Evidence, Geometry, Layout, Selection, Span, Workload};

pub(crate) const MICROSECOND: f64 = 1e-6;
pub(crate) const NANOSECOND: f64 = 1e-9;
/// A fix that saves under a fifth of the cost is left out.
pub const LEAST_GAIN: f64 = 1.25;
/// Opening the file and the dataset once, which no fix saves.
const START: f64 = 200.0 * MICROSECOND;
/// Indexing an array that is in memory.
pub(crate) const SLICE: f64 = 0.1 * MICROSECOND;
/// Each chunk that a read touches, after its first.
const VISIT: f64 = MICROSECOND;
/// Looking a chunk up in the index, making room for it, and asking for it.
const CHUNK: f64 = 7.0 * MICROSECOND;
/// Any other request.
const REQUEST: f64 = MICROSECOND;
/// Each stretch of a selection that is copied by itself.
const RUN: f64 = 8.0 * NANOSECOND;
const FETCHED_BYTE: f64 = 0.15 * NANOSECOND;
const RETURNED_BYTE: f64 = 0.25 * NANOSECOND;

/// The cost now over the cost after.
pub fn gain(now: f64, after: f64) -> f64 {
    (now + START) / (after + START)
}

/// The most that reads may cost after a fix, if it is to gain so much.
pub(crate) fn cost_for_gain(now: f64, gain: f64) -> f64 {
    (now + START) / gain - START
}

/// The prices that depend on the program and the filter, in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Prices {
    pub call: f64,
    pub reopening: f64,
    /// For each block or point of a scattered selection...
    pub block: f64,
    /// ...and, where building one takes quadratic time, for each pair of them.
    pub pair_of_blocks: f64,
    pub decoded_byte: f64,
    /// How many times longer fetching and decoding take than the prices here say.
    pub pace: f64,
}

impl Default for Prices {
    fn default() -> Self {
        Self {
            call: 5.0 * MICROSECOND,
            reopening: 110.0 * MICROSECOND,
            block: 1.5 * MICROSECOND,
            pair_of_blocks: 0.0,
            decoded_byte: 4.0 * NANOSECOND,
            pace: 1.0,
        }
    }
}

/// Seconds, by what they go on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Cost {
    pub calls: f64,
    pub reopening: f64,
    pub selecting: f64,
    pub data: f64,
    /// Of the counts that were priced.
    pub evidence: Evidence,
}

impl Cost {
    pub fn total(&self) -> f64 {
        self.calls + self.reopening + self.selecting + self.data
    }

    pub(crate) fn times(&self, factor: f64) -> Self {
        let [calls, reopening, selecting, data] =
            [self.calls, self.reopening, self.selecting, self.data].map(|part| factor * part);
        Self { calls, reopening, selecting, data, ..*self }
    }
}

/// What some reads are like, whatever the layout under them.
#[derive(Clone)]
pub struct Habits {
    pub(crate) sample: Vec<Selection>,
    pub calls: u64,
    pub reopenings: u64,
}

impl Habits {
    pub fn of(workload: &dyn Workload, reopenings: u64) -> Result<Self> {
        Ok(Self { sample: workload.sample(64)?, calls: workload.selections(), reopenings })
    }

    pub(crate) fn total(&self, of: impl Fn(&Selection) -> f64) -> f64 {
        self.sample.iter().map(of).sum::<f64>() * self.calls as f64
            / self.sample.len().max(1) as f64
    }

    /// The blocks and points of all the scattered selections.
    pub fn blocks(&self) -> f64 {
        self.total(blocks)
    }

    /// The same, with each selection's counted once for each of them.
    pub fn pairs_of_blocks(&self) -> f64 {
        self.total(|read| blocks(read).powi(2))
    }

    pub fn elements(&self) -> f64 {
        self.total(|read| read.elements() as f64)
    }

    /// The shape of a box that can hold any one read. Empty if nothing is selected.
    pub fn widest_read(&self) -> Vec<u64> {
        let mut widest = Vec::new();
        for ends in self.sample.iter().filter_map(|read| Region::of([read]).0) {
            widest.resize(ends.len(), 1);
            for (length, (first, last)) in widest.iter_mut().zip(ends) {
                *length = (last - first + 1).max(*length);
            }
        }
        widest
    }

    /// Whether most reads take just one whole chunk, as dask's tasks do by default.
    pub fn go_chunk_by_chunk(&self, geometry: &Geometry) -> bool {
        let is_one_chunk = |read: &Selection| {
            let Selection::Slab(spans) = read else { return false };
            let axes = spans.iter().zip(geometry.chunk()).zip(geometry.shape());
            axes.into_iter().all(|((span, chunk), length)| {
                span.start % chunk == 0 && span.elements() == (*chunk).min(length - span.start)
            })
        };
        2.0 * self.total(|read| f64::from(is_one_chunk(read))) > self.calls as f64
    }
}

fn blocks(selection: &Selection) -> f64 {
    match selection {
        Selection::Slab(_) => 0.0,
        Selection::Union(slabs) => slabs.len() as f64,
        Selection::Points(points) => points.len() as f64,
    }
}

/// The stretches of a slab that are contiguous in an array of this shape.
fn runs(spans: &[Span], shape: &[u64]) -> f64 {
    let mut axes =
        spans.iter().zip(shape).rev().skip_while(|(it, length)| it.elements() == **length);
    let first = axes.next().map_or(1, |(span, _)| if span.stride == 1 { 1 } else { span.count });
    axes.map(|(span, _)| span.elements() as f64).product::<f64>() * first as f64
}

/// The requests and bytes for a read that passes through the sieve buffer.
fn sieved(read: &Selection, geometry: &Geometry) -> (f64, f64) {
    let Region(Some(ends)) = Region::of([read]) else { return (0.0, 0.0) };
    let axes = ends.iter().zip(geometry.shape());
    let reach = axes.fold(0, |reach, ((first, last), length)| reach * length + last - first) + 1;
    let reach = (reach * geometry.element_bytes()) as f64;
    let runs: f64 = read.slabs().iter().map(|spans| runs(spans, geometry.shape())).sum();
    let requests = runs.min((reach / SIEVE_BYTES as f64).ceil());
    let selected = read.elements() as f64 * geometry.element_bytes() as f64;
    (requests, selected.max(requests * SIEVE_BYTES.min(geometry.chunk_bytes()) as f64))
}

/// A larger index takes longer to search, and less of it stays in the metadata cache.
fn chunk_price(geometry: &Geometry) -> f64 {
    CHUNK * (1.0 + (geometry.chunk_count() as f64 / 1e4).log10().max(0.0) / 4.0)
}

impl Prices {
    /// What the reads cost, given the model's `counts` for them under `config`.
    pub fn cost(
        &self,
        habits: &Habits,
        dataset: &Dataset,
        config: &Config,
        counts: &Counts,
    ) -> Cost {
        let geometry = &dataset.geometry;
        let is_cached = dataset.is_cached_by(&config.cache);
        let mut requests = (counts.raw_reads - counts.raw_chunk_reads) as f64;
        let mut fetched = counts.raw_bytes as f64;
        if !is_cached && !dataset.filtered && counts.raw_reads > 0 && habits.blocks() > 0.0 {
            // The model does not count these exactly.
            requests = requests.max(habits.total(|read| sieved(read, geometry).0));
            fetched = fetched.max(habits.total(|read| sieved(read, geometry).1));
        }
        let stretches = |read: &Selection| match read {
            Selection::Slab(spans) => runs(spans, geometry.shape()),
            scattered => blocks(scattered),
        };
        let further = |read: &Selection| read.chunks_touched(geometry.chunk()).saturating_sub(1);
        let data = habits.total(|read| further(read) as f64) * VISIT
            + counts.raw_chunk_reads as f64 * chunk_price(geometry)
            + habits.total(stretches) * RUN
            + requests * REQUEST
            + fetched * FETCHED_BYTE
            + counts.decoded_bytes as f64 * self.decoded_byte
            + counts.selected_bytes as f64 * RETURNED_BYTE;
        Cost {
            calls: habits.calls as f64 * self.call,
            reopening: habits.reopenings as f64 * self.reopening,
            selecting: habits.blocks() * self.block
                + habits.pairs_of_blocks() * self.pair_of_blocks,
            data: self.pace * data,
            evidence: Evidence::Predicted,
        }
    }

    /// What one read costs if nothing is in the cache, by arithmetic.
    pub(crate) fn cold_read(&self, read: &Selection, dataset: &Dataset, config: &Config) -> f64 {
        let geometry = &dataset.geometry;
        let (chunks, bytes) = (read.chunks_touched(geometry.chunk()), geometry.chunk_bytes());
        let per_byte = FETCHED_BYTE + if dataset.filtered { self.decoded_byte } else { 0.0 };
        let whole = chunks as f64 * (VISIT + chunk_price(geometry) + bytes as f64 * per_byte);
        let (requests, fetched) = sieved(read, geometry);
        let direct = requests.max(chunks as f64) * REQUEST + fetched * FETCHED_BYTE;
        let is_direct = dataset.layout != Layout::Chunked
            || (!dataset.filtered && config.cache.capacity(bytes) == 0);
        let returned = read.elements() as f64 * geometry.element_bytes() as f64;
        self.call + self.pace * (returned * RETURNED_BYTE + if is_direct { direct } else { whole })
    }

    /// About what it takes to read a whole dataset and write it again. Encoding is the slower half.
    pub fn rewriting(&self, dataset: &Dataset) -> f64 {
        let coding = if dataset.filtered { 6.0 * self.decoded_byte } else { 0.0 };
        dataset.geometry.nominal_bytes() as f64 * dataset.stored_share() * (coding + NANOSECOND)
    }
}
