//! What a script does and causes, and the seconds that this takes.

use crate::Dataset;
use crate::price::{MICROSECOND, NANOSECOND};

/// The library's own share of a flush, which also writes the index and the header.
const FLUSH: f64 = 40.0 * MICROSECOND;
const REOPENING: f64 = 150.0 * MICROSECOND;
const REQUEST: f64 = 5.0 * MICROSECOND;
/// Starting a compressor, and finding the chunk a place in the file.
const ENCODED_CHUNK: f64 = 25.0 * MICROSECOND;
const MOVED_BYTE: f64 = 0.3 * NANOSECOND;
const ENCODED_BYTE: f64 = 15.0 * NANOSECOND;
const DECODED_BYTE: f64 = 4.0 * NANOSECOND;

macro_rules! counts {
    ($($(#[$about:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct Counts {
            $($(#[$about])* pub $name: u64,)*
        }

        impl Counts {
            /// Goes on for `times` the stretch that has led here from `earlier`.
            pub(super) fn continued(&self, earlier: &Self, times: f64) -> Self {
                let further = |now: u64, then: u64| {
                    now.saturating_add((now.saturating_sub(then) as f64 * times).round() as u64)
                };
                Self { $($name: further(self.$name, earlier.$name),)* }
            }
        }
    };
}

counts! {
    /// The program's calls, as are the next four.
    writes,
    reads,
    resizes,
    flushes,
    reopenings,
    selected_bytes,
    raw_writes,
    raw_reads,
    /// Each chunk that is written to, once in each process.
    fewest_writes,
    /// Before any filter, as are the next two.
    written_bytes,
    read_bytes,
    encoded_bytes,
}

impl Counts {
    pub(super) fn add_whole_writes(&mut self, chunks: u64, dataset: &Dataset) {
        let bytes = chunks.saturating_mul(dataset.geometry.chunk_bytes());
        self.raw_writes = self.raw_writes.saturating_add(chunks);
        self.written_bytes = self.written_bytes.saturating_add(bytes);
        if dataset.filtered {
            self.encoded_bytes = self.encoded_bytes.saturating_add(bytes);
        }
    }

    /// For when extrapolating has misjudged how many chunks there are, each of which is written once.
    pub(super) fn set_fewest(&mut self, fewest: u64, dataset: &Dataset) {
        let (mut missed, mut invented) = (Self::default(), Self::default());
        missed.add_whole_writes(fewest.saturating_sub(self.fewest_writes), dataset);
        invented.add_whole_writes(self.fewest_writes.saturating_sub(fewest), dataset);
        let mended = |of: fn(&Self) -> u64| {
            of(self).saturating_add(of(&missed)).saturating_sub(of(&invented))
        };
        *self = Self {
            fewest_writes: fewest,
            raw_writes: mended(|it| it.raw_writes).max(fewest),
            written_bytes: mended(|it| it.written_bytes),
            encoded_bytes: mended(|it| it.encoded_bytes),
            ..*self
        };
    }
}

/// The prices that depend on the program and the filter.
#[derive(Clone, Copy, Debug)]
pub struct Prices {
    /// The seconds for a call that writes, reads, resizes or flushes, outside HDF5.
    pub call: f64,
    /// The filters' time over gzip's.
    pub filter: f64,
    /// How many times longer the library takes than the prices here say.
    pub pace: f64,
}

impl Prices {
    pub fn seconds(&self, counts: &Counts, dataset: &Dataset) -> f64 {
        let calls = [counts.writes, counts.reads, counts.resizes, counts.flushes];
        calls.iter().map(|calls| *calls as f64 * self.call).sum::<f64>()
            + counts.reopenings as f64 * REOPENING
            + self.seconds_in_library(counts, dataset)
    }

    pub fn seconds_in_library(&self, counts: &Counts, dataset: &Dataset) -> f64 {
        let (encoded, read) = (counts.encoded_bytes as f64, counts.read_bytes as f64);
        let decoded = if dataset.filtered { read } else { 0.0 };
        let usual = counts.flushes as f64 * FLUSH
            + (counts.raw_writes as f64 + counts.raw_reads as f64) * REQUEST
            + encoded / dataset.geometry.chunk_bytes() as f64 * ENCODED_CHUNK
            + (counts.selected_bytes as f64 + counts.written_bytes as f64 + read) * MOVED_BYTE
            + (encoded * ENCODED_BYTE + decoded * DECODED_BYTE) * self.filter;
        self.pace * usual
    }
}
