//! Counts a case's reads: measured if that is affordable, else predicted, else extrapolated.

use anyhow::Result;
use h5gauge_core::reads::{Appraisal, Basis, Reads, Target};
use h5gauge_model::{
    Config, Counts, Explanation, Part, Workload, estimate_work, explain, limits, text,
};

use crate::answer::{Progress, ReadsReport};
use crate::case::Case;
use crate::question::{Question, Subject};

/// Measuring a selection or a request costs about as much as predicting this many visits...
const STEPS_PER_CALL: u64 = 10;
/// ...and so does handling this many bytes, for one.
const BYTES_PER_STEP: u64 = 256;
/// A second or two.
const QUICK_STEPS: u64 = 2_000_000;
/// The steps of the part that stands for reads that are too many to play whole.
const PART_STEPS: u64 = 400_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    Predict,
    MeasureIfQuick,
    Measure,
}

fn measuring_steps(counts: &Counts) -> u64 {
    let calls = counts.selections.saturating_add(counts.raw_reads).saturating_mul(STEPS_PER_CALL);
    calls.saturating_add(counts.handled_bytes().max(counts.selected_bytes) / BYTES_PER_STEP)
}

fn check_measuring(steps: u64, max_work: u64) -> Result<()> {
    limits::check_work("measuring this", steps, max_work, "Shorten the loops, use --predict")
}

impl Case {
    pub(crate) fn steps(&self) -> Result<u64> {
        estimate_work(&self.model, self.workload(), &self.config)
    }

    /// Whether every read is played through the model.
    pub(crate) fn is_played_whole(&self, question: &Question) -> Result<bool> {
        let usual = match question.subject {
            Subject::Trace(_) => limits::MEASURED_WORK,
            _ => limits::PREDICTED_WORK,
        };
        Ok(question.max_work.is_some() || self.steps()? <= usual)
    }

    /// The report on the first workload.
    pub(crate) fn explain(
        &self,
        question: &Question,
        effort: Effort,
        progress: Progress<'_>,
    ) -> Result<ReadsReport> {
        let must_measure = effort == Effort::Measure && self.target.is_some();
        let least_to_measure = self.steps()?.saturating_mul(STEPS_PER_CALL);
        if let Some(limit) = question.max_work {
            if must_measure {
                check_measuring(least_to_measure, limit)?;
            }
            limits::check_work("predicting this", self.steps()?, limit, "Shorten the loops")?;
        }
        let Appraisal { mut explanation, predicted_reads, basis } = match self
            .is_played_whole(question)?
        {
            true => {
                let effort = (effort, question.max_work);
                self.appraise(self.workload(), &self.config, effort, question.pictures, progress)?
            }
            false => self.extrapolate()?,
        };

        let mut about = self.about.clone();
        match (basis, predicted_reads) {
            (Basis::Measured(measured), Some(predicted)) if predicted != measured.counts.raw_reads => {
                let predicted = text::counted(predicted, "read");
                about.notes.push(format!("The model predicted {predicted}, so the causes may be wrong."));
            }
            (Basis::OtherRules, _) if must_measure => about.notes.push(format!(
                "{} reads this otherwise than the library in h5gauge does, so the counts are predicted.",
                about.reader
            )),
            (Basis::Predicted, _) if must_measure => about.notes.push(format!(
                "Measuring would take long, so no data was read. To measure, give --max-work {}.",
                measuring_steps(&explanation.prediction.counts).max(least_to_measure).saturating_mul(2)
            )),
            _ => {}
        }
        if let Some(release) =
            self.unknown_release.clone().filter(|_| explanation.prediction.depends_on_release)
        {
            explanation.set_unchecked(release);
        }
        if self.is_direct {
            explanation.set_direct();
        }
        let seconds = self.pricing()?.complete(&mut explanation);
        Ok(ReadsReport { about, explanation, seconds })
    }

    fn extrapolate(&self) -> Result<Appraisal> {
        let part = Part::of(self.workload(), &self.model, &self.config, PART_STEPS)?;
        let explanation = explain(&self.model, &part, &self.config, false)?;
        Ok(Appraisal {
            predicted_reads: explanation.raw_reads,
            explanation,
            basis: Basis::Predicted,
        })
    }

    /// The library's counts, if there is a file, the effort allows it, and the linked library can stand in.
    pub(crate) fn measure(
        &self,
        workload: &dyn Workload,
        config: &Config,
        effort: Effort,
        progress: Progress<'_>,
    ) -> Result<Option<Counts>> {
        if effort == Effort::Predict || self.target.is_none() {
            return Ok(None);
        }
        Ok(match self.appraise(workload, config, (effort, None), false, progress)?.basis {
            Basis::Measured(measured) => Some(measured.counts),
            Basis::Predicted | Basis::OtherRules => None,
        })
    }

    fn appraise(
        &self,
        workload: &dyn Workload,
        config: &Config,
        (effort, max_work): (Effort, Option<u64>),
        pictures: bool,
        progress: Progress<'_>,
    ) -> Result<Appraisal> {
        let is_worthwhile = |target: &Target, predicted: &Explanation| {
            let steps = measuring_steps(&predicted.prediction.counts);
            // A recorded program's own buffers and types cannot be reproduced here.
            let is_faithful = self.unknown_release.is_none()
                && !self.about.written
                && workload.fills_memory_plainly();
            match effort {
                Effort::Predict => Ok(false),
                Effort::MeasureIfQuick => {
                    Ok(is_faithful && target.missing_filter().is_none() && steps <= QUICK_STEPS)
                }
                Effort::Measure => match max_work {
                    Some(limit) => check_measuring(steps, limit).map(|()| true),
                    None => {
                        let counts = predicted.prediction.counts;
                        let each = counts.selected_bytes / counts.selections.max(1);
                        Ok(steps <= limits::MEASURED_WORK && each <= limits::SELECTION_BYTES)
                    }
                },
            }
        };
        let (mut done, total) = (0, workload.selections());
        let reads =
            Reads { model: &self.model, target: self.target.as_ref(), workload, config, pictures };
        reads.appraise(is_worthwhile, &mut |_, _| {
            done += 1;
            progress(done, total)
        })
    }
}
