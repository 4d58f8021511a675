//! The library that runs inside the user's program. It has no dependencies, and needs no HDF5 headers.
//!
//! Three rules keep the program safe. The real call is always made, and its result is returned as
//! it is. No lock of ours is held while HDF5 runs. Any failure of ours only stops the recording.
//!
//! A call enters in `hooks`, goes where `route` says, is timed by `meter`, and is then looked at in
//! `observe`. To follow another function, list it in `hooks`, write its observer, and give its
//! record a tag in `format`.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]
#![allow(unsafe_code)]

mod api;
mod caches;
mod describe;
mod elf;
mod file_objects;
mod files;
mod format;
mod hooks;
mod libc_hooks;
mod library;
mod log;
mod meter;
mod observe;
mod observe_writes;
mod reopen;
mod route;
mod selection;
mod settings;
mod state;
mod system;
