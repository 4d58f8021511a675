//! The fixes for slow writes. Each is a plan, played through the model and priced.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::counts::Prices;
use super::explain::{Explanation, Writing};
use super::outline::Outline;
use super::plan::{Blocks, Changed, Plan};
use super::shapes::{self, Later};
use super::simulate::{Obstacles, Prediction};
use crate::advice::Slowdown;
use crate::price::{LEAST_GAIN, gain};
use crate::{Abridge, CacheSettings, CauseKind, Config, Dataset, Evidence, Geometry, limits};

/// The steps that are played of each plan in a search, and of the one that is then offered.
const SEARCH_STEPS: u64 = 40_000;
const FINAL_STEPS: u64 = 1_000_000;
/// A smaller cache is as good if it is at most this many times slower.
const AS_GOOD: f64 = 1.02;

/// From the simplest to the one that asks most of the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FixKind {
    Cache,
    KeepOpen,
    FlushLess,
    Presize,
    Batch,
    Rechunk,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fix {
    pub fix: FixKind,
    #[serde(flatten)]
    pub plan: Plan,
    /// The cost now over the cost after. A chunk shape is charged with what it adds to later reads.
    pub gain: f64,
    pub evidence: Evidence,
    pub seconds_saved: f64,
    pub memory_bytes: u64,
    /// The counts after it.
    pub raw_writes: u64,
    pub raw_reads: u64,
    pub fewest_writes: u64,
    /// The most that a crash would lose, if the fix makes that more.
    pub writes_at_risk: Option<u64>,
    pub bytes_at_risk: Option<u64>,
    /// For a chunk shape: the seconds of the later reads now and after...
    pub read_seconds: Option<[f64; 2]>,
    /// ...and the usual reads that it makes dearer.
    pub worse: Vec<Slowdown>,
}

pub struct Adviser<'a> {
    pub writing: Writing<'a>,
    pub prices: Prices,
    /// The most bytes in a cache or a buffer, and in a chunk.
    pub max_memory: u64,
    pub max_chunk: u64,
    /// The reads that follow, each with the number of times that it is made.
    pub later: &'a [(&'a dyn Abridge, f64)],
}

fn next_prime(from: u64) -> u64 {
    let is_prime = |number: &u64| (2..=number.isqrt()).all(|factor| !number.is_multiple_of(factor));
    (from.max(2)..).find(is_prime).unwrap_or(from)
}

impl Adviser<'_> {
    /// Those that gain a fifth, in no order.
    pub fn fixes(&self, explanation: &Explanation) -> Result<Vec<Fix>> {
        if explanation.raw_writes.is_none()
            || explanation.unchecked.is_some()
            || self.outline().ends.is_empty()
        {
            return Ok(Vec::new());
        }
        let has = |kind| explanation.causes.iter().any(|it| it.cause == kind);
        let (outline, plain) = (self.outline(), Plan::default());
        let mut plans = Vec::new();
        if !explanation.causes.is_empty() {
            plans.push((FixKind::Cache, self.with_cache(plain.clone())?));
        }
        if outline.reopenings > 0 {
            plans.push((
                FixKind::KeepOpen,
                self.with_cache(Plan { keep_open: true, ..plain.clone() })?,
            ));
        }
        if let Some(every) = self.writes_to_fill_a_chunk().filter(|_| has(CauseKind::Flush)) {
            let keep_open = has(CauseKind::Reopen);
            let plan = Plan { flush_every: Some(every), keep_open, ..plain.clone() };
            plans.push((FixKind::FlushLess, self.with_cache(plan)?));
        }
        if has(CauseKind::Collision) && outline.resizes > 0 {
            let full_shape = Some(self.geometry().shape().to_vec());
            plans.push((FixKind::Presize, self.with_cache(Plan { full_shape, ..plain.clone() })?));
        }
        if let Some(blocks) = self.blocks() {
            let keep_open = outline.reopenings > 0;
            plans.push((FixKind::Batch, Plan { blocks: Some(blocks), keep_open, ..plain.clone() }));
        }

        let (now, _) = self.try_plan(&plain, Obstacles::ALL, FINAL_STEPS)?;
        let mut fixes = Vec::new();
        for (kind, plan) in plans.into_iter().filter(|(_, plan)| *plan != plain) {
            fixes.push(self.priced(kind, plan, now)?);
        }
        if !outline.has_stored_chunks {
            fixes.extend(self.best_shape(now)?);
        }
        fixes.retain(|fix| fix.gain >= LEAST_GAIN);
        Ok(fixes)
    }

    fn outline(&self) -> &Outline {
        self.writing.outline
    }

    fn geometry(&self) -> &Geometry {
        &self.writing.dataset.geometry
    }

    /// The seconds are infinite where the model cannot count.
    fn try_plan(&self, plan: &Plan, obstacles: Obstacles, steps: u64) -> Result<(f64, Prediction)> {
        let (Writing { script, outline, .. }, array) = (self.writing, self.geometry());
        let chunk = plan.chunk_shape.as_deref().unwrap_or(array.chunk());
        let geometry = Geometry::new(array.shape(), chunk, array.element_bytes())?;
        let dataset = &Dataset { geometry, ..self.writing.dataset.clone() };
        let script = &Changed { script, outline, plan };
        let outline = &Outline { cache: plan.cache.unwrap_or(outline.cache), ..outline.clone() };
        let rules = self.writing.rules;
        let prediction = Writing { dataset, script, outline, rules, steps }.count(obstacles)?;
        let seconds = match prediction.unchecked {
            Some(_) => f64::INFINITY,
            None => self.prices.seconds(&prediction.counts, dataset),
        };
        Ok((seconds, prediction))
    }

    fn seconds(&self, plan: &Plan, obstacles: Obstacles) -> Result<f64> {
        Ok(self.try_plan(plan, obstacles, SEARCH_STEPS)?.0)
    }

    fn priced(&self, fix: FixKind, plan: Plan, now: f64) -> Result<Fix> {
        let (after, prediction) = self.try_plan(&plan, Obstacles::ALL, FINAL_STEPS)?;
        let (outline, counts) = (self.outline(), prediction.counts);
        let writes_at_risk = match (&plan.blocks, plan.flush_every) {
            _ if outline.flushes + outline.reopenings == 0 => None,
            (Some(blocks), _) => Some(self.writes_along(blocks.axis, blocks.length)),
            (_, Some(every)) => Some(every),
            _ if plan.keep_open && outline.flushes < outline.reopenings => {
                Some(outline.writes.div_ceil(outline.flushes.max(1)))
            }
            _ => None,
        };
        let bytes_each =
            outline.elements / outline.writes as f64 * self.geometry().element_bytes() as f64;
        let held = plan.blocks.as_ref().map(|blocks| self.bytes_held(blocks));
        Ok(Fix {
            fix,
            gain: gain(now, after),
            evidence: prediction.evidence(),
            seconds_saved: now - after,
            memory_bytes: held.or(plan.cache.map(|cache| cache.memory_bytes())).unwrap_or(0),
            raw_writes: counts.raw_writes,
            raw_reads: counts.raw_reads,
            fewest_writes: counts.fewest_writes,
            writes_at_risk,
            bytes_at_risk: writes_at_risk.map(|writes| (writes as f64 * bytes_each).round() as u64),
            read_seconds: None,
            worse: Vec::new(),
            plan,
        })
    }

    /// Adds the smallest cache that does as well as any, if that gains a fifth.
    fn with_cache(&self, plan: Plan) -> Result<Plan> {
        let (present, geometry) = (self.outline().cache, self.geometry());
        let cells = self.outline().cells(geometry.chunk());
        let in_reach: u64 = cells.iter().product();
        let most = (self.max_memory / geometry.chunk_bytes()).min(in_reach);
        let w0 = present.bounded_w0();
        let with = |room: u64, nslots| {
            let nbytes = present.nbytes.max(room * geometry.chunk_bytes());
            Plan { cache: Some(CacheSettings { nslots, nbytes, w0 }), ..plan.clone() }
        };
        let uncollided =
            |room| self.seconds(&with(room, 1), Obstacles { slots: false, ..Obstacles::ALL });
        let (now, best) = (self.seconds(&plan, Obstacles::ALL)?, uncollided(most)?);
        if most == 0 || gain(now, best) < LEAST_GAIN {
            return Ok(plan);
        }

        // Counts are not monotone in either setting, so the candidates are tried in turn.
        let at_once = self.outline().most_chunks_in_a_write(geometry.chunk());
        let band = self.outline().leading_axis().map_or(in_reach, |axis| in_reach / cells[axis]);
        let doubling = std::iter::successors(Some(at_once.max(1)), |room| room.checked_mul(2));
        let rooms: BTreeSet<u64> = doubling.chain([band]).filter(|room| *room < most).collect();
        let mut room = most;
        for smaller in rooms {
            if uncollided(smaller)? <= AS_GOOD * best {
                room = smaller;
                break;
            }
        }
        let primes = [4, 10, 37, 100, 370]
            .map(|times| next_prime(room.saturating_mul(times).min(limits::SLOTS / 16)));
        let mut chosen = (now / LEAST_GAIN, plan.clone());
        for nslots in [present.nslots].into_iter().chain(primes).filter(|slots| *slots >= room) {
            let seconds = self.seconds(&with(room, nslots), Obstacles::ALL)?;
            if AS_GOOD * seconds < chosen.0 {
                chosen = (seconds, with(room, nslots));
            }
            if seconds <= AS_GOOD * AS_GOOD * best {
                break;
            }
        }
        Ok(chosen.1)
    }

    /// The writes that it takes to move on by `length` along `axis`.
    fn writes_along(&self, axis: usize, length: u64) -> u64 {
        let share = length as f64 / self.outline().lengths()[axis] as f64;
        ((self.outline().writes as f64 * share).round() as u64).max(1)
    }

    /// The least multiple of the chunk's length along `axis` that holds a write.
    fn depth(&self, axis: usize) -> u64 {
        self.outline().widest[axis].next_multiple_of(self.geometry().chunk()[axis])
    }

    /// With no order among the writes, no chunk is sure to be full before the last.
    fn writes_to_fill_a_chunk(&self) -> Option<u64> {
        let outline = self.outline();
        let in_order = outline.leading_axis().map(|axis| self.writes_along(axis, self.depth(axis)));
        let every = in_order.unwrap_or(outline.writes);
        (every > outline.writes / outline.flushes.max(1)).then_some(every)
    }

    /// The slices are held one by one, and then copied into a block.
    fn bytes_held(&self, blocks: &Blocks) -> u64 {
        let mut lengths = self.outline().lengths();
        lengths[blocks.axis] = blocks.length.min(lengths[blocks.axis]);
        lengths.into_iter().fold(2 * self.geometry().element_bytes(), u64::saturating_mul)
    }

    /// Only writes that fill a box once and in order, with no read among them, can be held back.
    fn blocks(&self) -> Option<Blocks> {
        let (outline, axis) = (self.outline(), self.outline().leading_axis()?);
        let blocks = Blocks { axis, length: self.depth(axis), ends: outline.ends.clone() };
        let is_plain = outline.reads == 0 && outline.starts == 1 && !outline.has_stored_chunks;
        let fills_once = (outline.coverage() - 1.0).abs() < 1e-9;
        (is_plain && fills_once && self.bytes_held(&blocks) <= self.max_memory).then_some(blocks)
    }

    /// The shape on which the writes and the later reads together take least. One with over twice as
    /// many chunks swells the index and compresses worse, so it must be better by a fifth.
    fn best_shape(&self, now: f64) -> Result<Option<Fix>> {
        let (Writing { dataset, outline, rules, .. }, geometry) = (self.writing, self.geometry());
        let later =
            Later::new(dataset, outline, Config { rules, cache: outline.cache }, self.later)?;
        let in_reach = |chunk: &[u64]| outline.cells(chunk).iter().product::<u64>();
        let mut best: Option<(f64, f64, Vec<u64>)> = None;
        for chunk in shapes::candidates(geometry, outline, self.max_chunk) {
            if outline.most_chunks_in_a_write(&chunk) > FINAL_STEPS {
                continue;
            }
            let plan = Plan { chunk_shape: Some(chunk.clone()), ..Plan::default() };
            let reading = later.seconds(&chunk)?;
            let is_finer = in_reach(&chunk) > 2 * in_reach(geometry.chunk());
            let handicap = if is_finer { LEAST_GAIN } else { 1.0 };
            let total = handicap * (self.seconds(&plan, Obstacles::ALL)? + reading);
            if best.as_ref().is_none_or(|(least, ..)| total < *least) {
                best = Some((total, reading, chunk));
            }
        }
        let Some((_, reading, chunk)) = best else { return Ok(None) };
        let (reading_now, worse) = (later.seconds(geometry.chunk())?, later.worse(&chunk)?);
        let plan = Plan { chunk_shape: Some(chunk), ..Plan::default() };
        let fix = self.priced(FixKind::Rechunk, plan, now)?;
        let seconds_saved = fix.seconds_saved - (reading - reading_now).max(0.0);
        Ok(Some(Fix {
            gain: gain(now, now - seconds_saved),
            seconds_saved,
            read_seconds: Some([reading_now, reading]),
            worse,
            ..fix
        }))
    }
}
