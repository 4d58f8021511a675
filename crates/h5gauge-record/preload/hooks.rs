//! The exported functions. Each makes the real call, and then hands it to its observer.

use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicPtr;

use crate::api::{Api, Id};
use crate::caches::Handle;
use crate::format::totals::Activity;
use crate::meter::Stopwatch;
use crate::route::Site;
use crate::system::KeptErrno;
use crate::{file_objects, observe, observe_writes, route, state};

/// Every hooked function takes at most eight integer arguments, so one type can call them all.
/// A C++ callback may throw through any of them.
pub(crate) type Function =
    unsafe extern "C-unwind" fn(u64, u64, u64, u64, u64, u64, u64, u64) -> i64;
type Arguments = [u64; 8];

pub(crate) struct Hook {
    pub(crate) name: &'static CStr,
    /// Most calls come from where the last one did, and so need no search.
    pub(crate) last_site: AtomicPtr<Site>,
    /// Finds an id among the arguments, which belongs to one library.
    id: fn(&Arguments) -> Id,
    activity: Activity,
    returns: Returns,
    observer: fn(&mut Call),
}

enum Returns {
    /// Or a size.
    Id,
    /// An `int`, which leaves the upper half of the register undefined.
    Status,
}

fn at<const POSITION: usize>(arguments: &Arguments) -> Id {
    arguments[POSITION] as Id
}

fn no_id(_: &Arguments) -> Id {
    0
}

/// For a function that takes a count and an array of so many ids.
fn first_listed(&[count, ids, ..]: &Arguments) -> Id {
    // SAFETY: HDF5 is about to read the same element, after the same checks.
    if count > 0 && ids != 0 { unsafe { *(ids as *const Id) } } else { 0 }
}

/// A hook must know who called it, and only assembly can read the return address. Each one saves
/// its six argument registers and the two words above that address, which are the seventh and the
/// eighth argument or else are ignored. It passes them on with the address and its `Hook`.
macro_rules! hooks {
    ($($activity:ident: $($name:ident)+, id $id:expr, $returns:ident => $observer:path;)*) => {$($(
        const _: () = {
            static HOOK: Hook = Hook {
                name: crate::api::c_name!($name),
                last_site: AtomicPtr::new(std::ptr::null_mut()),
                id: $id,
                activity: Activity::$activity,
                returns: Returns::$returns,
                observer: $observer,
            };

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C-unwind" fn $name() {
                std::arch::naked_asm!(
                    ".cfi_startproc",
                    "sub rsp, 72",
                    ".cfi_adjust_cfa_offset 72",
                    "mov [rsp], rdi", "mov [rsp + 8], rsi", "mov [rsp + 16], rdx",
                    "mov [rsp + 24], rcx", "mov [rsp + 32], r8", "mov [rsp + 40], r9",
                    "mov rax, [rsp + 80]", "mov [rsp + 48], rax",
                    "mov rax, [rsp + 88]", "mov [rsp + 56], rax",
                    "mov rdi, rsp", "mov rsi, [rsp + 72]", "lea rdx, [rip + {hook}]",
                    "call {dispatch}",
                    "add rsp, 72",
                    ".cfi_adjust_cfa_offset -72",
                    "ret",
                    ".cfi_endproc",
                    hook = sym HOOK,
                    dispatch = sym dispatch,
                )
            }
        };
    )+)*};
}

hooks! {
    OpenFile: H5Fopen, id at::<2>, Id => observe::file_opened;
    OpenFile: H5Fcreate, id at::<3>, Id => observe::file_created;
    OpenObject: H5Dopen1, id at::<0>, Id => observe::opened_without_list;
    OpenObject: H5Dopen2 H5Oopen, id at::<0>, Id => observe::opened_with_list;
    OpenObject: H5Gopen1 H5Gopen2 H5Oopen_by_idx H5Oopen_by_addr H5Rdereference2,
        id at::<0>, Id => observe::nothing;
    LookUp: H5Lexists H5Oexists_by_name H5Gget_objinfo H5Gget_info H5Giterate
        H5Lget_info H5Lget_info1 H5Lget_info2 H5Lget_name_by_idx H5Gget_objname_by_idx
        H5Literate H5Literate1 H5Literate2 H5Lvisit H5Lvisit1 H5Lvisit2
        H5Ovisit H5Ovisit1 H5Ovisit2 H5Ovisit3 H5Ovisit_by_name1 H5Ovisit_by_name3
        H5Oget_info_by_name H5Oget_info_by_name1 H5Oget_info_by_name2 H5Oget_info_by_name3
        H5Aexists H5Aopen H5Aopen_by_name H5Aopen_by_idx H5Aread H5Aiterate2,
        id at::<0>, Status => observe::nothing;
    Select: H5Sselect_hyperslab H5Sselect_elements H5Scombine_select H5Smodify_select,
        id at::<0>, Status => observe::nothing;
    Read: H5Dread, id at::<0>, Status => observe::read;
    Read: H5Dread_multi, id first_listed, Status => observe::read_several;
    Read: H5Dread_chunk H5Dread_chunk1, id at::<0>, Status => observe::read_stored_chunk;
    Read: H5Dread_chunk2, id at::<0>, Status => observe::read_stored_chunk_if_it_fits;
    Write: H5Dcreate1, id at::<0>, Id => observe_writes::created_without_list;
    Write: H5Dcreate2, id at::<0>, Id => observe_writes::created_with_list;
    Write: H5Dcreate_anon, id at::<0>, Id => observe_writes::created_without_name;
    Write: H5Dwrite, id at::<0>, Status => observe_writes::written;
    Write: H5Dwrite_multi, id first_listed, Status => observe_writes::written_several;
    Write: H5Dwrite_chunk, id at::<0>, Status => observe_writes::written_as_stored;
    Write: H5Dset_extent H5Dextend, id at::<0>, Status => observe_writes::resized;
    Write: H5Dflush H5Oflush, id at::<0>, Status => observe_writes::dataset_flushed;
    Write: H5Fflush, id at::<0>, Status => observe_writes::file_flushed;
    Write: H5Gcreate2 H5Awrite, id at::<0>, Status => observe::nothing;
    LookUp: H5Fstart_swmr_write, id at::<0>, Status => observe_writes::swmr_started;
    LookUp: H5Dget_storage_size, id at::<0>, Id => observe_writes::sized;
    LookUp: H5Dget_num_chunks H5Dget_chunk_info H5Dget_chunk_info_by_coord H5Dchunk_iter,
        id at::<0>, Status => observe_writes::dataset_flushed;
    LookUp: H5Drefresh H5Orefresh, id at::<0>, Status => observe::refreshed;
    LookUp: H5FDregister, id no_id, Id => file_objects::driver_registered;
    Close: H5Dclose H5Oclose H5Idec_ref, id at::<0>, Status => observe::released;
    Close: H5Fclose, id at::<0>, Status => observe::nothing;
}

impl Hook {
    /// Setting one slab comes before almost every read, and is quicker than timing it would be.
    #[inline]
    fn is_worth_timing(&self, arguments: &Arguments) -> bool {
        const H5S_SELECT_SET: u32 = 0;
        !(self.activity == Activity::Select
            && arguments[1] as u32 == H5S_SELECT_SET
            && self.name == c"H5Sselect_hyperslab")
    }
}

/// A call that the program made, and that succeeded.
pub(crate) struct Call {
    pub(crate) api: &'static Api,
    pub(crate) library: usize,
    pub(crate) arguments: Arguments,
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
        let [a, b, c, d, e, f, g, h] = self.arguments;
        // SAFETY: the program has not got control back, so what it passed is as it was.
        self.result = unsafe { (self.function)(a, b, c, d, e, f, g, h) };
    }
}

unsafe extern "C-unwind" fn dispatch(
    arguments: &Arguments,
    caller: usize,
    hook: &'static Hook,
) -> i64 {
    // With no target, nothing in the process defines the function: the call could not have been made.
    let Some(target) = route::target(caller, hook, (hook.id)(arguments)) else { return -1 };
    let [a, b, c, d, e, f, g, h] = *arguments;
    let stopwatch = hook.is_worth_timing(arguments).then(|| Stopwatch::start(hook.activity));
    // SAFETY: this is the call that the program made, with its own arguments.
    let result = unsafe { (target.function)(a, b, c, d, e, f, g, h) };
    let Some(lap) = stopwatch.map(Stopwatch::stop) else { return result };
    let _errno = KeptErrno::new();
    state::with(|state| state.meters.iter_mut().for_each(|meter| meter.add(&lap)));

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
    if catch_unwind(AssertUnwindSafe(|| (hook.observer)(&mut call))).is_err() {
        state::with(|state| state.caches.give_up());
    }
    call.result
}
