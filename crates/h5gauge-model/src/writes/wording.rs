//! The sentence for each conclusion about writes.

use super::simulate::Clash;
use crate::text::{bytes, coordinate, count, counted, rounded};
use crate::{CacheSettings, Dataset};

pub(super) fn flush(again: u64) -> String {
    format!(
        "A flush writes every changed chunk whole, however little of it is filled. So an unfinished chunk is written again {}.",
        counted(again, "time")
    )
}

pub(super) fn reopen(again: u64) -> String {
    format!(
        "Closing the dataset writes its chunks and empties its cache. So a chunk is written again {}.",
        counted(again, "time")
    )
}

pub(super) fn oversize(dataset: &Dataset, cache: &CacheSettings) -> String {
    let size = match cache.nbytes == 0 || cache.nslots == 0 {
        true => "The cache is off".into(),
        false => format!(
            "A chunk takes {} bytes and the cache holds {}",
            count(dataset.geometry.chunk_bytes()),
            count(cache.nbytes)
        ),
    };
    let effect = match dataset.filtered {
        true => "each write encodes and stores its chunks again",
        false => "chunks are written to the file in pieces",
    };
    format!("{size}, so {effect}.")
}

pub(super) fn capacity(room: u64, chunk_bytes: u64) -> String {
    format!(
        "The cache has room for {} of {}, and writes out chunks that are written to again.",
        counted(room, "chunk"),
        bytes(chunk_bytes)
    )
}

pub(super) fn collision(clash: Option<&Clash>, slots: u64) -> String {
    let Some(Clash { origins: [one, other], share_a_key }) = clash else {
        return "A resize moves chunks to other slots, and evicts those that it displaces.".into();
    };
    let pair = format!("The chunks at {} and {}", coordinate(one), coordinate(other));
    match share_a_key {
        true => format!(
            "{pair} evict each other however many slots there are. After a resize, HDF5 leaves partial chunks out of the count that keeps their keys apart."
        ),
        false => format!(
            "{pair} share one of the {}, so one evicts the other even when bytes are free.",
            counted(slots, "slot")
        ),
    }
}

pub(super) fn no_count(unchecked: &str) -> String {
    format!("No count: the model has not been checked against the library on {unchecked}.")
}

pub(super) const NOT_CHUNKED: &str =
    "No count: the dataset is not chunked, so it has no chunks to write again.";

pub(super) fn verdict(
    writes: u64,
    fewest: u64,
    has_cause: bool,
    unchecked: Option<&str>,
) -> String {
    let made = counted(writes, "raw write");
    match unchecked {
        Some(what) => {
            format!("{made}. No cause is named: the model has not been checked on {what}.")
        }
        None if writes <= fewest => format!("{made}, the fewest possible."),
        None if has_cause => format!(
            "{made} where {} would do: {} times the fewest possible.",
            count(fewest),
            rounded(writes as f64 / fewest.max(1) as f64)
        ),
        None => format!(
            "{made} to {}, which cost little more than writing each once.",
            counted(fewest, "chunk")
        ),
    }
}
