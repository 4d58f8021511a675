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
        let joins_rows = joins_rows(spans, pieces);
        for ((span, piece), chunk) in spans.iter().zip(pieces).zip(geometry.chunk()).rev() {
            if span.block > 1 {
                return None;
            }
            runs.first += piece.offset * pitch;
            if growing && (span.stride == 1 || piece.elements == 1) {
                runs.bytes *= piece.elements;
                growing =
                    joins_rows && piece.elements == *chunk && piece.elements == span.elements();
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

    /// Where each run starts, in order.
    pub(crate) fn offsets(&self) -> impl Iterator<Item = u64> {
        std::iter::successors(Some(self.first), |offset| self.first_from(offset + 1))
    }

    /// Where the first run at or after `offset` starts.
    pub(crate) fn first_from(&self, offset: u64) -> Option<u64> {
        first_from(&self.repeats, self.first, offset)
    }
}

/// Under a strided selection the library builds each chunk's share of memory element by element. If
/// no middle axis has more than two, it takes the share for a regular pattern, and joins no rows.
fn joins_rows(spans: &[Span], pieces: &[Piece]) -> bool {
    let mut middle = pieces.iter().take(pieces.len().saturating_sub(1)).skip(1);
    spans.iter().all(|span| span.stride == 1) || middle.any(|piece| piece.elements > 2)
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

#[cfg(test)]
mod tests {
    use crate::{CacheOverrides, Dataset, Geometry, Pattern, PatternText, Reader, predict};

    /// The counts are those of h5py on HDF5 1.14.6. The linked library's sieve buffer hides them.
    #[test]
    fn two_rows_of_a_strided_selection_stay_apart_and_four_do_not() {
        let reads = |select: &str, rows: u64| {
            let dataset =
                Dataset::imagined(Geometry::new(&[8, 8, 7], &[3, rows, 1], 2).unwrap(), false);
            let pattern = Pattern::new(&PatternText::from_line(select, None), &[8, 8, 7]).unwrap();
            let config = Reader::Hdf5V114
                .config(1, CacheOverrides { nbytes: Some(0), ..Default::default() });
            predict(&dataset, &pattern, &config, None).unwrap().counts.raw_reads
        };
        assert_eq!(
            [
                reads("2:6:3,:,6", 2),
                reads(":3:2,:,6", 2),
                reads("2:4,:,6", 2),
                reads("2:6:3,:,6", 4)
            ],
            [16, 16, 8, 4]
        );
    }
}
