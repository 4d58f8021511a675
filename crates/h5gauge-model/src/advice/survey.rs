//! With no pattern given: the usual patterns that go wrong under each reader's defaults.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::causes::{cost, cost_of_chunks};
use crate::part::Part;
use crate::{
    CacheOverrides, CacheSettings, CauseKind, Config, Dataset, Pattern, PatternText, Reader,
    Selection, Stored, Workload, estimate_visits, explain, limits,
};

/// Chunk visits simulated for each pattern and reader, if so few can stand for the whole.
const SIMULATED_VISITS: u64 = 5_000;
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
    /// The counts are over this many selections of the pattern: all of it, most often extrapolated.
    pub selections_tried: u64,
    pub selections: u64,
    pub raw_reads: u64,
    pub fewest_reads: u64,
    /// The cost over the least that it could be.
    pub slowdown: f64,
}

/// What was found in one dataset.
#[derive(Default)]
pub struct Surveyed {
    pub traps: Vec<Trap>,
    /// The patterns whose reads touch too many chunks to judge.
    pub skipped: Vec<String>,
    /// Some counts come from a part of their pattern.
    pub extrapolated: bool,
}

/// The traps in one chunked dataset. Readers that fare alike share one.
pub fn find_traps(
    dataset: &Dataset,
    readers: &[Reader],
    overrides: CacheOverrides,
) -> Result<Vec<Trap>> {
    survey(dataset, readers, overrides).map(|surveyed| surveyed.traps)
}

pub fn survey(
    dataset: &Dataset,
    readers: &[Reader],
    overrides: CacheOverrides,
) -> Result<Surveyed> {
    let geometry = &dataset.geometry;
    let mut found = Surveyed::default();
    // In few dimensions, several names mean the same reads.
    let names: &[&str] = match geometry.shape().len() {
        _ if geometry.nominal_bytes() == 0 || dataset.unchecked.is_some() => &[],
        _ if dataset.stored_share() == 0.0 => &[],
        0 => &[],
        1 => &["rows", "frames"],
        2 => &["rows", "columns"],
        _ => &["rows", "columns", "frames", "time-series"],
    };
    let is_dense = dataset.stored_share() == 1.0 && !dataset.unfiltered_edges;
    let all_fit = |cache: &CacheSettings| {
        geometry.chunk_count() <= cache.capacity(geometry.chunk_bytes())
            && geometry.hash_key(geometry.chunk_count() - 1) < cache.nslots
    };
    for name in names {
        let first_of_pattern = found.traps.len();
        let mut last = None::<(CacheSettings, Option<Trap>)>;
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
                None if all_fit(&config.cache) => None,
                None => found.judge(dataset, &config, name)?,
            };
            last = Some((config.cache, judged.clone()));
            let Some(mut trap) = judged else { continue };
            let alike = |other: &&mut Trap| {
                other.raw_reads.abs_diff(trap.raw_reads) <= trap.raw_reads / 1000
                    && other.causes == trap.causes
            };
            match found.traps[first_of_pattern..].iter_mut().find(alike) {
                Some(other) => other.readers.push(*reader),
                None => {
                    trap.readers.push(*reader);
                    found.traps.push(trap);
                }
            }
        }
    }
    found.skipped.dedup();
    Ok(found)
}

impl Surveyed {
    fn judge(&mut self, dataset: &Dataset, config: &Config, name: &str) -> Result<Option<Trap>> {
        let geometry = &dataset.geometry;
        let whole = Pattern::new(&PatternText::from_line(name, None), geometry.shape())?;
        let is_fetched_whole =
            dataset.filtered || config.cache.capacity(geometry.chunk_bytes()) > 0;
        if is_fetched_whole && estimate_visits(geometry, &whole)? <= geometry.chunk_count() {
            return Ok(None);
        }
        let (pattern, times) = shortened(whole, dataset, &config.cache)?;
        if estimate_visits(geometry, &pattern)? / pattern.selections() > limits::DISTINCT_CHUNKS / 8
        {
            self.skipped.push(name.into());
            return Ok(None);
        }
        let part = Part::of(&pattern, dataset, config, SIMULATED_VISITS)?;
        let explanation = explain(dataset, &part, config, false)?;
        let causes = explanation.causes.iter().map(|cause| cause.cause);
        let causes: Vec<_> = causes.filter(|cause| cause.is_about_the_cache()).collect();
        let (counts, fewest_reads) =
            (explanation.prediction.counts, explanation.fewest_reads.unwrap_or(0));
        let least = cost_of_chunks(fewest_reads, geometry.chunk_bytes());
        let is_trap = !causes.is_empty()
            && cost(&counts) >= least * TRAP_RATIO
            && (cost(&counts) - least) * times >= TRAP_WASTE;
        self.extrapolated |= is_trap && (part.scale().is_some() || times > 1.0);
        let scaled = |reads: u64| (reads as f64 * times).round() as u64;
        Ok(is_trap.then(|| Trap {
            pattern: name.into(),
            readers: Vec::new(),
            causes,
            selections_tried: counts.selections,
            selections: counts.selections,
            raw_reads: scaled(counts.raw_reads),
            fewest_reads: scaled(fewest_reads),
            slowdown: cost(&counts) / least,
        }))
    }
}

/// A read that flushes the cache many times over fares as one that does so twice. Gives a named
/// pattern with such reads, and how many times more stored chunks the whole one touches.
fn shortened(whole: Pattern, dataset: &Dataset, cache: &CacheSettings) -> Result<(Pattern, f64)> {
    let geometry = &dataset.geometry;
    let Some(Selection::Slab(spans)) = whole.sample(1)?.pop() else { return Ok((whole, 1.0)) };
    let along = |axis: &usize| spans[*axis].chunks_touched(geometry.chunk()[*axis]);
    let axis = (0..spans.len()).max_by_key(along).unwrap_or(0);
    let chunks = geometry.grid()[axis];
    let enough = cache.nslots.max(SIMULATED_VISITS).saturating_mul(2);
    if along(&axis) <= enough {
        return Ok((whole, 1.0));
    }
    let (kept, times) = match &dataset.stored {
        Stored::Known(sizes) if dataset.stored_share() < 1.0 => {
            let mut places: Vec<_> = sizes.keys().map(|it| geometry.cell_of(*it)[axis]).collect();
            places.sort_unstable();
            let wanted = enough.saturating_mul(geometry.chunk_count() / chunks) as usize;
            let kept = enough.max(places[wanted.min(places.len() - 1)] + 1);
            (kept, places.len() as f64 / places.partition_point(|place| *place < kept) as f64)
        }
        _ => (enough, chunks as f64 / enough as f64),
    };
    let mut indices: Vec<_> = whole.text().select.split(',').map(str::to_owned).collect();
    indices[axis] = format!(":{}", kept * geometry.chunk()[axis]);
    let text = PatternText { select: indices.join(","), ..whole.text().clone() };
    Ok((Pattern::new(&text, geometry.shape())?, times))
}
