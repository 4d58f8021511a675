//! Which chunks are in the file and which are dirty, and the requests that this leads to.

use super::counts::Counts;
use crate::Dataset;
use crate::walk::Chunk;

/// One request for raw data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// The position of the operation that made it. The last close comes after them all.
    pub op: u64,
    pub is_write: bool,
    /// The chunk's index in the grid of the greatest shape.
    pub chunk: u64,
    /// Within the chunk, and before any filter.
    pub offset: u64,
    pub bytes: u64,
}

pub(super) struct State {
    pub(super) index: u64,
    pub(super) is_stored: bool,
    is_dirty: bool,
    /// It is in `Ledger::dirtied`.
    is_listed: bool,
    /// The last process that wrote to it, from 1.
    written_by: u64,
    /// The chunk for whose sake it last left the cache.
    pub(super) ousted_by: Option<u32>,
}

pub(super) struct Ledger<'a> {
    dataset: &'a Dataset,
    /// By the chunks' ids.
    states: Vec<State>,
    /// Those that have been dirty since the last flush.
    dirtied: Vec<u32>,
    dirty: u64,
    /// Of a dataset that was there before, the chunks inside this shape are taken as stored.
    pub(super) first_shape: Vec<u64>,
    pub(super) process: u64,
    pub(super) op: u64,
    pub(super) counts: Counts,
    pub(super) log: Option<&'a mut Vec<Request>>,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(dataset: &'a Dataset, log: Option<&'a mut Vec<Request>>) -> Self {
        Self {
            dataset,
            states: Vec::new(),
            dirtied: Vec::new(),
            dirty: 0,
            first_shape: Vec::new(),
            process: 0,
            op: 0,
            counts: Counts::default(),
            log,
        }
    }

    /// Chunks get their ids in the order in which they are met.
    #[inline]
    pub(super) fn meet(&mut self, chunk: &Chunk) {
        if chunk.id as usize == self.states.len() {
            let was_inside = || {
                let origin = self.dataset.geometry.origin_of(chunk.index);
                origin.iter().zip(&self.first_shape).all(|(at, length)| at < length)
            };
            self.states.push(State {
                index: chunk.index,
                is_stored: chunk.stored.is_some() && was_inside(),
                is_dirty: false,
                is_listed: false,
                written_by: 0,
                ousted_by: None,
            });
        }
    }

    pub(super) fn state(&self, id: u32) -> &State {
        &self.states[id as usize]
    }

    pub(super) fn state_mut(&mut self, id: u32) -> &mut State {
        &mut self.states[id as usize]
    }

    /// Says whether this process has written to the chunk before.
    pub(super) fn note_written(&mut self, id: u32) -> bool {
        let before = std::mem::replace(&mut self.states[id as usize].written_by, self.process);
        self.counts.fewest_writes += u64::from(before != self.process);
        before == self.process
    }

    pub(super) fn soil(&mut self, id: u32) {
        let state = &mut self.states[id as usize];
        self.dirty += u64::from(!std::mem::replace(&mut state.is_dirty, true));
        if !std::mem::replace(&mut state.is_listed, true) {
            self.dirtied.push(id);
        }
    }

    /// Makes the chunk clean with no request, and says whether it was dirty.
    pub(super) fn discard(&mut self, id: u32) -> bool {
        let was_dirty = std::mem::take(&mut self.states[id as usize].is_dirty);
        self.dirty -= u64::from(was_dirty);
        was_dirty
    }

    pub(super) fn write_if_dirty(&mut self, id: u32) {
        if self.discard(id) {
            self.write_whole(id);
        }
    }

    /// Writes the dirty chunks, in the order of their `position` in the cache.
    pub(super) fn flush(&mut self, position: impl Fn(u32) -> Option<u64>) {
        let mut dirtied = std::mem::take(&mut self.dirtied);
        if self.log.is_some() {
            dirtied.sort_unstable_by_key(|id| position(*id));
        }
        for id in dirtied.drain(..) {
            self.states[id as usize].is_listed = false;
            self.write_if_dirty(id);
        }
        self.dirtied = dirtied;
    }

    pub(super) fn write_whole(&mut self, id: u32) {
        let bytes = self.dataset.geometry.chunk_bytes();
        if self.dataset.filtered {
            self.counts.encoded_bytes = self.counts.encoded_bytes.saturating_add(bytes);
        }
        self.request(true, id, 0, bytes);
    }

    pub(super) fn request(&mut self, is_write: bool, id: u32, offset: u64, bytes: u64) {
        self.count(is_write, id, 1, bytes);
        let (op, chunk) = (self.op, self.state(id).index);
        if let Some(log) = &mut self.log {
            log.push(Request { op, is_write, chunk, offset, bytes });
        }
    }

    /// Some requests that the log does not get.
    pub(super) fn count(&mut self, is_write: bool, id: u32, requests: u64, bytes: u64) {
        self.states[id as usize].is_stored |= is_write;
        let Counts { raw_writes, written_bytes, raw_reads, read_bytes, .. } = &mut self.counts;
        let (count, total) =
            if is_write { (raw_writes, written_bytes) } else { (raw_reads, read_bytes) };
        (*count, *total) = (count.saturating_add(requests), total.saturating_add(bytes));
    }

    /// The counts as they would be if the dataset were closed now.
    pub(super) fn settled(&self) -> Counts {
        let mut counts = self.counts;
        counts.add_whole_writes(self.dirty, self.dataset);
        counts
    }
}
