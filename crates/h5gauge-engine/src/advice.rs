//! Advice on one dataset: the cache, its proof, the loop and the chunk shape.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Result;
use h5gauge_core::{Origin, VALUE_LEAVES, describe};
use h5gauge_file::Writer;
use h5gauge_file::tools::{Hazard, Tools};
use h5gauge_model::advice::{self, Action, SEARCH_PASSES, ShapeQuestion, ShapeRanking};
use h5gauge_model::{
    Config, Evidence, Flow, Layout, Selection, Step, Workload, estimate_work, limits,
};
use serde::{Deserialize, Serialize};

use crate::answer::{AdviceReport, Answers, Progress, ReadsReport};
use crate::case::{Case, Effort};
use crate::question::Question;
use crate::snippets::{Advised, Place, Snippets};

#[derive(Serialize, Deserialize)]
pub struct AdviceOptions {
    pub max_cache: u64,
    pub max_chunk: u64,
    pub shapes_only: bool,
}

/// A workload that no longer reopens anything.
struct KeptOpen<'a>(&'a dyn Workload);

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
}

/// What is safe on each file. A trace can name thousands of datasets in one.
#[derive(Default)]
struct LookedOver(HashMap<PathBuf, Result<Tools, Hazard>>);

impl LookedOver {
    fn place<'a>(&'a mut self, case: &'a Case, needs_tools: bool) -> Place<'a> {
        let (file, target) = (&case.file, case.target.as_ref());
        let look_over = || {
            let description = describe(&Origin::Path(file.clone()), VALUE_LEAVES)
                .map_err(|_| Hazard::Undescribed)?;
            Ok(Tools::new(description, file.as_os_str().as_bytes()))
        };
        let tools = match target.filter(|_| needs_tools) {
            Some(target) => {
                let tools = self.0.entry(file.clone()).or_insert_with(look_over);
                tools.as_ref().map(|tools| (tools, target.address())).map_err(Hazard::clone)
            }
            None => Err(Hazard::NoFile),
        };
        let swmr = target.and_then(|it| it.writer()).is_some_and(Writer::allows_swmr_readers);
        Place { file, dataset: &case.dataset, swmr, tools }
    }
}

pub(crate) fn advise(
    question: &Question,
    options: &AdviceOptions,
    progress: Progress<'_>,
) -> Result<Answers<AdviceReport>> {
    let mut looked_over = LookedOver::default();
    let mut answers = Case::answer_each(question, |case| {
        let mut report = advise_on(&case, question, options, progress)?;
        let advised =
            Advised::new(report.recommended.as_ref(), report.block_loop.as_ref(), &report.shapes);
        report.snippets = Snippets::of(&advised, &looked_over.place(&case, advised.needs_tools()));
        Ok(report)
    })?;
    answers
        .datasets
        .sort_by_key(|report| std::cmp::Reverse(report.current.as_ref().map(ReadsReport::waste)));
    Ok(answers)
}

fn advise_on(
    case: &Case,
    question: &Question,
    options: &AdviceOptions,
    progress: Progress<'_>,
) -> Result<AdviceReport> {
    let mut report = AdviceReport {
        about: case.about.clone(),
        current: None,
        recommended: None,
        settings_alone: None,
        curve: Vec::new(),
        exhaustive: false,
        block_loop: None,
        shapes: ShapeRanking::default(),
        cost_model: advice::cost_model(case.workloads.len()),
        snippets: Snippets::default(),
    };
    if !options.shapes_only {
        advise_on_cache(case, question, options.max_cache, progress, &mut report)?;
    }
    if case.model.layout != Layout::Virtual {
        let patterns =
            case.workloads.iter().map(|(workload, weight)| (&**workload, *weight)).collect();
        report.shapes = advice::rank_shapes(&ShapeQuestion {
            dataset: &case.model,
            patterns,
            config: &case.config,
            max_chunk_bytes: options.max_chunk,
        })?;
    }
    Ok(report)
}

fn advise_on_cache(
    case: &Case,
    question: &Question,
    budget: u64,
    progress: Progress<'_>,
    report: &mut AdviceReport,
) -> Result<()> {
    let workload = &*case.workloads[0].0;
    let steps = estimate_work(&case.model, workload, &case.config)?.saturating_mul(SEARCH_PASSES);
    limits::check_work(
        "searching for a cache",
        steps,
        question.max_work,
        "Shorten the loops, use --shapes-only",
    )?;
    let effort = if question.predict { Effort::Predict } else { Effort::MeasureIfQuick };
    let current = report.current.insert(case.explain(question, effort, progress)?);
    if case.model.layout != Layout::Chunked || current.explanation.unchecked.is_some() {
        return Ok(());
    }

    let advice =
        advice::advise_cache(&case.model, workload, &case.config, &current.explanation, budget)?;
    let mut recommended = advice.recommended;
    let (kept_open, config) =
        (KeptOpen(workload), Config { cache: recommended.cache, ..case.config });
    let advised = if recommended.keep_open { &kept_open } else { workload };
    if let Some(counts) = case.measure(advised, &config, effort, progress)? {
        (recommended.evidence, recommended.raw_reads, recommended.raw_bytes) =
            (Evidence::Measured, counts.raw_reads, Some(counts.raw_bytes));
    }
    if recommended.action != Action::TurnCacheOff {
        report.block_loop = advice::block_loop_after(
            &current.explanation,
            &case.model,
            workload,
            &case.config,
            recommended.raw_reads,
        )?;
    }
    (report.recommended, report.settings_alone) = (Some(recommended), advice.settings_alone);
    (report.curve, report.exhaustive) = (advice.curve, advice.exhaustive);
    Ok(())
}
