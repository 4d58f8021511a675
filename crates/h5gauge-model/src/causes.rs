//! Why a read is slow. Each cause is judged with the other obstacles taken away.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::cache::{Slots, grown};
use crate::scale::{Scale, Tally, margin_of_error};
use crate::walk::{Listener, Visit, Walker};
use crate::wording::Obstacle;
use crate::{Config, Counts, Flow, Layout, Step};

/// `overfetch` holds from this many bytes handled for each byte selected.
const OVERFETCH_RATIO: u64 = 10;
/// `tiny-chunks` holds below this chunk size...
const TINY_CHUNK_BYTES: u64 = 4096;
/// ...and from this many chunks.
pub(crate) const TINY_CHUNK_COUNT: u64 = 1000;
/// What one request costs, in bytes that could have been handled in the same time.
pub(crate) const REQUEST_BYTES: u64 = 32 << 10;

/// Requests and bytes on one scale.
pub(crate) fn cost(counts: &Counts) -> f64 {
    counts.raw_reads as f64 * REQUEST_BYTES as f64 + counts.handled_bytes() as f64
}

/// The [`cost`] of fetching so many chunks, each whole and once.
pub(crate) fn cost_of_chunks(chunks: u64, chunk_bytes: u64) -> f64 {
    chunks as f64 * (REQUEST_BYTES + chunk_bytes) as f64
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CauseKind {
    Reopen,
    OversizeChunk,
    Capacity,
    Collision,
    Overfetch,
    TinyChunks,
    ManyCalls,
    CostlySelection,
    Metadata,
    Flush,
}

impl CauseKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reopen => "reopen",
            Self::OversizeChunk => "oversize-chunk",
            Self::Capacity => "capacity",
            Self::Collision => "collision",
            Self::Overfetch => "overfetch",
            Self::TinyChunks => "tiny-chunks",
            Self::ManyCalls => "many-calls",
            Self::CostlySelection => "costly-selection",
            Self::Metadata => "metadata",
            Self::Flush => "flush",
        }
    }

    /// The other causes lie in the chunk shape, or in the program.
    pub fn is_about_the_cache(self) -> bool {
        matches!(self, Self::Reopen | Self::OversizeChunk | Self::Capacity | Self::Collision)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cause {
    pub cause: CauseKind,
    /// The reads predicted if this were the only obstacle.
    pub reads_alone: u64,
    pub detail: String,
}

impl Cause {
    pub(crate) fn new(obstacle: Obstacle, reads_alone: u64) -> Self {
        let cause = match obstacle {
            Obstacle::Reopen { .. } => CauseKind::Reopen,
            Obstacle::OversizeChunk { .. } => CauseKind::OversizeChunk,
            Obstacle::Capacity { .. } => CauseKind::Capacity,
            Obstacle::Collision { .. } => CauseKind::Collision,
            Obstacle::Overfetch { .. } => CauseKind::Overfetch,
            Obstacle::TinyChunks { .. } => CauseKind::TinyChunks,
            Obstacle::ManyCalls { .. } => CauseKind::ManyCalls,
            Obstacle::CostlySelection { .. } => CauseKind::CostlySelection,
        };
        Self { cause, reads_alone, detail: obstacle.to_string() }
    }
}

/// Follows a workload under reopening alone and collisions alone, beside the real simulation.
pub(crate) struct CauseFinder<'a> {
    /// Rises at each reopening and each new process.
    epoch: u64,
    process_epoch: u64,
    inherited: bool,
    /// The epoch of each chunk's last visit.
    last_seen: Vec<u64>,
    /// The reads that no cache could save: each stored chunk once in each process.
    pub(crate) fewest_reads: u64,
    reread_after_reopen: u64,
    slots: Option<Slots>,
    reread_after_collision: u64,
    first_collision: Option<(u32, u32)>,
    tally: Option<Tally<'a, 3>>,
}

impl<'a> CauseFinder<'a> {
    pub(crate) fn new(config: &Config, scale: Option<&'a Scale>) -> Self {
        Self {
            epoch: 1,
            process_epoch: 1,
            inherited: false,
            last_seen: Vec::new(),
            fewest_reads: 0,
            reread_after_reopen: 0,
            slots: (config.cache.nslots > 0).then(|| Slots::new(config.cache.nslots)),
            reread_after_collision: 0,
            first_collision: None,
            tally: scale.map(Tally::new),
        }
    }

    fn counters(&self) -> [u64; 3] {
        [self.fewest_reads, self.reread_after_reopen, self.reread_after_collision]
    }

    /// After a part has been played, makes the counts those of the whole.
    pub(crate) fn scale_up(&mut self) {
        let Some(tally) = self.tally.take() else { return };
        [self.fewest_reads, self.reread_after_reopen, self.reread_after_collision] =
            tally.totals(self.counters()).map(|count| (count * tally.scale.density).round() as u64);
        self.fewest_reads = self.fewest_reads.min(tally.scale.most_chunks);
    }

    pub(crate) fn saw_reopening(&self) -> bool {
        self.epoch > 1
    }

    /// `alone` is what the cache's bytes give with nothing else in the way.
    pub(crate) fn causes(
        self,
        walker: &Walker<'_>,
        config: &Config,
        actual: &Counts,
        alone: &Counts,
    ) -> Vec<Cause> {
        let dataset = walker.dataset();
        let (fewest, chunk_bytes) = (self.fewest_reads, dataset.geometry.chunk_bytes());
        let chunked = dataset.layout == Layout::Chunked;
        let mut causes = Vec::new();
        let margin = if walker.workload().scale().is_some() { margin_of_error(fewest) } else { 0 };
        if chunked && actual.raw_reads > fewest + margin {
            causes = self.cache_causes(walker, config, actual, alone);
        }

        let least_bytes = fewest.saturating_mul(chunk_bytes).min(actual.handled_bytes());
        let least_bytes = if chunked { least_bytes } else { actual.raw_bytes };
        if actual.selected_bytes > 0 && least_bytes / OVERFETCH_RATIO >= actual.selected_bytes {
            let obstacle = Obstacle::Overfetch {
                handled: least_bytes,
                selected: actual.selected_bytes,
                chunked,
            };
            causes.push(Cause::new(obstacle, if chunked { fewest } else { actual.raw_reads }));
        }
        if chunked && chunk_bytes < TINY_CHUNK_BYTES && fewest >= TINY_CHUNK_COUNT {
            causes.push(Cause::new(Obstacle::TinyChunks { chunk_bytes, chunks: fewest }, fewest));
        }
        causes
    }

    fn cache_causes(
        self,
        walker: &Walker<'_>,
        config: &Config,
        actual: &Counts,
        alone: &Counts,
    ) -> Vec<Cause> {
        let geometry = &walker.dataset().geometry;
        let (fewest, chunk_bytes, settings) =
            (self.fewest_reads, geometry.chunk_bytes(), config.cache);
        let mut causes = Vec::new();
        if self.reread_after_reopen > 0 {
            let rereads = self.reread_after_reopen;
            causes.push(Cause::new(Obstacle::Reopen { rereads }, fewest + rereads));
        }

        let capacity = settings.capacity(chunk_bytes);
        // Reading a few runs of a large unfiltered chunk can beat fetching it whole.
        let cost_if_cached = cost_of_chunks(fewest, chunk_bytes);
        let unexplained = self.reread_after_reopen + self.reread_after_collision == 0;
        if capacity == 0 && alone.raw_reads > fewest && cost(alone) > cost_if_cached {
            let obstacle = Obstacle::OversizeChunk {
                chunk_bytes,
                cache: settings,
                filtered: walker.dataset().filtered,
            };
            causes.push(Cause::new(obstacle, alone.raw_reads));
        } else if capacity > 0 && (alone.raw_reads > fewest || unexplained) {
            let reads_alone = if unexplained { actual.raw_reads } else { alone.raw_reads };
            causes
                .push(Cause::new(Obstacle::Capacity { room: capacity, chunk_bytes }, reads_alone));
        }
        if let Some((first, second)) = self.first_collision {
            let pair = [first, second].map(|id| walker.chunks()[id as usize]);
            let obstacle = Obstacle::Collision {
                chunks: pair.map(|chunk| geometry.origin_of(chunk.index)),
                slot: pair[0].key % settings.nslots,
                slots: settings.nslots,
            };
            causes.push(Cause::new(obstacle, fewest + self.reread_after_collision));
        }
        causes
    }
}

impl Listener for CauseFinder<'_> {
    #[inline]
    fn step(&mut self, step: Step<'_>) -> Flow {
        self.inherited = matches!(step, Step::Inherited(_));
        match step {
            Step::Reopen(_) => self.epoch += 1,
            Step::NewProcess => {
                self.epoch += 1;
                self.process_epoch = self.epoch;
            }
            Step::Read(_) => {
                let counters = self.counters();
                self.tally.iter_mut().for_each(|tally| tally.next_read(counters));
            }
            Step::Inherited(_) => {}
        }
        Flow::Continue
    }

    #[inline]
    fn visit(&mut self, visit: &Visit<'_>) -> Result<()> {
        let chunk = visit.chunk;
        let seen = std::mem::replace(grown(&mut self.last_seen, chunk.id, 0), self.epoch);
        if chunk.stored.is_some() {
            let holder = self.slots.as_mut().and_then(|slots| slots.take(chunk));
            if seen < self.process_epoch {
                self.fewest_reads += u64::from(!self.inherited);
            } else if !self.inherited {
                self.reread_after_reopen += u64::from(seen < self.epoch);
                if let Some(other) = holder.filter(|holder| *holder != chunk.id) {
                    self.reread_after_collision += 1;
                    self.first_collision.get_or_insert((chunk.id, other));
                }
            }
        }
        Ok(())
    }
}
