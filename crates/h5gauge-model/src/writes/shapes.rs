//! Chunk shapes to create a dataset with, and what each does to the reads that come later.

use std::collections::BTreeSet;

use anyhow::Result;

use super::outline::Outline;
use crate::advice::{Pricing, Slowdown, UsualReads};
use crate::price::Prices;
use crate::{Abridge, Config, Dataset, Geometry};

/// Smaller chunks hardly compress, and their index outweighs them.
const LEAST_CHUNK_BYTES: u64 = 1024;

/// A few cross-sections, each at several depths along the axis that leads: the present one, the same
/// cut evenly, wider ones, and that of one write.
pub(super) fn candidates(
    geometry: &Geometry,
    outline: &Outline,
    max_chunk_bytes: u64,
) -> BTreeSet<Vec<u64>> {
    let bytes =
        |chunk: &[u64]| chunk.iter().copied().fold(geometry.element_bytes(), u64::saturating_mul);
    let (axis, array) = (outline.leading_axis().unwrap_or(0), geometry.shape());
    let widened = |times: u64| -> Vec<u64> {
        let axes = array.iter().zip(geometry.chunk());
        axes.map(|(whole, it)| whole.div_ceil(whole.div_ceil(it.saturating_mul(times)))).collect()
    };
    let present = geometry.chunk().iter().zip(array).map(|(it, whole)| *it.min(whole)).collect();
    let doubling = std::iter::successors(Some(outline.widest[axis]), |depth| depth.checked_mul(2));
    let depths = doubling.chain([geometry.chunk()[axis]]).filter(|depth| *depth <= array[axis]);

    let mut shapes = BTreeSet::new();
    for mut chunk in [present, widened(1), widened(2), widened(4), outline.widest.clone()] {
        chunk[axis] = 1;
        while bytes(&chunk) > max_chunk_bytes
            && let Some(longest) = chunk.iter_mut().rev().max().filter(|length| **length > 1)
        {
            *longest = longest.div_ceil(2);
        }
        for depth in depths.clone().chain([1]) {
            chunk[axis] = depth;
            let is_sound = (LEAST_CHUNK_BYTES..=max_chunk_bytes).contains(&bytes(&chunk));
            shapes.extend(is_sound.then(|| chunk.clone()));
        }
    }
    shapes.remove(geometry.chunk());
    shapes
}

/// The reads that a shape is weighed by.
pub(super) struct Later<'a> {
    dataset: &'a Dataset,
    config: Config,
    /// Each with the number of times that it is made. With none, each usual read is made once.
    known: &'a [(&'a dyn Abridge, f64)],
    usual: UsualReads,
}

impl<'a> Later<'a> {
    pub(super) fn new(
        dataset: &'a Dataset,
        outline: &Outline,
        config: Config,
        known: &'a [(&'a dyn Abridge, f64)],
    ) -> Result<Self> {
        let written: Vec<u64> = outline.ends.iter().map(|(_, last)| last + 1).collect();
        let names: &[&str] = match written.len() {
            1 => &["whole"],
            2 => &["whole", "rows", "columns"],
            _ => &["whole", "frames", "time-series"],
        };
        let usual = UsualReads::new(names, &written, Prices::default(), config)?;
        Ok(Self { dataset, config, known, usual })
    }

    pub(super) fn seconds(&self, chunk: &[u64]) -> Result<f64> {
        let layout = self.dataset.rechunked(chunk)?;
        if self.known.is_empty() {
            return Ok(self.usual.seconds(&layout));
        }
        let of = |(reads, times): &(&dyn Abridge, f64)| {
            Ok(times
                * Pricing::new(&layout, *reads, &self.config, Prices::default())?.now()?.total())
        };
        self.known.iter().map(of).sum()
    }

    /// The usual reads that this shape makes dearer, worst first.
    pub(super) fn worse(&self, chunk: &[u64]) -> Result<Vec<Slowdown>> {
        let now = self.dataset.rechunked(self.dataset.geometry.chunk())?;
        Ok(self.usual.made_worse(&now, &self.dataset.rechunked(chunk)?))
    }
}
