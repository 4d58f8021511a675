//! A copy of libhdf5 in this process, which can hold several, and questions to the dynamic loader.

use std::ffi::{CStr, c_void};
use std::ptr::null;

use crate::api::{Api, Id};
use crate::state;
use crate::system::{RTLD_LAZY_NOLOAD, dladdr, dlerror, dlopen, dlsym};

/// Every release defines this, and tools that wrap HDF5's calls have no reason to.
const MARK: &CStr = c"H5get_libversion";

pub(crate) struct Library {
    /// The dynamic loader's handle, which tells libraries apart.
    pub(crate) handle: usize,
    /// `None` before HDF5 1.10, which lacks some of these. Its calls are only passed on.
    pub(crate) api: Option<Api>,
}

impl Library {
    /// The libhdf5 that holds `address`, if one does.
    pub(crate) fn at(address: usize) -> Option<&'static Self> {
        let handle = object_at(address)?;
        if object_at(symbol(handle, MARK)? as usize) != Some(handle) {
            return None;
        }
        let library = Self { handle: handle as usize, api: Api::load(|name| symbol(handle, name)) };
        Some(state::with(|state| {
            *state.libraries.entry(library.handle).or_insert_with(|| Box::leak(Box::new(library)))
        }))
    }

    /// The first libhdf5 that a search of `scope` finds.
    pub(crate) fn in_scope(scope: *mut c_void) -> Option<&'static Self> {
        Self::at(symbol(scope, MARK)? as usize)
    }

    pub(crate) fn holds(&self, id: Id) -> bool {
        match &self.api {
            Some(api) => (api.H5Iis_valid)(id) > 0,
            // Before 1.10 an id had 32 bits. Since then, its type lies in the top byte.
            None => id >> 56 == 0,
        }
    }
}

pub(crate) fn symbol(scope: *mut c_void, name: &CStr) -> Option<*mut c_void> {
    // SAFETY: the scope is a pseudo-handle or a handle that we never close, and the name ends in NUL.
    let address = unsafe { dlsym(scope, name.as_ptr()) };
    if address.is_null() {
        // The program must not find our failure in its next dlerror().
        dlerror();
    }
    (!address.is_null()).then_some(address)
}

/// A handle, never closed, to the loaded object that holds `address`.
pub(crate) fn object_at(address: usize) -> Option<*mut c_void> {
    let mut info = [null(); 4];
    // SAFETY: `info` has the size of a Dl_info, and NOLOAD runs no code of the named object.
    let handle =
        unsafe { (dladdr(address, &mut info) != 0).then(|| dlopen(info[0], RTLD_LAZY_NOLOAD)) };
    dlerror();
    handle.filter(|handle| !handle.is_null())
}
