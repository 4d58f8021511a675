//! Datasets that a filter which every reader has would shrink, by a glance at each.

use std::cmp::Reverse;
use std::ffi::OsStr;

use anyhow::Result;
use h5gauge_core::repack::{Budget, Effort, Source};
use h5gauge_file::check::{Examined, Finding, Policy, Report, Severity};
use h5gauge_file::rewrite::{Recipe, Step};
use h5gauge_model::text::{bytes, counted};
use h5gauge_model::url;

use crate::filters::Candidate;

/// A dataset that stores less is not looked at.
const LEAST_BYTES: u64 = 256 << 10;
/// A check must stay quick, so it looks at this many of the largest, and decodes no huge chunk.
const MOST_DATASETS: usize = 16;
const MEMORY: u64 = 64 << 20;

pub(super) fn add_to(
    report: &mut Report,
    file: &OsStr,
    examined: &Examined,
    policy: &Policy,
) -> Result<()> {
    let Ok(command) = &examined.rewrites.command else { return Ok(()) };
    let is_large = |stored: u64| stored >= LEAST_BYTES.max(policy.least_bytes);
    let mut large: Vec<_> =
        examined.datasets().filter(|it| is_large(it.2.stored_bytes) && !it.2.external).collect();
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
    large.sort_by_key(|(_, _, storage)| Reverse(storage.stored_bytes));
    let mut untried = large.len().saturating_sub(MOST_DATASETS) as u64;
    large.truncate(MOST_DATASETS);
    let source = Source::with_only(file.as_ref(), &Vec::from_iter(large.iter().map(|it| it.0)))?;
    let budget = Budget::new(MEMORY, Some(1))?;

    for (object, dataset, storage) in large {
        let candidate = Candidate { source: &source, object, dataset, budget: &budget };
        let recipes = [vec![Step::Gzip(4)], vec![Step::Shuffle, Step::Gzip(4)]].map(Recipe);
        let glance =
            || candidate.trials_of(recipes.into(), &dataset.piece_shape(), Effort::Glance).ok();
        let Some(tried) = candidate.obstacle().is_none().then(glance).flatten() else {
            untried += u64::from(!dataset.datatype.is_indirect());
            continue;
        };
        let Some(best) = tried.best() else { continue };
        let saving = storage.stored_bytes.saturating_sub(best.estimated_bytes);
        if saving >= policy.least_bytes.max(storage.stored_bytes / 5) {
            let message = format!(
                "It stores {}. With {} it would take about {}, as extrapolated from a small sample.",
                bytes(storage.stored_bytes),
                best.filter,
                bytes(best.estimated_bytes)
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
