//! What this process has open. Handles to one dataset share one cache, and so one *life*.

use std::cell::UnsafeCell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Once, OnceLock};

use crate::format::{Input, Opened, Override, SETTINGS_VARIABLE, put, tag};
use crate::library::{self, Id, Library};
use crate::log::Log;
use crate::system::pthread_atfork;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub(crate) library: usize,
    pub(crate) id: Id,
}

/// What logging a read needs to know.
#[derive(Clone, Copy)]
pub(crate) struct Reader {
    pub(crate) rank: usize,
    pub(crate) layout: u64,
    pub(crate) oversize_unfiltered: bool,
}

struct Life {
    library: usize,
    opened: Opened,
    reader: Reader,
    handles: Vec<Id>,
    reads: u64,
    /// False in a forked child until it first uses the dataset.
    announced: bool,
    /// The tags logged by `note_once`, as bits.
    noted: u64,
}

struct State {
    libraries: BTreeMap<usize, &'static Library>,
    handles: BTreeMap<Key, u64>,
    lives: BTreeMap<u64, Life>,
    next_life: u64,
    log: Log,
    record: Vec<u8>,
}

/// A spin lock, because unlike a `Mutex` it can be held across `fork` and released on both sides.
struct Shared {
    locked: AtomicBool,
    state: UnsafeCell<State>,
}

// SAFETY: the state is touched only while `locked` is held.
unsafe impl Sync for Shared {}

static SHARED: Shared = Shared {
    locked: AtomicBool::new(false),
    state: UnsafeCell::new(State {
        libraries: BTreeMap::new(),
        handles: BTreeMap::new(),
        lives: BTreeMap::new(),
        next_life: 0,
        log: Log::new(),
        record: Vec::new(),
    }),
};

#[inline]
extern "C" fn lock() {
    while SHARED.locked.swap(true, Ordering::Acquire) {
        std::thread::yield_now();
    }
}

#[inline]
extern "C" fn unlock() {
    SHARED.locked.store(false, Ordering::Release);
}

#[inline]
fn with<T>(work: impl FnOnce(&mut State) -> T) -> T {
    struct Unlock;
    impl Drop for Unlock {
        fn drop(&mut self) {
            unlock();
        }
    }
    lock();
    let _unlock = Unlock;
    // SAFETY: the lock is held, and `work` never calls back into this function.
    work(unsafe { &mut *SHARED.state.get() })
}

/// The child has its parent's caches, with their contents, and needs a log of its own.
extern "C" fn after_fork_in_child() {
    unlock();
    with(|state| {
        for (number, life) in state.lives.iter_mut().filter(|(_, life)| life.announced) {
            life.opened.parent = [state.log.process(), *number, life.reads];
            (life.announced, life.reads, life.noted) = (false, 0, 0);
        }
        state.log.start_again();
    });
}

#[inline]
pub(crate) fn library_of(caller: usize) -> Option<&'static Library> {
    with(|state| state.libraries.get(&caller).copied()).or_else(|| {
        static START: Once = Once::new();
        START.call_once(|| {
            std::panic::set_hook(Box::new(|_| {}));
            pthread_atfork(lock, unlock, after_fork_in_child);
        });
        // After a tail call the return address is not the caller's. One library is then a safe guess.
        let library = library::find(caller)
            .map(|library| &*Box::leak(Box::new(library)))
            .or_else(only_library)?;
        with(|state| state.libraries.insert(caller, library));
        Some(library)
    })
}

fn only_library() -> Option<&'static Library> {
    with(|state| {
        let first = *state.libraries.values().next()?;
        state.libraries.values().all(|other| other.handle == first.handle).then_some(first)
    })
}

/// The settings of `h5gauge run`, or `None` under `h5gauge record`.
#[inline]
pub(crate) fn settings() -> Option<&'static [Override]> {
    static SETTINGS: OnceLock<Option<Vec<Override>>> = OnceLock::new();
    let parse = || {
        let hex = std::env::var(SETTINGS_VARIABLE).ok()?;
        let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
        let bytes: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect::<Option<_>>()?;
        let mut input = Input(&bytes);
        Some(std::iter::from_fn(|| Override::decode(&mut input)).collect())
    };
    SETTINGS.get_or_init(parse).as_deref()
}

impl State {
    fn life_of(&mut self, library: usize, opened: &Opened) -> Option<(&u64, &mut Life)> {
        let same = |life: &Life| {
            life.library == library
                && life.opened.dataset == opened.dataset
                && life.opened.file == opened.file
        };
        // Anonymous datasets have no name to be alike by.
        self.lives.iter_mut().find(|(_, life)| !opened.dataset.is_empty() && same(life))
    }

    /// Logs a record, after the life's opening if that is not in this process's log yet.
    #[inline]
    fn append(&mut self, number: u64, record: Option<(u64, &[u64])>) -> Option<&mut Life> {
        let life = self.lives.get_mut(&number)?;
        self.record.clear();
        if !std::mem::replace(&mut life.announced, true) {
            put(&mut self.record, &[tag::OPEN, number]);
            life.opened.encode(&mut self.record);
        }
        if let Some((tag, numbers)) = record {
            if self.record.try_reserve(10 * (numbers.len() + 2)).is_err() {
                self.log.give_up();
                return None;
            }
            put(&mut self.record, &[tag, number]);
            put(&mut self.record, numbers);
        }
        self.log.append(&self.record);
        Some(life)
    }
}

pub(crate) fn handles_to(library: usize, opened: &Opened) -> Vec<Key> {
    let ids = with(|state| state.life_of(library, opened).map(|(_, life)| life.handles.clone()));
    ids.into_iter().flatten().map(|id| Key { library, id }).collect()
}

pub(crate) fn opened(key: Key, opened: Opened) {
    with(|state| {
        if let Some((&number, life)) = state.life_of(key.library, &opened) {
            life.handles.push(key.id);
            state.handles.insert(key, number);
            return;
        }
        let chunk_bytes = opened
            .chunk
            .iter()
            .fold(opened.element_bytes, |bytes, length| bytes.saturating_mul(*length));
        let oversize_unfiltered =
            !opened.filtered && (chunk_bytes > opened.cache[1] || opened.cache[0] == 0);
        let reader =
            Reader { rank: opened.shape.len(), layout: opened.layout, oversize_unfiltered };
        let number = state.next_life;
        state.next_life += 1;
        let life = Life {
            library: key.library,
            opened,
            reader,
            handles: vec![key.id],
            reads: 0,
            announced: false,
            noted: 0,
        };
        state.lives.insert(number, life);
        state.handles.insert(key, number);
        state.append(number, None);
    });
}

pub(crate) fn closed(key: Key) {
    with(|state| {
        let number = state.handles.remove(&key)?;
        let life = state.lives.get_mut(&number)?;
        life.handles.retain(|id| *id != key.id);
        if life.handles.is_empty() {
            if life.announced {
                state.append(number, Some((tag::CLOSE, &[])));
            }
            state.lives.remove(&number);
        }
        Some(())
    });
}

#[inline]
pub(crate) fn reader_of(key: Key) -> Option<Reader> {
    with(|state| Some(state.lives.get(state.handles.get(&key)?)?.reader))
}

#[inline]
pub(crate) fn read(key: Key, tag: u64, numbers: &[u64]) {
    with(|state| {
        state.append(*state.handles.get(&key)?, Some((tag, numbers)))?.reads += 1;
        Some(())
    });
}

/// Logs a fact about a life, the first time only.
pub(crate) fn note_once(key: Key, tag: u64) {
    with(|state| {
        let number = *state.handles.get(&key)?;
        if state.lives.get(&number)?.noted & 1 << tag == 0 {
            state.append(number, Some((tag, &[])))?.noted |= 1 << tag;
        }
        Some(())
    });
}

pub(crate) fn give_up() {
    with(|state| state.log.give_up());
}
