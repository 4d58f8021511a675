//! The library that runs inside the user's program. It has no dependencies, and needs no HDF5 headers.
//!
//! Three rules keep the program safe. The real call is always made, and its result is returned as
//! it is. No lock of ours is held while HDF5 runs. Any failure of ours only stops the recording.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]
#![allow(unsafe_code)]

mod describe;
mod format;
mod hooks;
mod library;
mod log;
mod state;
mod system;
