//! The library's reads of one file, in order.

use serde::{Deserialize, Serialize};

use crate::{Evidence, Flow, limits};

/// The steps of work in a read or a look-up. A visit to a cached chunk takes one.
pub(super) const STEPS_PER_READ: u64 = 16;
const STEPS: u64 = limits::REMOTE_READS * STEPS_PER_READ;
/// The library parses metadata, whereas data only passes through the caches' models.
const METADATA_BYTES_PER_STEP: u64 = 128;
const DATA_BYTES_PER_STEP: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    /// The first read of a file that is opened afresh, and so with empty caches.
    Start,
    /// The others that come before there is a page buffer.
    Superblock,
    Metadata,
    Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Read {
    pub offset: u64,
    pub bytes: u64,
    pub purpose: Purpose,
}

impl Read {
    pub(super) fn end(&self) -> u64 {
        self.offset.saturating_add(self.bytes)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trail {
    pub file_bytes: u64,
    /// Set if the file is paged, so that a page buffer applies.
    pub page_bytes: Option<u64>,
    /// With a page buffer, the library may fail to read this file.
    pub page_buffer_may_fail: bool,
    pub reads: Vec<Read>,
    /// Set if the reads are only the start of the work.
    pub(super) tail: Option<Tail>,
}

/// The reads from `first` on stand for `times` as many. Those before have warmed the caches.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Tail {
    pub(super) first: usize,
    pub(super) times: f64,
}

impl Trail {
    pub fn new(file_bytes: u64, page_bytes: Option<u64>, reads: Vec<Read>) -> Self {
        Self { file_bytes, page_bytes, reads, ..Self::default() }
    }

    pub fn evidence(&self) -> Evidence {
        if self.tail.is_some() { Evidence::Extrapolated } else { Evidence::Predicted }
    }

    /// How many of the whole the read in this place stands for.
    pub(super) fn weight(&self, place: usize) -> f64 {
        self.tail.filter(|tail| place >= tail.first).map_or(1.0, |tail| tail.times)
    }

    pub(super) fn sum(&self, mut of: impl FnMut(&Read) -> u64) -> u64 {
        let weighed = |(place, read)| self.weight(place) * of(read) as f64;
        self.reads.iter().enumerate().map(weighed).sum::<f64>().round() as u64
    }

    pub fn driver_reads(&self) -> u64 {
        self.sum(|_| 1)
    }

    pub fn driver_bytes(&self) -> u64 {
        self.sum(|read| read.bytes)
    }
}

/// A trail in the making. It calls a halt when it has enough to stand for the rest.
pub struct Tracer {
    trail: Trail,
    steps: u64,
    most_steps: u64,
    /// The reads and the share of the work when half the steps were spent.
    halfway: Option<(usize, f64)>,
}

impl Tracer {
    pub fn new(file_bytes: u64, page_bytes: Option<u64>) -> Self {
        let trail = Trail::new(file_bytes, page_bytes, Vec::new());
        Self { trail, steps: 0, most_steps: STEPS, halfway: None }
    }

    pub fn rule_out_page_buffer(&mut self) {
        self.trail.page_buffer_may_fail = true;
    }

    pub fn add(&mut self, read: Read) {
        let is_data = read.purpose == Purpose::Data;
        let bytes_per_step = if is_data { DATA_BYTES_PER_STEP } else { METADATA_BYTES_PER_STEP };
        self.spend(STEPS_PER_READ + read.bytes / bytes_per_step);
        self.trail.reads.push(read);
    }

    /// For work that leaves no read behind.
    pub fn spend(&mut self, steps: u64) {
        self.steps = self.steps.saturating_add(steps);
    }

    /// For work that is dear in another way: this share of all that may be done.
    pub fn spend_share(&mut self, share: f64) {
        self.spend((share * self.most_steps as f64) as u64);
    }

    /// Told that this share of the work is done.
    pub fn reach(&mut self, done: f64) -> Flow {
        match self.halfway {
            None if self.steps >= self.most_steps / 2 => {
                self.halfway = Some((self.trail.reads.len(), done));
            }
            Some((first, half)) if self.steps >= self.most_steps && half < done && done < 1.0 => {
                self.trail.tail = Some(Tail { first, times: (1.0 - half) / (done - half) });
                return Flow::Stop;
            }
            _ => {}
        }
        Flow::Continue
    }

    pub fn finish(self) -> Trail {
        self.trail
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_second_half_of_a_cut_trail_stands_for_the_rest() {
        let mut tracer = Tracer { most_steps: 100 * STEPS_PER_READ, ..Tracer::new(1 << 20, None) };
        for done in 1..=1000 {
            tracer.add(Read { offset: done, bytes: 3, purpose: Purpose::Data });
            if tracer.reach(done as f64 / 1000.0) == Flow::Stop {
                break;
            }
        }
        let trail = tracer.finish();
        assert_eq!((trail.reads.len(), trail.evidence()), (100, Evidence::Extrapolated));
        assert_eq!((trail.driver_reads(), trail.driver_bytes()), (1000, 3000));
    }
}
