//! A client's requests, coarse enough to draw however many there are.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::client::Settings;
use super::stretches::Stretches;
use super::trail::{Purpose, Trail};
use crate::Flow;

const MOST_LANES: u64 = 60;

/// Of two marks in one cell, the greater shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Mark {
    Data,
    Metadata,
    /// Fetched before.
    Again,
}

/// Runs of cells that are marked alike, from the file's first byte to its last.
pub type Lane = Vec<(Range<usize>, Mark)>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sketch {
    pub file_bytes: u64,
    /// Where the library reads data, and where metadata.
    pub reads: [Lane; 2],
    /// Those that are drawn.
    pub requests: u64,
    /// In order, each with as many requests.
    pub lanes: Vec<Lane>,
}

struct Cells {
    marks: [Option<Mark>; Sketch::CELLS],
    file_bytes: u64,
}

impl Cells {
    fn mark(&mut self, range: Range<u64>, mark: Mark) {
        let cell = |offset: u64| {
            let cell = offset as f64 / self.file_bytes.max(1) as f64 * Sketch::CELLS as f64;
            (cell as usize).min(Sketch::CELLS - 1)
        };
        let cells = cell(range.start)..=cell(range.end.saturating_sub(1).max(range.start));
        self.marks[cells].iter_mut().for_each(|cell| *cell = Some(mark).max(*cell));
    }

    fn lane(&self) -> Lane {
        let mut start = 0;
        let run = |alike: &[Option<Mark>]| {
            start += alike.len();
            Some((start - alike.len()..start, alike[0]?))
        };
        self.marks.chunk_by(|a, b| a == b).filter_map(run).collect()
    }
}

impl Sketch {
    pub const CELLS: usize = 240;

    pub fn of(trail: &Trail, settings: &Settings) -> Self {
        let file_bytes = trail.file_bytes;
        let blank = || Cells { marks: [None; Self::CELLS], file_bytes };
        let mark_of = |purpose| if purpose == Purpose::Data { Mark::Data } else { Mark::Metadata };
        let (mut reads, mut requests) = ([blank(), blank()], 0);
        for read in &trail.reads {
            let mark = mark_of(read.purpose);
            reads[mark as usize].mark(read.offset..read.end(), mark);
        }
        trail.play(settings, |fetch| {
            requests += fetch.requests();
            Flow::Continue
        });

        let per_lane = requests.div_ceil(MOST_LANES).max(1);
        let mut lanes: Vec<_> = (0..requests.div_ceil(per_lane)).map(|_| blank()).collect();
        let (mut fetched, mut made) = (Stretches::default(), 0);
        trail.play(settings, |mut fetch| {
            while !fetch.range.is_empty() {
                let count = fetch.requests().min(per_lane - made % per_lane);
                let bytes = count.saturating_mul(fetch.step).min(fetch.bytes());
                let range = fetch.range.start..fetch.range.start + bytes;
                let is_new = 2 * fetched.add(range.clone()) >= bytes;
                let mark =
                    if is_new { mark_of(trail.reads[fetch.place].purpose) } else { Mark::Again };
                (fetch.range.start, made) = (range.end, made + count);
                lanes[((made - 1) / per_lane) as usize].mark(range, mark);
            }
            Flow::Continue
        });
        let lanes = lanes.iter().map(Cells::lane).collect();
        Self { file_bytes, reads: reads.map(|cells| cells.lane()), requests, lanes }
    }
}
