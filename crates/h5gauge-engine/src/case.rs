//! One dataset and its reads, wherever they came from.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use h5gauge_core::Origin;
use h5gauge_core::reads::{Appraisal, Basis, Reads, Target};
use h5gauge_file::{Element, Name};
use h5gauge_model::{
    CacheSettings, Config, Counts, Dataset, Explanation, Geometry, Layout, Pattern, Reader,
    Workload, estimate_work, limits, text,
};
use h5gauge_record::{Recorded, Trace};

use crate::answer::{Answers, Progress, ReadsReport, Setup};
use crate::question::{Question, Subject, Weighted};

/// Measuring a selection or a request costs about as much as predicting this many visits...
const STEPS_PER_CALL: u64 = 10;
/// ...and so does handling this many bytes, for one.
const BYTES_PER_STEP: u64 = 256;
/// A second or two.
const QUICK_STEPS: u64 = 2_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    Predict,
    MeasureIfQuick,
    Measure,
}

pub(crate) struct Case {
    pub(crate) about: Setup,
    /// Byte for byte, or a word that stands in for each.
    pub(crate) file: PathBuf,
    pub(crate) dataset: Name,
    pub(crate) model: Dataset,
    pub(crate) config: Config,
    /// Each with its weight. There is at least one.
    pub(crate) workloads: Vec<(Box<dyn Workload>, f64)>,
    /// `None` if there is no file to measure.
    pub(crate) target: Option<Target>,
    /// The version of a recorded library whose rules are not known.
    unknown_release: Option<String>,
}

fn measuring_steps(counts: &Counts) -> u64 {
    let calls = counts.selections.saturating_add(counts.raw_reads).saturating_mul(STEPS_PER_CALL);
    calls.saturating_add(counts.handled_bytes().max(counts.selected_bytes) / BYTES_PER_STEP)
}

/// Its errors do not name the trace, since those of a worker are all named in one place.
fn read_trace(path: &Path) -> Result<Trace> {
    Trace::parse(&Trace::read_bytes(path).map_err(|error| anyhow!("{}", error.root_cause()))?)
}

impl Case {
    pub(crate) fn answer_each<T>(
        question: &Question,
        mut answer: impl FnMut(Self) -> Result<T>,
    ) -> Result<Answers<T>> {
        let case = match &question.subject {
            Subject::File { file, dataset, patterns } => {
                let target = Target::open(&Origin::Path(file.into()), dataset)?;
                Self::new(question, target.model.clone())
                    .in_file(file.as_ref(), target)
                    .with_patterns(patterns)?
            }
            Subject::Imagined { shape, chunks, dtype, filter, patterns } => {
                let element: Element = dtype.parse()?;
                let model = match chunks {
                    Some(chunks) => Dataset::imagined(
                        Geometry::new(shape, chunks, element.bytes)?,
                        filter.is_some(),
                    ),
                    None => Dataset {
                        layout: Layout::Contiguous,
                        ..Dataset::imagined(
                            Geometry::unchunked(shape, element.bytes)?,
                            filter.is_some(),
                        )
                    },
                };
                let mut case = Self::new(question, model).with_patterns(patterns)?;
                (case.about.datatype, case.about.filter_names) =
                    (element.name, Vec::from_iter(filter.clone()));
                case
            }
            Subject::Trace(path) => {
                let Trace { datasets, mut warnings } = read_trace(path.as_ref())?;
                let (mut answers, mut changed) = (Vec::new(), HashSet::new());
                for recorded in datasets.into_iter().filter(|recorded| recorded.selections() > 0) {
                    let case = Self::recorded(question, recorded);
                    if case.about.file_changed && changed.insert(case.file.clone()) {
                        let file = text::printable(case.about.file.as_deref().unwrap_or_default());
                        warnings.push(format!(
                            "{file} has changed or gone since it was recorded, so every chunk is taken as written. Record again for exact counts"
                        ));
                    }
                    answers.push(answer(case)?);
                }
                return Ok(Answers {
                    trace: Some(path.to_string_lossy().into()),
                    warnings,
                    datasets: answers,
                });
            }
        };
        Ok(Answers { trace: None, warnings: Vec::new(), datasets: vec![answer(case)?] })
    }

    fn new(question: &Question, model: Dataset) -> Self {
        let (reader, geometry) = (question.reader.unwrap_or(Reader::LINKED), &model.geometry);
        let about = Setup {
            file: None,
            dataset: None,
            shape: geometry.shape().into(),
            chunk_shape: (model.layout == Layout::Chunked).then(|| geometry.chunk().into()),
            layout: model.layout,
            datatype: format!("{}-byte", geometry.element_bytes()),
            element_bytes: geometry.element_bytes(),
            filter_names: Vec::from_iter(model.filtered.then(|| "a filter".into())),
            reader: reader.name().into(),
            patterns: Vec::new(),
            written: false,
            file_changed: false,
            notes: Vec::from_iter((reader == Reader::NetcdfV49).then(|| {
                "netcdf-4.9 is netCDF-C 4.9.0. Release 4.9.3 has another cache: for that, give --reader netcdf-4.9.3.".into()
            })),
        };
        let config = reader.config(geometry.chunk_bytes(), question.overrides);
        Self {
            about,
            file: "FILE".into(),
            dataset: "DATASET".into(),
            model,
            config,
            workloads: Vec::new(),
            target: None,
            unknown_release: None,
        }
    }

    fn in_file(mut self, file: &Path, target: Target) -> Self {
        (self.about.file, self.about.dataset) =
            (Some(file.to_string_lossy().into()), Some(target.name()));
        (self.about.datatype, self.about.filter_names) =
            (target.type_name(), target.filter_names());
        self.about.notes.extend(target.writer().map(|writer| text::sentence(&writer.warning())));
        Self { file: file.into(), dataset: target.path().clone(), target: Some(target), ..self }
    }

    fn with_patterns(mut self, patterns: &[Weighted]) -> Result<Self> {
        for Weighted { text, weight } in patterns {
            self.workloads.push((Box::new(Pattern::new(text, &self.about.shape)?), *weight));
            let reopening = text
                .reopen
                .map(|what| format!(", reopening the {}", format!("{what:?}").to_lowercase()));
            self.about.patterns.push(format!("{text}{}", reopening.unwrap_or_default()));
        }
        Ok(self)
    }

    fn recorded(question: &Question, recorded: Recorded) -> Self {
        let (described, unchanged) = (recorded.model(), recorded.file_is_unchanged());
        let target = unchanged
            .then(|| Target::open(&Origin::Path(recorded.file().into()), recorded.dataset()).ok())
            .flatten();
        let mut case = match target.filter(|target| target.model.geometry == described.geometry) {
            Some(target) => Self::new(
                question,
                Dataset { unchecked: described.unchecked, ..target.model.clone() },
            )
            .in_file(recorded.file(), target),
            None => Self::new(question, described),
        };
        (case.file, case.dataset) =
            (recorded.file().into(), Name(recorded.dataset().as_bytes().into()));
        case.about.file = Some(recorded.file().to_string_lossy().into());
        case.about.dataset = Some(recorded.dataset().to_string_lossy().into());
        (case.about.written, case.about.file_changed) = (recorded.written, !unchanged);
        case.about.patterns.push("as recorded".into());
        if recorded.written {
            case.about.notes.push("The program also wrote to this dataset. The model covers reads only, so the real counts may differ.".into());
        }
        if question.reader.is_none() {
            let (cache, asked) = (recorded.cache(), question.overrides);
            let cache = CacheSettings {
                nslots: asked.nslots.unwrap_or(cache.nslots),
                nbytes: asked.nbytes.unwrap_or(cache.nbytes),
                w0: asked.w0.unwrap_or(cache.w0),
            };
            case.config = Config { rules: recorded.rules().unwrap_or(case.config.rules), cache };
            case.about.reader = format!("HDF5 {}", recorded.version());
            case.unknown_release = recorded.rules().is_none().then(|| case.about.reader.clone());
        }
        case.workloads.push((Box::new(recorded), 1.0));
        case
    }

    /// The report on the first workload.
    pub(crate) fn explain(
        &self,
        question: &Question,
        effort: Effort,
        progress: Progress<'_>,
    ) -> Result<ReadsReport> {
        let workload = &*self.workloads[0].0;
        let steps = estimate_work(&self.model, workload, &self.config)?;
        let must_measure = effort == Effort::Measure && self.target.is_some();
        if must_measure {
            check_measuring(steps.saturating_mul(STEPS_PER_CALL), question.max_work)?;
        }
        limits::check_work("predicting this", steps, question.max_work, "Shorten the loops")?;

        let Appraisal { mut explanation, predicted_reads, basis } = self.appraise(
            workload,
            &self.config,
            (effort, question.max_work),
            question.pictures,
            progress,
        )?;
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
            _ => {}
        }
        if let Some(release) =
            self.unknown_release.clone().filter(|_| explanation.prediction.depends_on_release)
        {
            explanation.set_unchecked(release);
        }
        Ok(ReadsReport { about, explanation })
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
        Ok(match self.appraise(workload, config, (effort, u64::MAX), false, progress)?.basis {
            Basis::Measured(measured) => Some(measured.counts),
            Basis::Predicted | Basis::OtherRules => None,
        })
    }

    fn appraise(
        &self,
        workload: &dyn Workload,
        config: &Config,
        (effort, max_work): (Effort, u64),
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
                Effort::Measure => check_measuring(steps, max_work).map(|()| true),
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

fn check_measuring(steps: u64, max_work: u64) -> Result<()> {
    limits::check_work("measuring this", steps, max_work, "Shorten the loops, use --predict")
}
