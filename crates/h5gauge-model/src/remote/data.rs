//! The reads that selections make under a driver that merges none, as h5py's for file objects.
//! The model of the chunk cache says when a chunk is fetched, and the library says from where.

use anyhow::Result;

use super::trail::{Purpose, Read, STEPS_PER_READ, Tracer};
use crate::cache::{Cache, grown};
use crate::direct::Runs;
use crate::walk::{Visit, Visitor};
use crate::{Config, Dataset, Flow, Layout, Reopen, Rules, Step, Workload};

/// A look-up in an index costs as much as this many reads of a trail.
const STEPS_PER_LOOKUP: u64 = STEPS_PER_READ / 2;

/// An open dataset. It tells the tracer of the metadata that it reads.
pub trait Library {
    /// The offset and the length of the stored chunk at `origin`, or of an unchunked dataset.
    fn locate(&mut self, origin: &[u64], tracer: &mut Tracer) -> Result<Option<(u64, u64)>>;

    fn reopen(&mut self, what: Reopen, tracer: &mut Tracer) -> Result<()>;
}

/// Ends a selection early, once the trail is long enough.
#[derive(Debug)]
struct Enough;

impl std::fmt::Display for Enough {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("the trail is long enough")
    }
}

impl std::error::Error for Enough {}

/// Selections that bypass the chunk cache must be slabs.
pub fn trace_reads(
    dataset: &Dataset,
    workload: &dyn Workload,
    config: &Config,
    library: &mut dyn Library,
    tracer: &mut Tracer,
) -> Result<()> {
    let (settings, geometry) = (config.cache, &dataset.geometry);
    let capacity = settings.capacity(geometry.chunk_bytes());
    let cache = (dataset.layout == Layout::Chunked && capacity > 0)
        .then(|| Cache::new(capacity, geometry.chunk_bytes(), settings.w0, Some(settings.nslots)));
    let mut reader = Reader {
        dataset,
        library,
        tracer,
        cache,
        caches_missing: dataset.fills_missing && config.rules == Rules::Classic,
        is_missing: Vec::new(),
        located: None,
        done: 0.0,
        share_of_a_byte: 0.0,
    };
    let (mut visitor, selections) = (Visitor::new(dataset), workload.selections() as f64);
    let played = workload.replay(&mut |step| {
        match step {
            Step::Read(selection) | Step::Inherited(selection) => {
                let bytes = selection.elements() as f64 * geometry.element_bytes() as f64;
                reader.share_of_a_byte = 1.0 / (bytes.max(1.0) * selections);
                visitor.each_visit(selection, |visit| reader.visit(visit))?;
                reader.advance((bytes == 0.0).into())?;
            }
            Step::Reopen(what) => reader.reopen(what)?,
            Step::NewProcess => reader.reopen(Reopen::File)?,
        }
        Ok(Flow::Continue)
    });
    played.or_else(|error| if error.is::<Enough>() { Ok(()) } else { Err(error) })
}

struct Reader<'a> {
    dataset: &'a Dataset,
    library: &'a mut dyn Library,
    tracer: &'a mut Tracer,
    cache: Option<Cache>,
    /// Chunks that were never written take room in the cache.
    caches_missing: bool,
    /// By the id of each chunk that has been looked up.
    is_missing: Vec<Option<bool>>,
    /// The library remembers the last chunk that it looked up.
    located: Option<(u64, Option<(u64, u64)>)>,
    /// The share of the workload.
    done: f64,
    share_of_a_byte: f64,
}

impl Reader<'_> {
    fn reopen(&mut self, what: Reopen) -> Result<()> {
        self.cache.iter_mut().for_each(Cache::clear);
        self.located = None;
        self.tracer.spend(4 * STEPS_PER_LOOKUP);
        self.library.reopen(what, self.tracer)
    }

    fn advance(&mut self, selected_bytes: u64) -> Result<()> {
        self.done += selected_bytes as f64 * self.share_of_a_byte;
        self.tracer.spend(1);
        // The sum of shares may fall just short of 1 at the end.
        match self.tracer.reach(self.done + self.share_of_a_byte / 2.0) {
            Flow::Continue => Ok(()),
            Flow::Stop => Err(Enough.into()),
        }
    }

    fn locate(&mut self, index: u64) -> Result<Option<(u64, u64)>> {
        if let Some((_, place)) = self.located.filter(|(last, _)| *last == index) {
            return Ok(place);
        }
        let place = self.library.locate(&self.dataset.geometry.origin_of(index), self.tracer)?;
        // The library answers for a missing chunk with an error, which is slow.
        self.tracer.spend(if place.is_some() { 0 } else { 4 * STEPS_PER_LOOKUP });
        self.located = Some((index, place));
        Ok(place)
    }

    fn is_cached(&mut self, visit: &Visit<'_>) -> Result<bool> {
        let is_missing = match *grown(&mut self.is_missing, visit.chunk.id, None) {
            Some(known) => known,
            None => self.locate(visit.chunk.index)?.is_none(),
        };
        self.is_missing[visit.chunk.id as usize] = Some(is_missing);
        let cache = self.cache.as_mut().filter(|_| !is_missing || self.caches_missing);
        Ok(cache.is_some_and(|cache| cache.read(visit.chunk, visit.bytes)))
    }

    fn visit(&mut self, visit: &Visit<'_>) -> Result<()> {
        let place = if self.is_cached(visit)? { None } else { self.locate(visit.chunk.index)? };
        let Some((start, stored_bytes)) = place else { return self.advance(visit.bytes) };
        let data = |offset, bytes| Read { offset: start + offset, bytes, purpose: Purpose::Data };
        let runs = visit.slab.filter(|_| self.cache.is_none() && !visit.chunk.decodes);
        match runs.and_then(|(spans, pieces)| Runs::of(&self.dataset.geometry, spans, pieces)) {
            Some(runs) => {
                let mut next = runs.first_from(0);
                while let Some(offset) = next {
                    self.tracer.add(data(offset, runs.bytes));
                    self.advance(runs.bytes)?;
                    next = runs.first_from(offset + 1);
                }
                Ok(())
            }
            None => {
                self.tracer.add(data(0, stored_bytes));
                self.advance(visit.bytes)
            }
        }
    }
}
