//! One dataset and its reads, wherever they came from.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use h5gauge_core::Origin;
use h5gauge_core::reads::Target;
use h5gauge_file::{Element, Name};
use h5gauge_model::advice::Pricing;
use h5gauge_model::price::Habits;
use h5gauge_model::{
    Abridge, Config, Dataset, Geometry, Layout, Pattern, Reader, Reopen, Rules, Workload, text,
};
use h5gauge_record::{Recorded, Trace, Usage};

use crate::answer::{Answers, Setup};
use crate::language::Language;
use crate::program::Program;
use crate::question::{Question, Subject, Weighted};
use crate::remote;
use crate::tariff::Tariff;

pub(crate) struct Case {
    pub(crate) about: Setup,
    /// Byte for byte, or a word that stands in for each.
    pub(crate) file: PathBuf,
    pub(crate) dataset: Name,
    pub(crate) model: Dataset,
    pub(crate) config: Config,
    /// Each with its weight. There is at least one.
    pub(crate) workloads: Vec<(Box<dyn Abridge>, f64)>,
    /// `None` if there is no file to measure.
    pub(crate) target: Option<Target>,
    /// The version of a recorded library whose rules are not known.
    pub(crate) unknown_release: Option<String>,
    /// What the question or the program says, if either does.
    pub(crate) language: Option<Language>,
    /// The Python packages that a recorded program imported.
    pub(crate) libraries: Vec<String>,
    /// A loop of the pattern is a shuffle.
    pub(crate) is_shuffled: bool,
    /// The reads fetch chunks as they are stored, past the cache and the filters.
    pub(crate) is_direct: bool,
    reader: Reader,
    tariff: Tariff,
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
            Subject::Trace(path) => return Self::answer_trace(question, path.as_ref(), answer),
        };
        Ok(Answers {
            trace: None,
            warnings: Vec::new(),
            program: None,
            fixes: None,
            remote: Vec::new(),
            datasets: vec![answer(case)?],
            datasets_skipped: 0,
        })
    }

    fn answer_trace<T>(
        question: &Question,
        path: &Path,
        mut answer: impl FnMut(Self) -> Result<T>,
    ) -> Result<Answers<T>> {
        // The error does not name the trace, since those of a worker are all named in one place.
        let bytes = Trace::read_bytes(path).map_err(|error| anyhow!("{}", error.root_cause()))?;
        let (Trace { mut datasets, warnings }, usage) =
            (Trace::parse(&bytes)?, Usage::parse(&bytes)?);
        let remote = remote::of_program(path, &bytes, question.pictures)?;
        drop(bytes);
        let program = usage.as_ref().map(|usage| Program::new(usage, &datasets));
        datasets.retain(|recorded| recorded.selections() > 0);
        let tariff = usage.map_or_else(Tariff::default, |usage| Tariff::fitted(&usage, &datasets));
        let mut answers = Answers {
            trace: Some(path.to_string_lossy().into()),
            warnings,
            program,
            fixes: None,
            remote,
            datasets: Vec::new(),
            datasets_skipped: 0,
        };
        let (mut changed, mut first_error) = (HashSet::new(), None);
        for recorded in datasets {
            let case =
                Self { tariff, ..Self::recorded(question, recorded, answers.program.as_ref())? };
            let file = text::printable(&case.file.to_string_lossy()).into_owned();
            if case.about.file_changed && changed.insert(case.file.clone()) {
                answers.warnings.push(format!(
                    "{file} has changed or gone since it was recorded, so every chunk is taken as written. Record again for exact counts"
                ));
            }
            let dataset = text::printable(&case.dataset.to_string()).into_owned();
            match answer(case) {
                Ok(report) => answers.datasets.push(report),
                Err(error) => {
                    answers.warnings.push(format!("{dataset} in {file} is left out: {error:#}"));
                    answers.datasets_skipped += 1;
                    first_error.get_or_insert(error);
                }
            }
        }
        match first_error {
            Some(error) if answers.datasets.is_empty() => Err(error),
            _ => Ok(answers),
        }
    }

    fn new(question: &Question, model: Dataset) -> Self {
        let (reader, geometry) = (question.reader.unwrap_or(Reader::LINKED), &model.geometry);
        let about = Setup {
            reader: reader.name().into(),
            notes: Vec::from_iter((reader == Reader::NetcdfV49).then(|| {
                "netcdf-4.9 is netCDF-C 4.9.0. Release 4.9.3 has another cache: for that, give --reader netcdf-4.9.3.".into()
            })),
            ..Setup::of(&model)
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
            language: question.language.or(reader.is_netcdf().then_some(Language::Netcdf4)),
            libraries: Vec::new(),
            is_shuffled: false,
            is_direct: false,
            reader,
            tariff: Tariff::default(),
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
            let pattern = Pattern::new(text, &self.about.shape)?;
            self.is_shuffled |= pattern.is_shuffled();
            self.workloads.push((Box::new(pattern), *weight));
            let reopening = match text.reopen {
                None => "",
                Some(Reopen::Dataset) => ", reopening the dataset",
                Some(Reopen::File) => ", reopening the file",
            };
            self.about.patterns.push(format!("{text}{reopening}"));
        }
        Ok(self)
    }

    fn recorded(
        question: &Question,
        recorded: Recorded,
        program: Option<&Program>,
    ) -> Result<Self> {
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
        (case.about.written, case.about.file_changed) =
            (recorded.written, !unchanged && !recorded.has_no_path());
        if recorded.has_no_path() {
            case.about.notes.push(
                "It was not read from a file on this machine, so every chunk is taken as written."
                    .into(),
            );
        }
        case.about.patterns.push("as recorded".into());
        if recorded.written {
            case.about.notes.push("The program also wrote to this dataset. These counts leave that out; `h5gauge writes --trace` counts both together.".into());
        }
        if let Some(program) = program {
            let by_chunks = Habits::of(&recorded, 0)?.go_chunk_by_chunk(&case.model.geometry);
            let spoken = Language::of_program(&program.libraries, &recorded.cache(), by_chunks);
            (case.language, case.libraries) =
                (question.language.or(Some(spoken)), program.libraries.clone());
        }
        if question.reader.is_none() {
            let cache = question.overrides.over(recorded.cache());
            case.config = Config { rules: recorded.rules().unwrap_or(case.config.rules), cache };
            case.about.reader = format!("HDF5 {}", recorded.version());
            case.unknown_release = recorded.rules().is_none().then(|| case.about.reader.clone());
            if recorded.predates_the_rules() {
                case.about.notes.push(format!(
                    "The counts are those of HDF5 1.10.5 and later. {} caches otherwise, so its own may differ.",
                    case.about.reader
                ));
            }
        }
        if recorded.is_direct() {
            (case.is_direct, case.model.filtered, case.config.cache) =
                (true, true, recorded.cache());
            case.about.patterns = vec!["stored chunks, as recorded".into()];
        }
        case.workloads.push((Box::new(recorded), 1.0));
        Ok(case)
    }

    /// The first workload, which is the only one unless shapes are ranked for several.
    pub(crate) fn workload(&self) -> &dyn Abridge {
        &*self.workloads[0].0
    }

    pub(crate) fn pricing(&self) -> Result<Pricing<'_>> {
        let language = self.language.unwrap_or(Language::H5py);
        let is_hdf5_1 = self.reader.rules() == Rules::Classic && self.reader != Reader::Hdf5V20;
        let prices = self.tariff.prices(language, &self.about.filter_names, is_hdf5_1);
        Pricing::new(&self.model, self.workload(), &self.config, prices)
    }
}
