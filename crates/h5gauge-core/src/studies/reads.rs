//! Studies of reads: each case is measured on a fresh open, beside its prediction.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use h5gauge_file::{Filter, filter};
use h5gauge_model::{
    CacheOverrides, Dataset, Evidence, Layout, Pattern, Reader, Selection, Workload, chunks_of,
    estimate_visits, limits, lru_reads, text,
};
use h5gauge_record::Trace;
use h5gauge_study::fixture::{Array, DATASET, each_element};
use h5gauge_study::reads::{
    Case, FixtureFacts, Observations, PatternSpec, RawRead, Run, Spec, TraceDetail, TracedSelection,
};
use h5gauge_study::{Blame, Problem, sha256};
use serde_json::json;

use super::{each_case, size_and_hash};
use crate::reads::{Appraisal, Basis, Observed, OnlyPredictable, Reads, Target};
use crate::{Origin, fixture};

/// What a case reads.
struct Subject {
    model: Dataset,
    facts: FixtureFacts,
    file: Option<(u64, String)>,
    /// `None` if the array is only described.
    target: Option<Target>,
    /// For a generated array: its values, and its twin that counts decodes.
    payload: Option<Vec<u8>>,
    twin: Option<Target>,
}

pub(super) fn observe(spec: &Spec, folder: &Path) -> Result<Observations, Problem> {
    let mut last: Option<((Option<&Array>, bool), Subject)> = None;
    let (mut first, mut recorded) = (None, BTreeMap::new());
    let by_case = each_case(&spec.cases, |case| {
        let key = (spec.fixture_of(case), case.predict);
        let subject = match last.take().filter(|last| last.0 == key) {
            Some((_, subject)) => subject,
            None => Subject::of(spec, case, folder).at("id")?,
        };
        first.get_or_insert_with(|| (subject.facts.clone(), subject.file.clone()));
        let workload =
            workload(&spec.patterns[&case.pattern], &subject.model, folder, &mut recorded)
                .at("pattern")?;
        let settings = case.settings()?;
        let runs = (1..=spec.repetitions)
            .flat_map(|repetition| settings.iter().map(move |settings| (repetition, *settings)));
        let runs = runs
            .map(|(repetition, settings)| subject.run(spec, case, &*workload, repetition, settings))
            .collect::<Result<Vec<_>>>();
        last = Some((key, subject));
        runs.at("id")
    })?;

    let mut runs: Vec<Run> = by_case.into_iter().flatten().collect();
    runs.sort_by_key(|run| run.repetition);
    let (fixture, file) = first.context("there are no cases").at("cases")?;
    let (file_bytes, file_sha256) = file.unzip();
    Ok(Observations { fixture, file_bytes, file_sha256, recorded, runs })
}

fn workload(
    pattern: &PatternSpec,
    model: &Dataset,
    folder: &Path,
    hashes: &mut BTreeMap<String, String>,
) -> Result<Box<dyn Workload>> {
    let shape = model.geometry.shape();
    let Some(path) = &pattern.recorded else {
        return Ok(Box::new(Pattern::new(&pattern.text().unwrap_or_default(), shape)?));
    };
    let bytes = Trace::read_bytes(&folder.join(path))?;
    hashes.insert(path.clone(), sha256(&bytes));
    let mut read = Trace::parse(&bytes)?.datasets;
    let leaf = |name: &str| name.trim_start_matches('/').to_owned();
    read.retain(|it| {
        it.selections() > 0
            && pattern
                .dataset
                .as_ref()
                .is_none_or(|name| leaf(name) == leaf(&it.dataset().to_string_lossy()))
    });
    ensure!(
        read.iter().all(|it| it.dataset() == read[0].dataset()),
        "{path} has reads of several datasets: name one with `dataset`"
    );
    let Some(recorded) = read.into_iter().max_by_key(Workload::selections) else {
        bail!("{path} has no reads of that dataset")
    };
    let recorded_shape = recorded.model().geometry.shape().to_vec();
    ensure!(
        recorded_shape == shape,
        "{path} was recorded on a shape of {}: give the array that shape",
        text::shape(&recorded_shape)
    );
    Ok(Box::new(recorded))
}

impl Subject {
    fn of(spec: &Spec, case: &Case, folder: &Path) -> Result<Self> {
        let full = spec.trace == TraceDetail::Full;
        let real = |origin: Origin, dataset: &str| {
            let target = Target::open(&origin, dataset.as_ref())?;
            let (model, facts, file) =
                (target.model.clone(), facts(&target, full), Some(size_and_hash(&origin)?));
            anyhow::Ok(Self {
                model,
                facts,
                file,
                target: Some(target).filter(|_| !case.predict),
                payload: None,
                twin: None,
            })
        };
        let Some(array) = spec.fixture_of(case) else {
            let file = spec.file.clone().unwrap_or_default();
            return real(
                Origin::Path(folder.join(&file)),
                spec.dataset.as_deref().unwrap_or_default(),
            )
            .context(file);
        };
        if case.predict {
            return Self::imagined(array);
        }
        let mut subject = real(Origin::image(fixture::generate(array)?), DATASET)?;
        subject.payload = array.number()?.map(|number| array.payload(number)).transpose()?;
        subject.facts.payload_sha256 = subject.payload.as_ref().map(sha256);
        if array.is_filtered() {
            subject.twin = Some(Target::open(
                &Origin::image(fixture::generate_counting_twin(array)?),
                DATASET.as_ref(),
            )?);
        }
        Ok(subject)
    }

    fn imagined(array: &Array) -> Result<Self> {
        let layout = if array.chunks.is_some() { Layout::Chunked } else { Layout::Contiguous };
        let model = Dataset {
            layout,
            unfiltered_edges: array.unfiltered_edges,
            ..Dataset::imagined(array.geometry()?, array.is_filtered())
        };
        let facts = FixtureFacts {
            shape: array.shape.clone(),
            chunk_shape: array.chunks.clone(),
            dtype: text::joined(array.number()?, ""),
            chunk_bytes: model.geometry.chunk_bytes(),
            compression: array.gzip.map(|_| "gzip".into()),
            compression_level: array.gzip.map(u32::from),
            other_filters: array.other_filters(),
            chunks: Vec::new(),
            payload_sha256: None,
        };
        Ok(Self { model, facts, file: None, target: None, payload: None, twin: None })
    }

    fn run(
        &self,
        spec: &Spec,
        case: &Case,
        workload: &dyn Workload,
        repetition: u64,
        settings: CacheOverrides,
    ) -> Result<Run> {
        let (geometry, reader) = (&self.model.geometry, case.reader.unwrap_or(Reader::LINKED));
        let visits = estimate_visits(geometry, workload)?;
        let most = if spec.trace == TraceDetail::Full && !case.predict {
            limits::TRACED_SELECTIONS
        } else {
            limits::DEFAULT_WORK
        };
        ensure!(
            visits <= most,
            "this case makes about {} visits to chunks, and at most {} fit: shorten its loops",
            text::count(visits),
            text::count(most)
        );
        let config = reader.config(geometry.chunk_bytes(), settings);
        let reads = Reads {
            model: &self.model,
            target: self.target.as_ref(),
            workload,
            config: &config,
            pictures: false,
        };
        let mut selections = Vec::new();
        let appraisal = reads.appraise(|_, _| Ok(true), &mut |target, observed| {
            self.check_values(observed)?;
            if spec.trace == TraceDetail::Full {
                selections.push(trace(target, observed)?);
            }
            Ok(())
        });
        let Appraisal { explanation, predicted_reads, basis } =
            appraisal.map_err(in_study_terms)?;
        let mut run = Run {
            repetition,
            case: case.id.clone(),
            pattern: case.pattern.clone(),
            reader,
            shape: geometry.shape().into(),
            evidence: Evidence::Predicted,
            cache: config.cache,
            counts: explanation.prediction.counts,
            filter_calls: None,
            predicted_reads,
            lru_reads: lru_reads(
                &self.model,
                workload,
                config.cache.capacity(geometry.chunk_bytes()),
            )?,
            distinct_chunks: explanation.distinct_chunks,
            causes: explanation.causes.iter().map(|cause| cause.cause.name().into()).collect(),
            opening_metadata_reads: Vec::new(),
            selections,
        };
        match basis {
            Basis::Measured(measured) => {
                (run.evidence, run.counts, run.cache) =
                    (Evidence::Measured, measured.counts, measured.cache);
                if spec.trace == TraceDetail::Full {
                    run.opening_metadata_reads = measured.opening;
                }
                self.count_decodes(workload, &mut run)?;
            }
            Basis::Predicted | Basis::OtherRules => {
                ensure!(explanation.raw_reads.is_some(), explanation.verdict);
                // The compressed sizes of chunks that do not exist cannot be known.
                if explanation.raw_bytes.is_none() {
                    (run.counts.raw_bytes, run.counts.raw_chunk_bytes) = (0, 0);
                }
            }
        }
        Ok(run)
    }

    fn count_decodes(&self, workload: &dyn Workload, run: &mut Run) -> Result<()> {
        if let Some(twin) = &self.twin {
            let (mut total, mut steps) = (0, run.selections.iter_mut());
            let counts = twin
                .measure(workload, &run.cache, &mut |observed| {
                    total += observed.decodes;
                    steps
                        .next()
                        .into_iter()
                        .for_each(|step| step.filter_calls = Some(observed.decodes));
                    Ok(())
                })?
                .counts;
            ensure!(
                counts.raw_reads == run.counts.raw_reads,
                "the twin that counts decodes was read differently from the fixture"
            );
            run.filter_calls = Some(total);
        }
        Ok(())
    }

    fn check_values(&self, observed: &Observed<'_>) -> Result<()> {
        let Some(payload) = &self.payload else { return Ok(()) };
        let size = self.model.geometry.element_bytes() as usize;
        let (mut read, mut right) = (observed.data.chunks_exact(size), true);
        each_element(self.model.geometry.shape(), observed.selection, &mut |n| {
            right &= read.next() == Some(&payload[n as usize * size..][..size])
        });
        ensure!(right, "the library returned wrong values for [{}]", observed.selection);
        Ok(())
    }
}

fn facts(target: &Target, list_chunks: bool) -> FixtureFacts {
    let geometry = &target.model.geometry;
    let gzip = target.creation.filters.iter().find(|it| it.id == filter::GZIP);
    FixtureFacts {
        shape: geometry.shape().into(),
        chunk_shape: target.creation.chunks.clone(),
        dtype: target.type_name(),
        chunk_bytes: geometry.chunk_bytes(),
        compression: gzip.map(Filter::name),
        compression_level: gzip.and_then(|gzip| gzip.parameters.first().copied()),
        other_filters: target.filter_names().into_iter().filter(|name| name != "gzip").collect(),
        chunks: if list_chunks { target.chunks() } else { Vec::new() },
        payload_sha256: None,
    }
}

fn in_study_terms(error: anyhow::Error) -> anyhow::Error {
    match error.downcast() {
        Ok(OnlyPredictable(why)) => anyhow::anyhow!("{why}. Give the case `predict = true`"),
        Err(other) => other,
    }
}

fn trace(target: &Target, observed: &Observed<'_>) -> Result<TracedSelection> {
    let geometry = &target.model.geometry;
    let first = |selection: &Selection| {
        Some(selection.slabs().first()?.iter().map(|span| span.start).collect())
    };
    let value =
        observed.data.get(..target.datatype.bytes).filter(|_| target.datatype.number().is_some());
    let stored = chunks_of(geometry, observed.selection)?
        .into_iter()
        .filter(|index| target.model.stored_bytes(*index).is_some());
    let raw_read = |request: &crate::reads::RawRequest| RawRead {
        offset: request.extent.offset,
        bytes: request.extent.bytes,
        chunk: request.within.map(|(index, _)| geometry.origin_of(index)),
        whole: request.whole,
    };
    Ok(TracedSelection {
        select: observed.selection.to_string(),
        coordinate: first(observed.selection).unwrap_or_default(),
        value: json!(value.map(|bytes| target.datatype.decode_leaf(bytes))),
        chunks: stored.map(|index| geometry.origin_of(index)).collect(),
        raw_reads: observed.raw.iter().map(raw_read).collect(),
        metadata_reads: observed.metadata.to_vec(),
        filter_calls: None,
    })
}
