//! The requests that HDF5 sends to its file driver for a workload.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::cache::Cache;
use crate::direct::{Runs, SIEVE_BYTES, Sieve};
use crate::scale::Tally;
use crate::walk::{Listener, Visit, Walker};
use crate::{Config, Dataset, Flow, Layout, Rules, Step, Workload};

/// What a sequence of reads cost. Measuring and predicting both fill one in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub selections: u64,
    pub selected_bytes: u64,
    /// All requests for raw data.
    pub raw_reads: u64,
    /// The requests that match a stored chunk exactly.
    pub raw_chunk_reads: u64,
    pub raw_bytes: u64,
    pub raw_chunk_bytes: u64,
    /// Inferred: the uncompressed size of a chunk for each filtered chunk fetched.
    pub decoded_bytes: u64,
}

impl Counts {
    #[inline]
    pub fn add_selection(&mut self, bytes: u64) {
        self.selections += 1;
        self.selected_bytes = self.selected_bytes.saturating_add(bytes);
    }

    #[inline]
    pub fn add_requests(&mut self, requests: u64, bytes: u64) {
        self.raw_reads = self.raw_reads.saturating_add(requests);
        self.raw_bytes = self.raw_bytes.saturating_add(bytes);
    }

    #[inline]
    pub fn add_chunk(&mut self, stored_bytes: u64, decoded_bytes: u64) {
        self.add_requests(1, stored_bytes);
        self.raw_chunk_reads += 1;
        self.raw_chunk_bytes = self.raw_chunk_bytes.saturating_add(stored_bytes);
        self.decoded_bytes = self.decoded_bytes.saturating_add(decoded_bytes);
    }

    /// The bytes that pass through memory: decoded ones, or fetched ones if there is no filter.
    pub fn handled_bytes(&self) -> u64 {
        self.decoded_bytes.max(self.raw_bytes)
    }

    fn counters(&self) -> [u64; 6] {
        let Self { selected_bytes, raw_reads, raw_chunk_reads, raw_bytes, .. } = *self;
        let Self { raw_chunk_bytes, decoded_bytes, .. } = *self;
        [selected_bytes, raw_reads, raw_chunk_reads, raw_bytes, raw_chunk_bytes, decoded_bytes]
    }

    /// The counts of the whole, from these of its part.
    fn scaled(&self, tally: &Tally<'_, 6>) -> Self {
        let [selected, reads, chunk_reads, bytes, chunk_bytes, decoded] =
            tally.totals(self.counters());
        let stored = |count: f64| (count * tally.scale.density).round() as u64;
        Self {
            selections: tally.scale.selections,
            selected_bytes: selected.round() as u64,
            raw_reads: stored(reads),
            raw_chunk_reads: stored(chunk_reads),
            raw_bytes: stored(bytes * tally.scale.chunk_size),
            raw_chunk_bytes: stored(chunk_bytes * tally.scale.chunk_size),
            decoded_bytes: stored(decoded),
        }
    }
}

/// One request for raw data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// The index of the chunk, or 0 in a contiguous dataset.
    pub chunk: u64,
    /// From the start of the stored chunk.
    pub offset: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Prediction {
    pub counts: Counts,
    pub peak_cache_bytes: u64,
    /// The counts rest on a rule that differs between releases of HDF5.
    pub depends_on_release: bool,
    /// Why the counts cannot be trusted, if they cannot.
    pub unchecked: Option<String>,
}

/// Predicts the cost of a workload, and adds each request to `log` if there is one.
pub fn predict(
    dataset: &Dataset,
    workload: &dyn Workload,
    config: &Config,
    log: Option<&mut Vec<Request>>,
) -> Result<Prediction> {
    let mut walker = Walker::new(dataset, workload);
    let mut simulator = Simulator::new(&walker, config, Ideal::NOTHING);
    simulator.log = log;
    walker.play(&mut simulator)?;
    Ok(simulator.finish())
}

/// The obstacles that a simulation takes away.
#[derive(Clone, Copy)]
pub(crate) struct Ideal {
    pub(crate) stays_open: bool,
    pub(crate) never_collides: bool,
}

impl Ideal {
    pub(crate) const NOTHING: Self = Self { stays_open: false, never_collides: false };
}

pub(crate) struct Simulator<'a, 'log> {
    dataset: &'a Dataset,
    rules: Rules,
    stays_open: bool,
    plain_memory: bool,
    cache: Option<Cache>,
    sieve: Sieve,
    /// The counts as they were before an inherited read, to be put back after it.
    before_inherited: Option<Counts>,
    log: Option<&'log mut Vec<Request>>,
    pub(crate) counts: Counts,
    tally: Option<Tally<'a, 6>>,
    depends_on_release: bool,
    unchecked: Option<&'static str>,
}

impl<'a> Simulator<'a, '_> {
    pub(crate) fn new(walker: &Walker<'a>, config: &Config, ideal: Ideal) -> Self {
        let dataset = walker.dataset();
        let (settings, chunk_bytes) = (config.cache, dataset.geometry.chunk_bytes());
        let capacity = settings.capacity(chunk_bytes);
        let slots = (!ideal.never_collides).then_some(settings.nslots);
        let has_cache = dataset.is_cached_by(&settings);
        Self {
            dataset,
            rules: config.rules,
            stays_open: ideal.stays_open,
            plain_memory: walker.workload().fills_memory_plainly(),
            cache: has_cache.then(|| Cache::new(capacity, chunk_bytes, settings.w0, slots)),
            sieve: Sieve::default(),
            before_inherited: None,
            log: None,
            counts: Counts::default(),
            tally: walker.workload().scale().map(Tally::new),
            depends_on_release: false,
            unchecked: None,
        }
    }

    pub(crate) fn collided(&self) -> bool {
        self.cache.as_ref().is_some_and(|cache| cache.collisions > 0)
    }

    pub(crate) fn finish(self) -> Prediction {
        let peak_chunks = self.cache.map_or(0, |cache| cache.peak_len as u64);
        let counts = self.before_inherited.unwrap_or(self.counts);
        Prediction {
            counts: self.tally.map_or(counts, |tally| counts.scaled(&tally)),
            peak_cache_bytes: peak_chunks.saturating_mul(self.dataset.geometry.chunk_bytes()),
            depends_on_release: self.depends_on_release,
            unchecked: self.dataset.unchecked.clone().or(self.unchecked.map(str::to_owned)),
        }
    }

    #[inline]
    fn request(&mut self, visit: &Visit<'_>, offset: u64, bytes: u64) {
        if self.dataset.layout == Layout::Chunked && Some(bytes) == visit.chunk.stored {
            let decoded = if visit.chunk.decodes { self.dataset.geometry.chunk_bytes() } else { 0 };
            self.counts.add_chunk(bytes, decoded);
        } else {
            self.counts.add_requests(1, bytes);
        }
        if let (Some(log), None) = (&mut self.log, self.before_inherited) {
            log.push(Request { chunk: visit.chunk.index, offset, bytes });
        }
    }

    fn read_directly(&mut self, visit: &Visit<'_>) {
        let geometry = &self.dataset.geometry;
        let chunked = self.dataset.layout == Layout::Chunked;
        self.depends_on_release |= chunked;
        if !self.plain_memory {
            self.unchecked = Some("uncached reads that convert their type or scatter in memory");
        }
        let Some(runs) = visit.slab.and_then(|(spans, pieces)| Runs::of(geometry, spans, pieces))
        else {
            self.unchecked = Some("uncached reads of points, unions or blocked strides");
            return self.counts.add_requests(1, visit.bytes);
        };
        if runs.bytes <= SIEVE_BYTES && (!chunked || self.rules == Rules::Sieved) {
            // A contiguous dataset keeps its buffer between reads; a chunk starts with none.
            let mut sieve =
                if chunked { Sieve::default() } else { std::mem::take(&mut self.sieve) };
            sieve.read(&runs, geometry.chunk_bytes(), |offset, bytes| {
                self.request(visit, offset, bytes)
            });
            self.sieve = sieve;
        } else if self.log.is_some() || runs.count() == 1 {
            runs.offsets().for_each(|offset| self.request(visit, offset, runs.bytes));
        } else {
            self.counts.add_requests(runs.count(), visit.bytes);
        }
    }
}

impl Listener for Simulator<'_, '_> {
    #[inline]
    fn step(&mut self, step: Step<'_>) -> Flow {
        if let Some(counts) = self.before_inherited {
            (self.counts, self.before_inherited) = (counts, None);
        }
        match step {
            Step::Read(selection) => {
                if let Some(tally) = &mut self.tally {
                    tally.next_read(self.counts.counters());
                }
                let element_bytes = self.dataset.geometry.element_bytes();
                self.counts.add_selection(selection.elements().saturating_mul(element_bytes));
            }
            Step::Inherited(_) => self.before_inherited = Some(self.counts),
            Step::Reopen(_) if self.stays_open => {}
            Step::Reopen(_) | Step::NewProcess => {
                self.cache.iter_mut().for_each(Cache::clear);
                self.sieve = Sieve::default();
            }
        }
        Flow::Continue
    }

    #[inline]
    fn visit(&mut self, visit: &Visit<'_>) -> Result<()> {
        match (visit.chunk.stored, &mut self.cache) {
            (Some(bytes), Some(cache)) => {
                let hit = cache.read(visit.chunk, visit.bytes);
                if !hit {
                    self.request(visit, 0, bytes);
                }
            }
            (Some(bytes), None) if visit.chunk.decodes => self.request(visit, 0, bytes),
            (Some(_), None) if self.dataset.layout != Layout::Compact => self.read_directly(visit),
            (None, Some(cache)) if self.dataset.fills_missing => {
                self.depends_on_release = true;
                if self.rules == Rules::Classic {
                    cache.read(visit.chunk, visit.bytes);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Runs one simulation to its end.
pub(crate) fn simulate(
    walker: &mut Walker<'_>,
    config: &Config,
    ideal: Ideal,
) -> Result<Prediction> {
    let mut simulator = Simulator::new(walker, config, ideal);
    walker.play(&mut simulator)?;
    Ok(simulator.finish())
}
