//! What some writes cost, and what fixes them.

mod answer;
mod batch;
mod code;
mod described;
mod fixes;
mod place;
mod recorded;

pub use answer::{WriteAnswers, WriteFix, WriteHabits, WritesReport};
use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::answer::Progress;
use crate::question::{Question, Subject, Weighted};

#[derive(Serialize, Deserialize)]
pub struct WriteQuestion {
    pub about: Question,
    pub habits: WriteHabits,
    /// `None` if no fixes are wanted.
    pub advice: Option<WriteAdviceOptions>,
}

#[derive(Serialize, Deserialize)]
pub struct WriteAdviceOptions {
    pub max_cache: u64,
    pub max_chunk: u64,
    /// The reads that will follow. A weight is how often they are made.
    pub later: Vec<Weighted>,
}

pub(crate) fn writes(question: &WriteQuestion, progress: Progress<'_>) -> Result<WriteAnswers> {
    match &question.about.subject {
        Subject::Trace(path) => recorded::answer(question, path.as_ref()),
        _ => Ok(WriteAnswers {
            datasets: vec![described::answer(question, progress)?],
            ..WriteAnswers::default()
        }),
    }
}
