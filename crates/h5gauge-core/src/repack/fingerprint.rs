//! A number that stands for an array's values, and is the same however they are cut into chunks.
//!
//! It is the sum of a hash of each element with its position. So each file is read once, in its own
//! order, and nothing need be held. The hash is keyed afresh for each comparison. Elements that equal
//! the background are left out, since an unwritten chunk and a chunk of background read alike.

use std::hash::{BuildHasher, RandomState};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::packer::repeats;
use super::region::{Block, Course, Region, each_place};

pub(super) struct Fingerprinter {
    array: Region,
    background: Vec<u8>,
    /// Gives each position its key.
    keys: Course,
}

impl Fingerprinter {
    pub(super) fn new(array: Region, background: Vec<u8>) -> Self {
        let random = RandomState::new();
        let strides = (0..array.shape.len()).map(|axis| random.hash_one(axis) | 1).collect();
        Self { array, background, keys: Course { start: random.hash_one("start"), strides } }
    }

    /// Those of an array's blocks add up, wrapping around.
    pub(super) fn of(&self, block: &Block) -> u64 {
        if repeats(&block.bytes, &self.background) {
            return 0;
        }
        match self.background.len() {
            1 => self.of_words::<1>(block),
            2 => self.of_words::<2>(block),
            4 => self.of_words::<4>(block),
            8 => self.of_words::<8>(block),
            width => self.sum(block, width, |element, key| {
                if element == self.background { 0 } else { xxh3_64_with_seed(element, key) }
            }),
        }
    }

    fn of_words<const WIDTH: usize>(&self, block: &Block) -> u64 {
        let word = |element: &[u8]| {
            let mut bytes = [0; 8];
            bytes[..WIDTH].copy_from_slice(element);
            u64::from_le_bytes(bytes)
        };
        let background = word(&self.background);
        self.sum(block, WIDTH, |element, key| {
            if word(element) == background { 0 } else { mix(key ^ word(element)) }
        })
    }

    #[inline(always)]
    fn sum(&self, block: &Block, width: usize, hash: impl Fn(&[u8], u64) -> u64) -> u64 {
        let part = block.frame.within(&self.array);
        let steps = part.origin.iter().zip(&self.keys.strides).map(|(at, by)| at.wrapping_mul(*by));
        let start = steps.fold(self.keys.start, u64::wrapping_add);
        let courses = [
            part.offsets_in(&block.frame, width),
            Course { start, strides: self.keys.strides.clone() },
        ];
        let (row, outer) = part.shape.split_last().unwrap_or((&1, &[]));
        let (stride, mut sum) = (self.keys.strides.last().copied().unwrap_or(0), 0_u64);
        each_place(outer, &courses, &mut |[offset, mut key]| {
            let mut of_row = 0_u64;
            for element in
                block.bytes[offset as usize..][..*row as usize * width].chunks_exact(width)
            {
                of_row = of_row.wrapping_add(hash(element, key));
                key = key.wrapping_add(stride);
            }
            sum = sum.wrapping_add(of_row);
        });
        sum
    }
}

/// The finisher of SplitMix64. No two words give the same result.
#[inline]
pub(super) fn mix(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
