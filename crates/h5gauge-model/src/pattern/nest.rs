//! Cuts a pattern down to a part, loop by loop.

use anyhow::Result;

use super::Pattern;
use crate::geometry::common_multiple;
use crate::part::{Abridge, Draft, MOST_READS, VISITS_TO_SETTLE};
use crate::region::Region;
use crate::{Step, Workload, estimate_visits};

/// The most turns that are kept of a run on the same chunks.
const MOST_OF_A_RUN: f64 = 32.0;
/// To end on a whole period of its loop, a part may take this many times its steps.
const OVERDRAFT: u64 = 4;

impl Abridge for Pattern {
    fn reopenings(&self) -> u64 {
        self.text.reopen.map_or(0, |_| self.selections() - 1)
    }

    fn abridge(&self, draft: &mut Draft<'_>) -> Result<()> {
        let geometry = &draft.dataset.geometry;
        let chunks = geometry.chunk_count().min(estimate_visits(geometry, self)?).max(1);
        let depth = self.loops.iter().filter(|each| each.len() > 1).count().max(1);
        let affordable = (draft.allowance as f64 / chunks as f64).powf(1.0 / depth as f64);
        let least = if affordable < 0.2 { 2.0 } else { 3.0 };
        let kept_of_a_run = affordable.clamp(least, MOST_OF_A_RUN) as u64;
        let share = Share { steps: draft.allowance, weight: 1.0, is_revisited: false };
        let values = vec![0; self.loops.len()];
        Nest { pattern: self, draft, values, kept_of_a_run }.enter(0, share).map(drop)
    }

    /// Loops that move steadily have their extremes at their ends. Others are sampled.
    fn region(&self) -> Result<Region> {
        let is_steady = (0..self.loops.len()).all(|level| self.moves_steadily(level));
        Ok(Region::of(&self.sample(if is_steady { 64 } else { 1 << 14 })?))
    }
}

impl Pattern {
    /// Whether a loop, once it has left some chunks, never comes back to them.
    fn moves_steadily(&self, level: usize) -> bool {
        self.loops[level].is_range() && !self.indices.iter().any(|index| index.wanders_with(level))
    }
}

/// What an outer loop gives to each turn of it.
#[derive(Clone, Copy)]
struct Share {
    steps: u64,
    weight: f64,
    /// Another turn reads the same chunks, so it matters whether they all fit in the cache.
    is_revisited: bool,
}

struct Nest<'a, 'b> {
    pattern: &'a Pattern,
    draft: &'a mut Draft<'b>,
    values: Vec<i64>,
    kept_of_a_run: u64,
}

impl Nest<'_, '_> {
    /// Keeps a head of the loop that warms the cache, a body that stands for the middle, and the
    /// last run, which meets the array's edge. Returns about how many chunks they touch.
    fn enter(&mut self, level: usize, share: Share) -> Result<u64> {
        let Some(each) = self.pattern.loops.get(level) else { return self.read(share.weight) };
        let (turns, is_steady) = (each.len(), self.pattern.moves_steadily(level));
        let has_runs = is_steady && self.draft.has_runs();
        let needed = self.draft.held.saturating_mul(match is_steady {
            true if share.is_revisited => 2,
            true => 0,
            false => VISITS_TO_SETTLE,
        });
        let tail =
            if has_runs { turns - self.run(level, turns, |n| turns - 1 - n)? } else { turns };
        let (start, mut chunks, mut turn) = (self.draft.spent, 0, 0);
        let (mut body, period) =
            (None, if has_runs && turns > 1 { self.period(level)? } else { 1 });
        while turn < turns {
            let (spent, is_full) = (self.draft.spent - start, self.draft.reads() >= MOST_READS);
            let has_done =
                |part| is_full || (spent >= share.steps / part && chunks >= needed / part);
            let is_overdrawn = is_full || self.draft.spent / OVERDRAFT > self.draft.allowance;
            match body {
                None if turn > 0 && has_done(2) => body = Some((turn, self.draft.reads())),
                Some((from, first_read))
                    if turn < tail
                        && has_done(1)
                        && ((turn - from) % period == 0 || is_overdrawn) =>
                {
                    self.draft.stretch(first_read, (tail - from) as f64 / (turn - from) as f64);
                    turn = tail;
                    continue;
                }
                _ => {}
            }
            let run = if has_runs { self.run(level, turns - turn, |n| turn + n)? } else { 1 };
            let inner = Share {
                steps: share.steps / run.min(self.kept_of_a_run) / if run < turns { 3 } else { 1 },
                is_revisited: share.is_revisited || run > 1 || !is_steady,
                ..share
            };
            chunks += self.keep_run(level, turn, run, inner)?;
            turn += run;
        }
        Ok(chunks)
    }

    /// The first turn finds the cache cold. Each other that is kept stands for a slice of the rest.
    fn keep_run(&mut self, level: usize, first: u64, run: u64, share: Share) -> Result<u64> {
        let each = &self.pattern.loops[level];
        self.values[level] = each.value(first);
        let chunks = self.enter(level + 1, share)?;
        let slices = run.min(self.kept_of_a_run) - 1;
        for nth in 0..slices {
            let turns = (run - 1) as f64 / slices as f64;
            let middle = ((nth as f64 + 0.5) * turns) as u64;
            self.values[level] = each.value(first + 1 + middle);
            self.enter(level + 1, Share { weight: share.weight * turns, ..share })?;
        }
        Ok(chunks)
    }

    fn read(&mut self, weight: f64) -> Result<u64> {
        if let Some(what) = self.pattern.text.reopen.filter(|_| self.draft.reads() > 0) {
            self.draft.add_break(Step::Reopen(what));
        }
        Ok(self.draft.add_read(self.pattern.selection(&self.values)?, weight))
    }

    /// The turns after which the loop meets the borders of chunks at the same places again.
    fn period(&mut self, level: usize) -> Result<u64> {
        let (pattern, geometry, mut period) = (self.pattern, &self.draft.dataset.geometry, 1);
        for (value, inner) in self.values.iter_mut().zip(&pattern.loops).skip(level + 1) {
            *value = inner.value(0);
        }
        for axis in &pattern.axes_after[level] {
            let mut start = |turn| {
                self.values[level] = pattern.loops[level].value(turn);
                pattern.span(*axis, &self.values).map(|span| span.start)
            };
            let (step, chunk) = (start(0)?.abs_diff(start(1)?), geometry.chunk()[*axis]);
            let turns = common_multiple(step, chunk).checked_div(step).unwrap_or(1);
            period = common_multiple(period, turns);
        }
        Ok(period)
    }

    /// How many of up to `most` turns, counted as `turn` says, touch the same chunks as the first.
    fn run(&mut self, level: usize, most: u64, turn: impl Fn(u64) -> u64) -> Result<u64> {
        let first = self.footprint(level, turn(0))?;
        // Gallops until a turn differs, and then halves the gap.
        let (mut alike, mut unlike) = (0, most);
        while unlike - alike > 1 {
            let next = alike.midpoint(unlike).min(2 * alike + 1);
            match self.footprint(level, turn(next))? == first {
                true => alike = next,
                false => unlike = next,
            }
        }
        Ok(unlike)
    }

    /// The chunks along each axis that the loop moves, at both ends of the loops inside it.
    fn footprint(&mut self, level: usize, turn: u64) -> Result<Vec<[u64; 3]>> {
        let pattern = self.pattern;
        self.values[level] = pattern.loops[level].value(turn);
        let mut footprint = Vec::new();
        for end in 0..if level + 1 < pattern.loops.len() { 2 } else { 1 } {
            for (value, inner) in self.values.iter_mut().zip(&pattern.loops).skip(level + 1) {
                *value = inner.value(end * (inner.len() - 1));
            }
            for axis in &pattern.axes_after[level] {
                footprint.push(self.draft.footprint(*axis, &pattern.span(*axis, &self.values)?));
            }
        }
        Ok(footprint)
    }
}
