//! HDF5's raw-data chunk cache, for reads. `docs/cache-model.md` states the rules.
//!
//! The library scans its list for a victim. Here each place in the list has a fixed stamp, and a
//! hit swaps the tenants of two places, so the scan becomes a look-up in an ordered map.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::walk::Chunk;

const NONE: u32 = u32::MAX;

/// Which chunk last took each slot.
pub(crate) struct Slots {
    count: u64,
    /// Slots are numbered as they are first used, so that a table of millions costs nothing.
    numbers: FxHashMap<u64, u32>,
    slot_of_chunk: Vec<u32>,
    holders: Vec<u32>,
}

impl Slots {
    pub(crate) fn new(count: u64) -> Self {
        Self {
            count,
            numbers: FxHashMap::default(),
            slot_of_chunk: Vec::new(),
            holders: Vec::new(),
        }
    }

    /// Gives the chunk its slot, and returns the chunk that took the slot before.
    #[inline]
    pub(crate) fn take(&mut self, chunk: &Chunk) -> Option<u32> {
        let slot = match self.slot_of_chunk.get(chunk.id as usize) {
            Some(slot) if *slot != NONE => *slot,
            _ => self.assign(chunk),
        };
        let before = std::mem::replace(&mut self.holders[slot as usize], chunk.id);
        (before != NONE).then_some(before)
    }

    #[cold]
    fn assign(&mut self, chunk: &Chunk) -> u32 {
        let unused = self.holders.len() as u32;
        let slot = *self.numbers.entry(chunk.key % self.count).or_insert(unused);
        if slot == unused {
            self.holders.push(NONE);
        }
        *grown(&mut self.slot_of_chunk, chunk.id, NONE) = slot;
        slot
    }
}

/// The entry for chunk `id` in a table that grows as chunks are met.
#[inline]
pub(crate) fn grown<T: Clone>(table: &mut Vec<T>, id: u32, blank: T) -> &mut T {
    if table.len() <= id as usize {
        table.resize(id as usize + 1, blank);
    }
    &mut table[id as usize]
}

#[derive(Clone, Copy)]
struct Place {
    previous: u32,
    next: u32,
    /// Rises from the head to the tail.
    stamp: u64,
    tenant: u32,
    unread_bytes: u64,
}

pub(crate) struct Cache {
    capacity: usize,
    chunk_bytes: u64,
    w0: f64,
    /// `None` stands for a table in which no two chunks collide.
    slots: Option<Slots>,
    places: Vec<Place>,
    vacant: Vec<u32>,
    place_of_chunk: Vec<u32>,
    head: u32,
    tail: u32,
    len: usize,
    stamps: u64,
    /// The places whose tenant has been fully read, by stamp.
    fully_read: BTreeMap<u64, u32>,
    /// A place near the end of the window that w0 sets, and its distance from the head.
    cursor: Option<(u32, usize)>,
    pub(crate) peak_len: usize,
    pub(crate) collisions: u64,
}

impl Cache {
    pub(crate) fn new(capacity: u64, chunk_bytes: u64, w0: f64, nslots: Option<u64>) -> Self {
        Self {
            capacity: usize::try_from(capacity).unwrap_or(usize::MAX),
            chunk_bytes,
            w0,
            slots: nslots.map(Slots::new),
            places: Vec::new(),
            vacant: Vec::new(),
            place_of_chunk: Vec::new(),
            head: NONE,
            tail: NONE,
            len: 0,
            stamps: 0,
            fully_read: BTreeMap::new(),
            cursor: None,
            peak_len: 0,
            collisions: 0,
        }
    }

    /// Reads `bytes` of a chunk, and says whether it was in the cache.
    #[inline]
    pub(crate) fn read(&mut self, chunk: &Chunk, bytes: u64) -> bool {
        let found = self.find(chunk.id);
        let place = match found {
            Some(place) => self.promote(place),
            None => self.insert(chunk),
        };
        let entry = &mut self.places[place as usize];
        if entry.unread_bytes > 0 {
            entry.unread_bytes = entry.unread_bytes.saturating_sub(bytes);
            if entry.unread_bytes == 0 {
                self.fully_read.insert(entry.stamp, place);
            }
        }
        found.is_some()
    }

    pub(crate) fn clear(&mut self) {
        while self.head != NONE {
            self.evict(self.head);
        }
    }

    #[inline]
    fn find(&self, id: u32) -> Option<u32> {
        self.place_of_chunk.get(id as usize).copied().filter(|place| *place != NONE)
    }

    /// A hit moves its entry one place toward the tail, not to the end.
    #[inline]
    fn promote(&mut self, from: u32) -> u32 {
        let hit = self.places[from as usize];
        if hit.next == NONE {
            return from;
        }
        let (to, passed) = (hit.next, self.places[hit.next as usize]);
        self.places[from as usize] =
            Place { tenant: passed.tenant, unread_bytes: passed.unread_bytes, ..hit };
        self.places[to as usize] =
            Place { tenant: hit.tenant, unread_bytes: hit.unread_bytes, ..passed };
        self.place_of_chunk[passed.tenant as usize] = from;
        self.place_of_chunk[hit.tenant as usize] = to;
        let (left, entered) = match (hit.unread_bytes, passed.unread_bytes) {
            (0, 1..) => (hit.stamp, (passed.stamp, to)),
            (1.., 0) => (passed.stamp, (hit.stamp, from)),
            _ => return to,
        };
        self.fully_read.remove(&left);
        self.fully_read.insert(entered.0, entered.1);
        to
    }

    #[inline]
    fn insert(&mut self, chunk: &Chunk) -> u32 {
        let holder = self.slots.as_mut().and_then(|slots| slots.take(chunk));
        if let Some(place) = holder.and_then(|holder| self.find(holder)) {
            self.collisions += 1;
            self.evict(place);
        }
        while self.len >= self.capacity {
            let Some(victim) = self.victim() else { break };
            self.evict(victim);
        }

        self.stamps += 1;
        let entry = Place {
            previous: self.tail,
            next: NONE,
            stamp: self.stamps,
            tenant: chunk.id,
            unread_bytes: self.chunk_bytes,
        };
        let place = self.vacant.pop().unwrap_or(self.places.len() as u32);
        *grown(&mut self.places, place, entry) = entry;
        *grown(&mut self.place_of_chunk, chunk.id, NONE) = place;
        match self.tail {
            NONE => self.head = place,
            tail => self.places[tail as usize].next = place,
        }
        self.tail = place;
        self.len += 1;
        self.peak_len = self.peak_len.max(self.len);
        place
    }

    /// The first fully read entry in the window, or else the head. At w0 = 1 there is no "or else".
    #[inline]
    fn victim(&mut self) -> Option<u32> {
        let first_read = self.fully_read.first_key_value().map(|(stamp, place)| (*stamp, *place));
        if self.w0 >= 1.0 {
            return first_read.map(|(_, place)| place);
        }
        match first_read {
            Some((stamp, place)) if place == self.head || stamp <= self.window_end() => Some(place),
            _ => Some(self.head),
        }
    }

    /// The stamp of the last place in the window. The list is full whenever this is asked, so the
    /// cursor has only a step or two to go.
    fn window_end(&mut self) -> u64 {
        let wanted = ((self.len as f64 * self.w0) as usize).min(self.len - 1);
        let (mut place, mut rank) = self.cursor.unwrap_or((self.head, 0));
        while rank < wanted {
            (place, rank) = (self.places[place as usize].next, rank + 1);
        }
        while rank > wanted {
            (place, rank) = (self.places[place as usize].previous, rank - 1);
        }
        self.cursor = Some((place, rank));
        self.places[place as usize].stamp
    }

    #[inline]
    fn evict(&mut self, place: u32) {
        let entry = self.places[place as usize];
        if let Some((at, rank)) = self.cursor {
            if at == place {
                self.cursor = rank.checked_sub(1).map(|rank| (entry.previous, rank));
            } else if entry.stamp < self.places[at as usize].stamp {
                self.cursor = Some((at, rank - 1));
            }
        }
        match entry.previous {
            NONE => self.head = entry.next,
            previous => self.places[previous as usize].next = entry.next,
        }
        match entry.next {
            NONE => self.tail = entry.previous,
            next => self.places[next as usize].previous = entry.previous,
        }
        if entry.unread_bytes == 0 {
            self.fully_read.remove(&entry.stamp);
        }
        self.place_of_chunk[entry.tenant as usize] = NONE;
        self.vacant.push(place);
        self.len -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chunks that miss when each `(chunk, bytes)` is read from chunks of 10 bytes.
    fn misses(mut cache: Cache, reads: &[(u32, u64)]) -> Vec<u32> {
        let chunk = |id: u32| Chunk {
            id,
            index: id.into(),
            key: id.into(),
            stored: Some(10),
            decodes: true,
        };
        reads
            .iter()
            .filter(|(id, bytes)| !cache.read(&chunk(*id), *bytes))
            .map(|(id, _)| *id)
            .collect()
    }

    #[test]
    fn a_hit_moves_one_place_so_lru_would_read_less() {
        let reads = [0, 1, 2, 0, 3, 4, 0].map(|id| (id, 1));
        assert_eq!(misses(Cache::new(3, 10, 0.0, None), &reads), [0, 1, 2, 3, 4, 0]);
    }

    #[test]
    fn a_taken_slot_evicts_although_bytes_are_free() {
        let reads = [0, 1, 5, 1, 0].map(|id| (id, 1));
        assert_eq!(misses(Cache::new(100, 10, 0.75, Some(5)), &reads), [0, 1, 5, 0]);
    }

    #[test]
    fn a_fully_read_chunk_goes_first_only_inside_the_window() {
        let reads = [(0, 1), (1, 1), (2, 10), (3, 1), (0, 1)];
        assert_eq!(misses(Cache::new(3, 10, 0.75, None), &reads), [0, 1, 2, 3]);
        assert_eq!(misses(Cache::new(3, 10, 0.5, None), &reads), [0, 1, 2, 3, 0]);
    }

    #[test]
    fn at_w0_of_one_the_byte_limit_does_not_hold() {
        let reads = [0, 1, 2, 3, 0, 1, 2, 3].map(|id| (id, 1));
        assert_eq!(misses(Cache::new(1, 10, 1.0, None), &reads), [0, 1, 2, 3]);
    }
}
