//! The sentence for each conclusion about writes.

use super::simulate::Clash;
use crate::text::{bytes, coordinate, counted};
use crate::wording::{no_cause, no_room, wasteful};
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
    let effect = match dataset.filtered {
        true => "each write encodes and stores its chunks again",
        false => "chunks are written to the file in pieces",
    };
    format!("{}, so {effect}.", no_room(dataset.geometry.chunk_bytes(), cache))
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
        Some(what) => format!("{made}. {}", no_cause(what)),
        None if writes <= fewest => format!("{made}, the fewest possible."),
        None if has_cause => wasteful(writes, "raw write", fewest),
        None => format!(
            "{made} to {}, which cost little more than writing each once.",
            counted(fewest, "chunk")
        ),
    }
}
