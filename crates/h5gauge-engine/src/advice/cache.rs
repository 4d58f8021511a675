//! The best cache for some reads, and its proof.

use anyhow::Result;
use h5gauge_model::advice::{self, Action, CacheAdvice, KeptOpen, SEARCH_PASSES};
use h5gauge_model::{CacheSettings, Config, Evidence, Layout, Part, Workload, explain, limits};

use crate::answer::{AdviceReport, Progress, ReadsReport};
use crate::case::Case;
use crate::counting::Effort;
use crate::question::Question;

/// Steps past which the search is made on a part of the reads...
const SEARCHED_WHOLE: u64 = 200_000;
/// ...of about this many.
const PART_STEPS: u64 = 50_000;

/// Fills in what the report says of the cache, and returns the reads as they are now.
pub(super) fn advise(
    case: &Case,
    question: &Question,
    budget: u64,
    effort: Effort,
    progress: Progress<'_>,
    report: &mut AdviceReport,
) -> Result<ReadsReport> {
    let (steps, workload) = (case.steps()?, case.workload() as &dyn Workload);
    if let Some(limit) = question.max_work {
        let (steps, alternative) =
            (steps.saturating_mul(SEARCH_PASSES), "Shorten the loops, use --shapes-only");
        limits::check_work("searching for a cache", steps, limit, alternative)?;
    }
    let current = case.explain(question, effort, progress)?;
    let now = &current.explanation;
    if case.model.layout != Layout::Chunked || now.unchecked.is_some() || case.is_direct {
        return Ok(current);
    }

    let is_searched_whole = question.max_work.is_some() || steps <= SEARCHED_WHOLE;
    let CacheAdvice { mut recommended, mut settings_alone, curve, exhaustive } =
        match is_searched_whole {
            true => advice::advise_cache(&case.model, workload, &case.config, now, budget)?,
            false => search_a_part(case, budget)?,
        };
    settings_alone
        .iter_mut()
        .chain([&mut recommended])
        .for_each(|it| it.drop_if_slight(now, budget));

    let (kept_open, config) =
        (KeptOpen(workload), Config { cache: recommended.cache, ..case.config });
    let advised = if recommended.keep_open { &kept_open } else { workload };
    if (is_searched_whole || now.evidence == Evidence::Measured)
        && let Some(counts) = case.measure(advised, &config, effort, progress)?
    {
        (recommended.evidence, recommended.raw_reads, recommended.raw_bytes) =
            (Evidence::Measured, counts.raw_reads, Some(counts.raw_bytes));
    }
    if is_searched_whole && recommended.action != Action::TurnCacheOff {
        report.block_loop = advice::block_loop_after(
            now,
            &case.model,
            workload,
            &case.config,
            recommended.raw_reads,
        )?;
    }
    (report.recommended, report.settings_alone) = (Some(recommended), settings_alone);
    (report.curve, report.exhaustive) = (curve, exhaustive && is_searched_whole);
    Ok(current)
}

/// The part must be long enough to fill the largest cache that is tried.
fn search_a_part(case: &Case, budget: u64) -> Result<CacheAdvice> {
    let nbytes = budget.max(case.config.cache.nbytes);
    let largest =
        Config { cache: CacheSettings { nslots: limits::SLOTS, nbytes, w0: 0.75 }, ..case.config };
    let part = Part::of(case.workload(), &case.model, &largest, PART_STEPS)?;
    let now = explain(&case.model, &part, &case.config, false)?;
    advice::advise_cache(&case.model, &part, &case.config, &now, budget)
}
