//! Finds where a call would have gone without us.
//!
//! The loader bound the caller's other HDF5 functions to some library, perhaps long before another
//! was loaded, and a hooked one belongs with them. But after a tail call, or a call through a
//! pointer, the return address is not that of the object whose import was used.

use std::ffi::c_void;
use std::sync::atomic::Ordering;

use crate::api::{FIRST_REAL_ID, Id};
use crate::elf::{self, Object};
use crate::hooks::{Function, Hook};
use crate::library::{Library, object_at, symbol};
use crate::state;
use crate::system::RTLD_NEXT;

#[derive(Clone, Copy)]
pub(crate) struct Target {
    /// In the library, or in another tool that wraps it.
    pub(crate) function: Function,
    pub(crate) library: Option<&'static Library>,
}

/// A place that calls a hook, and where its calls go. It is never freed.
pub(crate) struct Site {
    caller: usize,
    target: Target,
}

#[derive(Clone)]
pub(crate) enum Route {
    Certain(&'static Site),
    /// The likeliest first. The list holds until another object is loaded.
    OneOf {
        targets: Vec<Target>,
        loads: u64,
    },
}

#[inline]
pub(crate) fn target(caller: usize, hook: &'static Hook, id: Id) -> Option<Target> {
    // SAFETY: the pointer is null, or was stored below from a reference that lasts for ever.
    let last = unsafe { hook.last_site.load(Ordering::Acquire).as_ref() };
    if let Some(last) = last.filter(|last| last.caller == caller) {
        return Some(last.target);
    }
    let site = (caller, std::ptr::from_ref(hook).addr());
    let is_current = |route: &&Route| match route {
        Route::Certain(_) => true,
        Route::OneOf { loads, .. } => *loads == elf::loads(),
    };
    let known = state::with(|state| state.routes.get(&site).filter(is_current).cloned());
    let route = known.unwrap_or_else(|| {
        let route = find(caller, hook);
        state::with(|state| state.routes.insert(site, route.clone()));
        route
    });
    match route {
        Route::Certain(site) => {
            hook.last_site.store(std::ptr::from_ref(site).cast_mut(), Ordering::Release);
            Some(site.target)
        }
        Route::OneOf { targets, .. } => {
            let can_tell = targets.len() > 1 && id >= FIRST_REAL_ID;
            let holds_id =
                |target: &&Target| can_tell && target.library.is_some_and(|it| it.holds(id));
            targets.iter().find(holds_id).or(targets.first()).copied()
        }
    }
}

#[cold]
fn find(caller: usize, hook: &Hook) -> Route {
    let loads = elf::loads();
    let calling =
        elf::filter_map(|object| object.holds(caller).then(|| Importer::of(object, hook))?);
    let likeliest_first = match calling.first() {
        Some(importer) => match importer.bound_target(hook) {
            Some(target) => return Route::Certain(Box::leak(Box::new(Site { caller, target }))),
            None => importer.targets_in_scope(hook).collect(),
        },
        None => Vec::new(),
    };
    let mut targets: Vec<Target> = Vec::new();
    for target in likeliest_first.into_iter().chain(targets_of_any_importer(hook)) {
        if !targets.iter().any(|other| other.is_same_as(&target)) {
            targets.push(target);
        }
    }
    Route::OneOf { targets, loads }
}

/// Those of the objects that can hide as callers, then the one that `dlsym` gives, then the rest.
fn targets_of_any_importer(hook: &Hook) -> impl Iterator<Item = Target> {
    let importers =
        elf::filter_map(|object| Some((Importer::of(object, hook)?, object.hands_on(hook.name))));
    let (mut likely, mut unlikely) = (Vec::new(), Vec::new());
    for (importer, hands_on) in importers {
        let targets = if hands_on { &mut likely } else { &mut unlikely };
        match importer.bound_target(hook) {
            Some(target) => targets.push(target),
            None => targets.extend(importer.targets_in_scope(hook)),
        }
    }
    likely.into_iter().chain(Target::in_scope(RTLD_NEXT, hook)).chain(unlikely)
}

/// A loaded object that imports a hooked function.
struct Importer {
    /// An address inside it.
    address: usize,
    /// The addresses in other objects that the loader has given it for HDF5's names.
    bindings: Vec<usize>,
}

impl Importer {
    fn of(object: &Object, hook: &Hook) -> Option<Self> {
        object.imports().find(|import| import.name == hook.name)?;
        let of_hdf5 = object.imports().filter(|import| import.name.to_bytes().starts_with(b"H5"));
        let bindings = of_hdf5.map(|import| import.value()).filter(|value| !object.holds(*value));
        Some(Self { address: object.address()?, bindings: bindings.collect() })
    }

    /// In the loader's order: the global scope, then the object's own dependencies, as in a wheel.
    fn targets_in_scope(&self, hook: &Hook) -> impl Iterator<Item = Target> {
        let scopes = [Some(RTLD_NEXT), object_at(self.address)];
        scopes.into_iter().flatten().filter_map(move |scope| Target::in_scope(scope, hook))
    }

    /// The target in the libhdf5 that the object is bound to, or that it is.
    fn bound_target(&self, hook: &Hook) -> Option<Target> {
        let library = self.bindings.iter().chain([&self.address]).copied().find_map(Library::at)?;
        let in_no_other_library = |target: &Target| {
            Library::at(target.function as usize).is_none_or(|it| it.handle == library.handle)
        };
        let found = self.targets_in_scope(hook).find(in_no_other_library);
        let function = found.or_else(|| Target::in_scope(library.handle as _, hook))?.function;
        Some(Target { function, library: Some(library) })
    }
}

impl Target {
    fn in_scope(scope: *mut c_void, hook: &Hook) -> Option<Self> {
        let address = symbol(scope, hook.name)?;
        // The main program's scope is the global one, where the search finds us.
        if object_at(address as usize) == object_at(hook.name.as_ptr() as usize) {
            return None;
        }
        // SAFETY: on x86-64, a function that takes fewer integer arguments ignores the other registers.
        let function = unsafe { std::mem::transmute::<*mut c_void, Function>(address) };
        Some(Self { function, library: Library::in_scope(scope) })
    }

    fn is_same_as(&self, other: &Self) -> bool {
        let identity = |it: &Self| (it.function as usize, it.library.map(|library| library.handle));
        identity(self) == identity(other)
    }
}
