//! The cache of the textbooks, which HDF5's is often taken for.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::cache::grown;
use crate::walk::{Listener, Visit, Walker};
use crate::{Dataset, Flow, Step, Workload};

/// The chunks that a least-recently-used cache with room for `capacity` of them would fetch.
pub fn lru_reads(dataset: &Dataset, workload: &dyn Workload, capacity: u64) -> Result<u64> {
    let mut lru = Lru { capacity, ..Lru::default() };
    Walker::new(dataset, workload).play(&mut lru)?;
    Ok(lru.misses)
}

#[derive(Default)]
struct Lru {
    capacity: u64,
    clock: u64,
    last_use: Vec<u64>,
    /// The times at which the cached chunks were last used.
    cached: BTreeSet<u64>,
    misses: u64,
}

impl Listener for Lru {
    fn step(&mut self, step: Step<'_>) -> Flow {
        if matches!(step, Step::Reopen(_) | Step::NewProcess) {
            self.cached.clear();
        }
        Flow::Continue
    }

    fn visit(&mut self, visit: &Visit<'_>) -> Result<()> {
        if visit.chunk.stored.is_some() {
            self.clock += 1;
            let before =
                std::mem::replace(grown(&mut self.last_use, visit.chunk.id, 0), self.clock);
            self.misses += u64::from(!self.cached.remove(&before));
            self.cached.insert(self.clock);
            if self.cached.len() as u64 > self.capacity {
                self.cached.pop_first();
            }
        }
        Ok(())
    }
}
