//! What a program asks of a dataset: selections, in order, and the moments when the cache is lost.

use anyhow::Result;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::scale::Scale;
use crate::text;

/// The elements selected along one axis: `count` blocks of `block`, `stride` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: u64,
    pub stride: u64,
    pub count: u64,
    pub block: u64,
}

impl Span {
    pub fn range(start: u64, length: u64) -> Self {
        Self { start, stride: 1, count: length, block: 1 }
    }

    /// One axis of a hyperslab. Blocks that touch become a range, as they do in the library.
    pub fn new(start: u64, stride: u64, count: u64, block: u64) -> Self {
        if count <= 1 || block == 0 || stride == block {
            Self::range(start, count * block)
        } else {
            Self { start, stride, count, block }
        }
    }

    pub fn elements(&self) -> u64 {
        self.count * self.block
    }

    /// The position of the `nth` selected element.
    pub fn position(&self, nth: u64) -> u64 {
        if self.block == 1 {
            self.start + nth * self.stride
        } else {
            self.start + nth / self.block * self.stride + nth % self.block
        }
    }

    /// The position of the last element, or the start if there is none.
    pub(crate) fn last(&self) -> u64 {
        self.position(self.elements().saturating_sub(1))
    }

    /// How many selected elements lie before `position`.
    pub(crate) fn elements_before(&self, position: u64) -> u64 {
        let distance = position.saturating_sub(self.start);
        let whole = distance / self.stride * self.block;
        (whole + (distance % self.stride).min(self.block)).min(self.elements())
    }

    /// How many chunks of this length the span touches. Exact unless blocks straddle chunks.
    pub(crate) fn chunks_touched(&self, chunk: u64) -> u64 {
        let Some(last) = self.elements().checked_sub(1) else { return 0 };
        let covered = self.position(last) / chunk - self.start / chunk + 1;
        covered.min(self.count.saturating_mul(self.block.div_ceil(chunk)))
    }
}

impl std::fmt::Display for Span {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { start, stride, count, block } = *self;
        match (count, stride, block) {
            (1, _, 1) => write!(out, "{start}"),
            (_, 1, 1) => write!(out, "{start}:{}", start + count),
            (_, _, 1) => write!(out, "{start}:{}:{stride}", self.position(count - 1) + 1),
            _ => write!(out, "{start}+{count}x{block}/{stride}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// One span for each axis.
    Slab(Vec<Span>),
    /// Slabs that do not overlap.
    Union(Vec<Vec<Span>>),
    /// Single elements, in any order. Repeats count.
    Points(Vec<Vec<u64>>),
}

impl Selection {
    #[inline]
    pub fn elements(&self) -> u64 {
        let of_slab = |spans: &Vec<Span>| spans.iter().map(Span::elements).product::<u64>();
        match self {
            Self::Slab(spans) => of_slab(spans),
            Self::Union(slabs) => slabs.iter().map(of_slab).fold(0, u64::saturating_add),
            Self::Points(points) => points.len() as u64,
        }
    }

    /// About how many chunks of this shape it touches.
    pub(crate) fn chunks_touched(&self, chunk: &[u64]) -> u64 {
        let along = |(span, chunk): (&Span, &u64)| span.chunks_touched(*chunk);
        let of_slab = |spans: &[Span]| spans.iter().zip(chunk).map(along).product::<u64>();
        if let Self::Slab(spans) = self {
            return of_slab(spans);
        }
        // Blocks that start in one chunk mostly touch the same ones.
        let cell = |spans: &[Span]| -> Vec<u64> {
            spans.iter().zip(chunk).map(|(span, chunk)| span.start / chunk).collect()
        };
        let by_cell: FxHashMap<_, _> =
            self.slabs().iter().map(|it| (cell(it), of_slab(it))).collect();
        by_cell.into_values().fold(0, u64::saturating_add)
    }

    /// The same elements as a list of slabs.
    pub fn slabs(&self) -> Vec<Vec<Span>> {
        match self {
            Self::Slab(spans) => vec![spans.clone()],
            Self::Union(slabs) => slabs.clone(),
            Self::Points(points) => points
                .iter()
                .map(|point| point.iter().map(|at| Span::range(*at, 1)).collect())
                .collect(),
        }
    }
}

impl std::fmt::Display for Selection {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Slab(spans) => out.write_str(&text::joined(spans, ", ")),
            Self::Union(slabs) => out.write_str(&text::counted(slabs.len() as u64, "block")),
            Self::Points(points) => out.write_str(&text::counted(points.len() as u64, "point")),
        }
    }
}

/// What a program closes and opens again between two reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reopen {
    Dataset,
    File,
}

#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    Read(&'a Selection),
    /// A read that the parent made before forking: it fills the child's cache and costs nothing.
    Inherited(&'a Selection),
    Reopen(Reopen),
    /// What follows ran in another process, which cannot share the cache.
    NewProcess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Continue,
    Stop,
}

/// A sequence of reads that can be played any number of times without being held in memory.
pub trait Workload {
    fn selections(&self) -> u64;

    fn replay(&self, visit: &mut dyn FnMut(Step<'_>) -> Result<Flow>) -> Result<()>;

    /// Up to `wanted` selections, spread over the whole sequence.
    fn sample(&self, wanted: u64) -> Result<Vec<Selection>>;

    /// False if reads land in scattered memory or pass through a type conversion. Either changes
    /// the requests made for data that bypasses the cache.
    fn fills_memory_plainly(&self) -> bool {
        true
    }

    /// Set if these reads are a part that stands for many more.
    #[doc(hidden)]
    fn scale(&self) -> Option<&Scale> {
        None
    }
}
