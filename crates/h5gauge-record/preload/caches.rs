//! The chunk caches that this process has open, and their records. A dataset's handles share one.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::Id;
use crate::describe::Names;
use crate::format::{CHUNKED, Opened, put, tag};
use crate::log::Log;
use crate::selection::Selection;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handle {
    pub(crate) library: usize,
    pub(crate) id: Id,
}

/// What has happened to a dataset since it was last described. It is logged at the next read, so
/// a program that only polls adds nothing to the trace.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    Resized,
    Refreshed,
}

/// What logging a read or a write needs to know.
#[derive(Clone, Copy)]
pub(crate) struct ReadFacts {
    pub(crate) rank: usize,
    pub(crate) bypasses_cache: bool,
    pub(crate) change: Option<Change>,
    /// It has its `WRITER` record.
    pub(crate) is_writer: bool,
}

pub(crate) struct Outgrown;

struct Cache {
    /// What the trace calls it.
    number: u64,
    opened: Opened,
    facts: ReadFacts,
    handles: BTreeSet<Id>,
    reads: u64,
    /// False in a forked child until it first uses the dataset.
    announced: bool,
    /// If it came through a fork: the parent's number in each trace.
    parents: Vec<u64>,
    /// The tags logged by `note_once`, as bits.
    noted: u64,
    /// For a writer: its library, and its file's name as the program gave it.
    file: (usize, Vec<u8>),
}

impl Cache {
    fn new(number: u64, opened: Opened, handles: BTreeSet<Id>) -> Self {
        let [nslots, nbytes, _] = opened.cache;
        let chunk_bytes =
            opened.chunk.iter().copied().fold(opened.element_bytes, u64::saturating_mul);
        let is_oversize = chunk_bytes > nbytes || nslots == 0;
        let facts = ReadFacts {
            rank: opened.shape.len(),
            bypasses_cache: opened.layout != CHUNKED || (is_oversize && !opened.filtered),
            change: None,
            is_writer: false,
        };
        Self {
            number,
            opened,
            facts,
            handles,
            reads: 0,
            announced: false,
            parents: Vec::new(),
            noted: 0,
            file: (0, Vec::new()),
        }
    }
}

/// The trace of each `h5gauge record` around the program.
#[derive(Default)]
struct Traces {
    logs: Vec<Log>,
    record: Vec<u8>,
}

impl Traces {
    #[cold]
    fn announce(&mut self, cache: &mut Cache) {
        cache.announced = true;
        for (nth, log) in self.logs.iter_mut().enumerate() {
            cache.opened.parent[0] = cache.parents.get(nth).copied().unwrap_or(0);
            self.record.clear();
            put(&mut self.record, &[tag::OPEN, cache.number]);
            cache.opened.encode(&mut self.record);
            log.append(&self.record);
        }
    }

    /// Logs a record, after the cache's opening if that is not in this process's log yet.
    #[inline]
    fn append_with(&mut self, cache: &mut Cache, tag: u64, body: impl FnOnce(&mut Vec<u8>)) {
        if !cache.announced {
            self.announce(cache);
        }
        self.record.clear();
        put(&mut self.record, &[tag, cache.number]);
        body(&mut self.record);
        self.logs.iter_mut().for_each(|log| log.append(&self.record));
    }

    #[inline]
    fn append<const N: usize>(&mut self, cache: &mut Cache, tag: u64, parts: [&[u64]; N]) {
        self.record.clear();
        let numbers: usize = parts.iter().map(|part| part.len()).sum();
        match self.record.try_reserve(10 * (numbers + 2)) {
            Ok(()) => {
                self.append_with(cache, tag, |record| parts.iter().for_each(|it| put(record, it)))
            }
            Err(_) => self.logs.iter_mut().for_each(Log::give_up),
        }
    }
}

#[derive(Default)]
pub(crate) struct Caches {
    /// By the number that each had first, which the other maps hold.
    open: BTreeMap<u64, Cache>,
    by_handle: BTreeMap<Handle, u64>,
    /// By library and names. Anonymous datasets have no name to be alike by.
    by_names: BTreeMap<(usize, Names), u64>,
    /// Those that have been written to or resized since they were last flushed.
    unflushed: BTreeSet<u64>,
    numbered: u64,
    traces: Traces,
}

impl Caches {
    pub(crate) fn add_trace(&mut self, log: Log) {
        self.traces.logs.push(log);
    }

    #[inline]
    pub(crate) fn is_recording(&self) -> bool {
        !self.traces.logs.is_empty()
    }

    pub(crate) fn give_up(&mut self) {
        self.traces.logs.iter_mut().for_each(Log::give_up);
    }

    /// The child has its parent's caches, with their contents, and needs logs of its own.
    pub(crate) fn forked(&mut self) {
        let parents: Vec<u64> = self.traces.logs.iter().map(Log::process).collect();
        for cache in self.open.values_mut().filter(|cache| cache.announced) {
            cache.parents.clone_from(&parents);
            cache.opened.parent = [0, cache.number, cache.reads];
            (cache.announced, cache.reads, cache.noted) = (false, 0, 0);
            cache.facts.is_writer = false;
        }
        self.unflushed.clear();
        self.traces.logs.iter_mut().for_each(Log::start_again);
    }

    fn next_number(&mut self) -> u64 {
        self.numbered += 1;
        self.numbered - 1
    }

    #[inline]
    fn of(&mut self, handle: Handle) -> Option<(&mut Cache, &mut Traces)> {
        Some((self.open.get_mut(self.by_handle.get(&handle)?)?, &mut self.traces))
    }

    #[inline]
    pub(crate) fn facts(&mut self, handle: Handle) -> Option<ReadFacts> {
        self.of(handle).map(|(cache, _)| cache.facts)
    }

    pub(crate) fn any_handle_to(&self, library: usize, names: Names) -> Option<Handle> {
        let cache = self.open.get(self.by_names.get(&(library, names))?)?;
        Some(Handle { library, id: *cache.handles.first()? })
    }

    /// For a new dataset. One that had its name may have been deleted, and still be open.
    pub(crate) fn free_name(&mut self, library: usize, names: Names) {
        self.by_names.remove(&(library, names));
    }

    pub(crate) fn opened(&mut self, handle: Handle, opened: Opened) {
        // A library that was shut down and started again gives out the same ids.
        self.closed(handle);
        let names = (handle.library, Names::of(&opened));
        let key = self.by_names.get(&names).copied().unwrap_or_else(|| self.next_number());
        if !opened.dataset.is_empty() {
            self.by_names.insert(names, key);
        }
        self.by_handle.insert(handle, key);
        let cache = self.open.entry(key).or_insert_with(|| {
            let mut cache = Cache::new(key, opened, BTreeSet::new());
            self.traces.announce(&mut cache);
            cache
        });
        cache.handles.insert(handle.id);
    }

    pub(crate) fn closed(&mut self, handle: Handle) {
        let Some(key) = self.by_handle.remove(&handle) else { return };
        let Some(cache) = self.open.get_mut(&key) else { return };
        cache.handles.remove(&handle.id);
        if cache.handles.is_empty() {
            if cache.announced {
                self.traces.append(cache, tag::CLOSE, []);
            }
            let names = (handle.library, Names::of(&cache.opened));
            if self.by_names.get(&names) == Some(&key) {
                self.by_names.remove(&names);
            }
            self.unflushed.remove(&key);
            self.open.remove(&key);
        }
    }

    /// Logs a read or a write, unless it lies outside the dataset as last described.
    #[inline]
    pub(crate) fn select(
        &mut self,
        handle: Handle,
        selection: &Selection<'_>,
        written_from: Option<u64>,
    ) -> Result<(), Outgrown> {
        let Some((cache, traces)) = self.of(handle) else { return Ok(()) };
        if selection.far_corner.iter().zip(&cache.opened.shape).any(|(at, length)| at >= length) {
            return Err(Outgrown);
        }
        match written_from {
            None => traces.append(cache, selection.tag, [selection.numbers]),
            Some(from) => {
                traces.append(cache, tag::WRITTEN, [&[from, selection.tag], selection.numbers])
            }
        }
        cache.reads += u64::from(written_from.is_none());
        Ok(())
    }

    pub(crate) fn select_stored_chunk(&mut self, handle: Handle, origin: &[u64], is_write: bool) {
        let Some((cache, traces)) = self.of(handle) else { return };
        let axes = origin.iter().zip(&cache.opened.chunk).zip(&cache.opened.shape);
        let spans =
            axes.flat_map(|((at, chunk), length)| [*at, length.saturating_sub(*at).min(*chunk)]);
        let numbers: Vec<u64> = spans.collect();
        match is_write {
            true => traces.append(cache, tag::WRITTEN, [&[0, tag::STORED_CHUNK], &numbers]),
            false => traces.append(cache, tag::STORED_CHUNK, [&numbers]),
        }
    }

    pub(crate) fn make_writer(&mut self, handle: Handle, file_name: Vec<u8>, traits: u64) {
        let Some((cache, traces)) = self.of(handle) else { return };
        (cache.facts.is_writer, cache.file) = (true, (handle.library, file_name));
        traces.append(cache, tag::WRITER, [&[traits]]);
    }

    pub(crate) fn soiled(&mut self, handle: Handle) {
        self.unflushed.extend(self.by_handle.get(&handle));
    }

    pub(crate) fn has_unflushed(&self) -> bool {
        !self.unflushed.is_empty()
    }

    pub(crate) fn flushed(&mut self, handle: Handle) {
        let was_unflushed =
            self.by_handle.get(&handle).is_some_and(|key| self.unflushed.remove(key));
        if let Some((cache, traces)) = self.of(handle).filter(|_| was_unflushed) {
            traces.append(cache, tag::FLUSH, []);
        }
    }

    pub(crate) fn file_flushed(&mut self, file: &(usize, Vec<u8>)) {
        self.unflushed.retain(|key| {
            let in_file = self.open.get_mut(key).filter(|cache| cache.file == *file);
            in_file.map(|cache| self.traces.append(cache, tag::FLUSH, [])).is_none()
        });
    }

    /// One handle to each dataset that a library has open.
    pub(crate) fn handles(&self, library: usize) -> Vec<Handle> {
        let own = self.by_handle.iter().filter(|(handle, _)| handle.library == library);
        own.map(|(handle, key)| (*key, *handle)).collect::<BTreeMap<_, _>>().into_values().collect()
    }

    /// Logs a fact about a cache, the first time only.
    pub(crate) fn note_once(&mut self, handle: Handle, tag: u64) {
        let Some((cache, traces)) = self.of(handle) else { return };
        if cache.noted & 1 << tag == 0 {
            traces.append(cache, tag, []);
            cache.noted |= 1 << tag;
        }
    }

    pub(crate) fn changed(&mut self, handle: Handle, change: Change) {
        let Some((cache, _)) = self.of(handle) else { return };
        cache.facts.change = cache.facts.change.max(Some(change));
    }

    pub(crate) fn resized(&mut self, handle: Handle, shape: Vec<u64>) {
        let Some((cache, traces)) = self.of(handle) else { return };
        cache.facts.change = None;
        if shape.len() == cache.facts.rank {
            traces.append(cache, tag::RESIZE, [&shape]);
            cache.opened.shape = shape;
        }
    }

    /// The handles stay, and get a new cache.
    pub(crate) fn refreshed(&mut self, handle: Handle, described: Opened) {
        let number = self.next_number();
        let Some((cache, traces)) = self.of(handle) else { return };
        let Opened { file, dataset, setting, .. } = cache.opened.clone();
        let opened = Opened { file, dataset, setting, ..described };
        traces.append_with(cache, tag::REFRESH, |record| {
            put(record, &[number]);
            opened.encode(record);
        });
        let handles = std::mem::take(&mut cache.handles);
        *cache = Cache { announced: true, ..Cache::new(number, opened, handles) };
    }
}
