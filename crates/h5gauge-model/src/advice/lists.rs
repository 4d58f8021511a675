//! Cheaper ways to read a long list of indices.

use super::pricing::Pricing;
use crate::price::{Cost, SLICE};
use crate::region::Region;
use crate::{Evidence, Selection};

/// A list this short is built in about linear time by every release.
pub const SHORT_LIST: u64 = 100;

impl Pricing<'_> {
    /// If each read took the whole box around its selection, with no help from the cache.
    pub fn spans(&self, now: &Cost) -> Cost {
        let span = |read: &Selection| {
            self.prices.cold_read(&Region::of([read]).whole(), self.dataset, self.config)
        };
        let (selecting, data) = (self.habits.blocks() * SLICE, self.habits.total(span));
        Cost { calls: 0.0, selecting, data, evidence: Evidence::Inferred, ..*now }
    }

    /// If each list were read in parts of [`SHORT_LIST`].
    pub fn short_lists(&self, now: &Cost) -> Cost {
        let (prices, length) = (&self.prices, SHORT_LIST as f64);
        let each = prices.block + length * prices.pair_of_blocks + prices.call / length;
        Cost { selecting: self.habits.blocks() * each, evidence: Evidence::Inferred, ..*now }
    }

    /// The one axis along which the blocks of a scattered read differ, if there is only one.
    pub fn list_axis(&self) -> Option<usize> {
        let read = self.habits.sample.iter().find(|read| !matches!(read, Selection::Slab(_)))?;
        let slabs = read.slabs();
        let first = slabs.first()?;
        let mut axes = (0..first.len()).filter(|at| slabs.iter().any(|it| it[*at] != first[*at]));
        axes.next().filter(|_| axes.next().is_none())
    }
}
