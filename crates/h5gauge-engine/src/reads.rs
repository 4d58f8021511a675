//! What some reads cost.

use anyhow::Result;

use crate::answer::{Answers, Progress, ReadsReport};
use crate::case::Case;
use crate::counting::Effort;
use crate::question::{Question, Subject};

pub(crate) fn reads(question: &Question, progress: Progress<'_>) -> Result<Answers<ReadsReport>> {
    let is_recorded = matches!(question.subject, Subject::Trace(_));
    let effort = if question.predict || is_recorded { Effort::Predict } else { Effort::Measure };
    let mut answers = Case::answer_each(question, |case| case.explain(question, effort, progress))?;
    answers.finish(|report| Some(report));
    Ok(answers)
}
