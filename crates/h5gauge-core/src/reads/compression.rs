//! How well a dataset would compress in other chunks, judged from one small region of it.

use anyhow::Result;
use h5gauge_model::{CacheSettings, Selection, Span};

use super::Target;
use crate::codec::Pipeline;
use crate::ffi::{Dataset, Reading};
use crate::progress;

/// The region has about this many bytes, which is also the most that is encoded...
const REGION_BYTES: u64 = 4 << 20;
/// ...or up to this many, if the stored chunks are so large that it would hold only a few.
const LARGEST_REGION: u64 = 32 << 20;
const MOST_PARTS: u64 = 8192;

impl Target {
    /// The stored bytes in chunks of this shape, over those now. `None` if the data cannot be read,
    /// or its filters cannot be run here.
    #[doc(hidden)]
    pub fn compression_in(&self, chunk: &[u64]) -> Option<f64> {
        let pipeline = Pipeline::new(&self.creation.filters)?;
        let is_plain = !self.datatype.is_indirect() && self.missing_filter().is_none();
        let region = self.typical_region(chunk).filter(|_| is_plain)?;
        let (geometry, elements) =
            (&self.model.geometry, Selection::Slab(region.clone()).elements());
        let is_inside = |index: u64| {
            let mut axes = geometry.origin_of(index).into_iter().zip(&region);
            axes.all(|(at, span)| (span.start..span.start + span.count).contains(&at))
        };
        let stored: u64 =
            self.pieces.iter().filter(|it| is_inside(it.index)).map(|it| it.bytes).sum();
        let each = self.bytes_for_each_element(&region, chunk, &pipeline).ok()?;
        Some(each * elements as f64 / stored.max(1) as f64)
    }

    /// Whole stored chunks around the one of median size, lying as a new chunk would as far as can be afforded.
    fn typical_region(&self, chunk: &[u64]) -> Option<Vec<Span>> {
        let geometry = &self.model.geometry;
        let (old, grid, bytes) = (geometry.chunk(), geometry.grid(), geometry.chunk_bytes());
        let most = REGION_BYTES.max(bytes.saturating_mul(8)).min(LARGEST_REGION) / bytes;
        if most == 0 || self.pieces.is_empty() {
            return None;
        }
        let axes = 0..old.len();
        let mut cells: Vec<_> =
            axes.clone().map(|at| chunk[at].div_ceil(old[at]).min(grid[at])).collect();
        while cells.iter().product::<u64>() > most {
            let longest = cells.iter_mut().max()?;
            *longest = longest.div_ceil(2);
        }
        for at in axes.clone().rev() {
            cells[at] = grid[at].min(cells[at] * (most / cells.iter().product::<u64>()));
        }

        let mut sizes: Vec<_> =
            self.pieces.iter().map(|piece| (piece.bytes, piece.index)).collect();
        let middle = sizes.len() / 2;
        let centre = geometry.cell_of(sizes.select_nth_unstable(middle).1.1);
        let span = |at: usize| {
            let start = centre[at].min(grid[at] - cells[at]) * old[at];
            Span::range(start, (cells[at] * old[at]).min(geometry.shape()[at] - start))
        };
        Some(axes.map(span).collect())
    }

    /// Where a new chunk outreaches the region, neighbouring parts are joined to make up its size.
    fn bytes_for_each_element(
        &self,
        region: &[Span],
        chunk: &[u64],
        pipeline: &Pipeline,
    ) -> Result<f64> {
        let cache = CacheSettings { nslots: 1_000_003, nbytes: 2 * LARGEST_REGION, w0: 0.0 };
        let opened = self.origin.open()?;
        let dataset = Dataset::open(&opened.file, &self.path.0, &cache)?;

        let part: Vec<_> =
            region.iter().zip(chunk).map(|(span, length)| span.count.min(*length)).collect();
        let grid: Vec<_> =
            region.iter().zip(&part).map(|(span, length)| span.count.div_ceil(*length)).collect();
        let [parts, part_elements, chunk_elements] =
            [&grid, &part, chunk].map(|it| it.iter().product::<u64>());
        let nth_part = |mut nth: u64| {
            let mut spans = region.to_vec();
            for ((span, length), places) in spans.iter_mut().zip(&part).zip(&grid).rev() {
                let offset = nth % places * length;
                (*span, nth) = (
                    Span::range(span.start + offset, (span.count - offset).min(*length)),
                    nth / places,
                );
            }
            Selection::Slab(spans)
        };
        let joined = (chunk_elements / part_elements).clamp(1, MOST_PARTS);
        let width = self.model.geometry.element_bytes();
        let affordable = (REGION_BYTES / (part_elements * width)).clamp(1, MOST_PARTS);

        let (mut reading, mut plain_bytes, mut encoded_bytes) = (Reading::default(), 0, 0);
        for first in (0..parts).step_by((joined * parts.div_ceil(affordable)) as usize) {
            let mut plain = Vec::new();
            for selection in (first..parts.min(first + joined)).map(nth_part) {
                let read =
                    progress::handling(LARGEST_REGION, || dataset.read(&selection, &mut reading))?;
                plain.extend(read.bytes());
            }
            plain_bytes += plain.len();
            encoded_bytes += pipeline.encode(plain)?.bytes.len();
        }
        Ok(width as f64 * encoded_bytes as f64 / plain_bytes.max(1) as f64)
    }
}
