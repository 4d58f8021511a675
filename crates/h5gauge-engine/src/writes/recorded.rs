//! The writes in a trace.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Result, anyhow};
use h5gauge_model::writes::{Explanation, Outline, Prediction, Prices, Writing};
use h5gauge_model::{Abridge, CauseKind, Dataset, Reader, Rules, Workload, limits, text};
use h5gauge_record::{History, Recorded, Trace, Usage};

use super::answer::{WriteAnswers, WriteHabits, WritesReport};
use super::place::Place;
use super::{WriteQuestion, fixes};
use crate::answer::Setup;
use crate::language::Language;
use crate::program::{Program, ProgramCause};
use crate::question::Question;

/// Less time than this says more about the scheduler than about the writes.
const TELLING: f64 = 0.02;

/// One dataset's writes, counted.
struct Counted {
    history: History,
    dataset: Dataset,
    outline: Outline,
    rules: Rules,
    explanation: Explanation,
    prediction: Prediction,
}

fn name_of(recorded: &Recorded) -> String {
    let name = format!("{} in {}", recorded.dataset().display(), recorded.file().display());
    text::printable(&name).into_owned()
}

impl Counted {
    fn of(mut history: History, asked: &Question) -> Result<Self> {
        let (dataset, overrides) = (history.model(), asked.overrides);
        history.change_caches(|own| match asked.reader {
            Some(reader) => reader.config(dataset.geometry.chunk_bytes(), overrides).cache,
            None => overrides.over(own),
        });
        let outline = Outline::of(&history)?;
        if let Some(limit) = asked.max_work {
            let steps = outline.steps(dataset.geometry.chunk());
            limits::check_work("predicting this", steps, limit, "Record a shorter run")?;
        }
        let known_rules = asked.reader.map(Reader::rules).or(history.about.rules());
        let rules = known_rules.unwrap_or(Reader::LINKED.rules());
        let steps = asked.max_work.map_or(limits::MEASURED_WORK, |_| u64::MAX);
        let writing =
            Writing { dataset: &dataset, script: &history, outline: &outline, rules, steps };
        let (mut explanation, prediction) = writing.explain()?;
        if known_rules.is_none() && prediction.depends_on_release {
            explanation.set_unchecked(format!("HDF5 {}", history.about.version()));
        }
        Ok(Self { history, dataset, outline, rules, explanation, prediction })
    }

    /// `all` are the trace's datasets, among which the reads of this one may be.
    fn report(
        &self,
        question: &WriteQuestion,
        (libraries, pace): (&[String], f64),
        all: &[Recorded],
    ) -> Result<WritesReport> {
        let Self { history, dataset, outline, explanation, .. } = self;
        let (recorded, asked) = (&history.about, &question.about);
        let taken_as_stored = !history.is_new && explanation.raw_writes.is_some();
        let about = Setup {
            file: Some(recorded.file().to_string_lossy().into()),
            dataset: Some(recorded.dataset().to_string_lossy().into()),
            reader: asked.reader.map_or(format!("HDF5 {}", recorded.version()), |it| it.name().into()),
            patterns: vec!["as recorded".into()],
            written: true,
            notes: Vec::from_iter(taken_as_stored.then(|| {
                "The program did not create this dataset, so each chunk within its first shape is taken as stored. If some were not, fewer were read back.".into()
            })),
            ..Setup::of(dataset)
        };
        let language =
            asked.language.unwrap_or(Language::of_program(libraries, &recorded.cache(), false));
        let prices = Prices { pace, ..fixes::prices(language, &about.filter_names) };
        let fits = |other: &Recorded| {
            let (theirs, ours) = (other.model().geometry, dataset.geometry.shape());
            theirs.shape().len() == ours.len()
                && theirs.shape().iter().zip(ours).all(|(a, b)| a <= b)
        };
        let is_same =
            |it: &&Recorded| (it.dataset(), it.file()) == (recorded.dataset(), recorded.file());
        let writing =
            &Writing { dataset, script: history, outline, rules: self.rules, steps: u64::MAX };
        let (file, name) = (recorded.file().as_os_str().as_bytes(), recorded.dataset().as_bytes());
        let place = Place { file, dataset: name, is_new: history.is_new, language, writing };
        let advised = question.advice.as_ref().map(|options| {
            let reads = all.iter().filter(is_same).filter(|it| fits(it));
            let reads: Vec<_> = reads.map(|it| it as &dyn Abridge).collect();
            fixes::of(&place, explanation, prices, options, &reads)
        });
        Ok(WritesReport {
            about,
            habits: WriteHabits { swmr: history.is_swmr(), ..WriteHabits::default() },
            explanation: explanation.clone(),
            file_bytes: None,
            dead_bytes: None,
            dead_bytes_under_swmr: None,
            seconds: prices.seconds(&self.prediction.counts, dataset),
            fixes: advised.transpose()?,
        })
    }
}

/// How many times longer the library took than the usual prices say. A close writes too.
fn pace(usage: &Usage, counted: &[Counted]) -> f64 {
    let usual = Prices { call: 0.0, filter: 1.0, pace: 1.0 };
    let priced: f64 =
        counted.iter().map(|it| usual.seconds_in_library(&it.prediction.counts, &it.dataset)).sum();
    let spent = usage.writes.seconds + usage.closes.seconds;
    let is_all_counted = counted.iter().all(|it| it.explanation.raw_writes.is_some());
    match () {
        _ if spent < TELLING || priced == 0.0 => 1.0,
        _ if is_all_counted => (spent / priced).clamp(0.05, 20.0),
        _ => (spent / priced).clamp(0.05, 1.0),
    }
}

pub(super) fn answer(question: &WriteQuestion, path: &Path) -> Result<WriteAnswers> {
    // The error does not name the trace, since those of a worker are all named in one place.
    let bytes = Trace::read_bytes(path).map_err(|error| anyhow!("{}", error.root_cause()))?;
    let (Trace { mut datasets, mut warnings }, usage) =
        (Trace::parse(&bytes)?, Usage::parse(&bytes)?);
    let histories = History::parse(&bytes)?;
    drop(bytes);
    if histories.is_empty() && datasets.iter().any(|it| it.written && it.writes() == 0) {
        warnings.push("the trace tells of writes, but an earlier h5gauge made it, which did not log them. Record again".into());
    }
    let mut program = usage.as_ref().map(|usage| Program::new(usage, &datasets));
    datasets.retain(|it| it.selections() > 0);

    let (mut counted, mut errors) = (Vec::new(), Vec::new());
    for history in histories {
        let name = name_of(&history.about);
        match Counted::of(history, &question.about) {
            Ok(it) => counted.push(it),
            Err(error) => errors.push((name, error)),
        }
    }
    let is_as_recorded =
        question.about.reader.is_none() && question.about.overrides == Default::default();
    let pace = usage.as_ref().filter(|_| is_as_recorded).map_or(1.0, |usage| pace(usage, &counted));
    let libraries = program.as_ref().map(|it| it.libraries.clone()).unwrap_or_default();
    let mut reports = Vec::new();
    for it in &counted {
        match it.report(question, (&libraries, pace), &datasets) {
            Ok(report) => reports.push(report),
            Err(error) => errors.push((name_of(&it.history.about), error)),
        }
    }
    if reports.is_empty() && !errors.is_empty() {
        return Err(errors.swap_remove(0).1);
    }
    warnings.extend(errors.iter().map(|(name, error)| format!("{name} is left out: {error:#}")));
    let waste = |it: &WritesReport| {
        let WritesReport { explanation, seconds, .. } = it;
        seconds * explanation.wasted_writes() as f64
            / explanation.raw_writes.unwrap_or(0).max(1) as f64
    };
    reports.sort_by(|a, b| waste(b).total_cmp(&waste(a)));

    let flush = reports.iter().find_map(|report| {
        let cause = report.explanation.causes.iter().find(|it| it.cause == CauseKind::Flush)?;
        let detail = format!("{}: {}", report.about.dataset.as_deref()?, cause.detail);
        Some(ProgramCause { cause: cause.cause, detail })
    });
    if let Some(program) = &mut program {
        program.causes.extend(flush);
    }
    Ok(WriteAnswers {
        trace: Some(path.to_string_lossy().into()),
        warnings,
        fixes: question.advice.as_ref().map(|_| fixes::joined(&reports, program.as_ref())),
        program,
        datasets: reports,
        datasets_skipped: errors.len() as u64,
    })
}
