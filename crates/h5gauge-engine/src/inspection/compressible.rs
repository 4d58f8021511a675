//! Datasets that a filter which every reader has would shrink, by a glance at one of each kind.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::OsStr;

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

/// Compressed datasets that agree in all this are taken to compress alike. The size of any other
/// says nothing of its values.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    path: Name,
    datatype: Type,
    piece_shape: Vec<u64>,
    filters: Vec<(u32, Vec<u32>)>,
    /// The stored bytes, in steps of about 4%.
    size: u64,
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
    ) {
        let Ok(command) = &examined.rewrites.command else { return };
        let is_large = |stored: u64| stored >= LEAST_BYTES.max(policy.least_bytes);
        let mut large: Vec<_> = examined
            .datasets()
            .filter(|it| is_large(it.2.stored_bytes) && !it.2.external)
            .collect();
        if large.is_empty() {
            return;
        }
        if url::is_url(file.as_encoded_bytes()) {
            h5gauge_core::skip_for_url(format!(
                "Filters were not tried on {}, since that fetches data.",
                counted(large.len() as u64, "large dataset")
            ));
            return;
        }
        if self.0.len() >= REMEMBERED {
            self.0.clear();
        }
        large.sort_by_key(|(_, _, storage)| Reverse(storage.stored_bytes));
        let mut untried = large.len().saturating_sub(MOST_DATASETS) as u64;
        large.truncate(MOST_DATASETS);
        let objects = Vec::from_iter(large.iter().map(|it| it.0));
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
            };
            let look =
                || tools.as_ref().map_or(Glance::Untried, |it| glance(it, object, dataset, stored));
            let seen = match storage.is_compressed() {
                true => self.0.entry(kind).or_insert_with(look).clone(),
                false => look(),
            };
            let (filter, estimate) = match seen {
                Glance::Leaves(filter, share) => (filter, (share * stored as f64).round() as u64),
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
