//! lzf and blosc, called directly. Neither call shares state, so they need no lock.
//! Each returns the bytes that it wrote.

use std::ffi::{CString, c_int};

use blosc_src::{blosc_cbuffer_validate, blosc_compress_ctx, blosc_decompress_ctx};
use h5gauge_file::Filter;

use super::filters::BLOSC_CODECS;

pub(crate) fn lzf_encode(plain: &[u8], out: &mut [u8]) -> Option<usize> {
    let (length, room) = (plain.len().try_into().ok()?, out.len().try_into().ok()?);
    // SAFETY: both buffers are as long as we say.
    let written = unsafe {
        lzf_sys::lzf_compress(plain.as_ptr().cast(), length, out.as_mut_ptr().cast(), room)
    };
    (written > 0).then_some(written as usize)
}

pub(crate) fn lzf_decode(packed: &[u8], out: &mut [u8]) -> Option<usize> {
    let length = packed.len().try_into().ok().filter(|length| *length > 0)?;
    let room = out.len().try_into().ok()?;
    // SAFETY: both buffers are as long as we say, and there is the first byte that it always reads.
    let written = unsafe {
        lzf_sys::lzf_decompress(packed.as_ptr().cast(), length, out.as_mut_ptr().cast(), room)
    };
    (written > 0).then_some(written as usize)
}

pub(crate) struct Blosc {
    codec: CString,
    width: usize,
    level: c_int,
    shuffle: c_int,
}

impl Blosc {
    /// `None` if its compressor is not built in.
    pub(crate) fn new(filter: &Filter) -> Option<Self> {
        let codec = filter.blosc_codec().filter(|codec| BLOSC_CODECS.contains(codec))?;
        let parameter = |nth: usize, default| *filter.parameters.get(nth).unwrap_or(&default);
        Some(Self {
            codec: CString::new(codec).ok()?,
            width: parameter(2, 1).max(1) as usize,
            level: parameter(4, 5) as c_int,
            shuffle: parameter(5, 1) as c_int,
        })
    }

    pub(crate) fn encode(&self, plain: &[u8], out: &mut [u8]) -> Option<usize> {
        // SAFETY: both buffers are as long as we say, and the name ends in NUL.
        let written = unsafe {
            blosc_compress_ctx(
                self.level,
                self.shuffle,
                self.width,
                plain.len(),
                plain.as_ptr().cast(),
                out.as_mut_ptr().cast(),
                out.len(),
                self.codec.as_ptr(),
                0,
                1,
            )
        };
        (written > 0).then_some(written as usize)
    }

    pub(crate) fn decode(packed: &[u8], out: &mut [u8]) -> Option<usize> {
        // Some writers store more bytes than the header claims, which the check would refuse.
        let claimed = u32::from_le_bytes(*packed.get(12..)?.first_chunk()?);
        let packed = packed.get(..claimed as usize)?;
        // SAFETY: the first call makes sure that the second stays inside `packed`, and `out` is as
        // long as we say.
        let written = unsafe {
            if blosc_cbuffer_validate(packed.as_ptr().cast(), packed.len(), &mut 0) < 0 {
                return None;
            }
            blosc_decompress_ctx(packed.as_ptr().cast(), out.as_mut_ptr().cast(), out.len(), 1)
        };
        (written > 0).then_some(written as usize)
    }
}
