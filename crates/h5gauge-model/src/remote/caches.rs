//! Each client's cache: the ranges that it fetches for a read. The rules are those of
//! fsspec 2026.9, remfile 0.1.17 and HDF5 2.3.

use std::collections::VecDeque;
use std::ops::Range;

use lru::LruCache;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::client::{CacheKind, FSSPEC_MAX_BLOCKS, Settings};

const ROS3_CACHE_BYTES: u64 = 128 << 20;
const REMFILE_CACHE_BYTES: u64 = 1_000_000_000;
const REMFILE_LONGEST_FETCH: u64 = 100 << 20;
const REMFILE_GROWTH: f64 = 1.7;

/// Told of a stretch that is fetched, and of the length of each request for it.
pub(super) trait Fetcher: FnMut(Range<u64>, u64) {}

impl<F: FnMut(Range<u64>, u64)> Fetcher for F {}

/// One request for the whole stretch.
const AT_ONCE: u64 = u64::MAX;

pub(super) struct Cache {
    kind: CacheKind,
    block: u64,
    file_bytes: u64,
    is_paged: bool,
    /// What a cache of one window holds, or the start of the file where that is kept.
    window: Option<Range<u64>>,
    blocks: Blocks,
    runs: Runs,
}

impl Cache {
    pub(super) fn new(settings: &Settings, file_bytes: u64, is_paged: bool) -> Self {
        let kind = settings.cache;
        let (block, room) = match (kind, settings.block_bytes.max(1)) {
            (CacheKind::Ros3, block) => {
                (block.min(ROS3_CACHE_BYTES), (ROS3_CACHE_BYTES / block).saturating_sub(1))
            }
            (_, block) => (block, settings.max_blocks.unwrap_or(FSSPEC_MAX_BLOCKS)),
        };
        let blocks = Blocks::new(block, room, file_bytes);
        Self { kind, block, file_bytes, is_paged, window: None, blocks, runs: Runs::default() }
    }

    pub(super) fn held_bytes(&self) -> u64 {
        let window = self.window.as_ref().map_or(0, |window| window.end - window.start);
        let runs = (self.runs.held.len() as u64).saturating_mul(self.block);
        (window + self.blocks.held_bytes()).saturating_add(runs).min(self.file_bytes)
    }

    /// `read` is not empty, and lies within the file.
    #[inline]
    pub(super) fn read(&mut self, read: Range<u64>, fetch: &mut impl Fetcher) {
        match self.kind {
            CacheKind::None => fetch(read, AT_ONCE),
            CacheKind::Bytes => self.bytes(read, fetch),
            CacheKind::Readahead => self.readahead(read, fetch),
            CacheKind::Blockcache => self.blocks.read(read, fetch),
            CacheKind::First => self.first(read, fetch),
            CacheKind::Remfile => self.runs.read(read, self.block, self.file_bytes, fetch),
            CacheKind::Ros3 => self.ros3(read, fetch),
        }
    }

    fn ahead_of(&self, read: &Range<u64>) -> u64 {
        read.end.saturating_add(self.block).min(self.file_bytes)
    }

    fn readahead(&mut self, read: Range<u64>, fetch: &mut impl Fetcher) {
        let start = match &self.window {
            Some(held) if held.start <= read.start && read.end <= held.end => return,
            Some(held) if held.contains(&read.start) => held.end,
            _ => read.start,
        };
        fetch(self.window.insert(start..self.ahead_of(&read)).clone(), AT_ONCE);
    }

    fn bytes(&mut self, read: Range<u64>, fetch: &mut impl Fetcher) {
        let (block, ahead) = (self.block, self.ahead_of(&read));
        let (mut window, missing) = match self.window.clone() {
            Some(held) if held.start <= read.start && read.end < held.end => return,
            Some(held)
                if read.start < held.start
                    && held.end.checked_sub(read.end).is_some_and(|gap| gap <= block) =>
            {
                (read.start..held.end, read.start..held.start)
            }
            Some(held) if held.start <= read.start && read.end - held.end <= block => {
                (held.start..ahead, held.end..ahead)
            }
            _ => (read.start..ahead, read.start..ahead),
        };
        if !missing.is_empty() {
            fetch(missing, AT_ONCE);
        }
        let surplus = (window.end - window.start) / (block + 1);
        if surplus > 1 {
            window.start += surplus * block;
        }
        self.window = Some(window);
    }

    fn first(&mut self, read: Range<u64>, fetch: &mut impl Fetcher) {
        let head = self.block.min(self.file_bytes);
        if read.start >= head {
            fetch(read, AT_ONCE);
        } else if self.window.replace(0..head).is_none() {
            fetch(0..head.max(read.end), AT_ONCE);
        } else if read.end > head {
            fetch(head..read.end, AT_ONCE);
        }
    }

    /// It keeps the first block for good. In a paged file it leaves the rest to the page buffer.
    fn ros3(&mut self, read: Range<u64>, fetch: &mut impl Fetcher) {
        let head = self.block.min(self.file_bytes);
        if self.window.replace(0..head).is_none() {
            fetch(0..head, AT_ONCE);
        }
        if read.end <= head {
            return;
        }
        if self.is_paged || self.blocks.room == 0 {
            return fetch(read, AT_ONCE);
        }
        self.blocks.read(read.start.max(head)..read.end, fetch);
    }
}

/// Aligned blocks, a request each, of which the least recently used makes room.
pub(super) struct Blocks {
    bytes: u64,
    room: u64,
    file_bytes: u64,
    held: LruCache<u64, (), FxBuildHasher>,
    /// The block used last, which most reads fall in.
    newest: Range<u64>,
}

impl Blocks {
    pub(super) fn new(bytes: u64, room: u64, file_bytes: u64) -> Self {
        let held = LruCache::unbounded_with_hasher(FxBuildHasher);
        Self { bytes, room, file_bytes, held, newest: 0..0 }
    }

    pub(super) fn held_bytes(&self) -> u64 {
        (self.held.len() as u64).saturating_mul(self.bytes).min(self.file_bytes)
    }

    fn span(&self, blocks: Range<u64>) -> Range<u64> {
        blocks.start * self.bytes..blocks.end.saturating_mul(self.bytes).min(self.file_bytes)
    }

    #[inline]
    pub(super) fn read(&mut self, read: Range<u64>, fetch: &mut impl Fetcher) {
        if self.newest.start <= read.start && read.end <= self.newest.end {
            return;
        }
        let (mut first, end) = (read.start / self.bytes, read.end.div_ceil(self.bytes));
        // Once a read has filled the cache, all that follows misses, and only its end stays.
        if (end - first) / 2 > self.room {
            (first..first + self.room).for_each(|block| self.touch(block, fetch));
            fetch(self.span(first + self.room..end - self.room), self.bytes);
            first = end - self.room;
        }
        (first..end).for_each(|block| self.touch(block, fetch));
    }

    fn touch(&mut self, block: u64, fetch: &mut impl Fetcher) {
        self.newest = self.span(block..block + 1);
        if self.held.put(block, ()).is_none() {
            fetch(self.newest.clone(), self.bytes);
            if self.held.len() as u64 > self.room {
                self.held.pop_lru();
            }
        }
    }
}

/// remfile fetches runs of blocks, which grow while reads follow each other and else shrink.
#[derive(Default)]
struct Runs {
    held: FxHashSet<u64>,
    by_age: VecDeque<u64>,
    /// The block after the last one touched.
    next: Option<u64>,
    length: u64,
}

impl Runs {
    fn read(&mut self, read: Range<u64>, bytes: u64, file_bytes: u64, fetch: &mut impl Fetcher) {
        let (first, end) = (read.start / bytes, read.end.div_ceil(bytes));
        for block in first..end {
            let mut after = block + 1;
            if !self.held.contains(&block) {
                self.length = self.length_from(block, end - block, REMFILE_LONGEST_FETCH / bytes);
                after = block + self.length;
                fetch(block * bytes..after.saturating_mul(bytes).min(file_bytes), AT_ONCE);
                let fetched = block..after.min(file_bytes.div_ceil(bytes));
                self.held.extend(fetched.clone());
                self.by_age.extend(fetched);
            }
            self.next = Some(after);
        }
        let room = (REMFILE_CACHE_BYTES / bytes) as usize;
        if end - first > 1 && self.by_age.len() > room {
            self.by_age.drain(..room / 2).for_each(|old| _ = self.held.remove(&old));
        }
    }

    fn length_from(&self, block: u64, needed: u64, longest: u64) -> u64 {
        let last = self.length.max(1) as f64;
        let follows = self.next == Some(block);
        let guess = if follows { last * REMFILE_GROWTH } else { last / REMFILE_GROWTH };
        let wanted = ((guess + 0.5).round_ties_even() as u64).max(needed).min(longest.max(1));
        (1..wanted).find(|ahead| self.held.contains(&(block + ahead))).unwrap_or(wanted)
    }
}
