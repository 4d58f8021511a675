//! The exported functions. Each makes the real call, and then hands it to its observer.

use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::api::{Api, Id};
use crate::caches::Handle;
use crate::system::__errno_location;
use crate::{observe, route, state};

/// Every hooked function takes at most six integer arguments, so one type can call them all.
/// A C++ callback may throw through any of them.
pub(crate) type Function = unsafe extern "C-unwind" fn(u64, u64, u64, u64, u64, u64) -> i64;

pub(crate) struct Hook {
    pub(crate) name: &'static CStr,
    /// The position of an argument that is an id, and so belongs to one library.
    pub(crate) id_at: usize,
    returns: Returns,
    observer: fn(&mut Call),
}

enum Returns {
    Id,
    /// An `int`, which leaves the upper half of the register undefined.
    Status,
}

/// A hook must know who called it, and only assembly can read the return address. Each one saves
/// its six argument registers and passes them on with that address and its `Hook`.
macro_rules! hooks {
    ($($name:ident(id at $id_at:literal) -> $returns:ident => $observer:path;)*) => {$(
        const _: () = {
            static HOOK: Hook = Hook {
                name: crate::api::c_name!($name),
                id_at: $id_at,
                returns: Returns::$returns,
                observer: $observer,
            };

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C-unwind" fn $name() {
                std::arch::naked_asm!(
                    ".cfi_startproc",
                    "sub rsp, 56",
                    ".cfi_adjust_cfa_offset 56",
                    "mov [rsp], rdi", "mov [rsp + 8], rsi", "mov [rsp + 16], rdx",
                    "mov [rsp + 24], rcx", "mov [rsp + 32], r8", "mov [rsp + 40], r9",
                    "mov rdi, rsp", "mov rsi, [rsp + 56]", "lea rdx, [rip + {hook}]",
                    "call {dispatch}",
                    "add rsp, 56",
                    ".cfi_adjust_cfa_offset -56",
                    "ret",
                    ".cfi_endproc",
                    hook = sym HOOK,
                    dispatch = sym dispatch,
                )
            }
        };
    )*};
}

hooks! {
    H5Fopen(id at 2) -> Id => observe::file_opened;
    H5Fcreate(id at 3) -> Id => observe::file_created;
    H5Dopen1(id at 0) -> Id => observe::opened_without_list;
    H5Dopen2(id at 0) -> Id => observe::opened_with_list;
    H5Oopen(id at 0) -> Id => observe::opened_with_list;
    H5Dread(id at 0) -> Status => observe::read;
    H5Dwrite(id at 0) -> Status => observe::written;
    H5Dset_extent(id at 0) -> Status => observe::resized;
    H5Dextend(id at 0) -> Status => observe::resized;
    H5Drefresh(id at 0) -> Status => observe::refreshed;
    H5Orefresh(id at 0) -> Status => observe::refreshed;
    H5Dclose(id at 0) -> Status => observe::released;
    H5Oclose(id at 0) -> Status => observe::released;
    H5Idec_ref(id at 0) -> Status => observe::released;
}

/// A call that the program made, and that succeeded.
pub(crate) struct Call {
    pub(crate) api: &'static Api,
    pub(crate) library: usize,
    pub(crate) arguments: [u64; 6],
    /// What the program will get.
    pub(crate) result: i64,
    function: Function,
}

impl Call {
    pub(crate) fn id(&self, position: usize) -> Id {
        self.arguments[position] as Id
    }

    pub(crate) fn handle(&self, id: Id) -> Handle {
        Handle { library: self.library, id }
    }

    /// Makes the program's call once more.
    ///
    /// # Safety
    /// The first call must have left its arguments valid, as an open does.
    pub(crate) unsafe fn repeat(&mut self) {
        let [a, b, c, d, e, f] = self.arguments;
        // SAFETY: the program has not got control back, so what it passed is as it was.
        self.result = unsafe { (self.function)(a, b, c, d, e, f) };
    }
}

unsafe extern "C-unwind" fn dispatch(
    arguments: &[u64; 6],
    caller: usize,
    hook: &'static Hook,
) -> i64 {
    // With no target, nothing in the process defines the function: the call could not have been made.
    let Some(target) = route::target(caller, hook, arguments[hook.id_at] as Id) else { return -1 };
    let [a, b, c, d, e, f] = *arguments;
    // SAFETY: this is the call that the program made, with its own arguments.
    let result = unsafe { (target.function)(a, b, c, d, e, f) };

    let succeeded = match hook.returns {
        Returns::Id => result >= 0,
        Returns::Status => result as i32 >= 0,
    };
    // Any further call would clear the error stack of a call that failed.
    let Some(library) = target.library.filter(|_| succeeded) else { return result };
    let Some(api) = &library.api else { return result };
    let mut call = Call {
        api,
        library: library.handle,
        arguments: *arguments,
        result,
        function: target.function,
    };
    // SAFETY: the C library gives each thread a valid errno.
    let errno = unsafe { *__errno_location() };
    if catch_unwind(AssertUnwindSafe(|| (hook.observer)(&mut call))).is_err() {
        state::with(|state| state.caches.give_up());
    }
    // SAFETY: as above.
    unsafe { *__errno_location() = errno };
    call.result
}
