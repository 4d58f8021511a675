//! The core against the real library. One binary, since each must link HDF5.

mod attributes;
mod common;
mod differential;
mod differential_writes;
mod storage;
