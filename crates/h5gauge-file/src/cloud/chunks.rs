//! Chunks that are worth a request.

use h5gauge_model::Geometry;

/// A smaller chunk arrives in a sliver of the time that asking for it takes.
pub const LEAST_CHUNK_BYTES: u64 = 128 << 10;
/// Fewer chunks than this are few requests, however small.
const MANY_CHUNKS: u64 = 16;
/// The default cache of every reader holds a chunk of the first size.
const AIMS: [u64; 2] = [1 << 20, 256 << 10];

/// `stored` is the number of chunks that are in the file.
pub fn are_small(chunk_bytes: u64, stored: u64) -> bool {
    chunk_bytes < LEAST_CHUNK_BYTES && stored >= MANY_CHUNKS
}

/// Larger chunks would store what lies between the ones that were written.
pub fn is_sparse(stored: u64, all: u64) -> bool {
    stored < all - all / 5
}

/// Shapes that are not small, largest first: grown evenly, from the last axis, and from the first.
pub fn larger_chunks(now: &Geometry) -> Vec<Vec<u64>> {
    let axes = 0..now.shape().len();
    // No axis doubles more often than this.
    let steps = 2 * AIMS[0].ilog2() as usize;
    let one_by_one = axes.clone().flat_map(|axis| std::iter::repeat_n(axis, steps));
    let orders: [Vec<usize>; 3] = [
        axes.clone().rev().cycle().take(steps * axes.len()).collect(),
        one_by_one.clone().rev().collect(),
        one_by_one.collect(),
    ];
    let mut shapes = Vec::new();
    for shape in AIMS.iter().flat_map(|aim| orders.iter().map(|order| grown(now, order, *aim))) {
        let after = Geometry::new(now.shape(), &shape, now.element_bytes());
        let will_do = after.is_ok_and(|it| !are_small(it.chunk_bytes(), it.chunk_count()));
        if will_do && !shapes.contains(&shape) {
            shapes.push(shape);
        }
    }
    shapes
}

/// Halves the number of chunks along each axis in turn, for as long as a chunk stays within `aim`.
fn grown(now: &Geometry, order: &[usize], aim: u64) -> Vec<u64> {
    let (mut chunk, mut bytes) = (now.chunk().to_vec(), now.chunk_bytes());
    for &axis in order {
        let whole = now.shape()[axis];
        let longer = whole.div_ceil(whole.div_ceil(2 * chunk[axis]).max(1));
        if longer > chunk[axis] && bytes / chunk[axis] * longer <= aim {
            (bytes, chunk[axis]) = (bytes / chunk[axis] * longer, longer);
        }
    }
    chunk
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_is_always_a_larger_shape_and_no_axis_shrinks_or_outgrows_the_array() {
        let cases: [(&[u64], &[u64]); 4] = [
            (&[1000, 100, 160], &[1, 1, 160]),
            (&[1 << 30], &[1]),
            (&[17, 3], &[1, 1024]),
            (&[33; 6], &[2; 6]),
        ];
        for (shape, chunk) in cases {
            let shapes = larger_chunks(&Geometry::new(shape, chunk, 1).unwrap());
            assert!(!shapes.is_empty());
            for larger in shapes {
                assert!(larger.iter().product::<u64>() <= 1 << 20);
                let fits = |at: usize| (chunk[at]..=shape[at].max(chunk[at])).contains(&larger[at]);
                assert!((0..shape.len()).all(fits), "{larger:?}");
            }
        }
    }
}
