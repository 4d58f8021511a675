//! From selections to chunks: each read visits each chunk that it touches once, in row-major order.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use rustc_hash::FxHashMap;

use crate::{Dataset, Flow, Geometry, Selection, Span, Step, Workload, limits, text};

/// Grids up to this size are numbered through an array, which is quicker than hashing.
const DENSE_GRID: u64 = 1 << 22;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Chunk {
    /// Chunks are numbered as they are first met, so that tables about them can be arrays.
    pub(crate) id: u32,
    pub(crate) index: u64,
    pub(crate) key: u64,
    pub(crate) stored: Option<u64>,
    pub(crate) decodes: bool,
}

/// The part of a span that lies in one chunk.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Piece {
    place: u64,
    /// Of the first element, from the start of the chunk.
    pub(crate) offset: u64,
    pub(crate) elements: u64,
}

pub(crate) struct Visit<'a> {
    pub(crate) chunk: &'a Chunk,
    pub(crate) bytes: u64,
    /// The slab and its piece on each axis. Unions and points have none.
    pub(crate) slab: Option<(&'a [Span], &'a [Piece])>,
}

pub(crate) trait Listener {
    /// Told of each step before its visits.
    fn step(&mut self, step: Step<'_>) -> Flow;

    fn visit(&mut self, visit: &Visit<'_>) -> Result<()>;
}

/// Passes on about the first `visits_left` visits, and stops at the end of a selection.
pub(crate) struct Prefix<L> {
    pub(crate) listener: L,
    visits_left: u64,
    /// Chunks cannot be read twice before there have been a few selections.
    reads_owed: u8,
}

impl<L> Prefix<L> {
    pub(crate) fn new(listener: L, visits: u64) -> Self {
        Self { listener, visits_left: visits, reads_owed: 4 }
    }
}

impl<L: Listener> Listener for Prefix<L> {
    #[inline]
    fn step(&mut self, step: Step<'_>) -> Flow {
        if self.visits_left == 0 && self.reads_owed == 0 {
            return Flow::Stop;
        }
        self.reads_owed = self.reads_owed.saturating_sub(matches!(step, Step::Read(_)).into());
        self.listener.step(step)
    }

    #[inline]
    fn visit(&mut self, visit: &Visit<'_>) -> Result<()> {
        self.visits_left = self.visits_left.saturating_sub(1);
        self.listener.visit(visit)
    }
}

/// The chunks met so far.
struct ChunkTable<'a> {
    dataset: &'a Dataset,
    /// Each chunk's id plus one, by index.
    dense: Vec<u32>,
    sparse: FxHashMap<u64, u32>,
    chunks: Vec<Chunk>,
}

impl ChunkTable<'_> {
    #[inline]
    fn chunk(&mut self, index: u64) -> Result<&Chunk> {
        let number = match self.dense.get_mut(index as usize) {
            Some(number) => number,
            None => self.sparse.entry(index).or_default(),
        };
        if *number == 0 {
            *number = Self::meet(self.dataset, &mut self.chunks, index)?;
        }
        Ok(&self.chunks[*number as usize - 1])
    }

    #[cold]
    fn meet(dataset: &Dataset, chunks: &mut Vec<Chunk>, index: u64) -> Result<u32> {
        let (id, key) = (chunks.len() as u32, dataset.geometry.hash_key(index));
        check_distinct(u64::from(id) + 1)?;
        chunks.push(Chunk {
            id,
            index,
            key,
            stored: dataset.stored_bytes(index),
            decodes: dataset.decodes(index),
        });
        Ok(id + 1)
    }
}

pub(crate) fn check_distinct(chunks: u64) -> Result<()> {
    if chunks > limits::DISTINCT_CHUNKS {
        bail!(
            "the pattern touches more than {} different chunks, the most that the model holds. \
             Try it on a part of the dataset",
            text::count(limits::DISTINCT_CHUNKS)
        );
    }
    Ok(())
}

/// A span cut at chunk borders. It is kept, since outer loops leave most axes as they were.
#[derive(Clone)]
struct Axis {
    span: Span,
    pieces: Vec<Piece>,
    at: usize,
}

impl Axis {
    #[inline]
    fn cut(&mut self, span: Span, chunk: u64) -> Result<()> {
        if span == self.span {
            return Ok(());
        }
        self.span = span;
        self.pieces.clear();
        let (mut done, total) = (0, span.elements());
        let last = span.position(total - 1);
        while done < total {
            let position = span.position(done);
            let (place, offset) = (position / chunk, position % chunk);
            let border = position - offset + chunk;
            let elements = if last < border { total } else { span.elements_before(border) } - done;
            self.pieces.push(Piece { place, offset, elements });
            check_distinct(self.pieces.len() as u64)?;
            done += elements;
        }
        Ok(())
    }
}

struct Cutter<'a> {
    geometry: &'a Geometry,
    axes: Vec<Axis>,
    current: Vec<Piece>,
}

impl<'a> Cutter<'a> {
    fn new(geometry: &'a Geometry) -> Self {
        let rank = geometry.shape().len();
        let axis = Axis { span: Span::range(0, 0), pieces: Vec::new(), at: 0 };
        Self { geometry, axes: vec![axis; rank], current: vec![Piece::default(); rank] }
    }

    /// The index and the selected bytes of a slab that lies in one chunk, as most small reads do.
    #[inline]
    fn only_chunk(&mut self, spans: &[Span]) -> Option<(u64, u64)> {
        let (mut index, mut bytes) = (0, self.geometry.element_bytes());
        let axes = self.geometry.chunk().iter().zip(self.geometry.grid());
        for ((span, piece), (chunk, chunks)) in spans.iter().zip(&mut self.current).zip(axes) {
            let (place, offset) = (span.start / chunk, span.start % chunk);
            if span.block != 1 || offset + span.count.checked_sub(1)? * span.stride >= *chunk {
                return None;
            }
            *piece = Piece { place, offset, elements: span.count };
            (index, bytes) = (index * chunks + place, bytes * span.count);
        }
        Some((index, bytes))
    }

    /// Calls `each` with the index, the selected bytes and the pieces of every chunk in the slab.
    #[inline]
    fn each_chunk(
        &mut self,
        spans: &[Span],
        mut each: impl FnMut(u64, u64, &[Piece]) -> Result<()>,
    ) -> Result<()> {
        if let Some((index, bytes)) = self.only_chunk(spans) {
            return each(index, bytes, &self.current);
        }
        for (((axis, span), chunk), piece) in
            self.axes.iter_mut().zip(spans).zip(self.geometry.chunk()).zip(&mut self.current)
        {
            if span.count == 0 {
                return Ok(());
            }
            axis.cut(*span, *chunk)?;
            (axis.at, *piece) = (0, axis.pieces[0]);
        }
        'chunks: loop {
            let (mut index, mut bytes) = (0, self.geometry.element_bytes());
            for (piece, chunks) in self.current.iter().zip(self.geometry.grid()) {
                index = index * chunks + piece.place;
                bytes *= piece.elements;
            }
            each(index, bytes, &self.current)?;
            for (axis, piece) in self.axes.iter_mut().zip(&mut self.current).rev() {
                axis.at = if axis.at + 1 < axis.pieces.len() { axis.at + 1 } else { 0 };
                *piece = axis.pieces[axis.at];
                if axis.at > 0 {
                    continue 'chunks;
                }
            }
            return Ok(());
        }
    }
}

/// Turns selections into visits to a dataset's chunks.
pub(crate) struct Visitor<'a> {
    chunk_table: ChunkTable<'a>,
    cutter: Cutter<'a>,
}

impl<'a> Visitor<'a> {
    pub(crate) fn new(dataset: &'a Dataset) -> Self {
        let geometry = &dataset.geometry;
        let dense = vec![0; geometry.chunk_count().min(DENSE_GRID) as usize];
        Self {
            chunk_table: ChunkTable {
                dataset,
                dense,
                sparse: FxHashMap::default(),
                chunks: Vec::new(),
            },
            cutter: Cutter::new(geometry),
        }
    }

    #[inline]
    pub(crate) fn each_visit(
        &mut self,
        selection: &Selection,
        mut each: impl FnMut(&Visit<'_>) -> Result<()>,
    ) -> Result<()> {
        let Self { chunk_table, cutter } = self;
        match selection {
            Selection::Slab(spans) => cutter.each_chunk(spans, |index, bytes, pieces| {
                each(&Visit {
                    chunk: chunk_table.chunk(index)?,
                    bytes,
                    slab: Some((spans, pieces)),
                })
            }),
            scattered => {
                bytes_by_chunk(cutter, scattered)?.into_iter().try_for_each(|(index, bytes)| {
                    each(&Visit { chunk: chunk_table.chunk(index)?, bytes, slab: None })
                })
            }
        }
    }
}

/// Plays a workload on a dataset, as often as asked.
pub(crate) struct Walker<'a> {
    workload: &'a dyn Workload,
    visitor: Visitor<'a>,
}

impl<'a> Walker<'a> {
    pub(crate) fn new(dataset: &'a Dataset, workload: &'a dyn Workload) -> Self {
        Self { workload, visitor: Visitor::new(dataset) }
    }

    pub(crate) fn dataset(&self) -> &'a Dataset {
        self.visitor.chunk_table.dataset
    }

    pub(crate) fn workload(&self) -> &'a dyn Workload {
        self.workload
    }

    /// Every chunk visited so far, by id.
    pub(crate) fn chunks(&self) -> &[Chunk] {
        &self.visitor.chunk_table.chunks
    }

    /// The first and last place visited along each axis of the chunk grid. Empty if nothing was visited.
    pub(crate) fn reach(&self) -> Vec<(u64, u64)> {
        let mut reach = Vec::new();
        for chunk in self.chunks() {
            let cell = self.dataset().geometry.cell_of(chunk.index);
            reach.resize(cell.len(), (u64::MAX, 0));
            for ((first, last), place) in reach.iter_mut().zip(cell) {
                (*first, *last) = (place.min(*first), place.max(*last));
            }
        }
        reach
    }

    /// Plays the workload for the sake of `chunks` alone.
    pub(crate) fn meet_every_chunk(&mut self) -> Result<()> {
        struct Nobody;

        impl Listener for Nobody {
            fn step(&mut self, _: Step<'_>) -> Flow {
                Flow::Continue
            }

            fn visit(&mut self, _: &Visit<'_>) -> Result<()> {
                Ok(())
            }
        }
        self.play(&mut Nobody)
    }

    pub(crate) fn play(&mut self, listener: &mut impl Listener) -> Result<()> {
        let Self { workload, visitor } = self;
        workload.replay(&mut |step| {
            if listener.step(step) == Flow::Stop {
                return Ok(Flow::Stop);
            }
            if let Step::Read(selection) | Step::Inherited(selection) = step {
                visitor.each_visit(selection, |visit| listener.visit(visit))?;
            }
            Ok(Flow::Continue)
        })
    }
}

fn bytes_by_chunk(cutter: &mut Cutter<'_>, selection: &Selection) -> Result<BTreeMap<u64, u64>> {
    let mut totals = BTreeMap::<u64, u64>::new();
    for spans in selection.slabs() {
        cutter.each_chunk(&spans, |index, bytes, _| {
            let total = totals.entry(index).or_default();
            *total = total.saturating_add(bytes);
            check_distinct(totals.len() as u64)
        })?;
    }
    Ok(totals)
}

/// The indices of the chunks that a selection touches, in the order that the library visits them.
pub fn chunks_of(geometry: &Geometry, selection: &Selection) -> Result<Vec<u64>> {
    Ok(bytes_by_chunk(&mut Cutter::new(geometry), selection)?.into_keys().collect())
}
