//! Studies of writes: each case is measured on a new file, beside its prediction.

use anyhow::{Result, ensure};
use h5gauge_model::writes::{Outline, Writing};
use h5gauge_model::{Evidence, limits, text};
use h5gauge_study::writes::{Case, FORMAT, Run, Spec, Trial};
use h5gauge_study::{Blame, Problem};

use crate::writes::{Appraisal, Basis, Bench, appraise, measuring_steps};

pub(super) fn observe(spec: &Spec, case: &Case) -> Result<Vec<Run>, Problem> {
    spec.trials(case)?.iter().map(|trial| run(case, trial)).collect::<Result<_>>().at("id")
}

fn run(case: &Case, trial: &Trial) -> Result<Run> {
    let Trial { dataset, routine, reader, .. } = trial;
    let (outline, geometry) = (&Outline::of_routine(routine)?, &dataset.geometry);
    ensure!(
        outline.steps(geometry.chunk()) <= limits::MEASURED_WORK,
        "this case makes over {} visits to chunks: shorten its loops",
        text::count(limits::MEASURED_WORK)
    );
    let writing =
        Writing { dataset, script: routine, outline, rules: reader.rules(), steps: u64::MAX };
    let bench =
        Bench::new(geometry.chunk(), trial.element.clone(), trial.recipe.clone(), routine.append);
    let bench = (!case.predict).then_some(Bench { swmr: case.swmr, format: FORMAT, ..bench });
    let is_affordable = |counts: &_| {
        ensure!(
            measuring_steps(counts) <= limits::MEASURED_WORK,
            "this case is too long to measure: shorten its loops, or give it `predict = true`"
        );
        Ok(true)
    };
    let Appraisal { explanation, prediction, basis } =
        appraise(&writing, bench.as_ref(), is_affordable, &mut || Ok(()))?;
    ensure!(explanation.raw_writes.is_some(), explanation.verdict);
    let sizes = if let Basis::Measured(sizes) = basis { Some(sizes) } else { None };
    let is_measured = explanation.evidence == Evidence::Measured;
    let predicted = prediction.unchecked.is_none().then_some(prediction.counts);
    Ok(Run {
        case: case.id.clone(),
        pattern: case.pattern.clone(),
        reader: *reader,
        shape: geometry.shape().into(),
        chunk_shape: geometry.chunk().into(),
        filter: trial.recipe.to_string(),
        flush_every: trial.flush_every,
        swmr: case.swmr,
        cache: explanation.cache,
        selections: explanation.selections,
        fewest_writes: prediction.counts.fewest_writes,
        raw_writes: explanation.raw_writes.filter(|_| is_measured),
        raw_reads: explanation.raw_reads.filter(|_| is_measured),
        predicted_writes: predicted.map(|counts| counts.raw_writes),
        predicted_reads: predicted.map(|counts| counts.raw_reads),
        encoded_bytes: explanation.encoded_bytes,
        file_bytes: sizes.map(|sizes| sizes.file_bytes),
        dead_bytes: sizes.map(|sizes| sizes.dead_bytes),
        causes: explanation.causes.iter().map(|cause| cause.cause.name().into()).collect(),
    })
}
