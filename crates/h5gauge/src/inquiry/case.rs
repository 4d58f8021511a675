//! One dataset and its reads, wherever they came from.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use h5gauge_core::Origin;
use h5gauge_core::reads::Target;
use h5gauge_file::{Element, Name};
use h5gauge_model::{
    CacheSettings, Config, Counts, Dataset, Geometry, Layout, Pattern, Prediction, Reader,
    Workload, estimate_work, explain, limits, text,
};
use h5gauge_record::{Recorded, Trace};

use super::{Answers, Description, Progress, Question, ReadsReport, Subject, Weighted};

/// Measuring a selection or a request costs about as much as predicting this many visits...
const STEPS_PER_CALL: u64 = 10;
/// ...and so does handling this many bytes, for one.
const BYTES_PER_STEP: u64 = 256;
/// A second or two.
const QUICK_STEPS: u64 = 2_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    Predict,
    MeasureIfQuick,
    Measure,
}

pub(super) struct Case {
    pub(super) about: Description,
    /// Byte for byte, or a word that stands in for each.
    pub(super) file: PathBuf,
    pub(super) dataset: Name,
    pub(super) model: Dataset,
    pub(super) config: Config,
    /// Each with its weight. There is at least one.
    pub(super) workloads: Vec<(Box<dyn Workload>, f64)>,
    /// `None` if there is no file to measure.
    pub(super) target: Option<Target>,
    /// The version of a recorded library whose rules are not known.
    unknown_release: Option<String>,
}

fn measuring_steps(counts: &Counts) -> u64 {
    let calls = counts.selections.saturating_add(counts.raw_reads).saturating_mul(STEPS_PER_CALL);
    calls.saturating_add(counts.handled_bytes().max(counts.selected_bytes) / BYTES_PER_STEP)
}

impl Case {
    pub(super) fn answer_each<T>(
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
                let Trace { datasets, mut warnings } =
                    Trace::parse(&Trace::read_bytes(path.as_ref())?)?;
                let mut answers = Vec::new();
                for recorded in datasets.into_iter().filter(|recorded| recorded.selections() > 0) {
                    let case = Self::recorded(question, recorded);
                    if case.about.file_changed {
                        let file = text::printable(case.about.file.as_deref().unwrap_or_default());
                        let warning = format!(
                            "{file} has changed or gone since it was recorded, so every chunk is taken as written. Record again for exact counts"
                        );
                        warnings
                            .extend(Some(warning).filter(|warning| !warnings.contains(warning)));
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
        let about = Description {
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
    pub(super) fn explain(
        &self,
        question: &Question,
        effort: Effort,
        progress: Progress<'_>,
    ) -> Result<ReadsReport> {
        let workload = &*self.workloads[0].0;
        let steps = estimate_work(&self.model, workload, &self.config)?;
        let must_measure = effort == Effort::Measure && self.target.is_some();
        if must_measure {
            limits::check_work(
                "measuring this",
                steps.saturating_mul(STEPS_PER_CALL),
                question.max_work,
                "Shorten the loops, use --predict",
            )?;
        }
        limits::check_work("predicting this", steps, question.max_work, "Shorten the loops")?;

        let mut about = self.about.clone();
        let mut explanation = explain(&self.model, workload, &self.config, question.pictures)?;
        if let Some(release) =
            self.unknown_release.clone().filter(|_| explanation.prediction.depends_on_release)
        {
            explanation.set_unchecked(release);
        }
        if must_measure && !Target::linked_library_stands_in(&self.config, &explanation.prediction)
        {
            about.notes.push(format!("{} reads this otherwise than the library in h5gauge does, so the counts are predicted.", about.reader));
        } else if must_measure {
            limits::check_work(
                "measuring this",
                measuring_steps(&explanation.prediction.counts),
                question.max_work,
                "Shorten the loops, use --predict",
            )?;
        }
        if let Some(counts) =
            self.measure(workload, &self.config, &explanation.prediction, effort, progress)?
        {
            if let Some(predicted) =
                explanation.raw_reads.filter(|predicted| *predicted != counts.raw_reads)
            {
                about.notes.push(format!(
                    "The model predicted {}, so the causes may be wrong.",
                    text::counted(predicted, "read")
                ));
            }
            explanation.set_measured(&counts);
        }
        Ok(ReadsReport { about, explanation })
    }

    /// The library's counts, if there is a file, the effort allows it, and the linked library can stand in.
    pub(super) fn measure(
        &self,
        workload: &dyn Workload,
        config: &Config,
        prediction: &Prediction,
        effort: Effort,
        progress: Progress<'_>,
    ) -> Result<Option<Counts>> {
        let worthwhile = |target: &&Target| match effort {
            Effort::Predict => false,
            Effort::MeasureIfQuick => {
                // A recorded program's own buffers and types cannot be reproduced here.
                let faithful = self.unknown_release.is_none()
                    && !self.about.written
                    && workload.fills_memory_plainly();
                faithful
                    && target.missing_filter().is_none()
                    && measuring_steps(&prediction.counts) <= QUICK_STEPS
            }
            Effort::Measure => true,
        };
        let target = self
            .target
            .as_ref()
            .filter(worthwhile)
            .filter(|_| Target::linked_library_stands_in(config, prediction));
        let (mut done, total) = (0, workload.selections());
        let mut tick = |_: &h5gauge_core::reads::Observed<'_>| {
            done += 1;
            progress(done, total)
        };
        target
            .map(|target| Ok(target.measure(workload, &config.cache, &mut tick)?.counts))
            .transpose()
    }
}
