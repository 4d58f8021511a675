//! The model's conclusions as values, and the sentence for each. Nothing reads a sentence back.

use std::fmt::{Display, Formatter, Result};

use crate::CacheSettings;
use crate::text::{bytes, coordinate, count, counted, duration, rounded};

/// Why no chunk is cached, as a clause.
pub(crate) fn no_room(chunk_bytes: u64, cache: &CacheSettings) -> String {
    if cache.nbytes == 0 || cache.nslots == 0 {
        return "The cache is off".into();
    }
    format!(
        "A chunk takes {} bytes and the cache holds {}",
        count(chunk_bytes),
        count(cache.nbytes)
    )
}

pub(crate) fn no_count(unchecked: &str) -> String {
    format!("No count: the model has not been checked against the library on {unchecked}.")
}

pub(crate) fn no_cause(unchecked: &str) -> String {
    format!("No cause is named: the model has not been checked on {unchecked}.")
}

pub(crate) fn wasteful(requests: u64, noun: &str, fewest: u64) -> String {
    format!(
        "{} where {} would do: {} times the fewest possible.",
        counted(requests, noun),
        count(fewest),
        rounded(requests as f64 / fewest.max(1) as f64)
    )
}

/// What stands between some reads and the fewest possible.
pub(crate) enum Obstacle {
    Reopen {
        rereads: u64,
    },
    OversizeChunk {
        chunk_bytes: u64,
        cache: CacheSettings,
        filtered: bool,
    },
    Capacity {
        room: u64,
        chunk_bytes: u64,
    },
    /// The chunks are given by their origins.
    Collision {
        chunks: [Vec<u64>; 2],
        slot: u64,
        slots: u64,
    },
    Overfetch {
        handled: u64,
        selected: u64,
        chunked: bool,
    },
    TinyChunks {
        chunk_bytes: u64,
        chunks: u64,
    },
    /// Each with the seconds for this obstacle, and those for the data.
    ManyCalls {
        calls: u64,
        bytes_each: u64,
        seconds: [f64; 2],
    },
    CostlySelection {
        blocks_each: u64,
        seconds: [f64; 2],
    },
}

impl Display for Obstacle {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match *self {
            Self::Reopen { rereads } => write!(
                out,
                "Closing the dataset empties its cache, and a chunk lost that way is needed again {}.",
                counted(rereads, "time")
            ),
            Self::OversizeChunk { chunk_bytes, cache, filtered } => {
                let effect = match filtered {
                    true => "each read fetches and decodes its chunks again",
                    false => "chunks are read from the file in pieces",
                };
                write!(out, "{}, so {effect}.", no_room(chunk_bytes, &cache))
            }
            Self::Capacity { room, chunk_bytes } => write!(
                out,
                "The cache has room for {} of {}, and drops chunks that are needed again.",
                counted(room, "chunk"),
                bytes(chunk_bytes)
            ),
            Self::Collision { ref chunks, slot, slots } => write!(
                out,
                "The chunks at {} and {} share slot {} of {}, so one evicts the other even when bytes are free.",
                coordinate(&chunks[0]),
                coordinate(&chunks[1]),
                count(slot),
                count(slots)
            ),
            Self::Overfetch { handled, selected, chunked } => write!(
                out,
                "{} {} for the {} selected, {} times as much.",
                if chunked { "Even the fewest reads handle" } else { "The sieve buffer fetches" },
                bytes(handled),
                bytes(selected),
                rounded(handled as f64 / selected as f64)
            ),
            Self::TinyChunks { chunk_bytes, chunks } => write!(
                out,
                "A chunk holds only {}, so {} of data takes {} at best.",
                bytes(chunk_bytes),
                bytes(chunks * chunk_bytes),
                counted(chunks, "request")
            ),
            Self::ManyCalls { calls, bytes_each, seconds: [calling, data] } => write!(
                out,
                "{} take {} each. The calls cost about {}, and their data {}.",
                counted(calls, "call"),
                bytes(bytes_each),
                duration(calling),
                duration(data)
            ),
            Self::CostlySelection { blocks_each, seconds: [selecting, data] } => write!(
                out,
                "A read lists {} or points. Building the lists costs about {}, and their data {}.",
                counted(blocks_each, "block"),
                duration(selecting),
                duration(data)
            ),
        }
    }
}

/// What a count of reads comes to.
pub(crate) enum Verdict<'a> {
    NoCount { unchecked: &'a str, cause: Option<&'a str> },
    NotChunked { reads: u64, cause: Option<&'a str> },
    Wasteful { reads: u64, fewest: u64 },
    Direct { reads: u64 },
    NoCause { reads: u64, unchecked: &'a str },
    CacheIsFine { reads: u64, fewest: u64, cause: Option<&'a str> },
}

impl Display for Verdict<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let made = |reads| counted(reads, "raw read");
        match *self {
            Self::NoCount { unchecked, cause } => {
                cause.iter().try_for_each(|cause| write!(out, "{cause} "))?;
                out.write_str(&no_count(unchecked))
            }
            Self::NotChunked { reads, cause: Some(cause) }
            | Self::CacheIsFine { reads, cause: Some(cause), .. } => {
                write!(out, "{}. {cause}", made(reads))
            }
            Self::NotChunked { reads, cause: None } => {
                write!(
                    out,
                    "{}. The dataset is not chunked, so the chunk cache is not the problem.",
                    made(reads)
                )
            }
            Self::Wasteful { reads, fewest } => out.write_str(&wasteful(reads, "raw read", fewest)),
            Self::Direct { reads } => {
                write!(out, "{} of chunks as they are stored, past the cache.", made(reads))
            }
            Self::NoCause { reads, unchecked } => {
                write!(out, "{}. {}", made(reads), no_cause(unchecked))
            }
            Self::CacheIsFine { reads, fewest, cause: None } => write!(
                out,
                "{}, {}. The cache is not the problem.",
                made(reads),
                if reads > fewest {
                    "which together cost less than fetching whole chunks"
                } else {
                    "the fewest possible"
                }
            ),
        }
    }
}

/// What to do about the cache. Each pair is before and after.
pub(crate) enum CacheFix {
    KeepOpen { reads: [u64; 2] },
    Set { nbytes: u64, nslots: u64, keep_open: bool, reads: [u64; 2] },
    TurnOff { fetched: [u64; 2] },
    NoneWithin { budget: u64 },
    Slight { budget: u64 },
    NoneNeeded,
}

impl Display for CacheFix {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let change = |[before, after]: [u64; 2]| {
            format!("{} in place of {}", counted(after, "raw read"), count(before))
        };
        match *self {
            Self::KeepOpen { reads } => {
                write!(
                    out,
                    "Keep the dataset open: {}. Your cache will do, and so would the one below.",
                    change(reads)
                )
            }
            Self::Set { nbytes, nslots, keep_open, reads } => write!(
                out,
                "{} the cache to {} with {}: {}.",
                if keep_open { "Keep the dataset open, and set" } else { "Set" },
                counted(nbytes, "byte"),
                counted(nslots, "slot"),
                change(reads)
            ),
            Self::TurnOff { fetched: [before, after] } => {
                write!(
                    out,
                    "Turn the cache off: {} fetched in place of {}.",
                    bytes(after),
                    bytes(before)
                )
            }
            Self::NoneWithin { budget } => {
                write!(out, "No cache setting within {} can help.", bytes(budget))
            }
            Self::Slight { budget } => {
                write!(out, "No cache setting within {} saves a fifth of the reads.", bytes(budget))
            }
            Self::NoneNeeded => {
                out.write_str("The cache is not the problem: no setting needs to change.")
            }
        }
    }
}
