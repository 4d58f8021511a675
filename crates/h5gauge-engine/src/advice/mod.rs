//! Advice on reads: every kind of fix is priced, and all are ranked on one scale.

mod cache;
mod fixes;
mod looked_over;
mod over_a_network;
pub(crate) mod shape;
mod whole_program;

use anyhow::Result;
use h5gauge_model::advice::{self, ShapeRanking};
use h5gauge_model::url;
use serde::{Deserialize, Serialize};

use self::fixes::Fixer;
use self::looked_over::LookedOver;
use crate::answer::{AdviceReport, Answers, Progress};
use crate::case::Case;
use crate::counting::Effort;
use crate::fix::{self, Change, DatasetName};
use crate::question::{Question, Subject};
use crate::snippets::Snippets;

#[derive(Serialize, Deserialize)]
pub struct AdviceOptions {
    /// The most memory that a cache or a block may take.
    pub max_cache: u64,
    pub max_chunk: u64,
    pub shapes_only: bool,
}

pub(crate) fn advise(
    question: &Question,
    options: &AdviceOptions,
    progress: Progress<'_>,
) -> Result<Answers<AdviceReport>> {
    let is_served = question.subject.path().is_some_and(|it| url::is_url(it.as_encoded_bytes()));
    if is_served {
        h5gauge_core::skip_for_url(
            "No data was read, so nothing is measured. Gains and seconds are for a local disk: `h5gauge remote` prices the requests.",
        );
    }
    let question = &Question { predict: question.predict || is_served, ..question.clone() };
    let mut looked_over = LookedOver::default();
    let mut answers = Case::answer_each(question, |case| {
        advise_on(&case, question, options, &mut looked_over, progress)
    })?;
    answers.finish(|report| report.current.as_ref());
    if answers.trace.is_some() {
        let mut fixes = whole_program::fixes(answers.program.as_ref(), &answers.datasets);
        // Such chunks are priced for a disk. The remote report says when others are due.
        let is_remote = |it: &DatasetName| answers.remote.iter().any(|far| far.file == it.file);
        fixes.retain(|it| {
            !matches!(it.change, Change::Rechunk(_)) || !it.datasets.first().is_some_and(is_remote)
        });
        fixes.extend(over_a_network::fixes(answers.program.as_ref(), &answers.remote));
        fix::rank(&mut fixes);
        answers.fixes = Some(fixes);
    }
    Ok(answers)
}

fn advise_on(
    case: &Case,
    question: &Question,
    options: &AdviceOptions,
    looked_over: &mut LookedOver,
    progress: Progress<'_>,
) -> Result<AdviceReport> {
    let (place, pricing) = (looked_over.place(case), case.pricing()?);
    let mut report = AdviceReport {
        about: case.about.clone(),
        fixes: Vec::new(),
        language: case.language.unwrap_or_else(|| place.usual_language()),
        current: None,
        recommended: None,
        settings_alone: None,
        curve: Vec::new(),
        exhaustive: false,
        block_loop: None,
        shapes: ShapeRanking::default(),
        cost_model: advice::cost_model(case.workloads.len()),
        snippets: Snippets::default(),
        names: (case.file.clone(), case.dataset.clone()),
    };
    let now = match options.shapes_only {
        true => pricing.now()?,
        false => {
            let effort = if question.predict { Effort::Predict } else { Effort::MeasureIfQuick };
            let keeps_order = case.is_shuffled || advice::is_shuffled(case.workload())?;
            let budget = options.max_cache;
            let current = cache::advise(case, question, budget, effort, progress, &mut report)?;
            if keeps_order {
                report.block_loop = None;
            }
            let fixer = Fixer { case, pricing: &pricing, place: &place, now: current.seconds };
            fixer.add_to(&mut report, budget, keeps_order)?;
            report.current.insert(current).seconds
        }
    };

    let (shapes, rewrite) = shape::choose(case, &now, options.max_chunk, !question.predict)?;
    report.shapes = shapes;
    report.fixes.extend(rewrite);
    let is_described = !matches!(question.subject, Subject::Trace(_));
    if is_described && question.reader.is_none() && place.is_netcdf() {
        report.about.notes.push(
            "This is a netCDF file. If netCDF reads it, give --reader netcdf-4.10: its cache is larger.".into(),
        );
    }

    fix::rank(&mut report.fixes);
    report.fixes.iter_mut().for_each(|fix| place.add_code(fix, report.language));
    let (cache, block_loop) = (report.recommended.as_ref(), report.block_loop.as_ref());
    report.snippets = Snippets::of(&place, cache, block_loop, &report.fixes);
    Ok(report)
}
