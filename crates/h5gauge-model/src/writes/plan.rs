//! Changes to a program that writes, and the script that it would then follow.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::outline::Outline;
use super::script::{Manner, Op, Script};
use crate::{CacheSettings, Flow, Selection, Span};

/// Slices along `axis` are held in memory, and written when they reach a multiple of `length`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Blocks {
    pub axis: usize,
    pub length: u64,
    /// For each axis, the first and the last position written.
    pub ends: Vec<(u64, u64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub cache: Option<CacheSettings>,
    pub keep_open: bool,
    /// In writes.
    pub flush_every: Option<u64>,
    /// The dataset has this shape from the start, and is never resized.
    pub full_shape: Option<Vec<u64>>,
    pub blocks: Option<Blocks>,
    pub chunk_shape: Option<Vec<u64>>,
}

pub(super) struct Changed<'a> {
    pub(super) script: &'a dyn Script,
    pub(super) outline: &'a Outline,
    pub(super) plan: &'a Plan,
}

impl Changed<'_> {
    fn in_blocks(&self, blocks: &Blocks, play: &mut dyn FnMut(&Op) -> Result<Flow>) -> Result<()> {
        let (Blocks { axis, length, ends }, outline) = (blocks, self.outline);
        let mut spans: Vec<_> =
            ends.iter().map(|(first, last)| Span::range(*first, last - first + 1)).collect();
        let (mut shape, cache) = (outline.first_shape.clone(), outline.cache);
        play(&Op::Open { shape: shape.clone(), cache, after: None })?;
        let (mut start, last) = ends[*axis];
        while start <= last {
            let end = (start + 1).next_multiple_of(*length).min(last + 1);
            spans[*axis] = Span::range(start, end - start);
            let needed: Vec<_> =
                shape.iter().zip(&spans).map(|(now, span)| (span.last() + 1).max(*now)).collect();
            if needed != shape {
                shape = needed;
                play(&Op::Resize(shape.clone()))?;
            }
            if play(&Op::Write(Selection::Slab(spans.clone()), Manner::Plain))? == Flow::Stop {
                break;
            }
            if outline.flushes + outline.reopenings > 0 {
                play(&Op::Flush)?;
            }
            start = end;
        }
        Ok(())
    }
}

impl Script for Changed<'_> {
    fn writes(&self) -> u64 {
        let Some(Blocks { axis, length, ends }) = &self.plan.blocks else {
            return self.script.writes();
        };
        ends[*axis].1 / length - ends[*axis].0 / length + 1
    }

    fn replay(&self, play: &mut dyn FnMut(&Op) -> Result<Flow>) -> Result<()> {
        let (plan, mut done) = (self.plan, 0_u64);
        if let Some(blocks) = &plan.blocks {
            return self.in_blocks(blocks, play);
        }
        self.script.replay(&mut |op| match (op, plan.flush_every) {
            (Op::Open { after: Some(_), .. }, _) if plan.keep_open => Ok(Flow::Continue),
            (Op::Open { shape, cache, after }, _) => play(&Op::Open {
                shape: plan.full_shape.as_ref().unwrap_or(shape).clone(),
                cache: plan.cache.unwrap_or(*cache),
                after: *after,
            }),
            (Op::Resize(_), _) if plan.full_shape.is_some() => Ok(Flow::Continue),
            (Op::Flush, Some(_)) => Ok(Flow::Continue),
            (Op::Write(..), Some(every)) => {
                done += 1;
                match play(op)? {
                    Flow::Continue if done.is_multiple_of(every) => play(&Op::Flush),
                    flow => Ok(flow),
                }
            }
            _ => play(op),
        })
    }

    fn uses_memory_plainly(&self) -> bool {
        self.script.uses_memory_plainly()
    }
}
