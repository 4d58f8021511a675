//! A part of a long workload, which the model plays in place of the whole.
//!
//! Reads that follow each other on the same chunks soon cost alike, so a few of them stand for the
//! run. Beyond that, a stretch that has warmed the cache stands for all that comes after it.

use std::ops::Range;

use anyhow::Result;

use crate::region::Region;
use crate::scale::{Scale, Tally};
use crate::walk::{Listener, Visit, Walker};
use crate::{
    Config, Dataset, Flow, Layout, Selection, Span, Step, Stored, Workload, estimate_work,
};

/// Reads in no order need this many visits for each chunk that the cache holds, to fill it and then
/// show its steady state.
pub(crate) const VISITS_TO_SETTLE: u64 = 24;
/// A part stops growing at about this many reads, which it holds in memory.
pub(crate) const MOST_READS: usize = 500_000;
/// The reads that stand for a run, where nothing says that more can be afforded.
const FEW_OF_A_RUN: u64 = 4;
/// Reads whose loops are not known are sampled in so many places, since programs have phases.
const STRETCHES: u64 = 8;

/// A workload that can be cut down to a [`Part`].
pub trait Abridge: Workload {
    /// How often it closes the dataset and opens it again.
    fn reopenings(&self) -> u64;

    /// Puts the reads that stand for the whole into `draft`.
    fn abridge(&self, draft: &mut Draft<'_>) -> Result<()>;

    /// The box that holds its reads.
    fn region(&self) -> Result<Region>;
}

enum Kept {
    Read(Selection),
    Inherited(Selection),
    Break(Step<'static>),
}

pub struct Part {
    steps: Vec<Kept>,
    scale: Scale,
    plain: bool,
    /// No stretch is left out, and no read stands for another.
    is_whole: bool,
}

impl Part {
    /// Of about `steps` steps, or as few as can show how a cache up to `config`'s fares.
    pub fn of(whole: &dyn Abridge, dataset: &Dataset, config: &Config, steps: u64) -> Result<Self> {
        let mut draft = Draft::new(whole, dataset, config, steps)?;
        whole.abridge(&mut draft)?;
        let Draft { mut part, is_cut, .. } = draft;
        part.is_whole = part.scale.weights.len() as u64 == whole.selections();
        let met_stored_chunks = !is_cut || part.allow_for_storage(whole, dataset)?;
        if !met_stored_chunks && part.steps.len() < MOST_READS && steps < 1 << 22 {
            return Self::of(whole, dataset, config, steps.max(1) * 16);
        }
        Ok(part)
    }

    /// Chunks that were never written, or that compress otherwise, may lie where the part is not.
    /// False if all the stored chunks do.
    fn allow_for_storage(&mut self, whole: &dyn Abridge, dataset: &Dataset) -> Result<bool> {
        let (geometry, Region(Some(ends))) = (&dataset.geometry, whole.region()?) else {
            return Ok(true);
        };
        let cells = ends.iter().zip(geometry.chunk());
        let cells: Vec<_> = cells.map(|((first, last), step)| first / step..=last / step).collect();
        let chunks: u64 = cells.iter().map(|along| along.end() - along.start() + 1).product();
        let (mut stored, mut bytes) = (chunks, 0);
        if let Stored::Known(sizes) = &dataset.stored {
            let is_within = |index: &&u64| {
                let cell = geometry.cell_of(**index);
                cell.iter().zip(&cells).all(|(place, along)| along.contains(place))
            };
            stored = 0;
            for index in sizes.keys().filter(is_within) {
                (stored, bytes) = (stored + 1, bytes + u128::from(sizes[index]));
            }
        }
        if !self.steps.iter().any(|kept| matches!(kept, Kept::Break(Step::NewProcess))) {
            self.scale.most_chunks = stored;
        }
        if bytes == 0 || dataset.layout != Layout::Chunked {
            return Ok(true);
        }

        let mut met = FirstMeetings { tally: Tally::new(&self.scale), counters: [0; 3] };
        Walker::new(dataset, self).play(&mut met)?;
        let [met_chunks, met_stored, met_bytes] = met.tally.totals(met.counters);
        if met_bytes > 0.0 {
            self.scale.density = (stored as f64 / chunks as f64) / (met_stored / met_chunks);
            self.scale.chunk_size = (bytes as f64 / stored as f64) / (met_bytes / met_stored);
        }
        Ok(met_bytes > 0.0)
    }

    fn reads(&self) -> impl Iterator<Item = &Selection> {
        self.steps.iter().filter_map(|kept| match kept {
            Kept::Read(selection) => Some(selection),
            _ => None,
        })
    }
}

impl Workload for Part {
    fn selections(&self) -> u64 {
        self.scale.weights.len() as u64
    }

    fn replay(&self, visit: &mut dyn FnMut(Step<'_>) -> Result<Flow>) -> Result<()> {
        for kept in &self.steps {
            let step = match kept {
                Kept::Read(selection) => Step::Read(selection),
                Kept::Inherited(selection) => Step::Inherited(selection),
                Kept::Break(step) => *step,
            };
            if visit(step)? == Flow::Stop {
                break;
            }
        }
        Ok(())
    }

    fn sample(&self, wanted: u64) -> Result<Vec<Selection>> {
        let apart = self.selections().div_ceil(wanted.max(1)).max(1);
        Ok(self.reads().step_by(apart as usize).cloned().collect())
    }

    fn fills_memory_plainly(&self) -> bool {
        self.plain
    }

    fn scale(&self) -> Option<&Scale> {
        (!self.is_whole).then_some(&self.scale)
    }
}

/// Counts the chunks met, the stored ones among them, and their bytes.
struct FirstMeetings<'a> {
    tally: Tally<'a, 3>,
    counters: [u64; 3],
}

impl Listener for FirstMeetings<'_> {
    fn step(&mut self, step: Step<'_>) -> Flow {
        if let Step::Read(_) = step {
            self.tally.next_read(self.counters);
        }
        Flow::Continue
    }

    fn visit(&mut self, visit: &Visit<'_>) -> Result<()> {
        let [chunks, stored, bytes] = &mut self.counters;
        if u64::from(visit.chunk.id) == *chunks {
            *chunks += 1;
            *stored += u64::from(visit.chunk.stored.is_some());
            *bytes = bytes.saturating_add(visit.chunk.stored.unwrap_or(0));
        }
        Ok(())
    }
}

/// A part in the making.
pub struct Draft<'a> {
    pub(crate) dataset: &'a Dataset,
    /// The steps that the part should take, and those that it takes so far.
    pub(crate) allowance: u64,
    pub(crate) spent: u64,
    /// The most chunks that the cache can hold.
    pub(crate) held: u64,
    /// What a read of a dataset without chunks takes.
    steps_per_read: u64,
    is_cut: bool,
    part: Part,
}

/// Plays a workload from the read with some number on.
type Replay<'a> = dyn FnMut(u64, &mut dyn FnMut(Step<'_>) -> Result<Flow>) -> Result<()> + 'a;

impl<'a> Draft<'a> {
    fn new(whole: &dyn Abridge, dataset: &'a Dataset, config: &Config, steps: u64) -> Result<Self> {
        let (geometry, cache) = (&dataset.geometry, config.cache);
        let room = if cache.w0 < 1.0 { cache.capacity(geometry.chunk_bytes()) } else { u64::MAX };
        let (selections, plain) = (whole.selections(), whole.fills_memory_plainly());
        let scale = Scale {
            weights: Vec::new(),
            selections,
            density: 1.0,
            chunk_size: 1.0,
            most_chunks: u64::MAX,
        };
        Ok(Self {
            dataset,
            allowance: steps,
            spent: 0,
            held: room.min(cache.nslots).min(geometry.chunk_count()),
            steps_per_read: match dataset.layout {
                Layout::Chunked => 1,
                _ => (estimate_work(dataset, whole, config)? / selections.max(1)).max(1),
            },
            is_cut: false,
            part: Part { steps: Vec::new(), scale, plain, is_whole: false },
        })
    }

    pub(crate) fn reads(&self) -> usize {
        self.part.scale.weights.len()
    }

    /// Returns the steps that the read takes.
    pub(crate) fn add_read(&mut self, selection: Selection, weight: f64) -> u64 {
        let steps = selection.chunks_touched(self.dataset.geometry.chunk());
        let steps = steps.max(self.steps_per_read);
        self.spent += steps;
        self.part.steps.push(Kept::Read(selection));
        self.part.scale.weights.push(weight);
        steps
    }

    pub(crate) fn add_break(&mut self, step: Step<'static>) {
        self.part.steps.push(Kept::Break(step));
    }

    /// Lets the reads from `first` on stand for `times` as many, since a stretch is left out.
    pub(crate) fn stretch(&mut self, first: usize, times: f64) {
        self.part.scale.weights[first..].iter_mut().for_each(|weight| *weight *= times);
        self.is_cut = true;
    }

    /// What two spans share if they take as much from the same chunks.
    pub(crate) fn footprint(&self, axis: usize, span: &Span) -> [u64; 3] {
        let chunk = self.dataset.geometry.chunk()[axis];
        [span.start / chunk, span.last() / chunk, span.elements()]
    }

    /// The sieve buffer of a dataset without chunks makes each read depend on its exact place.
    pub(crate) fn has_runs(&self) -> bool {
        self.dataset.layout == Layout::Chunked
    }

    fn repeats_last_read(&self, selection: &Selection) -> bool {
        let (Some(Kept::Read(Selection::Slab(last))), Selection::Slab(next)) =
            (self.part.steps.last(), selection)
        else {
            return false;
        };
        let is_alike = |at| self.footprint(at, &last[at]) == self.footprint(at, &next[at]);
        self.has_runs() && (0..last.len()).all(is_alike)
    }

    /// For reads whose loops are not known: the start of each of some equal stretches.
    pub fn take_stretches(&mut self, replay: &mut Replay<'_>) -> Result<()> {
        let border = |nth| self.part.scale.selections * nth / STRETCHES;
        let borders: Vec<_> = (0..=STRETCHES).map(border).collect();
        let share = (self.allowance / STRETCHES).max(self.held.saturating_mul(4));
        for pair in borders.windows(2).filter(|pair| pair[0] < pair[1]) {
            let to_settle = self.held.saturating_mul(VISITS_TO_SETTLE).saturating_sub(self.spent);
            self.take_start_of(pair[0]..pair[1], share.max(to_settle), replay)?;
        }
        Ok(())
    }

    /// Takes about `steps` steps. Their first half warms the cache, and the other stands for the rest.
    fn take_start_of(
        &mut self,
        reads: Range<u64>,
        steps: u64,
        replay: &mut Replay<'_>,
    ) -> Result<()> {
        let (kept_before, spent_before) = (self.reads(), self.spent);
        let (mut run, mut seen, length) = (0, 0, reads.end - reads.start);
        replay(reads.start, &mut |step| {
            match step {
                Step::Read(selection) => {
                    let kept = self.reads() - kept_before;
                    let is_enough = self.spent - spent_before >= steps
                        || kept as u64 >= MOST_READS as u64 / STRETCHES
                        || seen / 16 >= steps;
                    if seen == length || (is_enough && kept >= 2) {
                        return Ok(Flow::Stop);
                    }
                    run = if kept > 0 && self.repeats_last_read(selection) { run + 1 } else { 0 };
                    seen += 1;
                    match self.part.scale.weights.last_mut().filter(|_| run >= FEW_OF_A_RUN) {
                        Some(weight) => *weight += 1.0,
                        None => _ = self.add_read(selection.clone(), 1.0),
                    }
                }
                Step::Inherited(read) => self.part.steps.push(Kept::Inherited(read.clone())),
                Step::Reopen(what) => self.add_break(Step::Reopen(what)),
                Step::NewProcess => self.add_break(Step::NewProcess),
            }
            Ok(Flow::Continue)
        })?;
        if seen < length {
            let middle = kept_before.midpoint(self.reads());
            let later: f64 = self.part.scale.weights[middle..].iter().sum();
            self.stretch(middle, 1.0 + (length - seen) as f64 / later);
        }
        Ok(())
    }
}
