//! A few large blocks in place of many reads. The program then takes its reads from memory.

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::pricing::Pricing;
use crate::geometry::common_multiple;
use crate::price::{Cost, LEAST_GAIN, SLICE};
use crate::region::Region;
use crate::{Flow, Layout, Pattern, PatternText, Step, Workload};

/// Larger blocks take more memory, and save no more calls worth counting.
const MODEST_BYTES: u64 = 8 << 20;

/// A loop over the region that some reads cover. Each block has room for whole reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Blocks {
    #[serde(flatten)]
    pub pattern: PatternText,
    pub block_shape: Vec<u64>,
    pub calls: u64,
}

impl Pricing<'_> {
    /// Blocks of at most `budget` bytes. Reads that must keep their order can have only one block.
    pub fn blocks(&self, budget: u64, keeps_order: bool) -> Result<Option<(Blocks, Cost)>> {
        let Region(Some(ends)) = self.workload.region()? else { return Ok(None) };
        // Random reads just miss the edges, which the next run may not. A whole axis also keeps its indices.
        let widened = |((first, last), whole): ((u64, u64), &u64)| {
            if last - first + 1 >= whole - whole / 10 { (0, whole - 1) } else { (first, last) }
        };
        let ends = Vec::from_iter(ends.into_iter().zip(self.dataset.geometry.shape()).map(widened));
        let mut best: Option<(Blocks, Cost)> = None;
        for bytes in [MODEST_BYTES.min(budget), budget] {
            let Some(shape) = self.block_shape(&ends, bytes) else { continue };
            let pattern = self.loop_over(&ends, &shape);
            let reads = Pattern::new(&pattern, self.dataset.geometry.shape())?;
            let calls = reads.selections();
            if calls >= self.habits.calls || (keeps_order && calls > 1) {
                continue;
            }
            let mut cost = Pricing::new(self.dataset, &reads, self.config, self.prices)?.now()?;
            if calls > 1 {
                // A program that goes over its data ten times would run this loop ten times.
                let region: u64 = ends.iter().map(|(first, last)| last - first + 1).product();
                cost = cost.times((self.habits.elements() / region as f64).round().max(1.0));
            }
            cost.calls += self.habits.calls as f64 * SLICE;
            if best.as_ref().is_none_or(|(_, small)| small.total() >= LEAST_GAIN * cost.total()) {
                best = Some((Blocks { pattern, block_shape: shape, calls }, cost));
            }
        }
        Ok(best)
    }

    fn chunk_length(&self, axis: usize) -> u64 {
        if self.dataset.layout == Layout::Chunked { self.dataset.geometry.chunk()[axis] } else { 1 }
    }

    /// Grows from one read to whole chunks, and then to the region, for as long as the bytes last.
    fn block_shape(&self, ends: &[(u64, u64)], bytes: u64) -> Option<Vec<u64>> {
        let most = bytes / self.dataset.geometry.element_bytes();
        let mut shape = self.habits.widest_read();
        if shape.is_empty() || shape.iter().product::<u64>() > most {
            return None;
        }
        for to_chunks in [true, false] {
            for (axis, (first, last)) in ends.iter().enumerate().rev() {
                let (unit, chunk) = (shape[axis], self.chunk_length(axis));
                let aligned = common_multiple(unit, chunk);
                let wanted = (last - first + 1).min(if to_chunks { aligned } else { u64::MAX });
                let room = most / (shape.iter().product::<u64>() / unit);
                shape[axis] = if wanted <= room { wanted } else { room / unit * unit };
            }
        }
        Some(shape)
    }

    fn loop_over(&self, ends: &[(u64, u64)], shape: &[u64]) -> PatternText {
        let (mut loops, mut indices, read) = (Vec::new(), Vec::new(), self.habits.widest_read());
        for (axis, (&(first, last), &step)) in ends.iter().zip(shape).enumerate() {
            let (stop, chunk) = (last + 1, self.chunk_length(axis));
            indices.push(if step == self.dataset.geometry.shape()[axis] {
                ":".into()
            } else if step == stop - first {
                format!("{first}:{stop}")
            } else {
                let is_free = read[axis] == 1 && step.is_multiple_of(chunk);
                let start = if is_free { first / chunk * chunk } else { first };
                loops.push(format!("i{axis}={start}:{stop}:{step}"));
                format!("i{axis}:i{axis}+{step}")
            });
        }
        PatternText { select: indices.join(","), loops, reopen: None }
    }
}

/// Whether the reads jump about, so that their order is not the program's to change. Nested loops
/// move along an axis by the same few distances, and a shuffle by many, both ways.
pub fn is_shuffled(workload: &dyn Workload) -> Result<bool> {
    const DISTANCES: usize = 3;
    let (mut last, mut reads) = (Vec::new(), 0);
    let mut jumps: Vec<[FxHashSet<u64>; 2]> = Vec::new();
    workload.replay(&mut |step| {
        match step {
            Step::Read(read) => {
                let ends = Region::of([read]).0.unwrap_or_default();
                jumps.resize_with(jumps.len().max(ends.len()), Default::default);
                for ((jumps, (to, _)), (from, _)) in jumps.iter_mut().zip(&ends).zip(&last) {
                    jumps[usize::from(to > from)].extend((to != from).then(|| to.abs_diff(*from)));
                }
                (last, reads) = (ends, reads + 1);
            }
            Step::NewProcess => last.clear(),
            Step::Inherited(_) | Step::Reopen(_) => {}
        }
        Ok(if reads < 20_000 { Flow::Continue } else { Flow::Stop })
    })?;
    Ok(jumps.iter().any(|ways| ways.iter().all(|distances| distances.len() >= DISTANCES)))
}
