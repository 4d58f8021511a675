//! All of h5gauge that touches libhdf5: fixtures, the tracing driver, storage and attributes.
//!
//! libhdf5 can crash or spin on a damaged file, so call this from a process that may be lost, and
//! watch [`progress`].
//!
//! Its public items keep their paths and signatures in every later release.

pub mod attrs;
mod blame;
#[doc(hidden)]
pub mod check;
mod chunks;
mod codec;
mod describe;
#[allow(unsafe_code)]
mod ffi;
pub mod fixture;
mod header_attributes;
mod medium;
mod open;
pub mod progress;
pub mod reads;
#[doc(hidden)]
pub mod remote;
#[doc(hidden)]
pub mod repack;
mod source;
pub mod storage;
pub mod studies;
mod walk;
mod writers;
#[doc(hidden)]
pub mod writes;

#[doc(hidden)]
pub use describe::{VALUE_LEAVES, describe};
#[doc(hidden)]
pub use ffi::crash::exit_on_crash_in_library;
pub use ffi::{LibraryError, hdf5_version};
pub use open::{Origin, looks_like_hdf5};
#[doc(hidden)]
pub use source::{skip_for_url, with_url};
