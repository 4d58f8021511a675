//! Where the time of a client's requests goes.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::client::Settings;
use super::cost::Network;
use super::stretches::Stretches;
use super::trail::{Purpose, Read, Trail};
use crate::Flow;

/// A cause takes this share of the time, and as long as so many requests.
const LEAST_SHARE: f64 = 0.25;
const LEAST_REQUESTS: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CauseKind {
    /// The client fetches again what it had, as reads jump about.
    Refetch,
    /// As that, where the jumps are between an index and its data.
    IndexApart,
    /// The library itself asks for the same bytes again.
    Reread,
    /// The file is opened again, with empty caches.
    Reopen,
    /// Bytes are fetched that are never read.
    Overfetch,
    /// Waiting for requests that metadata causes...
    ScatteredMetadata,
    /// ...and for those that data does.
    SmallRequests,
}

impl CauseKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cause {
    pub cause: CauseKind,
    /// What is put down to it.
    pub requests: u64,
    pub bytes: u64,
    pub seconds: f64,
}

#[derive(Clone, Copy, Default)]
struct Amount {
    requests: f64,
    bytes: f64,
}

impl Trail {
    /// Worst first.
    pub fn causes(&self, settings: &Settings, network: &Network) -> Vec<Cause> {
        let (mut fetched, mut last_was_data) = (Stretches::default(), false);
        let [mut again, mut metadata, mut data] = [Amount::default(); 3];
        let (mut fetched_once, mut turns) = (0.0, 0.0);
        self.play(settings, |fetch| {
            let (weight, new) = (self.weight(fetch.place), fetched.add(fetch.range.clone()));
            let is_data = self.reads[fetch.place].purpose == Purpose::Data;
            let (requests, old) = (weight * fetch.requests() as f64, fetch.bytes() - new);
            again.bytes += weight * old as f64;
            fetched_once += weight * new as f64;
            match is_data {
                _ if old > new => again.requests += requests,
                true => data.requests += requests,
                false => metadata.requests += requests,
            }
            turns += if old > new && is_data != last_was_data { requests } else { 0.0 };
            last_was_data = is_data;
            Flow::Continue
        });
        let mut read = Stretches::default();
        let needed = self.sum(|it| read.add(it.offset..it.end()));
        let unread = Amount { requests: 0.0, bytes: (fetched_once - needed as f64).max(0.0) };
        let repeating = match () {
            _ if self.sum(|it| (it.purpose == Purpose::Start).into()) > 1 => CauseKind::Reopen,
            _ if 2.0 * (self.driver_bytes() - needed) as f64 > again.bytes => CauseKind::Reread,
            _ if 2.0 * turns > again.requests => CauseKind::IndexApart,
            _ => CauseKind::Refetch,
        };
        let parts = [
            (repeating, again),
            (CauseKind::Overfetch, unread),
            (CauseKind::ScatteredMetadata, metadata),
            (CauseKind::SmallRequests, data),
        ];
        let mut causes = Vec::from(parts.map(|(cause, Amount { requests, bytes })| Cause {
            cause,
            requests: requests.round() as u64,
            bytes: bytes.round() as u64,
            seconds: network.seconds(requests, bytes),
        }));
        let total =
            causes.iter().map(|it| it.seconds).sum::<f64>() + network.seconds(0.0, needed as f64);
        let least = (LEAST_SHARE * total).max(LEAST_REQUESTS * network.latency_seconds);
        causes.retain(|it| it.seconds > least);
        causes.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        causes
    }

    /// The same reads, of a file that has the metadata among them at its front.
    pub fn with_metadata_gathered(&self) -> Self {
        let mut metadata = Stretches::default();
        for read in self.reads.iter().filter(|read| read.purpose != Purpose::Data) {
            metadata.add(read.offset..read.end());
        }
        let (mut moves, mut gathered) = (Vec::new(), 0_u64);
        for stretch in metadata.iter() {
            moves.push((stretch.start, gathered));
            gathered += stretch.end - stretch.start;
        }
        let moved = |read: &Read| {
            let before = &moves[..moves.partition_point(|(from, _)| *from <= read.offset)];
            let offset = match before.last().filter(|_| read.purpose != Purpose::Data) {
                Some((from, to)) => to + (read.offset - from),
                None => read.offset.saturating_add(gathered),
            };
            Read { offset, ..*read }
        };
        let (reads, file_bytes) =
            (self.reads.iter().map(moved).collect(), self.file_bytes.saturating_add(gathered));
        Self { reads, file_bytes, ..*self }
    }
}
