//! The publisher without HDF5. It renders from the traces of `tests/frozen`, a workspace that only
//! the tests use, so that no edit to a real study can break them.

mod common;
mod ownership;
mod templates;
mod typed_files;
