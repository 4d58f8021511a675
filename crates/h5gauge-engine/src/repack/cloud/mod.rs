//! `--profile cloud`: a layout for reading from a bucket, and what it saves each client.

mod chunks;
mod costs;
mod pages;

pub(super) use chunks::Enlarger;
pub use costs::{Cloud, Compared};
pub(super) use pages::gather;
