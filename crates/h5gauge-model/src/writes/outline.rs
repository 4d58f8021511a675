//! What a script is like, whatever the chunks under it.

use anyhow::{Context, Result};

use super::script::{Manner, Op, Routine, Script};
use crate::region::Region;
use crate::{Abridge, CacheSettings, Flow, Selection};

/// The writes of a pattern that are looked at. The rest are taken to be like them.
const WRITES_SEEN: u64 = 100_000;
const SAMPLE: u64 = 64;

#[derive(Clone)]
pub struct Outline {
    pub writes: u64,
    pub flushes: u64,
    pub reopenings: u64,
    pub resizes: u64,
    pub(super) reads: u64,
    /// The caches that nothing could have kept open from the one before.
    pub(super) starts: u64,
    pub(super) has_stored_chunks: bool,
    /// Those of the cache that took the most writes.
    pub cache: CacheSettings,
    pub(super) first_shape: Vec<u64>,
    pub(super) elements: f64,
    /// For each axis, the first and the last position written. Empty if there is none.
    pub(super) ends: Vec<(u64, u64)>,
    /// The shape of a box that can hold any one write.
    pub widest: Vec<u64>,
    /// For each axis, whether no write starts before the one that it follows.
    pub(super) is_ordered: Vec<bool>,
    pub(super) sample: Vec<Selection>,
}

impl Outline {
    pub fn of(script: &dyn Script) -> Result<Self> {
        Self::of_start(script, u64::MAX)
    }

    pub fn of_routine(routine: &Routine) -> Result<Self> {
        let start = Self::of_start(routine, WRITES_SEEN)?;
        let writes = routine.writes();
        if start.writes == writes {
            return Ok(start);
        }
        let times = writes as f64 / start.writes as f64;
        let scaled = |count: u64| (count as f64 * times).round() as u64;
        Ok(Self {
            writes,
            flushes: scaled(start.flushes),
            reopenings: routine.pattern.reopenings(),
            resizes: scaled(start.resizes),
            elements: start.elements * times,
            ends: routine.pattern.region()?.0.unwrap_or_default(),
            ..start
        })
    }

    fn opening(shape: &[u64], cache: CacheSettings) -> Self {
        Self {
            writes: 0,
            flushes: 0,
            reopenings: 0,
            resizes: 0,
            reads: 0,
            starts: 0,
            has_stored_chunks: false,
            cache,
            first_shape: shape.into(),
            elements: 0.0,
            ends: Vec::new(),
            widest: vec![1; shape.len()],
            is_ordered: vec![true; shape.len()],
            sample: Vec::new(),
        }
    }

    fn of_start(script: &dyn Script, most_writes: u64) -> Result<Self> {
        let apart = script.writes().min(most_writes).div_ceil(SAMPLE).max(1);
        let (mut outline, mut region, mut last) = (None::<Self>, Region::default(), Vec::new());
        // The cache in force with the writes that it has taken, and the most that any has.
        let (mut in_force, mut most) = (None, 0);
        script.replay(&mut |op| {
            if let Op::Open { shape, cache, .. } = op {
                outline.get_or_insert_with(|| Self::opening(shape, *cache));
                in_force = in_force.filter(|(same, _)| same == cache).or(Some((*cache, 0_u64)));
            }
            let (it, (cache, taken)) =
                outline.as_mut().zip(in_force.as_mut()).context("the dataset is not open")?;
            match op {
                Op::Open { after: None, .. } => it.starts += 1,
                Op::Open { .. } => it.reopenings += 1,
                Op::Read(_) => it.reads += 1,
                Op::Resize(_) => it.resizes += 1,
                Op::Flush => it.flushes += 1,
                Op::Write(..) if it.writes == most_writes => return Ok(Flow::Stop),
                Op::Write(selection, manner) => {
                    it.sample.extend(it.writes.is_multiple_of(apart).then(|| selection.clone()));
                    it.add_write(selection, *manner, &mut last);
                    region.include(selection);
                    *taken += 1;
                    if *taken > most {
                        (it.cache, most) = (*cache, *taken);
                    }
                }
            }
            Ok(Flow::Continue)
        })?;
        let outline = outline.context("the dataset is never opened")?;
        Ok(Self { ends: region.0.unwrap_or_default(), ..outline })
    }

    /// `last` holds the ends of the write before.
    fn add_write(&mut self, selection: &Selection, manner: Manner, last: &mut Vec<(u64, u64)>) {
        self.writes += 1;
        self.elements += selection.elements() as f64;
        self.has_stored_chunks |= manner == Manner::AsStored;
        let Region(Some(ends)) = Region::of([selection]) else { return };
        for (axis, (first, end)) in ends.iter().enumerate() {
            self.widest[axis] = self.widest[axis].max(end - first + 1);
            self.is_ordered[axis] &= last.get(axis).is_none_or(|before| before.0 <= *first);
        }
        *last = ends;
    }

    /// The lengths of the box that holds all that is written.
    pub(super) fn lengths(&self) -> Vec<u64> {
        self.ends.iter().map(|(first, last)| last - first + 1).collect()
    }

    /// How many times over that box is written.
    pub(super) fn coverage(&self) -> f64 {
        self.elements / self.lengths().iter().map(|length| *length as f64).product::<f64>()
    }

    /// The chunks of this shape that the box touches, along each axis.
    pub(super) fn cells(&self, chunk: &[u64]) -> Vec<u64> {
        self.ends.iter().zip(chunk).map(|((first, last), it)| last / it - first / it + 1).collect()
    }

    /// The axis along which the writes move on and never come back.
    pub(super) fn leading_axis(&self) -> Option<usize> {
        let lengths = self.lengths();
        (0..lengths.len())
            .find(|axis| self.is_ordered[*axis] && self.widest[*axis] < lengths[*axis])
    }

    pub(super) fn most_chunks_in_a_write(&self, chunk: &[u64]) -> u64 {
        self.sample.iter().map(|write| write.chunks_touched(chunk)).max().unwrap_or(0)
    }

    /// About how many visits the script makes to chunks of this shape.
    pub fn steps(&self, chunk: &[u64]) -> u64 {
        let visits: f64 = self.sample.iter().map(|it| it.chunks_touched(chunk).max(1) as f64).sum();
        let calls = self.writes.saturating_add(self.reads);
        (visits / self.sample.len().max(1) as f64 * calls as f64) as u64
    }

    pub fn most_elements_in_a_write(&self) -> u64 {
        self.sample.iter().map(Selection::elements).max().unwrap_or(0)
    }
}
