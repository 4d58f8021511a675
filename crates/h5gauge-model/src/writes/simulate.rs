//! The requests that HDF5 sends to its file driver for a script. `docs/cache-model.md` has the rules.

use anyhow::Result;

use super::counts::Counts;
use super::ledger::{Ledger, Request};
use super::script::{Manner, Op, Script};
use crate::cache::{Cache, Usage};
use crate::direct::{Runs, SIEVE_BYTES, Sieve};
use crate::walk::{Chunk, Visit, Visitor};
use crate::{CacheSettings, Dataset, Flow, Geometry, Rules, Selection, Span};

#[derive(Clone, Debug, Default)]
pub struct Prediction {
    pub counts: Counts,
    pub is_extrapolated: bool,
    pub peak_cache_bytes: u64,
    /// The counts rest on a rule that differs between releases of HDF5.
    pub depends_on_release: bool,
    /// Why the counts cannot be trusted, if they cannot.
    pub unchecked: Option<String>,
    /// The first chunk that was written again after another had evicted it.
    pub(super) clash: Option<Clash>,
}

#[derive(Clone, Debug)]
pub(super) struct Clash {
    pub(super) origins: [Vec<u64>; 2],
    /// Only a resize can give two chunks one key.
    pub(super) share_a_key: bool,
}

/// The obstacles that a simulation keeps.
#[derive(Clone, Copy)]
pub(super) struct Obstacles {
    pub(super) bytes: bool,
    pub(super) slots: bool,
    pub(super) reopening: bool,
    pub(super) flushing: bool,
}

impl Obstacles {
    pub(super) const ALL: Self = Self { bytes: true, slots: true, reopening: true, flushing: true };
    pub(super) const NONE: Self =
        Self { bytes: false, slots: false, reopening: false, flushing: false };
}

/// Predicts all of a script, and adds each request to `log`.
pub fn predict(
    dataset: &Dataset,
    script: &dyn Script,
    rules: Rules,
    log: &mut Vec<Request>,
) -> Result<Prediction> {
    Simulator::new(dataset, rules, Obstacles::ALL, Some(log)).play(script, u64::MAX)
}

/// The bytes of an entry that are yet to be read, and yet to be written.
#[derive(Clone, Copy)]
struct Remaining {
    unread: u64,
    unwritten: u64,
    of: u64,
}

impl Usage for Remaining {
    /// One count has run out, and the other has too or is untouched.
    #[inline]
    fn is_spent(&self) -> bool {
        let (less, more) = (self.unread.min(self.unwritten), self.unread.max(self.unwritten));
        less == 0 && (more == 0 || more == self.of)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    /// Of a part, so that the rest must be read back.
    Patch,
    Cover,
}

/// What the sieve buffer holds and has yet to write.
struct Window {
    chunk: u32,
    offset: u64,
    bytes: u64,
}

pub(super) struct Simulator<'a> {
    dataset: &'a Dataset,
    rules: Rules,
    obstacles: Obstacles,
    ledger: Ledger<'a>,
    shape: Vec<u64>,
    /// The width of each axis's field in a chunk's key.
    bits: Vec<u32>,
    settings: Option<CacheSettings>,
    cache: Option<Cache<Remaining>>,
    window: Option<Window>,
    /// Until the first write the library has no index, and a read goes nowhere near the cache.
    has_index: bool,
    plain_memory: bool,
    steps: u64,
    found: Prediction,
}

/// The places along each axis, shifted by the widths of the later axes and joined by exclusive or.
fn key(geometry: &Geometry, bits: &[u32], mut index: u64) -> u64 {
    let (mut key, mut shift) = (0, 0);
    for (chunks, bits) in geometry.grid().iter().zip(bits).rev() {
        key ^= (index % chunks).unbounded_shl(shift);
        (index, shift) = (index / chunks, shift + bits);
    }
    key
}

impl<'a> Simulator<'a> {
    pub(super) fn new(
        dataset: &'a Dataset,
        rules: Rules,
        obstacles: Obstacles,
        log: Option<&'a mut Vec<Request>>,
    ) -> Self {
        Self {
            dataset,
            rules,
            obstacles,
            ledger: Ledger::new(dataset, log),
            shape: Vec::new(),
            bits: vec![0; dataset.geometry.shape().len()],
            settings: None,
            cache: None,
            window: None,
            has_index: dataset.stored_share() > 0.0,
            plain_memory: true,
            steps: 0,
            found: Prediction { unchecked: dataset.unchecked.clone(), ..Prediction::default() },
        }
    }

    /// Past about `steps` steps, the second half of what has been played stands for the rest.
    pub(super) fn play(mut self, script: &dyn Script, steps: u64) -> Result<Prediction> {
        self.plain_memory = script.uses_memory_plainly();
        let (mut visitor, mut halfway) = (Visitor::new(self.dataset), None::<Counts>);
        script.replay(&mut |op| {
            let done = self.ledger.counts.writes;
            if matches!(op, Op::Write(..)) && self.steps >= steps / 2 && done >= 2 {
                let half = halfway.get_or_insert_with(|| self.ledger.settled());
                if self.steps >= steps && done >= 2 * half.writes {
                    self.found.is_extrapolated = true;
                    return Ok(Flow::Stop);
                }
            }
            self.apply(op, &mut visitor)?;
            self.ledger.op += 1;
            Ok(Flow::Continue)
        })?;
        self.close();
        let mut counts = self.ledger.counts;
        if let Some(half) = halfway.filter(|_| self.found.is_extrapolated) {
            let rest = script.writes().saturating_sub(counts.writes);
            counts = counts.continued(&half, rest as f64 / (counts.writes - half.writes) as f64);
        }
        // A chunk that shrinking drops may never reach the file.
        counts.fewest_writes = counts.fewest_writes.min(counts.raw_writes);
        Ok(Prediction { counts, ..self.found })
    }

    fn apply(&mut self, op: &Op, visitor: &mut Visitor<'_>) -> Result<()> {
        let counts = &mut self.ledger.counts;
        self.steps += 1;
        match op {
            Op::Open { after: Some(_), shape, .. } if !self.obstacles.reopening => {
                self.shape.clone_from(shape)
            }
            Op::Open { shape, cache, after } => {
                counts.reopenings += u64::from(after.is_some());
                self.close();
                self.ledger.process += u64::from(after.is_none());
                self.open(shape, *cache);
            }
            Op::Write(selection, manner) => {
                let element_bytes = self.dataset.geometry.element_bytes();
                let bytes = selection.elements().saturating_mul(element_bytes);
                counts.writes += 1;
                counts.selected_bytes = counts.selected_bytes.saturating_add(bytes);
                self.has_index |= bytes > 0;
                // The library takes a shorter way for a single element.
                let is_points = matches!(selection, Selection::Points(points) if points.len() > 1);
                let manner = if is_points { Manner::Piecemeal } else { *manner };
                visitor.each_visit(selection, |visit| {
                    self.write(visit, manner);
                    Ok(())
                })?;
                self.write_window();
            }
            Op::Read(selection) => {
                counts.reads += 1;
                visitor.each_visit(selection, |visit| {
                    self.read(visit);
                    Ok(())
                })?;
            }
            Op::Resize(shape) => {
                counts.resizes += 1;
                self.resize(shape, visitor)?;
            }
            Op::Flush if self.obstacles.flushing => {
                counts.flushes += 1;
                self.flush();
            }
            Op::Flush => {}
        }
        Ok(())
    }

    fn open(&mut self, shape: &[u64], settings: CacheSettings) {
        if self.settings.is_none() {
            self.ledger.first_shape = shape.into();
        }
        if self.settings.replace(settings) != Some(settings) {
            let of = self.dataset.geometry.chunk_bytes();
            let capacity = if self.obstacles.bytes { settings.capacity(of) } else { u64::MAX };
            let slots = Some(settings.nslots).filter(|slots| self.obstacles.slots && *slots > 0);
            let unused = Remaining { unread: of, unwritten: of, of };
            self.cache =
                (capacity > 0).then(|| Cache::counting(unused, capacity, settings.w0, slots));
        }
        self.shape = shape.into();
        self.set_bits(u64::div_ceil);
    }

    fn flush(&mut self) {
        self.ledger.flush(|id| self.cache.as_ref()?.position(id));
    }

    fn close(&mut self) {
        self.flush();
        if let Some(cache) = &mut self.cache {
            let peak = (cache.peak_len as u64).saturating_mul(self.dataset.geometry.chunk_bytes());
            self.found.peak_cache_bytes = self.found.peak_cache_bytes.max(peak);
            cache.clear();
        }
    }

    /// `count` gives the chunks along an axis from its length and theirs.
    fn set_bits(&mut self, count: fn(u64, u64) -> u64) {
        let geometry = &self.dataset.geometry;
        let axes = self.shape.iter().zip(geometry.chunk());
        let bits = axes.map(|(length, chunk)| count(*length, *chunk).next_power_of_two().ilog2());
        // Nothing is shifted past the first axis.
        if bits.clone().skip(1).eq(self.bits.iter().copied().skip(1)) {
            return;
        }
        let old = std::mem::replace(&mut self.bits, bits.collect());
        let Some(cache) = &mut self.cache else { return };
        let key_of = |bits: &[u32], id| key(geometry, bits, self.ledger.state(id).index);
        for id in cache.rehash(|id| key_of(&old, id), |id| key_of(&self.bits, id)) {
            self.ledger.write_if_dirty(id);
        }
    }

    fn resize(&mut self, shape: &[u64], visitor: &mut Visitor<'_>) -> Result<()> {
        if shape == self.shape {
            return Ok(());
        }
        let mut ends = std::mem::replace(&mut self.shape, shape.into());
        // Opening rounds this up. Rounded down, it can leave an axis too few bits.
        self.set_bits(|length, chunk| length / chunk);
        for (axis, (length, chunk)) in shape.iter().zip(self.dataset.geometry.chunk()).enumerate() {
            if *length < ends[axis] {
                let border = length / chunk * chunk;
                let mut spans: Vec<Span> = ends.iter().map(|end| Span::range(0, *end)).collect();
                spans[axis] = Span::range(border, ends[axis] - border);
                visitor.each_visit(&Selection::Slab(spans), |visit| {
                    self.cut(visit.chunk);
                    Ok(())
                })?;
                ends[axis] = border;
            }
        }
        Ok(())
    }

    /// Drops a chunk that now lies outside the shape, or fills the part of it that does.
    fn cut(&mut self, chunk: &Chunk) {
        self.meet(chunk);
        let geometry = &self.dataset.geometry;
        let origin = geometry.origin_of(chunk.index);
        let axes = self.shape.iter().zip(origin).zip(geometry.chunk());
        let inside = axes.map(|((length, at), chunk)| length.saturating_sub(at).min(*chunk));
        let inside = inside.product::<u64>() * geometry.element_bytes();
        if inside == 0 {
            self.forget(chunk.id);
            self.ledger.state_mut(chunk.id).is_stored = false;
        } else if self.exists(chunk.id) {
            self.ledger.note_written(chunk.id);
            self.handle_whole(chunk, geometry.chunk_bytes() - inside, Access::Patch);
        }
    }

    fn meet(&mut self, chunk: &Chunk) {
        self.ledger.meet(chunk);
        self.steps += 1;
    }

    /// Takes a chunk out of the cache, with whatever was written to it there.
    fn forget(&mut self, id: u32) {
        self.ledger.discard(id);
        self.cache.iter_mut().for_each(|cache| cache.remove(id));
    }

    fn is_cached(&self, id: u32) -> bool {
        self.cache.as_ref().is_some_and(|cache| cache.position(id).is_some())
    }

    fn exists(&self, id: u32) -> bool {
        self.ledger.state(id).is_stored || self.is_cached(id)
    }

    fn read(&mut self, visit: &Visit<'_>) {
        self.meet(visit.chunk);
        if !self.exists(visit.chunk.id) {
            let may_take_room =
                self.cache.is_some() && self.dataset.fills_missing && self.has_index;
            self.found.depends_on_release |= may_take_room;
            if !may_take_room || self.rules != Rules::Classic {
                return;
            }
        }
        match self.cache.is_some() || self.dataset.filtered {
            true => self.handle_whole(visit.chunk, visit.bytes, Access::Read),
            false => self.handle_runs(visit, false),
        }
    }

    fn write(&mut self, visit: &Visit<'_>, manner: Manner) {
        let (chunk, chunk_bytes) = (visit.chunk, self.dataset.geometry.chunk_bytes());
        self.meet(chunk);
        if self.ledger.note_written(chunk.id) && self.found.clash.is_none() {
            self.found.clash = self.clash(chunk);
        }
        let needs_fill = self.dataset.fills_missing && !self.ledger.state(chunk.id).is_stored;
        if manner == Manner::AsStored {
            self.forget(chunk.id);
            self.ledger.request(true, chunk.id, 0, chunk_bytes);
        } else if self.cache.is_some() || self.dataset.filtered || needs_fill {
            let covers = manner == Manner::Plain && visit.bytes == chunk_bytes;
            self.handle_whole(
                chunk,
                visit.bytes,
                if covers { Access::Cover } else { Access::Patch },
            );
        } else {
            self.handle_runs(visit, true);
        }
    }

    fn clash(&self, chunk: &Chunk) -> Option<Clash> {
        let geometry = &self.dataset.geometry;
        let other = self.ledger.state(chunk.id).ousted_by?;
        let pair = [chunk.index, self.ledger.state(other).index];
        let [one, other] = pair.map(|index| key(geometry, &self.bits, index));
        Some(Clash { origins: pair.map(|it| geometry.origin_of(it)), share_a_key: one == other })
    }

    /// Brings the whole chunk into memory, where it stays if there is a cache.
    fn handle_whole(&mut self, chunk: &Chunk, bytes: u64, access: Access) {
        let (geometry, id) = (&self.dataset.geometry, chunk.id);
        let mut keyed = *chunk;
        if !self.is_cached(id) {
            keyed.key = key(geometry, &self.bits, chunk.index);
            if access != Access::Cover && self.ledger.state(id).is_stored {
                self.ledger.request(false, id, 0, geometry.chunk_bytes());
            }
        }
        if let Some(cache) = &mut self.cache {
            let update = |it: &mut Remaining| {
                let count = if access == Access::Read { &mut it.unread } else { &mut it.unwritten };
                *count = count.saturating_sub(bytes);
            };
            cache.touch(&keyed, update, |evicted| {
                self.ledger.state_mut(evicted).ousted_by = Some(id);
                self.ledger.write_if_dirty(evicted);
            });
        }
        match (access, &self.cache) {
            (Access::Read, _) => {}
            (_, Some(_)) => self.ledger.soil(id),
            (_, None) => self.ledger.write_whole(id),
        }
    }

    /// An unfiltered chunk that the cache cannot hold is read and written where it lies.
    fn handle_runs(&mut self, visit: &Visit<'_>, is_write: bool) {
        let (geometry, id) = (&self.dataset.geometry, visit.chunk.id);
        self.found.depends_on_release = true;
        // The library fails to save the address of a chunk that needs no index, if it makes it here.
        if self.ledger.first_shape == geometry.chunk() && !self.ledger.state(id).is_stored {
            self.doubt("uncached writes to a lone chunk that is never filled, which HDF5 can lose");
        }
        if !self.plain_memory {
            self.doubt("uncached writes that convert their type or scatter in memory");
        }
        let Some(runs) = visit.slab.and_then(|(spans, pieces)| Runs::of(geometry, spans, pieces))
        else {
            self.doubt("uncached points, unions or blocked strides");
            return self.ledger.count(is_write, id, 1, visit.bytes);
        };
        if self.rules == Rules::Sieved && runs.bytes <= SIEVE_BYTES {
            Sieve::default().read(&runs, geometry.chunk_bytes(), |offset, bytes| {
                self.steps += 1;
                match is_write {
                    true => self.move_window(Window { chunk: id, offset, bytes }, runs.bytes),
                    false => self.ledger.request(false, id, offset, bytes),
                }
            });
        } else if self.ledger.log.is_some() {
            runs.offsets().for_each(|offset| self.ledger.request(is_write, id, offset, runs.bytes));
        } else {
            self.ledger.count(is_write, id, runs.count(), visit.bytes);
        }
    }

    /// `next` starts with a run of `run_bytes`, and the library reads what that does not cover.
    fn move_window(&mut self, next: Window, run_bytes: u64) {
        let end = self.dataset.geometry.chunk_bytes();
        let may_join = |last: &Window| {
            let follows = last.offset + last.bytes == end && next.offset == 0;
            let precedes = last.offset == 0 && next.offset + run_bytes == end;
            last.chunk != next.chunk
                && last.bytes + run_bytes <= SIEVE_BYTES
                && (follows || precedes)
        };
        if self.window.as_ref().is_some_and(may_join) {
            self.doubt("uncached writes that are joined if their chunks adjoin in the file");
        }
        self.write_window();
        if next.bytes > run_bytes {
            self.ledger.request(false, next.chunk, next.offset, next.bytes);
        }
        self.window = Some(next);
    }

    fn write_window(&mut self) {
        if let Some(Window { chunk, offset, bytes }) = self.window.take() {
            self.ledger.request(true, chunk, offset, bytes);
        }
    }

    fn doubt(&mut self, what: &str) {
        self.found.unchecked.get_or_insert_with(|| what.into());
    }
}
