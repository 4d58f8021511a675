//! A small slot count under which a pattern has no collision. A prime is no guarantee.

use anyhow::Result;

use crate::simulate::{Ideal, Simulator};
use crate::walk::{Listener, Visit, Walker};
use crate::{CacheSettings, Config, Flow, Step, limits};

/// Up to this table size, each chunk of the pattern gets a slot of its own, which holds in any
/// order of reading. Past it, only the chunks that are in the cache together are kept apart.
const SMALL_TABLE: u64 = 1 << 17;
/// The keys tried before the search takes larger steps.
const EFFORT: u64 = 4_000_000;

/// The walker has played its whole workload before.
pub(super) fn collision_free_slots(
    walker: &mut Walker<'_>,
    config: &Config,
    stays_open: bool,
) -> Result<u64> {
    let keys: Vec<u64> = walker.chunks().iter().map(|chunk| chunk.key).collect();
    if let Some(slots) = slot_for_each(&keys) {
        return Ok(slots);
    }
    let widest = keys
        .iter()
        .max()
        .zip(keys.iter().min())
        .map_or(1, |(high, low)| (high - low).saturating_add(1));
    let enough = widest.min(limits::SLOTS);
    let mut nslots = config.cache.capacity(walker.dataset().geometry.chunk_bytes()) | 1;
    while nslots < enough {
        let trial = Config { cache: CacheSettings { nslots, ..config.cache }, ..*config };
        let mut watch = UntilCollision(Simulator::new(
            walker,
            &trial,
            Ideal { stays_open, never_collides: false },
        ));
        walker.play(&mut watch)?;
        if !watch.0.collided() {
            return Ok(nslots);
        }
        nslots = (nslots + nslots / 8 + 2) | 1;
    }
    Ok(enough)
}

fn slot_for_each(keys: &[u64]) -> Option<u64> {
    // Each slot holds the last table size at which it was taken, so nothing needs clearing.
    let mut taken_at = vec![0; SMALL_TABLE as usize];
    let (mut nslots, mut tried) = (keys.len().max(1) as u64, 0);
    while nslots <= SMALL_TABLE {
        let clash = keys.iter().position(|key| {
            std::mem::replace(&mut taken_at[(key % nslots) as usize], nslots) == nslots
        });
        let Some(clash) = clash else { return Some(nslots) };
        tried += clash as u64;
        nslots += if tried < EFFORT { 1 } else { nslots / 50 + 1 };
    }
    None
}

struct UntilCollision<'a>(Simulator<'a, 'a>);

impl Listener for UntilCollision<'_> {
    fn step(&mut self, step: Step<'_>) -> Flow {
        if self.0.collided() { Flow::Stop } else { self.0.step(step) }
    }

    fn visit(&mut self, visit: &Visit<'_>) -> Result<()> {
        self.0.visit(visit)
    }
}
