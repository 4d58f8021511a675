//! Boxes in an array, and dense blocks of their elements.

use h5gauge_model::{Selection, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Region {
    pub(super) origin: Vec<u64>,
    pub(super) shape: Vec<u64>,
}

/// The elements of a region, in row-major order.
pub(super) struct Block {
    pub(super) frame: Region,
    pub(super) bytes: Vec<u8>,
}

/// A number that starts somewhere, and grows by a stride for each step along an axis.
pub(super) struct Course {
    pub(super) start: u64,
    pub(super) strides: Vec<u64>,
}

impl Region {
    pub(super) fn new(origin: &[u64], shape: &[u64]) -> Self {
        Self { origin: origin.into(), shape: shape.into() }
    }

    pub(super) fn whole(shape: &[u64]) -> Self {
        Self { origin: vec![0; shape.len()], shape: shape.into() }
    }

    pub(super) fn elements(&self) -> u64 {
        self.shape.iter().copied().fold(1, u64::saturating_mul)
    }

    fn end(&self, axis: usize) -> u64 {
        self.origin[axis].saturating_add(self.shape[axis])
    }

    pub(super) fn within(&self, other: &Self) -> Self {
        let span = |axis: usize| {
            let start = self.origin[axis].max(other.origin[axis]);
            (start, self.end(axis).min(other.end(axis)).saturating_sub(start))
        };
        let (origin, shape) = (0..self.shape.len()).map(span).unzip();
        Self { origin, shape }
    }

    /// The origins of the cells that it touches, in a grid of cells of this shape.
    pub(super) fn cells<'a>(&'a self, cell: &'a [u64]) -> impl Iterator<Item = Vec<u64>> + 'a {
        let first = move |axis: usize| self.origin[axis] - self.origin[axis] % cell[axis];
        let start = (self.elements() > 0).then(|| (0..cell.len()).map(first).collect());
        std::iter::successors(start, move |before: &Vec<u64>| {
            let mut origin = before.clone();
            for axis in (0..cell.len()).rev() {
                origin[axis] = origin[axis].saturating_add(cell[axis]);
                if origin[axis] < self.end(axis) {
                    return Some(origin);
                }
                origin[axis] = first(axis);
            }
            None
        })
    }

    /// Split across its first axis that can be. `None` for a single element.
    pub(super) fn halves(&self) -> Option<[Self; 2]> {
        let axis = self.shape.iter().position(|length| *length > 1)?;
        let (mut first, mut second) = (self.clone(), self.clone());
        first.shape[axis] /= 2;
        second.origin[axis] += first.shape[axis];
        second.shape[axis] -= first.shape[axis];
        Some([first, second])
    }

    pub(super) fn selection(&self) -> Selection {
        let span = |axis| Span::range(self.origin[axis], self.shape[axis]);
        Selection::Slab((0..self.shape.len()).map(span).collect())
    }

    /// The offsets of its elements in a block that holds `frame`.
    pub(super) fn offsets_in(&self, frame: &Self, element_bytes: usize) -> Course {
        let mut course = Course { start: 0, strides: vec![0; self.shape.len()] };
        let mut stride = element_bytes as u64;
        for axis in (0..self.shape.len()).rev() {
            course.start += (self.origin[axis] - frame.origin[axis]) * stride;
            course.strides[axis] = stride;
            stride *= frame.shape[axis];
        }
        course
    }

    /// Copies its elements between two blocks, which both hold all of it.
    pub(super) fn copy(&self, from: (&Self, &[u8]), to: (&Self, &mut [u8]), element_bytes: usize) {
        let is_partial = |axis: &usize| {
            self.shape[*axis] != from.0.shape[*axis] || self.shape[*axis] != to.0.shape[*axis]
        };
        let (outer, run) =
            self.shape.split_at((0..self.shape.len()).rfind(is_partial).unwrap_or(0));
        let run = run.iter().product::<u64>() as usize * element_bytes;
        let courses = [from.0, to.0].map(|frame| self.offsets_in(frame, element_bytes));
        each_place(outer, &courses, &mut |[source, target]| {
            to.1[target as usize..][..run].copy_from_slice(&from.1[source as usize..][..run]);
        });
    }
}

/// Visits each place along some leading axes in row-major order, with where both courses then stand.
pub(super) fn each_place(lengths: &[u64], courses: &[Course; 2], visit: &mut impl FnMut([u64; 2])) {
    fn along(
        axis: usize,
        mut at: [u64; 2],
        lengths: &[u64],
        courses: &[Course; 2],
        visit: &mut impl FnMut([u64; 2]),
    ) {
        let strides = [courses[0].strides[axis], courses[1].strides[axis]];
        for _ in 0..lengths[axis] {
            if axis + 1 == lengths.len() {
                visit(at);
            } else {
                along(axis + 1, at, lengths, courses, visit);
            }
            at = [at[0].wrapping_add(strides[0]), at[1].wrapping_add(strides[1])];
        }
    }
    let start = [courses[0].start, courses[1].start];
    if lengths.is_empty() { visit(start) } else { along(0, start, lengths, courses, visit) }
}

impl Block {
    pub(super) fn filled(frame: Region, element: &[u8]) -> Self {
        Self { bytes: element.repeat(frame.elements() as usize), frame }
    }

    /// Only the part of it that lies in `region`.
    pub(super) fn cut_to(self, region: &Region, element_bytes: usize) -> Self {
        let part = self.frame.within(region);
        if part == self.frame {
            return self;
        }
        let mut bytes = vec![0; part.elements() as usize * element_bytes];
        part.copy((&self.frame, &self.bytes), (&part, &mut bytes), element_bytes);
        Self { frame: part, bytes }
    }
}
