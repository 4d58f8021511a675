//! Tries filters on a sample of a dataset, with the very codecs that a rewrite uses.

use std::time::Duration;

use anyhow::{Context, Result};
use h5gauge_file::rewrite::ValueRange;
use h5gauge_file::{Filter, Number};

use super::packer::Packer;
use super::pieces::Pieces;
use super::region::{Block, Region};
use super::source::failed_at;
use super::{Budget, Effort, Source, sample};
use crate::codec::Pipeline;
use crate::ffi::thread_time;

pub struct Trials {
    /// Every stored value was tried, in the chunks that it would have.
    pub is_whole: bool,
    /// One for each list of filters.
    pub each: Vec<Trial>,
    /// The name and the bytes of a type that holds every value in the sample.
    pub narrower: Option<(String, usize)>,
}

pub struct Trial {
    /// For the whole dataset.
    pub stored_bytes: u64,
    /// Of decoded data, on one core.
    pub bytes_per_second: f64,
}

/// What some chunks came to.
#[derive(Clone, Default)]
struct Tally {
    /// The bytes that each pipeline made of them, and its time to decode those.
    each: Vec<(u64, Duration)>,
    plain_bytes: u64,
    range: ValueRange,
}

struct Bench<'a> {
    pipelines: Vec<Pipeline>,
    array: &'a Region,
    element_bytes: usize,
    /// Set if the range of the values is wanted.
    number: Option<Number>,
    effort: Effort,
    budget: &'a Budget,
}

impl Source {
    /// Tries each list of filters on chunks of this shape. The dataset must be decodable, and of a
    /// type that holds no address.
    pub fn try_filters(
        &self,
        (address, shape): (u64, &[u64]),
        candidates: &[Vec<Filter>],
        effort: Effort,
        budget: &Budget,
    ) -> Result<Trials> {
        let object = self.object(address)?;
        let pieces =
            Pieces::open(&self.reader, address, object.dataset().context("it is no dataset")?)?;
        let pipelines: Option<Vec<_>> = candidates.iter().map(|it| Pipeline::new(it)).collect();
        let bench = Bench {
            pipelines: pipelines.context("only the library has one of its filters")?,
            array: &pieces.array,
            element_bytes: pieces.element_bytes(),
            number: pieces.described.datatype.number().filter(|_| effort == Effort::Estimate),
            effort,
            budget,
        };
        bench
            .run(&pieces, shape)
            .map_err(|error| failed_at(&object.path, "cannot be sampled", error))
    }
}

impl Bench<'_> {
    fn run(&self, pieces: &Pieces<'_>, shape: &[u64]) -> Result<Trials> {
        let all = pieces.list()?;
        let mut tally =
            Tally { each: vec![Default::default(); self.pipelines.len()], ..Tally::default() };
        // The sample is `tried` parts of `whole`.
        let (tried, whole) = if shape == pieces.shape {
            let packer =
                Packer::new(pieces.array.clone(), shape.into(), pieces.background()?, None);
            let sample = sample::as_stored(&all, pieces.piece_bytes(), self.effort);
            for batch in sample.chunks(self.budget.at_once(pieces.piece_bytes())) {
                let try_one = |block| self.try_on(packer.padded(block));
                pieces
                    .decode(batch.into(), self.budget, try_one)?
                    .into_iter()
                    .for_each(|it| tally.add(it));
            }
            (tally.plain_bytes, pieces.piece_bytes().saturating_mul(all.len() as u64))
        } else {
            let (chunks, elements) = sample::reshaped(pieces, &all, shape, self.budget)?;
            self.budget
                .map(chunks, |chunk| self.try_on(chunk))?
                .into_iter()
                .for_each(|it| tally.add(it));
            (elements, all.iter().map(|piece| pieces.region(&piece.origin).elements()).sum())
        };
        let trial = |(bytes, time): &(u64, Duration)| Trial {
            stored_bytes: (*bytes as f64 * whole as f64 / tried.max(1) as f64).round() as u64,
            bytes_per_second: tally.plain_bytes as f64 / time.as_secs_f64().max(1e-9),
        };
        Ok(Trials {
            is_whole: tried == whole,
            each: tally.each.iter().map(trial).collect(),
            narrower: self.number.and_then(|number| tally.range.narrower_than(number)),
        })
    }

    fn try_on(&self, chunk: Block) -> Result<Tally> {
        let elements = chunk.bytes.len() / self.element_bytes;
        let tried = (self.effort.longest_part() / self.element_bytes).clamp(1, elements);
        let middle = &chunk.bytes[(elements - tried) / 2 * self.element_bytes..]
            [..tried * self.element_bytes];
        let each = self.budget.map(self.pipelines.iter().collect(), |pipeline| {
            let encoded = pipeline.encode(middle.into())?;
            let (bytes, start) = (encoded.bytes.len() as u64, thread_time());
            pipeline.decode(encoded, middle.len())?;
            Ok((bytes, thread_time() - start))
        })?;
        let plain_bytes = middle.len() as u64;
        let range =
            self.number.map(|it| ValueRange::of(it, &chunk.cut_to(self.array, it.bytes).bytes));
        Ok(Tally { each, plain_bytes, range: range.unwrap_or_default() })
    }
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.plain_bytes += other.plain_bytes;
        self.range = self.range.with(other.range);
        for (sum, (bytes, time)) in self.each.iter_mut().zip(other.each) {
            *sum = (sum.0 + bytes, sum.1 + time);
        }
    }
}
