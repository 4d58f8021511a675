//! All that the recorder knows about this process, behind one lock that survives `fork`.

use std::cell::UnsafeCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::caches::Caches;
use crate::file_objects::FileObjects;
use crate::files::Files;
use crate::format::{settings_variable, trace_variable};
use crate::library::Library;
use crate::log::Log;
use crate::meter::Meter;
use crate::route::Route;
use crate::settings::Settings;
use crate::system::pthread_atfork;

#[derive(Default)]
pub(crate) struct State {
    /// By the loader's handle.
    pub(crate) libraries: BTreeMap<usize, &'static Library>,
    /// By the addresses of the caller and of the hook.
    pub(crate) routes: BTreeMap<(usize, usize), Route>,
    pub(crate) files: Files,
    pub(crate) file_objects: FileObjects,
    pub(crate) caches: Caches,
    pub(crate) meters: Vec<Meter>,
    pub(crate) settings: Settings,
}

impl State {
    /// Takes its orders from each `h5gauge` that the program runs under, the outermost first.
    #[cold]
    fn new() -> Self {
        let mut state = Self::default();
        let path = |variable| std::env::var_os(variable).map(PathBuf::from);
        for depth in 0.. {
            let Some(trace) = path(trace_variable(depth)) else { break };
            let log = Log::new(trace.clone());
            match path(settings_variable(depth)) {
                Some(settings) => state.settings.add(&settings, log),
                None => {
                    state.caches.add_trace(log);
                    state.file_objects.add_trace(Log::new(trace.clone()));
                    state.meters.push(Meter::new(Log::new(trace)));
                }
            }
        }
        state
    }
}

/// A spin lock, because unlike a `Mutex` it can be held across `fork` and released on both sides.
struct Shared {
    locked: AtomicBool,
    state: UnsafeCell<Option<State>>,
}

// SAFETY: the state is touched only while `locked` is held.
unsafe impl Sync for Shared {}

static SHARED: Shared = Shared { locked: AtomicBool::new(false), state: UnsafeCell::new(None) };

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

/// `work` must not call HDF5, which may call a hook.
#[inline]
pub(crate) fn with<T>(work: impl FnOnce(&mut State) -> T) -> T {
    struct Unlock;
    impl Drop for Unlock {
        fn drop(&mut self) {
            unlock();
        }
    }
    prepare_once();
    lock();
    let _unlock = Unlock;
    // SAFETY: the lock is held, and `work` never calls back into this function.
    work(unsafe { &mut *SHARED.state.get() }.get_or_insert_with(State::new))
}

/// Not a `Once`, on which a child that was forked meanwhile would wait for ever.
#[inline]
fn prepare_once() {
    static PREPARED: AtomicBool = AtomicBool::new(false);
    if !PREPARED.load(Ordering::Relaxed) && !PREPARED.swap(true, Ordering::Relaxed) {
        pthread_atfork(lock, unlock, after_fork_in_child);
        std::panic::set_hook(Box::new(|_| {}));
    }
}

extern "C" fn after_fork_in_child() {
    unlock();
    with(|state| {
        state.caches.forked();
        state.meters.iter_mut().for_each(Meter::forked);
        state.file_objects.forked();
        state.settings.forked();
    });
}
