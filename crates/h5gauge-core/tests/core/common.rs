//! Seeded random arrays.

use h5gauge_core::{Origin, fixture};
use h5gauge_study::fixture::Array;

pub(crate) struct Dice(u64);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(h5gauge_model::mix(seed))
    }

    /// From 0 to `bound - 1`.
    pub(crate) fn below(&mut self, bound: u64) -> u64 {
        self.0 = h5gauge_model::mix(self.0);
        self.0 % bound
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u64) as usize].clone()
    }

    /// Ranks 1 to 4, with filters or none, edge chunks, unlimited axes and unwritten parts.
    pub(crate) fn array(&mut self) -> Array {
        let rank = 1 + self.below(4) as usize;
        let shape: Vec<u64> = (0..rank).map(|_| 1 + self.below([60, 16, 8, 5][rank - 1])).collect();
        let chunks = shape
            .iter()
            .map(|length| (1 + self.below(*length)).div_ceil(self.pick(&[1, 2])))
            .collect();
        let gzip = self.pick(&[None, Some(1)]);
        let written = format!("{}::{}", self.below(shape[0]), 1 + self.below(7));
        Array {
            chunks: Some(chunks),
            dtype: self.pick(&["u1", "<i2", ">i4", "<f8"]).into(),
            gzip,
            unfiltered_edges: gzip.is_some() && self.below(4) == 0,
            unlimited: (0..rank).filter(|_| self.below(4) == 0).collect(),
            written: self.pick(&[None, None, Some(written)]),
            shape,
            ..array(&format!(
                "shape = [1]\ndtype = 'u1'\nformat = ['{}', 'v110']",
                self.pick(&["earliest", "v110", "v110"])
            ))
        }
    }
}

/// From the lines of a `[fixture]` table.
pub(crate) fn array(table: &str) -> Array {
    toml::from_str(table).unwrap()
}

pub(crate) fn generated(array: &Array) -> Origin {
    array.check().unwrap();
    Origin::image(fixture::generate(array).unwrap())
}
