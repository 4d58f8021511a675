//! What a program does to a dataset that it writes.

use anyhow::{Result, ensure};

use crate::{CacheSettings, Flow, Pattern, PatternText, Reopen, Selection, Step, Workload, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Plain,
    /// From a type of another size. As with points, no chunk then counts as covered.
    Piecemeal,
    /// One chunk that is encoded already, which passes by the cache.
    AsStored,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// Ends the cache, if there is one, and starts another. `after` is `None` where nothing could
    /// have been kept open, as at the start of a process.
    Open {
        shape: Vec<u64>,
        cache: CacheSettings,
        after: Option<Reopen>,
    },
    Write(Selection, Manner),
    Read(Selection),
    Resize(Vec<u64>),
    Flush,
}

/// Operations that can be played any number of times. The first is an [`Op::Open`], and the dataset
/// is closed after the last.
pub trait Script {
    fn writes(&self) -> u64;

    /// Only at a write can `play` stop it.
    fn replay(&self, play: &mut dyn FnMut(&Op) -> Result<Flow>) -> Result<()>;

    /// False if data is converted, or lies scattered in memory, where it bypasses the cache.
    fn uses_memory_plainly(&self) -> bool {
        true
    }
}

impl Script for Vec<Op> {
    fn writes(&self) -> u64 {
        self.iter().filter(|op| matches!(op, Op::Write(..))).count() as u64
    }

    fn replay(&self, play: &mut dyn FnMut(&Op) -> Result<Flow>) -> Result<()> {
        for op in self {
            if play(op)? == Flow::Stop {
                break;
            }
        }
        Ok(())
    }
}

/// A pattern of writes.
pub struct Routine {
    pub(super) pattern: Pattern,
    shape: Vec<u64>,
    /// This axis starts empty, and grows to just hold each selection.
    pub append: Option<usize>,
    flush_every: Option<u64>,
    cache: CacheSettings,
}

impl Routine {
    pub fn new(
        text: &PatternText,
        shape: &[u64],
        append: Option<usize>,
        flush_every: Option<u64>,
        cache: CacheSettings,
    ) -> Result<Self> {
        ensure!(
            !shape.is_empty() && !shape.contains(&0),
            "the shape {} holds no chunk: give each axis the length that it ends with",
            text::coordinate(shape)
        );
        ensure!(
            append.is_none_or(|axis| axis < shape.len()),
            "there is no such axis to append along: those of {} are 0 to {}",
            text::shape(shape),
            shape.len() - 1
        );
        ensure!(flush_every != Some(0), "give 1 or more writes between two flushes");
        let pattern = Pattern::new(text, shape)?;
        Ok(Self { pattern, shape: shape.into(), append, flush_every, cache })
    }
}

/// The least length of `axis` that holds the selection.
fn length_to_hold(selection: &Selection, axis: usize) -> u64 {
    match selection {
        _ if selection.elements() == 0 => 0,
        Selection::Slab(spans) => spans[axis].last() + 1,
        scattered => scattered.slabs().iter().map(|it| it[axis].last() + 1).max().unwrap_or(0),
    }
}

impl Script for Routine {
    fn writes(&self) -> u64 {
        self.pattern.selections()
    }

    fn replay(&self, play: &mut dyn FnMut(&Op) -> Result<Flow>) -> Result<()> {
        let (mut shape, cache, mut done) = (self.shape.clone(), self.cache, 0_u64);
        if let Some(axis) = self.append {
            shape[axis] = 0;
        }
        play(&Op::Open { shape: shape.clone(), cache, after: None })?;
        self.pattern.replay(&mut |step| match step {
            Step::Read(selection) => {
                if let Some(axis) = self.append
                    && length_to_hold(selection, axis) > shape[axis]
                {
                    shape[axis] = length_to_hold(selection, axis);
                    play(&Op::Resize(shape.clone()))?;
                }
                let flow = play(&Op::Write(selection.clone(), Manner::Plain))?;
                done += 1;
                match self.flush_every {
                    Some(every) if flow == Flow::Continue && done.is_multiple_of(every) => {
                        play(&Op::Flush)
                    }
                    _ => Ok(flow),
                }
            }
            Step::Reopen(what) => {
                play(&Op::Open { shape: shape.clone(), cache, after: Some(what) })
            }
            Step::Inherited(_) | Step::NewProcess => Ok(Flow::Continue),
        })
    }
}
