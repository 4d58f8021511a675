//! Chunk shapes to create a dataset with, and what each does to the reads that come later.

use std::collections::BTreeSet;

use anyhow::Result;

use super::outline::Outline;
use crate::advice::{Pricing, Slowdown};
use crate::price::Prices;
use crate::{Abridge, Config, Dataset, Geometry, Pattern, PatternText, Selection, Workload};

/// Smaller chunks hardly compress, and their index outweighs them.
const LEAST_CHUNK_BYTES: u64 = 1024;
/// A read is made worse if it gets this many times dearer, and then takes this many seconds.
const HARM: f64 = 1.5;
const NOTICEABLE: f64 = 1e-3;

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
    usual: Vec<(&'static str, Selection)>,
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
        let mut usual = Vec::new();
        for name in names {
            let line = if *name == "whole" { "..." } else { name };
            let pattern = Pattern::new(&PatternText::from_line(line, None), &written)?;
            usual.extend(pattern.sample(1)?.into_iter().map(|read| (*name, read)));
        }
        Ok(Self { dataset, config, known, usual })
    }

    fn written_in(&self, chunk: &[u64]) -> Result<Dataset> {
        let array = &self.dataset.geometry;
        let geometry = Geometry::new(array.shape(), chunk, array.element_bytes())?;
        Ok(Dataset::imagined(geometry, self.dataset.filtered))
    }

    fn cold(&self, read: &Selection, layout: &Dataset) -> f64 {
        Prices::default().cold_read(read, layout, &self.config)
    }

    pub(super) fn seconds(&self, chunk: &[u64]) -> Result<f64> {
        let layout = self.written_in(chunk)?;
        if self.known.is_empty() {
            return Ok(self.usual.iter().map(|(_, read)| self.cold(read, &layout)).sum());
        }
        let of = |(reads, times): &(&dyn Abridge, f64)| {
            Ok(times
                * Pricing::new(&layout, *reads, &self.config, Prices::default())?.now()?.total())
        };
        self.known.iter().map(of).sum()
    }

    /// The usual reads that this shape makes dearer, worst first.
    pub(super) fn worse(&self, chunk: &[u64]) -> Result<Vec<Slowdown>> {
        let layouts = [self.written_in(self.dataset.geometry.chunk())?, self.written_in(chunk)?];
        let slowdown = |(name, read): &(&str, Selection)| {
            let [now, after] = layouts.each_ref().map(|layout| self.cold(read, layout));
            (after >= NOTICEABLE && after >= HARM * now)
                .then(|| Slowdown { pattern: (*name).into(), times: after / now })
        };
        let mut worse: Vec<_> = self.usual.iter().filter_map(slowdown).collect();
        worse.sort_by(|a, b| b.times.total_cmp(&a.times));
        Ok(worse)
    }
}
