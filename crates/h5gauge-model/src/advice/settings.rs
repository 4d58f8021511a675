//! The fewest cache bytes that reach the fewest reads within a budget.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::slots::collision_free_slots;
use crate::causes::cost;
use crate::price::LEAST_GAIN;
use crate::reader::DEFAULT_W0;
use crate::scale::margin_of_error;
use crate::simulate::{Ideal, simulate};
use crate::walk::Walker;
use crate::wording::CacheFix;
use crate::{
    CacheSettings, CauseKind, Config, Counts, Dataset, Evidence, Explanation, Workload,
    estimate_visits,
};

/// About how many passes over the workload a search takes when passes are dear.
pub const SEARCH_PASSES: u64 = 40;
/// The chunk visits spent on each curve when passes are cheap.
const EFFORT: u64 = 10_000_000;
const FEWEST_TRIALS: u64 = 12;
/// The same two for a part of a workload, whose counts are not exact anyway.
const EFFORT_ON_A_PART: u64 = 1_000_000;
const FEWEST_TRIALS_ON_A_PART: u64 = 4;
/// A cache is worth resizing if it is this many times larger than it need be...
const OVERSIZED: u64 = 2;
/// ...and worth turning off if it makes reading this many times dearer.
const OFF_GAIN: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// No setting within the budget does better than the current one.
    None,
    SetCache,
    TurnCacheOff,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recommended {
    pub summary: String,
    pub action: Action,
    #[serde(flatten)]
    pub cache: CacheSettings,
    pub keep_open: bool,
    /// The cache's bytes and its slot table.
    pub memory_bytes: u64,
    pub raw_reads: u64,
    pub raw_bytes: Option<u64>,
    pub evidence: Evidence,
}

/// The reads that a cache of this size makes when no chunks collide.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CurvePoint {
    pub rdcc_nbytes: u64,
    pub raw_reads: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CacheAdvice {
    pub recommended: Recommended,
    /// The best that settings alone can do, when the recommendation also keeps the dataset open.
    pub settings_alone: Option<Recommended>,
    pub curve: Vec<CurvePoint>,
    /// Every cache size that could matter was simulated.
    pub exhaustive: bool,
}

impl Recommended {
    /// Withdraws a larger cache that would save under a fifth of the reads.
    #[doc(hidden)]
    pub fn drop_if_slight(&mut self, current: &Explanation, budget: u64) {
        let now = current.prediction.counts.raw_reads;
        let is_slight = (now as f64) < LEAST_GAIN * self.raw_reads as f64;
        if self.action == Action::SetCache && is_slight && self.cache.nbytes > current.cache.nbytes
        {
            *self = Self {
                summary: CacheFix::Slight { budget }.to_string(),
                action: Action::None,
                cache: current.cache,
                keep_open: false,
                memory_bytes: current.cache.memory_bytes(),
                raw_reads: current.raw_reads.unwrap_or(now),
                raw_bytes: current.raw_bytes,
                evidence: current.evidence,
            };
        }
    }
}

/// Advises on the cache of a chunked dataset. `current` explains the workload under `config`.
pub fn advise_cache(
    dataset: &Dataset,
    workload: &dyn Workload,
    config: &Config,
    current: &Explanation,
    budget: u64,
) -> Result<CacheAdvice> {
    let visits = estimate_visits(&dataset.geometry, workload)?;
    let mut search = Search {
        walker: Walker::new(dataset, workload),
        config,
        current,
        budget,
        trials: match workload.scale() {
            None => (EFFORT / visits.max(1)).max(FEWEST_TRIALS),
            Some(_) => (EFFORT_ON_A_PART / visits.max(1)).max(FEWEST_TRIALS_ON_A_PART),
        },
        stays_open: false,
    };
    let as_written = search.advise()?;
    if current.causes.iter().any(|cause| cause.cause == CauseKind::Reopen) {
        search.stays_open = true;
        let kept_open = search.advise()?;
        if kept_open.recommended.raw_reads < as_written.recommended.raw_reads {
            return Ok(CacheAdvice { settings_alone: Some(as_written.recommended), ..kept_open });
        }
    }
    Ok(as_written)
}

/// Counts by the number of chunks that the cache has room for.
struct Curve {
    w0: f64,
    points: BTreeMap<u64, Counts>,
    exhaustive: bool,
}

impl Curve {
    /// The fewest reads, and the least room that reaches them.
    fn best(&self) -> (u64, u64) {
        self.points
            .iter()
            .map(|(room, counts)| (counts.raw_reads, *room))
            .min()
            .unwrap_or((u64::MAX, 0))
    }
}

struct Search<'a> {
    walker: Walker<'a>,
    config: &'a Config,
    current: &'a Explanation,
    budget: u64,
    trials: u64,
    stays_open: bool,
}

impl Search<'_> {
    fn advise(&mut self) -> Result<CacheAdvice> {
        let chunk_bytes = self.walker.dataset().geometry.chunk_bytes();
        let curve = self.best_curve()?;
        let (_, mut room) = curve.best();
        if curve.points.get(&0).is_some_and(|off| cost(off) * OFF_GAIN < cost(&curve.points[&room]))
        {
            room = 0;
        }
        let mut cache = CacheSettings { nslots: 1, nbytes: room * chunk_bytes, w0: curve.w0 };
        if room > 0 {
            cache.nslots = collision_free_slots(
                &mut self.walker,
                &Config { cache, ..*self.config },
                self.stays_open,
            )?;
        }
        let ideal = Ideal { stays_open: self.stays_open, never_collides: false };
        let mut counts =
            simulate(&mut self.walker, &Config { cache, ..*self.config }, ideal)?.counts;

        let (now, settings) = (self.current.prediction.counts, self.config.cache);
        let gains_by_off = room == 0 && cost(&counts) * OFF_GAIN < cost(&now);
        let saves_reads = counts.raw_reads < now.raw_reads;
        let action = if gains_by_off || (room == 0 && saves_reads) {
            Action::TurnCacheOff
        } else if saves_reads {
            Action::SetCache
        } else {
            Action::None
        };
        // A collision can be lucky. Never advise more reads than the user makes already.
        if action == Action::None
            && counts.raw_reads > now.raw_reads
            && settings.nbytes <= self.budget
            && settings.w0 < 1.0
        {
            (cache, counts) = (settings, now);
        }
        let open_is_enough = self.stays_open
            && simulate(&mut self.walker, self.config, ideal)?.counts.raw_reads <= counts.raw_reads;
        let recommended = Recommended {
            summary: self.fix(action, &cache, &counts, open_is_enough).to_string(),
            action,
            cache,
            keep_open: self.stays_open,
            memory_bytes: cache.memory_bytes(),
            raw_reads: counts.raw_reads,
            raw_bytes: self.walker.dataset().knows_sizes().then_some(counts.raw_bytes),
            evidence: Evidence::of_playing(self.walker.workload()),
        };
        let point = |(room, counts): (&u64, &Counts)| CurvePoint {
            rdcc_nbytes: room * chunk_bytes,
            raw_reads: counts.raw_reads,
        };
        let points = corners(curve.points.iter().map(point).collect());
        Ok(CacheAdvice {
            recommended,
            settings_alone: None,
            curve: points,
            exhaustive: curve.exhaustive,
        })
    }

    fn fix(
        &self,
        action: Action,
        cache: &CacheSettings,
        counts: &Counts,
        open_is_enough: bool,
    ) -> CacheFix {
        let now = &self.current.prediction.counts;
        let reads = [now.raw_reads, counts.raw_reads];
        match action {
            Action::SetCache if open_is_enough => CacheFix::KeepOpen { reads },
            Action::SetCache => CacheFix::Set {
                nbytes: cache.nbytes,
                nslots: cache.nslots,
                keep_open: self.stays_open,
                reads,
            },
            Action::TurnCacheOff => {
                CacheFix::TurnOff { fetched: [now.raw_bytes, counts.raw_bytes] }
            }
            Action::None if self.current.blames_the_cache() => {
                CacheFix::NoneWithin { budget: self.budget }
            }
            Action::None => CacheFix::NoneNeeded,
        }
    }

    /// The curve at the current w0, unless another w0 is clearly better.
    fn best_curve(&mut self) -> Result<Curve> {
        let mut best = self.curve(self.config.cache.bounded_w0())?;
        let first = best.w0;
        for w0 in [DEFAULT_W0, 0.0].into_iter().filter(|w0| *w0 != first) {
            let (reads, room) = best.best();
            if reads <= self.floor() && (room <= 1 || self.is_hurried()) {
                break;
            }
            let other = self.curve(w0)?;
            let (other_reads, other_room) = other.best();
            if other_reads < reads
                || (other_reads == reads && other_room * OVERSIZED <= room && room > 0)
            {
                best = other;
            }
        }
        Ok(best)
    }

    /// Each pass is so long that a cache a little larger than it need be will do.
    fn is_hurried(&self) -> bool {
        self.trials < FEWEST_TRIALS
    }

    fn floor(&self) -> u64 {
        let fewest = self.current.fewest_reads.unwrap_or(0);
        fewest + if self.walker.workload().scale().is_some() { margin_of_error(fewest) } else { 0 }
    }

    fn curve(&mut self, w0: f64) -> Result<Curve> {
        let mut curve = Curve { w0, points: BTreeMap::new(), exhaustive: true };
        self.try_room(&mut curve, 0)?;
        let chunk_bytes = self.walker.dataset().geometry.chunk_bytes();
        let most = (self.budget / chunk_bytes).min(self.walker.chunks().len() as u64);
        // No cache can do better than one that holds every chunk.
        let reachable = self.simulate(self.walker.chunks().len() as u64, w0)?.counts.raw_reads;

        let growth =
            if most <= self.trials { 1.0 } else { (most as f64).powf(2.0 / self.trials as f64) };
        let mut room = 0;
        while room < most && (room == 0 || curve.best().0 > reachable) {
            let next = ((room as f64 * growth) as u64).clamp(room + 1, most);
            curve.exhaustive &= next == room + 1;
            room = next;
            self.try_room(&mut curve, room)?;
        }
        // Close in on the cliff below the best size. This only chooses what to simulate next.
        loop {
            let (_, best) = curve.best();
            let close = if self.is_hurried() { (best / 8).max(1) } else { 1 };
            match curve.points.range(..best).next_back() {
                Some((below, _)) if best - below > close => {
                    let middle = below.midpoint(best);
                    self.try_room(&mut curve, middle)?;
                }
                _ => return Ok(curve),
            }
        }
    }

    fn try_room(&mut self, curve: &mut Curve, room: u64) -> Result<()> {
        let prediction = self.simulate(room, curve.w0)?;
        // With no cache, some selections are outside what the model was checked on.
        if prediction.unchecked.is_none()
            || self.budget < self.walker.dataset().geometry.chunk_bytes()
        {
            curve.points.insert(room, prediction.counts);
        }
        Ok(())
    }

    fn simulate(&mut self, room: u64, w0: f64) -> Result<crate::Prediction> {
        let nbytes = room.saturating_mul(self.walker.dataset().geometry.chunk_bytes());
        let config = Config { cache: CacheSettings { nslots: 1, nbytes, w0 }, ..*self.config };
        simulate(
            &mut self.walker,
            &config,
            Ideal { stays_open: self.stays_open, never_collides: true },
        )
    }
}

/// The curve without the points in the middle of its flat stretches.
fn corners(points: Vec<CurvePoint>) -> Vec<CurvePoint> {
    let differs = |a: usize, b: Option<usize>| {
        b.and_then(|b| points.get(b)).is_none_or(|b| b.raw_reads != points[a].raw_reads)
    };
    (0..points.len())
        .filter(|at| differs(*at, at.checked_sub(1)) || differs(*at, Some(at + 1)))
        .map(|at| points[at])
        .collect()
}
