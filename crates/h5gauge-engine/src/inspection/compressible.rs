//! Datasets that a filter which every reader has would shrink, by a glance at one of each kind.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::fs::FileExt;

use anyhow::Result;
use h5gauge_core::repack::{Budget, Effort, Source};
use h5gauge_file::check::{Examined, Finding, Policy, Report, Severity};
use h5gauge_file::rewrite::{Recipe, Step};
use h5gauge_file::{Dataset, Name, Object, Type};
use h5gauge_model::text::{bytes, counted};
use h5gauge_model::url;

use crate::filters::Candidate;

/// A dataset that stores less is not looked at.
const LEAST_BYTES: u64 = 256 << 10;
/// A check must stay quick, so it looks at this many of the largest, and decodes no huge chunk.
const MOST_DATASETS: usize = 16;
const MEMORY: u64 = 64 << 20;
/// Past this many, a worker forgets the kinds that it has seen.
const REMEMBERED: usize = 100_000;

/// Datasets that agree in all this are taken to compress alike.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    path: Name,
    datatype: Type,
    piece_shape: Vec<u64>,
    filters: Vec<(u32, Vec<u32>)>,
    /// The stored bytes, in steps of about 4%.
    size: u64,
    entropy: u64,
}

#[derive(Clone)]
enum Glance {
    Untried,
    NoGain,
    /// The best filter, and the share of the stored bytes that it would leave.
    Leaves(Recipe, f64),
}

#[derive(Default)]
pub(super) struct Glances(HashMap<Kind, Glance>);

impl Glances {
    pub(super) fn add_to(
        &mut self,
        report: &mut Report,
        file: &OsStr,
        examined: &Examined,
        policy: &Policy,
    ) -> Result<()> {
        let Ok(command) = &examined.rewrites.command else { return Ok(()) };
        let is_large = |stored: u64| stored >= LEAST_BYTES.max(policy.least_bytes);
        let mut large: Vec<_> = examined
            .datasets()
            .filter(|it| is_large(it.2.stored_bytes) && !it.2.external)
            .collect();
        if large.is_empty() {
            return Ok(());
        }
        if url::is_url(file.as_encoded_bytes()) {
            h5gauge_core::skip_for_url(format!(
                "Filters were not tried on {}, since that fetches data.",
                counted(large.len() as u64, "large dataset")
            ));
            return Ok(());
        }
        if self.0.len() >= REMEMBERED {
            self.0.clear();
        }
        large.sort_by_key(|(_, _, storage)| Reverse(storage.stored_bytes));
        let mut untried = large.len().saturating_sub(MOST_DATASETS) as u64;
        large.truncate(MOST_DATASETS);
        let (objects, entropy) = (Vec::from_iter(large.iter().map(|it| it.0)), entropy(file)?);
        let tools = LazyCell::new(|| {
            Source::with_only(file.as_ref(), &objects).ok().zip(Budget::new(MEMORY, Some(1)).ok())
        });

        for (object, dataset, storage) in large {
            let (stored, filters) = (storage.stored_bytes, dataset.creation.filters.iter());
            let kind = Kind {
                path: object.path.clone(),
                datatype: dataset.datatype.clone(),
                piece_shape: dataset.piece_shape(),
                filters: filters.map(|it| (it.id, it.parameters.clone())).collect(),
                size: (16.0 * (stored as f64).log2()) as u64,
                entropy,
            };
            let look =
                || tools.as_ref().map_or(Glance::Untried, |it| glance(it, object, dataset, stored));
            let (filter, estimate) = match self.0.entry(kind).or_insert_with(look) {
                Glance::Leaves(filter, share) => (filter, (*share * stored as f64).round() as u64),
                Glance::NoGain => continue,
                Glance::Untried => {
                    untried += u64::from(!dataset.datatype.is_indirect());
                    continue;
                }
            };
            let saving = stored.saturating_sub(estimate);
            if saving >= policy.least_bytes.max(stored / 5) {
                let message = format!(
                    "It stores {}. With {filter} it would take about {}, as extrapolated from a small sample of it or its like.",
                    bytes(stored),
                    bytes(estimate)
                );
                let remedy = format!(
                    "Compress it. No reader needs a plugin for that, though each read then decodes whole chunks.\n{}",
                    command.clone().filter(None, "auto")
                );
                report.findings.push(Finding {
                    object: Some(storage.path.clone()),
                    bytes: Some(saving),
                    ..Finding::new("compressible", Severity::Warning, message, remedy)
                });
            }
        }
        report.skipped.extend((untried > 0).then(|| {
            format!(
                "Filters were not tried on {}; `h5gauge storage --try-filters` tries more.",
                counted(untried, "large dataset")
            )
        }));
        Ok(())
    }
}

fn glance(
    (source, budget): &(Source, Budget),
    object: &Object,
    dataset: &Dataset,
    stored: u64,
) -> Glance {
    let candidate = Candidate { source, object, dataset, budget };
    let recipes = [vec![Step::Gzip(4)], vec![Step::Shuffle, Step::Gzip(4)]].map(Recipe);
    let attempt =
        || candidate.trials_of(recipes.into(), &dataset.piece_shape(), Effort::Glance).ok();
    let Some(tried) = candidate.obstacle().is_none().then(attempt).flatten() else {
        return Glance::Untried;
    };
    tried.best().map_or(Glance::NoGain, |best| {
        Glance::Leaves(best.filter.clone(), best.estimated_bytes as f64 / stored as f64)
    })
}

/// Of bytes from across the file, in quarters of a bit. It tells noise from zeros, though their sizes agree.
fn entropy(path: &OsStr) -> Result<u64> {
    const PLACES: u64 = 8;
    let (file, mut block, mut counts) = (std::fs::File::open(path)?, [0; 512], [0_u32; 256]);
    let stride = file.metadata()?.len() / (PLACES + 1);
    for place in 1..=PLACES {
        file.read_exact_at(&mut block, place * stride)?;
        block.iter().for_each(|byte| counts[usize::from(*byte)] += 1);
    }
    let shares = counts.map(|count| f64::from(count) / (PLACES as f64 * block.len() as f64));
    let bits: f64 = shares.iter().filter(|it| **it > 0.0).map(|it| -it * it.log2()).sum();
    Ok((4.0 * bits) as u64)
}
