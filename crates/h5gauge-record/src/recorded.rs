//! One dataset's recorded reads, as a workload for the model.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::Result;
use h5gauge_model::writes::{Manner, Op};
use h5gauge_model::{
    Abridge, CacheSettings, Dataset, Draft, Flow, Geometry, Layout, Region, Reopen, Rules,
    Selection, Span, Step, Workload, text,
};

use crate::format::{self, Input, Opened, tag};

pub(crate) const MARKED: u64 = 1024;

/// The reads that one cache served, still encoded.
#[derive(Clone, Debug, Default)]
pub(crate) struct CacheReads {
    pub(crate) process: u64,
    /// The cache took the place of one that a refresh ended.
    pub(crate) follows_refresh: bool,
    /// The reads that filled the cache before the process was forked, and then its own.
    pub(crate) reads: Vec<u8>,
    pub(crate) inherited: u64,
    pub(crate) own: u64,
    /// Where its first own read starts, and each [`MARKED`]th after it.
    pub(crate) marks: Vec<usize>,
    /// The shape since a resize, which matters here only if a read follows.
    pub(crate) resized_to: Option<Vec<u64>>,
}

/// Everything read from one dataset through one library under one cache setting.
#[derive(Debug)]
pub struct Recorded {
    /// As it was first opened, but with the greatest length that each axis had.
    pub(crate) opened: Opened,
    pub(crate) geometry: Geometry,
    pub(crate) caches: Vec<CacheReads>,
    pub(crate) plain: bool,
    /// The shape changed under a cache that lived on.
    pub(crate) resized: bool,
    /// The reads fetched chunks as they are stored, past the cache and the filters.
    pub(crate) direct: bool,
    /// The first sample that was asked for, since taking one means decoding every read.
    sampled: OnceLock<(u64, Vec<Selection>)>,
    region: OnceLock<Region>,
    pub(crate) writes: u64,
    pub written: bool,
}

fn geometry(opened: &Opened) -> Result<Geometry> {
    match opened.layout {
        format::CHUNKED => Geometry::new(&opened.shape, &opened.chunk, opened.element_bytes),
        _ => Geometry::unchunked(&opened.shape, opened.element_bytes),
    }
}

/// Reads the body of a read record. The inner `None` is a selection that lies outside `shape`.
pub(crate) fn decode(kind: u64, input: &mut Input<'_>, shape: &[u64]) -> Option<Option<Selection>> {
    let rank = shape.len() as u64;
    let span = |[start, stride, count, block]: [u64; 4], length: &u64| {
        if count == 0 || block == 0 {
            return Some(Span::range(0, 0));
        }
        let end = (count - 1).checked_mul(stride)?.checked_add(start)?.checked_add(block)?;
        (end <= *length && (count == 1 || stride >= block))
            .then(|| Span::new(start, stride, count, block))
    };
    let slab = |spans: &mut dyn Iterator<Item = [u64; 4]>| {
        spans.zip(shape).map(|(numbers, length)| span(numbers, length)).collect::<Option<Vec<_>>>()
    };
    Some(match kind {
        tag::BOX | tag::STRIDED => {
            let mut spans = Some(Vec::with_capacity(shape.len()));
            for length in shape {
                let numbers = if kind == tag::BOX {
                    input.array().map(|[start, count]| [start, 1, count, 1])
                } else {
                    input.array()
                }?;
                match (&mut spans, span(numbers, length)) {
                    (Some(spans), Some(span)) => spans.push(span),
                    _ => spans = None,
                }
            }
            spans.map(Selection::Slab)
        }
        tag::UNION if rank > 0 => {
            let blocks = input.number()?;
            let corners = input.numbers(blocks.checked_mul(2 * rank)?)?;
            let block = |corners: &[u64]| -> Option<Vec<Span>> {
                let (first, last) = corners.split_at(shape.len());
                slab(&mut first.iter().zip(last).map(|(first, last)| {
                    [*first, 1, last.saturating_sub(*first).saturating_add(1), 1]
                }))
            };
            corners.chunks(2 * shape.len()).map(block).collect::<Option<_>>().map(Selection::Union)
        }
        tag::POINTS if rank > 0 => {
            let points = input.number()?;
            let coordinates = input.numbers(points.checked_mul(rank)?)?;
            let point = |point: &[u64]| {
                point.iter().zip(shape).all(|(at, length)| at < length).then(|| point.to_vec())
            };
            coordinates.chunks(shape.len()).map(point).collect::<Option<_>>().map(Selection::Points)
        }
        _ => return None,
    })
}

/// As [`decode`], for a `WRITTEN` record.
pub(crate) fn decode_write(input: &mut Input<'_>, opened: &Opened) -> Option<Option<Op>> {
    let (kind, manner) = match input.array()? {
        [_, tag::STORED_CHUNK] => (tag::BOX, Manner::AsStored),
        [bytes, kind] if bytes == opened.element_bytes => (kind, Manner::Plain),
        [_, kind] => (kind, Manner::Piecemeal),
    };
    Some(decode(kind, input, &opened.shape)?.map(|selection| Op::Write(selection, manner)))
}

impl CacheReads {
    /// What a refresh drops must be read again, as in another process: no handle could keep it.
    fn follows_in_process(&self, last: &Self) -> bool {
        last.process == self.process && !self.follows_refresh
    }

    fn selections<'a>(&'a self, at: usize, shape: &'a [u64]) -> impl Iterator<Item = Selection> {
        let mut input = Input(&self.reads[at..]);
        std::iter::from_fn(move || decode(input.number()?, &mut input, shape)?)
    }

    fn own_from<'a>(&'a self, first: u64, shape: &'a [u64]) -> impl Iterator<Item = Selection> {
        let mark = self.marks.get((first / MARKED) as usize).copied().unwrap_or(self.reads.len());
        self.selections(mark, shape).skip((first % MARKED) as usize)
    }

    /// The start of a child's cache, forked when this one had made `own` reads.
    pub(crate) fn fork(&self, own: u64, shape: &[u64]) -> Self {
        let inherited = self.inherited + own.min(self.own);
        let mut input = Input(&self.reads);
        for _ in 0..inherited {
            input.number().and_then(|kind| decode(kind, &mut input, shape));
        }
        Self {
            reads: self.reads[..self.reads.len() - input.0.len()].to_vec(),
            inherited,
            ..Self::default()
        }
    }
}

impl Recorded {
    pub(crate) fn new(opened: Opened) -> Result<Self> {
        let geometry = geometry(&opened)?;
        Ok(Self {
            opened,
            geometry,
            caches: Vec::new(),
            plain: true,
            resized: false,
            direct: false,
            sampled: OnceLock::new(),
            region: OnceLock::new(),
            writes: 0,
            written: false,
        })
    }

    /// Whether the reads of a cache that is so described can be replayed with these, on one shape.
    pub(crate) fn can_take(&self, other: &Opened) -> bool {
        let Opened { stamp, shape, .. } = self.opened.clone();
        let is_alike = Opened { stamp, shape, ..other.clone() } == self.opened;
        // A chunk's slot depends on the bits that each axis but the first needs for its chunks.
        let bits = |geometry: &Geometry| -> Vec<u64> {
            geometry.grid().iter().skip(1).map(|chunks| chunks.next_power_of_two()).collect()
        };
        is_alike && geometry(other).is_ok_and(|other| bits(&other) == bits(&self.geometry))
    }

    /// Makes room for the reads of `shape`, unless no dataset can be so large.
    pub(crate) fn grow_to(&mut self, shape: &[u64]) -> Option<()> {
        let shape = self.opened.shape.iter().zip(shape).map(|(old, new)| *old.max(new)).collect();
        let grown = Opened { shape, ..self.opened.clone() };
        (self.geometry, self.opened) = (geometry(&grown).ok()?, grown);
        Some(())
    }

    pub fn file(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.opened.file))
    }

    pub fn dataset(&self) -> &OsStr {
        OsStr::from_bytes(&self.opened.dataset)
    }

    /// The version of HDF5 that the program ran.
    pub fn version(&self) -> String {
        text::joined(self.opened.version, ".")
    }

    pub fn rules(&self) -> Option<Rules> {
        Rules::of_version(self.opened.version[0], self.opened.version[1])
    }

    /// Whether the program ran a release of 1.10 from before those that the model is true to.
    #[doc(hidden)]
    pub fn predates_the_rules(&self) -> bool {
        self.opened.version < [1, 10, 5]
    }

    pub fn cache(&self) -> CacheSettings {
        let [nslots, nbytes, w0] = self.opened.cache;
        CacheSettings { nslots, nbytes, w0: f64::from_bits(w0) }
    }

    /// Whether these are the calls of `H5Dread_chunk`, which are kept apart from a dataset's others.
    #[doc(hidden)]
    pub fn is_direct(&self) -> bool {
        self.direct
    }

    /// The calls that wrote. A [`History`](crate::History) has what they wrote.
    #[doc(hidden)]
    pub fn writes(&self) -> u64 {
        self.writes
    }

    /// The position of the `h5gauge run` setting that matched this dataset.
    pub fn setting(&self) -> Option<usize> {
        self.opened.setting.checked_sub(1).map(|position| position as usize)
    }

    /// Whether the file still has the size and the time that it had when the program opened it.
    pub fn file_is_unchanged(&self) -> bool {
        self.opened.stamp != [0; 2] && format::stamp(self.file()) == self.opened.stamp
    }

    /// The program read a file-like object or a URL, which never was a file here.
    #[doc(hidden)]
    pub fn has_no_path(&self) -> bool {
        let name = &self.opened.file;
        let is_url = name.windows(3).any(|it| it == b"://");
        self.opened.stamp == [0; 2] && (name.starts_with(b"<") || is_url)
    }

    /// The dataset as the trace alone describes it, with every chunk taken as written.
    pub fn model(&self) -> Dataset {
        let layouts = [Layout::Compact, Layout::Contiguous, Layout::Chunked];
        let layout = layouts.get(self.opened.layout as usize).copied().unwrap_or(Layout::Virtual);
        let unchecked = [
            (layout == Layout::Virtual, "data that lies in other files"),
            (self.opened.variable_length, "variable-length types"),
            (self.resized, "datasets that change their shape"),
        ];
        let unchecked =
            unchecked.into_iter().find(|(holds, _)| *holds).map(|(_, what)| what.to_owned());
        Dataset {
            layout,
            unchecked,
            ..Dataset::imagined(self.geometry.clone(), self.opened.filtered)
        }
    }
}

impl Recorded {
    /// Plays all from the read with this number on.
    fn replay_from(
        &self,
        mut first: u64,
        visit: &mut dyn FnMut(Step<'_>) -> Result<Flow>,
    ) -> Result<()> {
        let (shape, mut last) = (&self.opened.shape, None);
        let mut stops = |step: Step<'_>| visit(step).map(|flow| flow == Flow::Stop);
        for cache in &self.caches {
            let before = last.replace(cache);
            if first >= cache.own {
                first -= cache.own;
                continue;
            }
            if first == 0 {
                let between = before.map(|before| match cache.follows_in_process(before) {
                    true => Step::Reopen(Reopen::Dataset),
                    false => Step::NewProcess,
                });
                if between.map(&mut stops).transpose()? == Some(true) {
                    return Ok(());
                }
                for selection in cache.selections(0, shape).take(cache.inherited as usize) {
                    if stops(Step::Inherited(&selection))? {
                        return Ok(());
                    }
                }
            }
            for selection in cache.own_from(std::mem::take(&mut first), shape) {
                if stops(Step::Read(&selection))? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

impl Workload for Recorded {
    fn selections(&self) -> u64 {
        self.caches.iter().map(|cache| cache.own).sum()
    }

    fn replay(&self, visit: &mut dyn FnMut(Step<'_>) -> Result<Flow>) -> Result<()> {
        self.replay_from(0, visit)
    }

    fn sample(&self, wanted: u64) -> Result<Vec<Selection>> {
        if let Some((_, sample)) = self.sampled.get().filter(|(size, _)| *size == wanted) {
            return Ok(sample.clone());
        }
        let all = self.caches.iter().flat_map(|cache| cache.own_from(0, &self.opened.shape));
        let apart = self.selections().div_ceil(wanted.max(1)).max(1);
        let sample: Vec<_> = all.step_by(apart as usize).collect();
        self.sampled.get_or_init(|| (wanted, sample.clone()));
        Ok(sample)
    }

    fn fills_memory_plainly(&self) -> bool {
        self.plain
    }
}

impl Abridge for Recorded {
    fn reopenings(&self) -> u64 {
        let is_reopened = |pair: &&[CacheReads]| pair[1].follows_in_process(&pair[0]);
        self.caches.windows(2).filter(is_reopened).count() as u64
    }

    fn abridge(&self, draft: &mut Draft<'_>) -> Result<()> {
        draft.take_stretches(&mut |first, visit| self.replay_from(first, visit))
    }

    fn region(&self) -> Result<Region> {
        match self.region.get() {
            Some(region) => Ok(region.clone()),
            None => Region::of_all(self).map(|region| self.region.get_or_init(|| region).clone()),
        }
    }
}
