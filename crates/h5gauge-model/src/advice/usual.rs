//! The usual ways to read an array, and which of them a new layout makes dearer.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::price::Prices;
use crate::{Config, Dataset, Pattern, PatternText, Selection, Workload};

/// A pattern is made worse if one read of it gets this many times dearer...
pub(super) const HARM: f64 = 1.5;
/// ...and then takes this many seconds.
const NOTICEABLE: f64 = 1e-3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slowdown {
    /// A named pattern, or `whole`.
    pub pattern: String,
    /// The cost of one read with an empty cache, after over now.
    pub times: f64,
}

/// One read of each of some patterns, made with an empty cache.
pub(crate) struct UsualReads {
    reads: Vec<(&'static str, Selection)>,
    prices: Prices,
    config: Config,
}

impl UsualReads {
    /// Each of `names` is a named pattern, or `whole`.
    pub(crate) fn new(
        names: &[&'static str],
        shape: &[u64],
        prices: Prices,
        config: Config,
    ) -> Result<Self> {
        let mut reads = Vec::new();
        for name in names {
            let line = if *name == "whole" { "..." } else { name };
            let pattern = Pattern::new(&PatternText::from_line(line, None), shape)?;
            reads.extend(pattern.sample(1)?.into_iter().map(|read| (*name, read)));
        }
        Ok(Self { reads, prices, config })
    }

    pub(crate) fn seconds(&self, layout: &Dataset) -> f64 {
        self.reads.iter().map(|(_, read)| self.prices.cold_read(read, layout, &self.config)).sum()
    }

    /// Worst first.
    pub(crate) fn made_worse(&self, now: &Dataset, after: &Dataset) -> Vec<Slowdown> {
        let slowdown = |(name, read): &(&str, Selection)| {
            let [now, after] = [now, after].map(|it| self.prices.cold_read(read, it, &self.config));
            (after >= NOTICEABLE && after >= HARM * now)
                .then(|| Slowdown { pattern: (*name).into(), times: after / now })
        };
        let mut worse: Vec<_> = self.reads.iter().filter_map(slowdown).collect();
        worse.sort_by(|a, b| b.times.total_cmp(&a.times));
        worse
    }
}
