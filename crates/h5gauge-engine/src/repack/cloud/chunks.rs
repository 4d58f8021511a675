//! Larger chunks for a bucket, chosen to do the least harm to the usual reads on any reader.

use std::collections::HashMap;

use anyhow::Result;
use h5gauge_file::cloud::larger_chunks;
use h5gauge_model::advice::{Trap, find_traps};
use h5gauge_model::{CacheOverrides, Dataset, Geometry, Reader};

#[derive(Clone)]
pub(in crate::repack) struct Larger {
    pub(in crate::repack) shape: Vec<u64>,
    /// The worst trap that it opens or deepens.
    pub(in crate::repack) trap: Option<Trap>,
}

/// The array's shape, its chunks, the size of an element, and whether it is filtered.
type Likeness = (Vec<u64>, Vec<u64>, u64, bool);

/// Like datasets are judged once.
#[derive(Default)]
pub(in crate::repack) struct Enlarger(HashMap<Likeness, Option<Larger>>);

impl Enlarger {
    pub(in crate::repack) fn enlarge(
        &mut self,
        now: &Geometry,
        filtered: bool,
    ) -> Result<Option<Larger>> {
        let key = (now.shape().to_vec(), now.chunk().to_vec(), now.element_bytes(), filtered);
        if !self.0.contains_key(&key) {
            self.0.insert(key.clone(), least_harmful(now, filtered)?);
        }
        Ok(self.0[&key].clone())
    }
}

fn least_harmful(now: &Geometry, filtered: bool) -> Result<Option<Larger>> {
    let traps_in = |chunk: &[u64]| {
        let geometry = Geometry::new(now.shape(), chunk, now.element_bytes())?;
        find_traps(&Dataset::imagined(geometry, filtered), Reader::KNOWN, CacheOverrides::default())
    };
    let before = traps_in(now.chunk())?;
    let slowdown_before = |trap: &Trap, reader: &Reader| {
        let same =
            before.iter().find(|it| it.pattern == trap.pattern && it.readers.contains(reader));
        same.map_or(1.0, |it| it.slowdown)
    };
    let mut best = None::<(f64, Larger)>;
    for shape in larger_chunks(now) {
        let mut traps = traps_in(&shape)?;
        let mut harm = 0.0;
        for trap in &mut traps {
            let times = |reader: &Reader| trap.slowdown / slowdown_before(trap, reader);
            let readers: Vec<_> =
                trap.readers.iter().copied().filter(|it| times(it) >= 2.0).collect();
            harm += readers.iter().map(|it| times(it).ln()).sum::<f64>();
            trap.readers = readers;
        }
        traps.retain(|trap| !trap.readers.is_empty());
        if best.as_ref().is_none_or(|(least, _)| harm < *least) {
            let trap = traps.into_iter().max_by(|a, b| a.slowdown.total_cmp(&b.slowdown));
            best = Some((harm, Larger { shape, trap }));
        }
        if harm == 0.0 {
            break;
        }
    }
    Ok(best.map(|(_, larger)| larger))
}
