//! The publisher without HDF5. It renders from the traces of `tests/frozen`, a workspace that only
//! the tests use, so that no edit to a real study can break them.

mod citations;
mod common;
mod ownership;
mod pages;
mod replications;
mod templates;
mod typed_files;
