//! One dataset's reads, priced as they are and as they might be.

use anyhow::Result;

use crate::part::{Abridge, Part};
use crate::price::{Cost, Habits, Prices};
use crate::scale::Scale;
use crate::wording::Obstacle;
use crate::{
    CacheSettings, Config, Dataset, Evidence, Explanation, Flow, Selection, Step, Workload,
    estimate_work, predict,
};

/// The steps that are simulated to price one alternative.
const STEPS: u64 = 20_000;
/// Calls, or the blocks in one, are a cause from this number on...
const MANY: u64 = 50;
/// ...if they take this many seconds.
const FELT: f64 = 0.005;

pub struct Pricing<'a> {
    pub dataset: &'a Dataset,
    pub workload: &'a dyn Abridge,
    pub config: &'a Config,
    pub habits: Habits,
    pub prices: Prices,
}

impl<'a> Pricing<'a> {
    pub fn new(
        dataset: &'a Dataset,
        workload: &'a dyn Abridge,
        config: &'a Config,
        prices: Prices,
    ) -> Result<Self> {
        let habits = Habits::of(workload, workload.reopenings())?;
        Ok(Self { dataset, workload, config, habits, prices })
    }

    pub fn now(&self) -> Result<Cost> {
        self.on(self.dataset)
    }

    /// The same reads on another layout.
    pub fn on(&self, dataset: &Dataset) -> Result<Cost> {
        self.cost(dataset, self.config, false)
    }

    /// The same reads through another cache.
    pub fn with(&self, cache: CacheSettings, kept_open: bool) -> Result<Cost> {
        self.cost(self.dataset, &Config { cache, ..*self.config }, kept_open)
    }

    /// Prices the explanation of these reads, and adds to it the causes that only prices show.
    pub fn complete(&self, explanation: &mut Explanation) -> Cost {
        let Habits { calls, .. } = self.habits;
        let counts = &explanation.prediction.counts;
        let mut cost = self.prices.cost(&self.habits, self.dataset, self.config, counts);
        if explanation.evidence == Evidence::Extrapolated {
            cost.evidence = Evidence::Extrapolated;
        }
        let is_felt = |seconds: f64| seconds >= FELT;
        if calls >= MANY && is_felt(cost.calls) && cost.calls >= 3.0 * (cost.selecting + cost.data)
        {
            let (bytes_each, seconds) = (counts.selected_bytes / calls, [cost.calls, cost.data]);
            explanation.add_cause(Obstacle::ManyCalls { calls, bytes_each, seconds });
        }
        let blocks_each = self.habits.blocks() as u64 / calls.max(1);
        let without = cost.data.min(self.spans(&cost).data);
        if blocks_each >= MANY && is_felt(cost.selecting) && cost.selecting > without {
            let seconds = [cost.selecting, cost.data];
            explanation.add_cause(Obstacle::CostlySelection { blocks_each, seconds });
        }
        cost
    }

    fn cost(&self, dataset: &Dataset, config: &Config, kept_open: bool) -> Result<Cost> {
        let is_long = estimate_work(dataset, self.workload, config)? > STEPS;
        let part = is_long.then(|| Part::of(self.workload, dataset, config, STEPS)).transpose()?;
        let reads = part.as_ref().map_or(self.workload as &dyn Workload, |part| part);
        let played: &dyn Workload = if kept_open { &KeptOpen(reads) } else { reads };
        let counts = predict(dataset, played, config, None)?.counts;
        let cost = self.prices.cost(&self.habits, dataset, config, &counts);
        let reopening = if kept_open { 0.0 } else { cost.reopening };
        Ok(Cost { reopening, evidence: Evidence::of_playing(reads), ..cost })
    }
}

/// A workload that no longer reopens anything.
pub struct KeptOpen<'a>(pub &'a dyn Workload);

impl Workload for KeptOpen<'_> {
    fn selections(&self) -> u64 {
        self.0.selections()
    }

    fn replay(&self, visit: &mut dyn FnMut(Step<'_>) -> Result<Flow>) -> Result<()> {
        self.0.replay(&mut |step| {
            if matches!(step, Step::Reopen(_)) { Ok(Flow::Continue) } else { visit(step) }
        })
    }

    fn sample(&self, wanted: u64) -> Result<Vec<Selection>> {
        self.0.sample(wanted)
    }

    fn fills_memory_plainly(&self) -> bool {
        self.0.fills_memory_plainly()
    }

    fn scale(&self) -> Option<&Scale> {
        self.0.scale()
    }
}
