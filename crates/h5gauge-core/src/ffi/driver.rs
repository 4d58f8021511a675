//! A file driver that reads from any [`ByteSource`], and writes to nothing but a [`Draft`], a
//! [`Scratch`] or a [`Staged`] file.
//!
//! The two structures are declared after `H5FDdevelop.h`, because the sys crate's do not match it.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, OsStr, c_char, c_int, c_uint, c_ulong, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;
use std::sync::LazyLock;

use anyhow::Result;
use hdf5_sys::h5fd::H5FDregister;
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5p::H5Pset_driver;

use super::{Id, checked, locked};
use crate::source::{ByteSource, Disk, Draft, Heartbeat, Purpose, Scratch, Served, Staged};

/// A callback that we leave to the library's default.
type Unused = Option<unsafe extern "C" fn()>;

/// `H5FD_class_t`
#[repr(C)]
struct Class {
    version: c_uint,
    value: c_int,
    name: *const c_char,
    maxaddr: u64,
    fc_degree: c_int,
    terminate_and_superblock: [Unused; 4],
    fapl_size: usize,
    fapl_callbacks: [Unused; 3],
    dxpl_size: usize,
    dxpl_callbacks: [Unused; 2],
    open: unsafe extern "C" fn(*const c_char, c_uint, hid_t, u64) -> *mut OpenFile,
    close: extern "C" fn(Box<OpenFile>) -> c_int,
    /// Without it no two opens are the same file, so each starts with empty caches.
    cmp: Unused,
    query: extern "C" fn(Option<&OpenFile>, &mut MaybeUninit<c_ulong>) -> c_int,
    type_map_alloc_and_free: [Unused; 3],
    get_eoa: extern "C" fn(&OpenFile, c_int) -> u64,
    set_eoa: extern "C" fn(&mut OpenFile, c_int, u64) -> c_int,
    get_eof: extern "C" fn(&OpenFile, c_int) -> u64,
    get_handle: Unused,
    read: unsafe extern "C" fn(&OpenFile, c_int, hid_t, u64, usize, *mut c_void) -> c_int,
    write: unsafe extern "C" fn(&OpenFile, c_int, hid_t, u64, usize, *const c_void) -> c_int,
    vector_selection_and_flush: [Unused; 5],
    truncate: extern "C" fn(&OpenFile, hid_t, bool) -> c_int,
    lock_delete_and_ctl: [Unused; 4],
    fl_map: [c_int; 7],
}

/// `H5FD_t`, which the library fills in.
#[repr(C)]
#[derive(Default)]
struct Public {
    driver_id: hid_t,
    cls: usize,
    fileno: c_ulong,
    access_flags: c_uint,
    feature_flags: c_ulong,
    maxaddr: u64,
    base_addr: u64,
    threshold: u64,
    alignment: u64,
    paged_aggr: bool,
}

#[repr(C)]
struct OpenFile {
    public: Public,
    backing: Backing,
    end_of_addresses: u64,
}

#[derive(Clone)]
pub(super) enum Backing {
    ReadOnly(Rc<dyn ByteSource>),
    /// Read-only too, with no accumulator and no sieve.
    Unmerged(Rc<dyn ByteSource>),
    Draft {
        draft: Rc<Draft>,
        as_on_disk: bool,
    },
    Scratch(Rc<Scratch>),
    Staged(Rc<Staged>),
}

impl Backing {
    fn source(&self) -> &dyn ByteSource {
        match self {
            Self::ReadOnly(source) | Self::Unmerged(source) => &**source,
            Self::Draft { draft, .. } => &**draft,
            Self::Scratch(scratch) => &**scratch,
            Self::Staged(staged) => &**staged,
        }
    }
}

const MEM_SUPER: c_int = 1;
const MEM_BTREE: c_int = 2;
const MEM_DRAW: c_int = 3;
/// The default driver's flags that bear on reading: aggregation, accumulation and the data sieve.
/// Without them, one column of a contiguous dataset takes a request for each element.
const DEFAULT_DRIVER_FEATURES: c_ulong = 0x1 | 0x6 | 0x8 | 0x10;
const SUPPORTS_SWMR: c_ulong = 0x1000;
/// Drivers that are not registered with The HDF Group take a value from 256 to 511.
const DRIVER_VALUE: c_int = 401;

thread_local! {
    /// What backs the file that is being opened.
    static OPENING: RefCell<Option<Backing>> = const { RefCell::new(None) };
    /// While this is set, raw data is not read. It holds the offset of the last that was asked for.
    static SPARED: Cell<Option<u64>> = const { Cell::new(None) };
}

static DRIVER: LazyLock<hid_t> = LazyLock::new(|| {
    let class = Class {
        version: 1,
        value: DRIVER_VALUE,
        name: c"h5gauge".as_ptr(),
        maxaddr: i64::MAX as u64,
        fc_degree: 1,
        terminate_and_superblock: [None; 4],
        fapl_size: 0,
        fapl_callbacks: [None; 3],
        dxpl_size: 0,
        dxpl_callbacks: [None; 2],
        open,
        close,
        cmp: None,
        query,
        type_map_alloc_and_free: [None; 3],
        get_eoa,
        set_eoa,
        get_eof,
        get_handle: None,
        read,
        write,
        vector_selection_and_flush: [None; 5],
        truncate,
        lock_delete_and_ctl: [None; 4],
        fl_map: [MEM_SUPER, MEM_SUPER, MEM_SUPER, MEM_DRAW, MEM_DRAW, MEM_SUPER, MEM_SUPER],
    };
    // SAFETY: `Class` has the header's layout, which a test checks, and the library copies it.
    locked(|| unsafe { H5FDregister((&raw const class).cast()) })
});

/// Makes `access` use this driver, and runs `open` so that the file it opens is `backing`.
pub(super) fn open_with(access: &Id, backing: Backing, open: impl FnOnce() -> hid_t) -> Result<Id> {
    // SAFETY: the driver takes no properties. It is registered under the lock, so that threads
    // always take the lock before the lazy static's own.
    checked(|| unsafe { H5Pset_driver(access.0, *DRIVER, std::ptr::null()) })?;
    OPENING.set(Some(backing));
    let file = Id::own(checked(open));
    OPENING.set(None);
    file
}

/// Where `read` would find its raw data. Its buffer is left as it was.
pub(super) fn offset_of(read: impl FnOnce() -> Result<c_int>) -> Result<u64> {
    SPARED.set(Some(0));
    let outcome = read();
    let offset = SPARED.take().unwrap_or_default();
    outcome.map(|_| offset)
}

unsafe extern "C" fn open(
    name: *const c_char,
    _flags: c_uint,
    _access: hid_t,
    _maxaddr: u64,
) -> *mut OpenFile {
    // SAFETY: the library passes a string that ends in NUL.
    let name = OsStr::from_bytes(unsafe { CStr::from_ptr(name) }.to_bytes());
    // The library also opens files of its own accord: the sources of virtual datasets.
    let on_disk = || {
        if let Some(served) = Served::current() {
            served.refuse_other_file();
            return None;
        }
        Some(Backing::ReadOnly(Heartbeat::around(Rc::new(Disk::open(name.as_ref()).ok()?))))
    };
    let backing = OPENING.with_borrow(Clone::clone).or_else(on_disk);
    let file = backing.map(|backing| {
        Box::new(OpenFile { public: Public::default(), backing, end_of_addresses: 0 })
    });
    file.map_or(std::ptr::null_mut(), Box::into_raw)
}

extern "C" fn close(_file: Box<OpenFile>) -> c_int {
    0
}

/// Most fixtures are written with no features, so that nothing but the format decides their layout.
extern "C" fn query(file: Option<&OpenFile>, flags: &mut MaybeUninit<c_ulong>) -> c_int {
    flags.write(match file.map(|file| &file.backing) {
        Some(Backing::ReadOnly(_) | Backing::Scratch(_)) => DEFAULT_DRIVER_FEATURES | SUPPORTS_SWMR,
        Some(Backing::Unmerged(_)) => SUPPORTS_SWMR,
        Some(Backing::Staged(_) | Backing::Draft { as_on_disk: true, .. }) => {
            DEFAULT_DRIVER_FEATURES
        }
        Some(Backing::Draft { .. }) | None => 0,
    });
    0
}

extern "C" fn get_eoa(file: &OpenFile, _kind: c_int) -> u64 {
    file.end_of_addresses
}

extern "C" fn set_eoa(file: &mut OpenFile, _kind: c_int, address: u64) -> c_int {
    file.end_of_addresses = address;
    0
}

extern "C" fn get_eof(file: &OpenFile, _kind: c_int) -> u64 {
    file.backing.source().len()
}

unsafe extern "C" fn read(
    file: &OpenFile,
    kind: c_int,
    _: hid_t,
    offset: u64,
    bytes: usize,
    buffer: *mut c_void,
) -> c_int {
    let purpose = match kind {
        MEM_DRAW => Purpose::RawData,
        MEM_BTREE => Purpose::BTree,
        _ => Purpose::Other,
    };
    if purpose == Purpose::RawData && SPARED.get().is_some() {
        SPARED.set(Some(offset));
        return 0;
    }
    // SAFETY: the library lends `bytes` bytes for the length of the call. They come uninitialised,
    // which no slice may be, so they are zeroed first.
    let buffer = unsafe {
        buffer.cast::<u8>().write_bytes(0, bytes);
        std::slice::from_raw_parts_mut(buffer.cast(), bytes)
    };
    file.backing.source().read_for(purpose, offset, buffer).map_or(-1, |()| 0)
}

unsafe extern "C" fn write(
    file: &OpenFile,
    kind: c_int,
    _: hid_t,
    offset: u64,
    bytes: usize,
    buffer: *const c_void,
) -> c_int {
    // SAFETY: the library lends `bytes` bytes for the length of the call.
    let bytes = unsafe { std::slice::from_raw_parts(buffer.cast(), bytes) };
    match &file.backing {
        Backing::ReadOnly(_) | Backing::Unmerged(_) => return -1,
        Backing::Draft { draft, .. } => draft.write(offset, bytes),
        Backing::Scratch(scratch) => scratch.write(kind == MEM_DRAW, offset, bytes),
        Backing::Staged(staged) => staged.write(offset, bytes),
    }
    0
}

extern "C" fn truncate(file: &OpenFile, _: hid_t, _closing: bool) -> c_int {
    match &file.backing {
        Backing::ReadOnly(_) | Backing::Unmerged(_) => {}
        Backing::Draft { draft, .. } => draft.resize(file.end_of_addresses),
        Backing::Scratch(scratch) => scratch.file.resize(file.end_of_addresses),
        Backing::Staged(staged) => staged.resize(file.end_of_addresses),
    }
    0
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;

    /// Asks the C compiler whether the header that HDF5 was built from agrees with our declarations.
    #[test]
    fn the_structures_have_the_headers_layout() {
        macro_rules! offsets {
            ($ours:ty, $theirs:literal: $($field:ident),*) => {
                [$(format!("offsetof({}, {}) == {}", $theirs, stringify!($field), offset_of!($ours, $field)),)*
                 format!("sizeof({}) == {}", $theirs, size_of::<$ours>())].join(" && ")
            };
        }
        let class = offsets!(Class, "H5FD_class_t": version, value, name, maxaddr, fc_degree, fapl_size, dxpl_size,
            open, close, cmp, query, get_eoa, set_eoa, get_eof, get_handle, read, write, truncate, fl_map);
        let public = offsets!(Public, "H5FD_t": driver_id, cls, fileno, access_flags, feature_flags, maxaddr,
            base_addr, threshold, alignment, paged_aggr);
        let source = format!(
            "#include <stddef.h>\n#include <hdf5.h>\n_Static_assert({class}, \"class\");\n_Static_assert({public}, \"file\");\n\
             _Static_assert(H5FD_CLASS_VERSION == 1 && H5FD_MEM_BTREE == {MEM_BTREE} && H5FD_MEM_DRAW == {MEM_DRAW} && H5FD_FEAT_SUPPORTS_SWMR_IO == {SUPPORTS_SWMR}, \"constants\");\n"
        );
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("layout.c"), source).unwrap();
        let mut compiler = std::process::Command::new("cc");
        let output = compiler
            .args(["-fsyntax-only", "-I", env!("H5GAUGE_HDF5_INCLUDE"), "layout.c"])
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
