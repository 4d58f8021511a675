//! Reads that bypass the chunk cache: unfiltered chunks too large for it, and contiguous datasets.

use crate::walk::Piece;
use crate::{Geometry, Span};

/// The size of the library's sieve buffer.
pub(crate) const SIEVE_BYTES: u64 = 64 << 10;

/// The stretches of one chunk that are contiguous both there and in the caller's memory.
pub(crate) struct Runs {
    /// The length of each run.
    pub(crate) bytes: u64,
    first: u64,
    /// How the runs repeat, innermost first: a count and a distance in bytes.
    repeats: Vec<(u64, u64)>,
}

impl Runs {
    /// `None` for blocked strides, whose runs the model has not been checked on.
    pub(crate) fn of(geometry: &Geometry, spans: &[Span], pieces: &[Piece]) -> Option<Self> {
        let mut runs = Self { bytes: geometry.element_bytes(), first: 0, repeats: Vec::new() };
        let mut pitch = geometry.element_bytes();
        let mut growing = true;
        for ((span, piece), chunk) in spans.iter().zip(pieces).zip(geometry.chunk()).rev() {
            if span.block > 1 {
                return None;
            }
            runs.first += piece.offset * pitch;
            if growing && (span.stride == 1 || piece.elements == 1) {
                runs.bytes *= piece.elements;
                growing = piece.elements == *chunk && piece.elements == span.elements();
            } else {
                growing = false;
                if piece.elements > 1 {
                    runs.repeats.push((piece.elements, span.stride * pitch));
                }
            }
            pitch *= chunk;
        }
        Some(runs)
    }

    pub(crate) fn count(&self) -> u64 {
        self.repeats.iter().map(|(count, _)| count).product()
    }

    /// Where the first run at or after `offset` starts.
    pub(crate) fn first_from(&self, offset: u64) -> Option<u64> {
        first_from(&self.repeats, self.first, offset)
    }
}

fn first_from(repeats: &[(u64, u64)], base: u64, offset: u64) -> Option<u64> {
    if offset <= base {
        return Some(base);
    }
    let ((count, distance), inner) = repeats.split_last()?;
    let nth = (offset - base) / distance;
    if nth >= *count {
        return None;
    }
    first_from(inner, base + nth * distance, offset)
        .or_else(|| (nth + 1 < *count).then(|| base + (nth + 1) * distance))
}

/// The bytes that the sieve buffer holds.
#[derive(Default)]
pub(crate) struct Sieve {
    start: u64,
    end: u64,
}

impl Sieve {
    /// Calls `fetch` with the offset and length of each request that short runs make. Runs that the
    /// buffer serves are skipped together, so the time taken follows the requests.
    pub(crate) fn read(&mut self, runs: &Runs, extent: u64, mut fetch: impl FnMut(u64, u64)) {
        let mut next = Some(runs.first);
        while let Some(offset) = next {
            if offset < self.start || offset + runs.bytes > self.end {
                *self = Self { start: offset, end: extent.min(offset + SIEVE_BYTES) };
                fetch(offset, self.end - offset);
            }
            next = runs.first_from(self.end - runs.bytes + 1);
        }
    }
}
