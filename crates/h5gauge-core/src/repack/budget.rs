//! How the memory and the cores are shared out.
//!
//! Half of the memory holds fragments that wait for the rest of their chunks. An eighth goes to one
//! batch, which is there up to three times over while it is decoded or encoded.

use anyhow::Result;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Larger batches are no faster, once every thread has a few pieces.
const AMPLE_BATCH_BYTES: u64 = 16 << 20;
const PIECES_PER_THREAD: u64 = 8;
/// About what it takes to keep track of a piece.
const PIECE_OVERHEAD: u64 = 512;
const LARGEST_TILE: u64 = 4 << 20;
/// A chunk is held as stored, between two filters, decoded, and as it is to be written.
const COPIES_OF_A_CHUNK: u64 = 4;
/// The program itself takes this much, so a lower limit is no reason to refuse a chunk.
const LEAST_MEMORY: u64 = 16 << 20;

pub struct Budget {
    bytes: u64,
    threads: ThreadPool,
}

impl Budget {
    /// With no `jobs`, there is a thread for each core.
    pub fn new(bytes: u64, jobs: Option<usize>) -> Result<Self> {
        Ok(Self {
            bytes,
            threads: ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(0)).build()?,
        })
    }

    /// The limit that it would take to work on chunks of this size, if that is above this one.
    pub fn shortfall(&self, chunk_bytes: u64, is_decoded: bool) -> Option<u64> {
        let copies = if is_decoded { COPIES_OF_A_CHUNK } else { 1 };
        Some(chunk_bytes.saturating_mul(copies))
            .filter(|needed| *needed > self.bytes.max(LEAST_MEMORY))
    }

    /// What a sample that is held whole may take.
    pub(super) fn sample_bytes(&self) -> u64 {
        self.bytes.max(LEAST_MEMORY) / 4
    }

    pub(super) fn batch_bytes(&self) -> usize {
        (self.bytes / 8) as usize
    }

    /// What may wait, beside chunks of this size that are being worked on.
    pub(super) fn waiting_bytes(&self, chunk_bytes: u64) -> usize {
        let spare = self.bytes.saturating_sub(chunk_bytes.saturating_mul(COPIES_OF_A_CHUNK));
        spare.min(self.bytes / 2) as usize
    }

    pub(super) fn tile_bytes(&self) -> u64 {
        (self.bytes / 32).min(LARGEST_TILE)
    }

    /// The library counts bytes in the file, and takes many times as many in memory.
    pub(super) fn metadata_cache_bytes(&self) -> usize {
        (self.bytes / 256).clamp(256 << 10, 4 << 20) as usize
    }

    /// How many pieces of this size make a batch.
    pub(super) fn at_once(&self, piece_bytes: u64) -> usize {
        let (each, threads) =
            (piece_bytes.saturating_add(PIECE_OVERHEAD), self.threads.current_num_threads() as u64);
        let wanted = (AMPLE_BATCH_BYTES / each).max(threads * PIECES_PER_THREAD);
        let count = wanted.min(self.batch_bytes() as u64 / each).max(1);
        (if count > threads { count - count % threads } else { count }) as usize
    }

    /// Works on the items in parallel, and keeps their order.
    pub(super) fn map<T: Send, U: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn(T) -> Result<U> + Sync,
    ) -> Result<Vec<U>> {
        if items.len() <= 1 {
            return items.into_iter().map(work).collect();
        }
        self.threads.install(|| items.into_par_iter().map(&work).collect())
    }
}
