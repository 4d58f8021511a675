//! h5py reads a file-like object through a driver of its own. We register it with three of its
//! callbacks wrapped, and so see each read that a remote client is asked for.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::mem::transmute;
use std::sync::OnceLock;

use crate::api::Id;
use crate::format::{put, put_bytes, tag, without_secrets};
use crate::hooks::Call;
use crate::log::Log;
use crate::system::{Clock, KeptErrno};
use crate::{meter, state};

/// `H5FD_class_t` as words, in its version 1, which came with HDF5 1.14.
type Class = [usize; 42];
const CLASS_VERSION: u32 = 1;
const NAME: usize = 1;
const OPEN: usize = 15;
const GET_EOF: usize = 24;
const READ: usize = 26;

const H5F_ACC_RDWR: c_uint = 1;
const H5FD_MEM_DRAW: c_int = 3;

/// The address of an `H5FD_t`.
type File = usize;
type Open = unsafe extern "C-unwind" fn(*const c_char, c_uint, Id, u64) -> File;
type GetEof = unsafe extern "C-unwind" fn(File, c_int) -> u64;
type Read = unsafe extern "C-unwind" fn(File, c_int, Id, u64, usize, *mut u8) -> c_int;

/// The callbacks at `OPEN`, `GET_EOF` and `READ` of the first such driver. No other is wrapped.
static WRAPPED: OnceLock<[usize; 3]> = OnceLock::new();

pub(crate) fn driver_registered(call: &mut Call) {
    let [mut major, mut minor, mut release] = [0; 3];
    (call.api.H5get_libversion)(&mut major, &mut minor, &mut release);
    let class = call.arguments[0] as *const Class;
    // SAFETY: HDF5 has just copied a class from there. From 1.14 on that starts with its version.
    if (major, minor) < (1, 14) || unsafe { class.cast::<u32>().read() } != CLASS_VERSION {
        return;
    }
    // SAFETY: as above, and that version has this length.
    let mut class = unsafe { class.read() };
    // SAFETY: a name that is not null ends in NUL.
    let is_h5pys = class[NAME] != 0 && unsafe { CStr::from_ptr(class[NAME] as _) } == c"fileobj";
    let own = [OPEN, GET_EOF, READ].map(|at| class[at]);
    let is_recording = state::with(|state| state.caches.is_recording());
    if !is_h5pys || !is_recording || *WRAPPED.get_or_init(|| own) != own {
        return;
    }
    class[OPEN] = open as Open as usize;
    class[GET_EOF] = get_eof as GetEof as usize;
    class[READ] = read as Read as usize;
    let plain = call.result;
    call.arguments[0] = (&raw const class) as u64;
    // SAFETY: the class outlives the call, which copies it.
    unsafe { call.repeat() };
    match call.result {
        ..0 => call.result = plain,
        _ => _ = (call.api.H5FDunregister)(plain),
    }
}

fn wrapped() -> [usize; 3] {
    WRAPPED.get().copied().unwrap_or_default()
}

fn note(work: impl FnOnce(&mut FileObjects)) {
    let _errno = KeptErrno::new();
    state::with(|state| work(&mut state.file_objects));
}

unsafe extern "C-unwind" fn open(
    name: *const c_char,
    flags: c_uint,
    access: Id,
    most: u64,
) -> File {
    // SAFETY: this is the driver's own callback, with the library's arguments. The name ends in NUL.
    let (file, name) = unsafe {
        (transmute::<usize, Open>(wrapped()[0])(name, flags, access, most), CStr::from_ptr(name))
    };
    note(|objects| objects.opened(file, (flags & H5F_ACC_RDWR == 0).then(|| name.to_bytes())));
    file
}

unsafe extern "C-unwind" fn get_eof(file: File, kind: c_int) -> u64 {
    // SAFETY: this is the driver's own callback, with the library's arguments.
    let bytes = unsafe { transmute::<usize, GetEof>(wrapped()[1])(file, kind) };
    note(|objects| objects.open.get_mut(&file).into_iter().for_each(|it| it.bytes = bytes));
    bytes
}

unsafe extern "C-unwind" fn read(
    file: File,
    kind: c_int,
    transfer: Id,
    offset: u64,
    length: usize,
    buffer: *mut u8,
) -> c_int {
    let started = Clock::Exact.nanoseconds();
    // SAFETY: this is the driver's own callback, with the library's arguments.
    let status = meter::uncounted(|| unsafe {
        transmute::<usize, Read>(wrapped()[2])(file, kind, transfer, offset, length, buffer)
    });
    if status == 0 && length > 0 {
        let nanoseconds = Clock::Exact.nanoseconds().saturating_sub(started);
        // SAFETY: the call has just filled the buffer.
        let bytes = unsafe { std::slice::from_raw_parts(buffer, length) };
        meter::note_request(bytes);
        meter::note_wait(nanoseconds);
        // The library calls the global heap data too.
        let is_data = kind == H5FD_MEM_DRAW && !bytes.starts_with(b"GCOL");
        note(|objects| objects.read(file, [is_data.into(), offset, length as u64, nanoseconds]));
    }
    status
}

struct Object {
    name: Vec<u8>,
    bytes: u64,
    /// Its number and its length as this process has logged them, from its first read on.
    logged: Option<(u64, u64)>,
}

#[derive(Default)]
pub(crate) struct FileObjects {
    logs: Vec<Log>,
    /// An entry lasts until another file is opened at its address.
    open: BTreeMap<File, Object>,
    logged: u64,
}

impl FileObjects {
    pub(crate) fn add_trace(&mut self, log: Log) {
        self.logs.push(log);
    }

    pub(crate) fn forked(&mut self) {
        self.logs.iter_mut().for_each(Log::start_again);
        self.open.values_mut().for_each(|object| object.logged = None);
    }

    /// With no name, it is not followed.
    fn opened(&mut self, file: File, name: Option<&[u8]>) {
        self.open.remove(&file);
        let object =
            |name: &[u8]| Object { name: without_secrets(name.into()), bytes: 0, logged: None };
        self.open.extend(name.map(|name| (file, object(name))));
    }

    fn read(&mut self, file: File, facts: [u64; 4]) {
        let Some(object) = self.open.get_mut(&file) else { return };
        let mut record = Vec::new();
        let (number, bytes) = object.logged.get_or_insert_with(|| {
            self.logged += 1;
            put(&mut record, &[tag::OBJECT_OPEN, self.logged]);
            put_bytes(&mut record, &object.name);
            (self.logged, 0)
        });
        if std::mem::replace(bytes, object.bytes) != object.bytes {
            put(&mut record, &[tag::OBJECT_SIZE, *number, object.bytes]);
        }
        put(&mut record, &[tag::OBJECT_READ, *number]);
        put(&mut record, &facts);
        self.logs.iter_mut().for_each(|log| log.append(&record));
    }
}
