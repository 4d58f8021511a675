//! With no pattern given: the usual patterns that go wrong under each reader's defaults.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::causes::{REQUEST_BYTES, cost};
use crate::explain::explain_start;
use crate::walk::Walker;
use crate::{
    CacheOverrides, CacheSettings, CauseKind, Dataset, Pattern, PatternText, Reader, Stored,
    Workload, estimate_visits, limits,
};

/// Chunk visits simulated for each pattern and reader.
const SIMULATED_VISITS: u64 = 30_000;
/// A trap is at least this many times dearer than it need be...
const TRAP_RATIO: f64 = 2.0;
/// ...and wastes at least this much, as `cost` counts it.
const TRAP_WASTE: f64 = (4 << 20) as f64;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trap {
    pub pattern: String,
    pub readers: Vec<Reader>,
    pub causes: Vec<CauseKind>,
    /// The counts are over this many selections from the start of the pattern.
    pub selections_tried: u64,
    pub selections: u64,
    pub raw_reads: u64,
    pub fewest_reads: u64,
    /// The cost over the least that it could be.
    pub slowdown: f64,
}

/// The traps in one chunked dataset. Readers that fare alike share one.
pub fn find_traps(
    dataset: &Dataset,
    readers: &[Reader],
    overrides: CacheOverrides,
) -> Result<Vec<Trap>> {
    let geometry = &dataset.geometry;
    // In few dimensions, several names mean the same reads.
    let names: &[&str] = match geometry.shape().len() {
        _ if geometry.nominal_bytes() == 0 || dataset.unchecked.is_some() => &[],
        0 => &[],
        1 => &["rows", "frames"],
        2 => &["rows", "columns"],
        _ => &["rows", "columns", "frames", "time-series"],
    };
    let has_gaps = matches!(&dataset.stored, Stored::Known(sizes) if (sizes.len() as u64) < geometry.chunk_count());
    let is_dense = !has_gaps && !dataset.unfiltered_edges;
    let mut traps: Vec<Trap> = Vec::new();
    for name in names {
        let pattern = Pattern::new(&PatternText::from_line(name, None), geometry.shape())?;
        if estimate_visits(geometry, &pattern)? / pattern.selections() > limits::DISTINCT_CHUNKS / 8
        {
            continue;
        }
        let mut walker = Walker::new(dataset, &pattern);
        let (first_of_pattern, mut last) = (traps.len(), None::<(CacheSettings, Option<Trap>)>);
        for reader in readers {
            let config = reader.config(geometry.chunk_bytes(), overrides);
            // Readers with one cache fare alike, unless the reads meet a difference between releases.
            let is_like_last = |(last, _): &(CacheSettings, _)| {
                *last == config.cache
                    && is_dense
                    && (dataset.filtered || last.capacity(geometry.chunk_bytes()) > 0)
            };
            let judged = match last.take().filter(is_like_last) {
                Some((_, judged)) => judged,
                None => judge(&mut walker, &config, name)?,
            };
            last = Some((config.cache, judged.clone()));
            let Some(mut trap) = judged else { continue };
            let alike = |other: &&mut Trap| {
                other.raw_reads == trap.raw_reads && other.causes == trap.causes
            };
            match traps[first_of_pattern..].iter_mut().find(alike) {
                Some(other) => other.readers.push(*reader),
                None => {
                    trap.readers.push(*reader);
                    traps.push(trap);
                }
            }
        }
    }
    Ok(traps)
}

fn judge(walker: &mut Walker<'_>, config: &crate::Config, name: &str) -> Result<Option<Trap>> {
    let geometry = &walker.dataset().geometry;
    let chunks = geometry.chunk_count();
    let all_fit = chunks <= config.cache.capacity(geometry.chunk_bytes())
        && geometry.hash_key(chunks - 1) < config.cache.nslots;
    if all_fit {
        return Ok(None);
    }
    let explanation = explain_start(walker, config, false, SIMULATED_VISITS)?;
    let causes = explanation.causes.iter().map(|cause| cause.cause);
    let causes: Vec<_> = causes.filter(|cause| cause.is_about_the_cache()).collect();
    let (counts, fewest_reads) =
        (explanation.prediction.counts, explanation.fewest_reads.unwrap_or(0));
    let least = fewest_reads as f64 * (REQUEST_BYTES + geometry.chunk_bytes()) as f64;
    let is_trap = !causes.is_empty()
        && cost(&counts) >= least * TRAP_RATIO
        && cost(&counts) - least >= TRAP_WASTE;
    Ok(is_trap.then(|| Trap {
        pattern: name.into(),
        readers: Vec::new(),
        causes,
        selections_tried: counts.selections,
        selections: walker.workload().selections(),
        raw_reads: counts.raw_reads,
        fewest_reads,
        slowdown: cost(&counts) / least,
    }))
}
