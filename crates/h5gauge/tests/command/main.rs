//! The command, run as a user runs it. One binary, since each must link HDF5.

mod advice;
mod bad_input;
mod check;
mod cloud;
mod common;
mod corpus;
mod docs;
mod environment;
mod harm;
mod publishing;
mod reads;
mod recording;
mod remote;
mod repack;
mod reports;
mod server;
mod slow_reads;
mod study_files;
mod urls;
#[cfg(target_os = "linux")]
mod workers;
mod writes;
