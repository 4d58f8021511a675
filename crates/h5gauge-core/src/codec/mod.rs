//! A dataset's filters, run without libhdf5 and so on any thread.

mod fletcher;
mod shuffle;

use anyhow::{Context, Result, ensure};
use h5gauge_file::filter::{BLOSC, FLETCHER32, GZIP, LZF, SHUFFLE, ZSTD};
use h5gauge_file::{Creation, Filter};
use libdeflater::{CompressionLvl, Compressor, Decompressor};

use crate::ffi::codecs::{self, Blosc};

enum Codec {
    Shuffle { width: usize },
    Gzip { level: i32 },
    Zstd { level: i32 },
    Lzf,
    Blosc(Blosc),
    Fletcher32,
}

pub(crate) struct Pipeline {
    /// Each with whether a chunk may go without it.
    steps: Vec<(Codec, bool)>,
}

/// A chunk as a file stores it.
#[derive(Clone)]
pub(crate) struct Encoded {
    pub(crate) bytes: Vec<u8>,
    /// A bit for each filter that was skipped.
    pub(crate) mask: u32,
}

impl Pipeline {
    /// `None` if one of the filters is not among ours.
    pub(crate) fn new(filters: &[Filter]) -> Option<Self> {
        let step = |filter: &Filter| Some((Codec::new(filter)?, filter.optional));
        Some(Self { steps: filters.iter().map(step).collect::<Option<_>>()? })
    }

    /// `None` also if the dataset has no chunks.
    pub(crate) fn of_chunks(creation: &Creation) -> Option<Self> {
        creation.chunks.as_ref().and_then(|_| Self::new(&creation.filters))
    }

    pub(crate) fn encode(&self, mut bytes: Vec<u8>) -> Result<Encoded> {
        let mut mask = 0;
        for (nth, (codec, optional)) in self.steps.iter().enumerate() {
            let encoded = codec.encode(&bytes)?;
            // As the plugins for these two do.
            let gives_up = matches!(codec, Codec::Lzf | Codec::Blosc(_));
            if gives_up && *optional && encoded.len() >= bytes.len() {
                mask |= 1 << nth;
            } else {
                bytes = encoded;
            }
        }
        Ok(Encoded { bytes, mask })
    }

    pub(crate) fn decode(&self, chunk: Encoded, chunk_bytes: usize) -> Result<Vec<u8>> {
        let Encoded { mut bytes, mask } = chunk;
        for (nth, (codec, _)) in self.steps.iter().enumerate().rev() {
            if mask & 1 << nth == 0 {
                bytes = codec.decode(bytes, with_slack(chunk_bytes))?;
            }
        }
        ensure!(bytes.len() >= chunk_bytes, "it holds {} bytes of {chunk_bytes}", bytes.len());
        bytes.truncate(chunk_bytes);
        Ok(bytes)
    }
}

/// More than any of the filters can make of this many bytes.
fn with_slack(bytes: usize) -> usize {
    bytes + bytes / 16 + 128
}

impl Codec {
    fn new(filter: &Filter) -> Option<Self> {
        let first = filter.parameters.first().copied();
        Some(match filter.id {
            SHUFFLE => Self::Shuffle { width: first? as usize },
            GZIP => Self::Gzip { level: first?.min(9) as i32 },
            ZSTD => Self::Zstd { level: first.unwrap_or(0) as i32 },
            LZF => Self::Lzf,
            BLOSC => Self::Blosc(Blosc::new(filter)?),
            FLETCHER32 => Self::Fletcher32,
            _ => return None,
        })
    }

    fn encode(&self, plain: &[u8]) -> Result<Vec<u8>> {
        let room = with_slack(plain.len());
        match self {
            Self::Shuffle { width } => Ok(shuffle::apart(plain, *width)),
            Self::Gzip { level } => filled(room, |out| {
                Compressor::new(CompressionLvl::new(*level).ok()?).zlib_compress(plain, out).ok()
            })
            .context("gzip cannot encode it"),
            Self::Zstd { level } => Ok(zstd::bulk::compress(plain, *level)?),
            Self::Lzf => {
                filled(room, |out| codecs::lzf_encode(plain, out)).context("lzf cannot encode it")
            }
            Self::Blosc(blosc) => {
                filled(room, |out| blosc.encode(plain, out)).context("blosc cannot encode it")
            }
            Self::Fletcher32 => Ok(fletcher::append(plain)),
        }
    }

    fn decode(&self, packed: Vec<u8>, room: usize) -> Result<Vec<u8>> {
        match self {
            Self::Shuffle { width } => Ok(shuffle::together(&packed, *width)),
            Self::Gzip { .. } => {
                filled(room, |out| Decompressor::new().zlib_decompress(&packed, out).ok())
                    .context("gzip rejects it")
            }
            Self::Zstd { .. } => zstd::bulk::decompress(&packed, room).context("zstd rejects it"),
            Self::Lzf => {
                filled(room, |out| codecs::lzf_decode(&packed, out)).context("lzf rejects it")
            }
            Self::Blosc(_) => {
                filled(room, |out| Blosc::decode(&packed, out)).context("blosc rejects it")
            }
            Self::Fletcher32 => fletcher::strip(packed).context("its checksum is wrong"),
        }
    }
}

/// `fill` says how much of the room it has used.
fn filled(room: usize, fill: impl FnOnce(&mut [u8]) -> Option<usize>) -> Option<Vec<u8>> {
    let mut bytes = vec![0; room];
    let used = fill(&mut bytes)?;
    bytes.truncate(used);
    Some(bytes)
}
