//! Keeps what has been fetched of a file, and has the model of remote clients size each request.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use h5gauge_file::{Fetched, Unfetched};
use h5gauge_model::limits;
use h5gauge_model::remote::{CacheKind, Network, Purpose, Read, Settings, Trail};

use super::http::Http;
use super::present;

/// What is held, and counted as needed, comes in pieces of this size.
const PIECE: u64 = 4 << 10;
const FIRST_BLOCK: u64 = 32 << 10;
const LARGEST_BLOCK: u64 = 4 << 20;
/// The model is shown this many of the latest pieces.
const RECENT: usize = 1024;
/// Guesses may fetch a hundredth of the file, or this much of a small one.
const LEAST_TO_SPARE: u64 = 256 << 10;

pub(super) struct Blocks {
    http: Http,
    held: HashMap<u64, Box<[u8]>>,
    /// The pieces that have been read.
    needed: HashSet<u64>,
    recent: VecDeque<u64>,
}

impl Blocks {
    pub(super) fn open(http: Http) -> Result<Self, Unfetched> {
        let (held, needed, recent) = Default::default();
        let mut blocks = Self { http, held, needed, recent };
        blocks.fetch(0..FIRST_BLOCK).map(|()| blocks)
    }

    pub(super) fn len(&self) -> u64 {
        self.http.length()
    }

    pub(super) fn fetched(&self) -> Fetched {
        Fetched { file_bytes: self.len(), ..self.http.fetched }
    }

    pub(super) fn needed_bytes(&self) -> u64 {
        self.needed.len() as u64 * PIECE
    }

    pub(super) fn read(&mut self, mut offset: u64, buffer: &mut [u8]) -> Result<(), Unfetched> {
        let mut rest = present(self.len(), offset, buffer);
        while !rest.is_empty() {
            let piece = offset / PIECE;
            if self.needed.insert(piece) {
                self.recent.push_back(piece);
                self.recent.drain(..self.recent.len().saturating_sub(RECENT));
            }
            if !self.held.contains_key(&piece) {
                self.fetch(self.range_for(offset..offset + rest.len() as u64))?;
            }
            let bytes = &self.held[&piece][(offset % PIECE) as usize..];
            let (filled, unfilled) = rest.split_at_mut(bytes.len().min(rest.len()));
            filled.copy_from_slice(&bytes[..filled.len()]);
            (offset, rest) = (offset + filled.len() as u64, unfilled);
        }
        Ok(())
    }

    /// The blocks that hold a read, as far as they are missing on either side of its start.
    fn range_for(&self, read: Range<u64>) -> Range<u64> {
        let (block, first) = (self.block_bytes(), read.start / PIECE);
        let end = read.end.min(read.start + LARGEST_BLOCK).next_multiple_of(block).min(self.len());
        let is_missing = |piece: &u64| !self.held.contains_key(piece);
        let before = (read.start / block * block / PIECE..first).rev().take_while(is_missing);
        let after = (first..end.div_ceil(PIECE)).take_while(is_missing);
        (first - before.count() as u64) * PIECE..end.min((first + after.count() as u64) * PIECE)
    }

    /// The size that would have been quickest for the latest reads, of those that can be afforded.
    fn block_bytes(&self) -> u64 {
        let allowed = (self.len() / 100).max(LEAST_TO_SPARE) + 2 * self.needed_bytes();
        // The last block of each run of metadata overshoots, which must stay small beside the file.
        let ceiling = (self.len() / 1000).clamp(LARGEST_BLOCK / 4, LARGEST_BLOCK);
        let largest = allowed.saturating_sub(self.fetched().bytes).min(ceiling);
        let sizes = (0..).map(|power| PIECE << power).take_while(|size| *size <= largest);
        let read =
            |piece: &u64| Read { offset: piece * PIECE, bytes: PIECE, purpose: Purpose::Metadata };
        let trail = Trail::new(self.len(), None, self.recent.iter().map(read).collect());
        let seconds = |size| {
            // Nothing that has been fetched is dropped.
            let max_blocks = Some(RECENT as u64);
            let settings = Settings { max_blocks, ..Settings::new(CacheKind::Blockcache, size) };
            trail.cost(&settings, &Network::default()).seconds
        };
        let priced = sizes.map(|size| (size, seconds(size)));
        priced.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(PIECE, |(size, _)| size)
    }

    fn fetch(&mut self, range: Range<u64>) -> Result<(), Unfetched> {
        if self.fetched().requests >= limits::URL_REQUESTS {
            return Err(Unfetched::TooManyRequests);
        }
        if self.held.len() as u64 * PIECE >= limits::URL_CACHE_BYTES {
            self.held.clear();
        }
        let bytes = self.http.fetch(&range)?;
        self.held.extend((range.start / PIECE..).zip(bytes.chunks(PIECE as usize).map(Box::from)));
        Ok(())
    }
}
