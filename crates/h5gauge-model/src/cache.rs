//! HDF5's raw-data chunk cache. `docs/cache-model.md` states the rules.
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
    /// The chunks that `slot_of_chunk` has a slot for.
    assigned: Vec<u32>,
    holders: Vec<u32>,
}

impl Slots {
    pub(crate) fn new(count: u64) -> Self {
        Self {
            count,
            numbers: FxHashMap::default(),
            slot_of_chunk: Vec::new(),
            assigned: Vec::new(),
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
        self.assigned.push(chunk.id);
        slot
    }

    /// For when the keys have changed. `holders` gives the chunk in each slot that is taken.
    fn start_again(&mut self, holders: FxHashMap<u64, u32>) {
        self.assigned.drain(..).for_each(|id| self.slot_of_chunk[id as usize] = NONE);
        self.numbers = holders.keys().copied().zip(0..).collect();
        self.holders = holders.values().copied().collect();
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

/// What an entry remembers of the use that has been made of it.
pub(crate) trait Usage: Copy {
    /// Whether eviction prefers it.
    fn is_spent(&self) -> bool;
}

/// The bytes yet to be read, in a cache that sees no write.
#[derive(Clone, Copy)]
pub(crate) struct Unread(u64);

impl Usage for Unread {
    #[inline]
    fn is_spent(&self) -> bool {
        self.0 == 0
    }
}

#[derive(Clone, Copy)]
struct Place<U> {
    previous: u32,
    next: u32,
    /// Rises from the head to the tail.
    stamp: u64,
    tenant: u32,
    usage: U,
}

pub(crate) struct Cache<U = Unread> {
    capacity: usize,
    unused: U,
    w0: f64,
    /// `None` stands for a table in which no two chunks collide.
    slots: Option<Slots>,
    places: Vec<Place<U>>,
    vacant: Vec<u32>,
    place_of_chunk: Vec<u32>,
    head: u32,
    tail: u32,
    len: usize,
    stamps: u64,
    /// The places whose tenant is spent, by stamp.
    spent: BTreeMap<u64, u32>,
    /// A place near the end of the window that w0 sets, and its distance from the head.
    cursor: Option<(u32, usize)>,
    pub(crate) peak_len: usize,
    pub(crate) collisions: u64,
}

impl Cache {
    pub(crate) fn new(capacity: u64, chunk_bytes: u64, w0: f64, nslots: Option<u64>) -> Self {
        Self::counting(Unread(chunk_bytes), capacity, w0, nslots)
    }

    /// Reads `bytes` of a chunk, and says whether it was in the cache.
    #[inline]
    pub(crate) fn read(&mut self, chunk: &Chunk, bytes: u64) -> bool {
        self.touch(chunk, |unread| unread.0 = unread.0.saturating_sub(bytes), |_| {})
    }
}

impl<U: Usage> Cache<U> {
    /// Each entry starts as `unused`.
    pub(crate) fn counting(unused: U, capacity: u64, w0: f64, nslots: Option<u64>) -> Self {
        Self {
            capacity: usize::try_from(capacity).unwrap_or(usize::MAX),
            unused,
            w0,
            slots: nslots.map(Slots::new),
            places: Vec::new(),
            vacant: Vec::new(),
            place_of_chunk: Vec::new(),
            head: NONE,
            tail: NONE,
            len: 0,
            stamps: 0,
            spent: BTreeMap::new(),
            cursor: None,
            peak_len: 0,
            collisions: 0,
        }
    }

    /// Uses a chunk, and says whether it was in the cache. `evicted` is told of each that makes way.
    #[inline]
    pub(crate) fn touch(
        &mut self,
        chunk: &Chunk,
        update: impl FnOnce(&mut U),
        evicted: impl FnMut(u32),
    ) -> bool {
        let found = self.find(chunk.id);
        let place = match found {
            Some(place) => self.promote(place),
            None => self.insert(chunk, evicted),
        };
        let entry = &mut self.places[place as usize];
        let was_spent = entry.usage.is_spent();
        update(&mut entry.usage);
        match (was_spent, entry.usage.is_spent()) {
            (false, true) => _ = self.spent.insert(entry.stamp, place),
            (true, false) => _ = self.spent.remove(&entry.stamp),
            _ => {}
        }
        found.is_some()
    }

    /// A number that rises from the head of the list to its tail, if the chunk is there.
    #[inline]
    pub(crate) fn position(&self, id: u32) -> Option<u64> {
        self.find(id).map(|place| self.places[place as usize].stamp)
    }

    pub(crate) fn remove(&mut self, id: u32) {
        if let Some(place) = self.find(id) {
            self.evict(place);
        }
    }

    pub(crate) fn clear(&mut self) {
        while self.head != NONE {
            self.evict(self.head);
        }
    }

    /// Moves each entry from the slot of its `old` key to that of its `new` one, starting at the
    /// head. Returns the chunks that were displaced and found no other slot, which are evicted.
    pub(crate) fn rehash(
        &mut self,
        old: impl Fn(u32) -> u64,
        new: impl Fn(u32) -> u64,
    ) -> Vec<u32> {
        let Some(mut slots) = self.slots.take() else { return Vec::new() };
        let linked = |place: u32| (place != NONE).then(|| self.places[place as usize]);
        let tenants: Vec<u32> = std::iter::successors(linked(self.head), |it| linked(it.next))
            .map(|place| place.tenant)
            .collect();
        let mut holders: FxHashMap<u64, u32> =
            tenants.iter().map(|id| (old(*id) % slots.count, *id)).collect();
        let mut displaced_at = FxHashMap::default();
        for (turn, id) in tenants.into_iter().enumerate() {
            let [from, to] = [old(id), new(id)].map(|key| key % slots.count);
            if from != to {
                displaced_at.extend(holders.insert(to, id).map(|other| (other, turn)));
                if displaced_at.remove(&id).is_none() {
                    holders.remove(&from);
                }
            }
        }
        slots.start_again(holders);
        self.slots = Some(slots);
        let mut displaced: Vec<u32> = displaced_at.keys().copied().collect();
        displaced.sort_unstable_by_key(|id| displaced_at[id]);
        displaced.iter().for_each(|id| self.remove(*id));
        displaced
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
        self.places[from as usize] = Place { tenant: passed.tenant, usage: passed.usage, ..hit };
        self.places[to as usize] = Place { tenant: hit.tenant, usage: hit.usage, ..passed };
        self.place_of_chunk[passed.tenant as usize] = from;
        self.place_of_chunk[hit.tenant as usize] = to;
        let (left, entered) = match (hit.usage.is_spent(), passed.usage.is_spent()) {
            (true, false) => (hit.stamp, (passed.stamp, to)),
            (false, true) => (passed.stamp, (hit.stamp, from)),
            _ => return to,
        };
        self.spent.remove(&left);
        self.spent.insert(entered.0, entered.1);
        to
    }

    #[inline]
    fn insert(&mut self, chunk: &Chunk, mut evicted: impl FnMut(u32)) -> u32 {
        let holder = self.slots.as_mut().and_then(|slots| slots.take(chunk));
        if let Some(place) = holder.and_then(|holder| self.find(holder)) {
            self.collisions += 1;
            evicted(self.evict(place));
        }
        while self.len >= self.capacity {
            let Some(victim) = self.victim() else { break };
            evicted(self.evict(victim));
        }

        self.stamps += 1;
        let entry = Place {
            previous: self.tail,
            next: NONE,
            stamp: self.stamps,
            tenant: chunk.id,
            usage: self.unused,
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

    /// The first spent entry in the window, or else the head. At w0 = 1 there is no "or else".
    #[inline]
    fn victim(&mut self) -> Option<u32> {
        let first_spent = self.spent.first_key_value().map(|(stamp, place)| (*stamp, *place));
        if self.w0 >= 1.0 {
            return first_spent.map(|(_, place)| place);
        }
        match first_spent {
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

    /// Returns the tenant.
    #[inline]
    fn evict(&mut self, place: u32) -> u32 {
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
        if entry.usage.is_spent() {
            self.spent.remove(&entry.stamp);
        }
        self.place_of_chunk[entry.tenant as usize] = NONE;
        self.vacant.push(place);
        self.len -= 1;
        entry.tenant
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
