//! Plays a trail through the page buffer and a client's cache, and prices the requests.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::caches::{Blocks, Cache};
use super::client::Settings;
use super::trail::{Purpose, Read, Trail};
use crate::Flow;

/// The way to the store. Requests are made one after another, as the library waits for each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Network {
    pub latency_seconds: f64,
    pub bytes_per_second: u64,
}

impl Default for Network {
    fn default() -> Self {
        Self { latency_seconds: 0.05, bytes_per_second: 100 << 20 }
    }
}

impl Network {
    pub fn seconds(&self, requests: f64, bytes: f64) -> f64 {
        requests * self.latency_seconds + bytes / self.bytes_per_second as f64
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cost {
    pub requests: u64,
    pub fetched_bytes: u64,
    pub seconds: f64,
    /// The most that the cache and the page buffer hold between reads.
    pub memory_bytes: u64,
}

/// One request, or several for blocks that adjoin.
#[derive(Clone, Debug)]
pub struct Fetch {
    pub range: Range<u64>,
    /// The length of each request but the last.
    pub step: u64,
    /// The place in the trail of the read that it is for.
    pub place: usize,
}

impl Fetch {
    pub fn bytes(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn requests(&self) -> u64 {
        if self.bytes() <= self.step { 1 } else { self.bytes().div_ceil(self.step) }
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        let (end, step) = (self.range.end, self.step);
        let starts = self.range.clone().step_by(step as usize);
        starts.map(move |start| start..start.saturating_add(step).min(end))
    }
}

/// What an open file holds.
struct Caches {
    pages: Option<(u64, Blocks)>,
    client: Cache,
}

impl Caches {
    fn new(trail: &Trail, settings: &Settings) -> Self {
        let pages = trail.page_bytes.filter(|page| *page > 0).zip(settings.page_buffer_bytes);
        let buffer =
            |page, bytes: u64| Blocks::new(page, u64::max(bytes / page, 1), trail.file_bytes);
        Self {
            pages: pages.map(|(page, bytes)| (page, buffer(page, bytes))),
            client: Cache::new(settings, trail.file_bytes, trail.page_bytes.is_some()),
        }
    }

    fn held_bytes(&self) -> u64 {
        self.client.held_bytes() + self.pages.as_ref().map_or(0, |(_, pages)| pages.held_bytes())
    }

    /// The page buffer fetches whole pages for any smaller read, and leaves larger ones alone.
    #[inline]
    fn read(&mut self, read: &Read, end: u64, fetch: &mut impl FnMut(Range<u64>, u64)) {
        let Self { pages, client } = self;
        let (pages, end) = match (pages, read.purpose) {
            (Some((page, pages)), Purpose::Data) if read.bytes < *page => (pages, end),
            // The library guesses at the length of metadata, but none crosses into another page.
            (Some((page, pages)), Purpose::Metadata) if read.bytes < *page => {
                (pages, read.offset + 1)
            }
            _ => return client.read(read.offset..end, fetch),
        };
        pages.read(read.offset..end, &mut |page, _| client.read(page, fetch));
    }
}

impl Trail {
    /// Shows `each` what is fetched, until it says to stop. Returns the most that is held.
    pub fn play(&self, settings: &Settings, mut each: impl FnMut(Fetch) -> Flow) -> u64 {
        let (mut caches, mut held) = (Caches::new(self, settings), 0);
        for (place, read) in self.reads.iter().enumerate() {
            if read.purpose == Purpose::Start && place > 0 {
                caches = Caches::new(self, settings);
            }
            let (end, mut flow) = (read.end().min(self.file_bytes), None);
            if read.offset < end {
                caches.read(read, end, &mut |range, step| {
                    flow = Some(each(Fetch { range, step, place }));
                });
            }
            match flow {
                Some(Flow::Stop) => break,
                Some(Flow::Continue) => held = caches.held_bytes().max(held),
                None => {}
            }
        }
        held.max(caches.held_bytes())
    }

    pub fn cost(&self, settings: &Settings, network: &Network) -> Cost {
        self.cost_up_to(settings, network, f64::INFINITY)
    }

    /// Gives up, with the cost so far, once that is over `seconds`.
    pub(super) fn cost_up_to(&self, settings: &Settings, network: &Network, seconds: f64) -> Cost {
        let (mut requests, mut bytes) = (0.0, 0.0);
        let memory_bytes = self.play(settings, |fetch| {
            let weight = self.weight(fetch.place);
            requests += weight * fetch.requests() as f64;
            bytes += weight * fetch.bytes() as f64;
            if network.seconds(requests, bytes) > seconds { Flow::Stop } else { Flow::Continue }
        });
        Cost {
            requests: requests.round() as u64,
            fetched_bytes: bytes.round() as u64,
            seconds: network.seconds(requests, bytes),
            memory_bytes,
        }
    }

    /// Each request, in order.
    pub fn ranges(&self, settings: &Settings, at_most: usize) -> Vec<Range<u64>> {
        let mut ranges = Vec::new();
        self.play(settings, |fetch| {
            ranges.extend(fetch.ranges().take(at_most - ranges.len()));
            if ranges.len() < at_most { Flow::Continue } else { Flow::Stop }
        });
        ranges
    }
}
