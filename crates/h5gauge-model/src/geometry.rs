//! How an array is cut into chunks.

use anyhow::{Context, Result, ensure};

use crate::{limits, text};

/// A shape, a chunk shape and an element size whose products are known to fit in 63 bits.
///
/// A chunk's *index* is its place in a row-major walk of the chunk grid, and its *origin* is the
/// coordinate of its first element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Geometry {
    shape: Vec<u64>,
    chunk: Vec<u64>,
    grid: Vec<u64>,
    element_bytes: u64,
    chunk_bytes: u64,
}

fn product(start: u64, factors: &[u64]) -> Option<u64> {
    factors
        .iter()
        .try_fold(start, |total, factor| total.checked_mul((*factor).max(1)))
        .filter(|n| *n < 1 << 62)
}

/// The least common multiple of two numbers that are not both 0. It saturates.
pub(crate) fn common_multiple(one: u64, other: u64) -> u64 {
    let (mut divisor, mut rest) = (one, other);
    while rest > 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (one / divisor).saturating_mul(other)
}

impl Geometry {
    pub fn new(shape: &[u64], chunk: &[u64], element_bytes: u64) -> Result<Self> {
        ensure!(
            shape.len() <= limits::RANK,
            "HDF5 allows {} axes, not {}",
            limits::RANK,
            shape.len()
        );
        ensure!(
            shape.len() == chunk.len(),
            "chunks of {} do not fit the shape {}: give one length for each axis",
            text::shape(chunk),
            text::shape(shape)
        );
        ensure!(
            !chunk.contains(&0),
            "chunks of {} are empty: make each length 1 or more",
            text::shape(chunk)
        );
        ensure!(element_bytes > 0, "an element cannot be 0 bytes long");
        let too_large =
            |dims| format!("{} is too large to address: use shorter axes", text::shape(dims));
        product(element_bytes, shape).with_context(|| too_large(shape))?;
        let chunk_bytes = product(element_bytes, chunk).with_context(|| too_large(chunk))?;
        let grid = shape.iter().zip(chunk).map(|(length, step)| length.div_ceil(*step)).collect();
        Ok(Self { shape: shape.into(), chunk: chunk.into(), grid, element_bytes, chunk_bytes })
    }

    /// The geometry of an array stored in one piece.
    pub fn unchunked(shape: &[u64], element_bytes: u64) -> Result<Self> {
        let whole: Vec<u64> = shape.iter().map(|length| (*length).max(1)).collect();
        Self::new(shape, &whole, element_bytes)
    }

    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    pub fn chunk(&self) -> &[u64] {
        &self.chunk
    }

    /// The number of chunks along each axis.
    pub fn grid(&self) -> &[u64] {
        &self.grid
    }

    pub fn element_bytes(&self) -> u64 {
        self.element_bytes
    }

    /// The uncompressed size of a chunk, edge chunks included.
    pub fn chunk_bytes(&self) -> u64 {
        self.chunk_bytes
    }

    pub fn chunk_count(&self) -> u64 {
        self.grid.iter().product()
    }

    pub fn nominal_bytes(&self) -> u64 {
        self.shape.iter().product::<u64>() * self.element_bytes
    }

    /// The index of the chunk that holds the element at `position`, if the array reaches that far.
    pub fn index_of(&self, position: &[u64]) -> Option<u64> {
        (0..self.shape.len()).try_fold(0, |index, axis| {
            (position[axis] < self.shape[axis])
                .then(|| index * self.grid[axis] + position[axis] / self.chunk[axis])
        })
    }

    /// The chunk's place along each axis of the grid.
    pub fn cell_of(&self, mut index: u64) -> Vec<u64> {
        let mut cell = vec![0; self.grid.len()];
        for (place, chunks) in cell.iter_mut().zip(&self.grid).rev() {
            (*place, index) = (index % chunks, index / chunks);
        }
        cell
    }

    pub fn origin_of(&self, index: u64) -> Vec<u64> {
        self.cell_of(index).iter().zip(&self.chunk).map(|(place, step)| place * step).collect()
    }

    /// The bytes of the chunk at `origin` that lie inside the array. The rest is padding.
    pub fn bytes_inside(&self, origin: &[u64]) -> u64 {
        let lengths = (0..self.shape.len())
            .map(|axis| self.shape[axis].saturating_sub(origin[axis]).min(self.chunk[axis]));
        lengths.product::<u64>() * self.element_bytes
    }

    /// The number that HDF5 takes modulo the slot count: the chunk's places, packed into bit fields.
    pub(crate) fn hash_key(&self, mut index: u64) -> u64 {
        let (mut key, mut shift) = (0, 0);
        for chunks in self.grid.iter().rev() {
            key |= (index % chunks).unbounded_shl(shift);
            index /= chunks;
            shift += chunks.next_power_of_two().ilog2();
        }
        key
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_five_by_five_grid_packs_into_three_bit_fields() {
        let geometry = Geometry::new(&[100, 2000], &[22, 448], 8).unwrap();
        let last = geometry.index_of(&[99, 1999]).unwrap();
        assert_eq!((last, geometry.hash_key(last)), (24, 4 * 8 + 4));
        assert_eq!(geometry.origin_of(last), [88, 1792]);
        assert_eq!(geometry.bytes_inside(&[88, 1792]), 12 * 208 * 8);
    }

    #[test]
    fn impossible_shapes_are_refused() {
        assert!(Geometry::new(&[4, 4], &[2], 1).is_err());
        assert!(Geometry::new(&[4], &[0], 1).is_err());
        assert!(Geometry::new(&[1 << 40, 1 << 40], &[1, 1], 1).is_err());
    }
}
