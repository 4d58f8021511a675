//! A pattern of writes to an array that is described, or that is laid out like one in a file.

use std::ffi::OsStr;

use anyhow::{Context, Result, bail, ensure};
use h5gauge_core::Origin;
use h5gauge_core::reads::Target;
use h5gauge_core::writes::{Appraisal, Basis, Bench, appraise, measuring_steps};
use h5gauge_file::Element;
use h5gauge_file::rewrite::Recipe;
use h5gauge_model::writes::{Counts, Outline, Routine, Script, Writing};
use h5gauge_model::{Dataset, Geometry, Layout, Reader, limits, text};

use super::answer::{WriteHabits, WritesReport};
use super::place::Place;
use super::{WriteQuestion, fixes};
use crate::answer::{Progress, Setup};
use crate::language::Language;
use crate::question::Subject;

/// The array, and what the report calls it.
fn array(subject: &Subject) -> Result<(Dataset, Element, Setup)> {
    match subject {
        Subject::Imagined { shape, chunks, dtype, filter, .. } => {
            let chunks = chunks.as_ref().context("writes are counted in chunks: add --chunks")?;
            let element: Element = dtype.parse()?;
            let geometry = Geometry::new(shape, chunks, element.bytes)?;
            let dataset = Dataset::created(geometry, filter.is_some());
            let about = Setup {
                datatype: element.name.clone(),
                filter_names: Vec::from_iter(filter.clone()),
                ..Setup::of(&dataset)
            };
            Ok((dataset, element, about))
        }
        Subject::File { file, dataset, .. } => {
            let target = Target::open(&Origin::Path(file.into()), dataset)?;
            let Dataset { geometry, layout, filtered, unchecked, .. } = &target.model;
            let name = text::printable(&target.name()).into_owned();
            ensure!(
                *layout == Layout::Chunked,
                "{name} is not chunked, so no chunk is written again"
            );
            if let Some(what) = unchecked {
                bail!("{name} cannot be imitated: the model has not been checked on {what}");
            }
            let as_bytes = || format!("V{}", geometry.element_bytes()).parse();
            let element = target.type_name().parse::<Element>().ok();
            let element = element.filter(|it| it.bytes == geometry.element_bytes());
            let about = Setup {
                file: Some(file.to_string_lossy().into()),
                dataset: Some(target.name()),
                datatype: target.type_name(),
                filter_names: target.filter_names(),
                notes: vec![
                    "The file lent its layout to a new, empty array. It was not written to.".into(),
                ],
                ..Setup::of(&target.model)
            };
            Ok((
                Dataset::created(geometry.clone(), *filtered),
                element.map_or_else(as_bytes, Ok)?,
                about,
            ))
        }
        Subject::Trace(_) => bail!("a trace describes no array"),
    }
}

pub(super) fn answer(question: &WriteQuestion, progress: Progress<'_>) -> Result<WritesReport> {
    let WriteQuestion { about: asked, habits, advice } = question;
    let WriteHabits { append, flush_every, swmr } = *habits;
    let [pattern] = asked.subject.patterns() else {
        bail!("give one pattern of writes. The reads that follow go in --then-read")
    };
    let (dataset, element, mut about) = array(&asked.subject)?;
    let (geometry, reader) = (&dataset.geometry, asked.reader.unwrap_or(Reader::LINKED));
    let config = reader.config(geometry.chunk_bytes(), asked.overrides);
    let routine = Routine::new(&pattern.text, geometry.shape(), append, flush_every, config.cache)?;
    let outline = Outline::of_routine(&routine)?;
    let steps = match asked.max_work {
        Some(limit) => {
            let steps = outline.steps(geometry.chunk());
            limits::check_work("predicting this", steps, limit, "Shorten the loops")
                .map(|()| u64::MAX)?
        }
        None => Writing::usual_steps(&outline, &dataset),
    };
    let writing = Writing {
        dataset: &dataset,
        script: &routine,
        outline: &outline,
        rules: config.rules,
        steps,
    };
    (about.reader, about.patterns) = (reader.name().into(), vec![pattern.text.to_string()]);

    let recipe = match about.filter_names.is_empty() {
        true => Ok(Recipe::default()),
        false => about.filter_names.join("+").parse(),
    };
    if let Some(error) = recipe.as_ref().err().filter(|_| !asked.predict) {
        about.notes.push(format!("The counts are predicted, since {error}."));
    }
    let bench = recipe
        .ok()
        .filter(|_| !asked.predict)
        .map(|recipe| Bench { swmr, ..Bench::new(geometry.chunk(), element, recipe, append) });
    // Advice is wanted at once, so it waits only for a short measurement.
    let patience =
        if advice.is_some() { limits::MEASURED_WORK / 10 } else { limits::MEASURED_WORK };
    let is_worthwhile = |counts: &Counts| {
        let largest = outline.most_elements_in_a_write().saturating_mul(geometry.element_bytes());
        let in_memory = largest.max(counts.written_bytes).max(geometry.chunk_bytes());
        let (fits, steps) = (in_memory <= limits::SELECTION_BYTES, measuring_steps(counts));
        let Some(limit) = asked.max_work else { return Ok(fits && steps <= patience) };
        limits::check_work("measuring this", steps, limit, "Shorten the loops, use --predict")?;
        Ok(fits)
    };
    let mut measure = |bench: Option<&Bench>| {
        let mut done = 0;
        appraise(&writing, bench, is_worthwhile, &mut || {
            done += 1;
            progress(done, routine.writes())
        })
    };
    let Appraisal { explanation, prediction, basis } = measure(bench.as_ref())?;

    let (counts, is_checked) = (prediction.counts, prediction.unchecked.is_none());
    let sizes = if let Basis::Measured(sizes) = basis { Some(sizes) } else { None };
    about.notes.extend(match basis {
        Basis::Measured(_) if is_checked && explanation.raw_writes != Some(counts.raw_writes) => Some(format!(
            "The model predicted {}, so the causes may be wrong.",
            text::counted(counts.raw_writes, "write")
        )),
        Basis::OtherRules => Some(format!(
            "{} writes this otherwise than the library in h5gauge does, so the counts are predicted.",
            about.reader
        )),
        Basis::Predicted if bench.is_none() || advice.is_some() => None,
        Basis::Predicted if counts.written_bytes > limits::SELECTION_BYTES => Some(format!(
            "Over {} would be written, so nothing was measured.",
            text::bytes(limits::SELECTION_BYTES)
        )),
        Basis::Predicted => Some(format!(
            "Measuring would take long, so nothing was written. To measure, give --max-work {}.",
            measuring_steps(&counts).saturating_mul(2)
        )),
        Basis::Measured(_) => None,
    });
    let abandons_chunks = dataset.filtered && explanation.wasted_writes() > 0;
    let under_swmr =
        match bench.filter(|_| sizes.is_some() && !swmr && abandons_chunks && advice.is_none()) {
            Some(bench) => match measure(Some(&Bench { swmr: true, ..bench }))?.basis {
                Basis::Measured(sizes) => Some(sizes),
                Basis::Predicted | Basis::OtherRules => None,
            },
            None => sizes.filter(|_| swmr),
        };

    let is_netcdf = |file: &OsStr| crate::survey::is_netcdf(&Origin::Path(file.into()));
    let language = asked.language.unwrap_or_else(|| {
        let by_netcdf = reader.is_netcdf() || asked.subject.path().is_some_and(is_netcdf);
        if by_netcdf { Language::Netcdf4 } else { Language::H5py }
    });
    let prices = fixes::prices(language, &about.filter_names);
    let file = about.file.as_deref().unwrap_or("FILE").as_bytes();
    let name = about.dataset.as_deref().unwrap_or("DATASET").as_bytes();
    let place = Place { file, dataset: name, is_new: true, language, writing: &writing };
    let advised =
        advice.as_ref().map(|options| fixes::of(&place, &explanation, prices, options, &[]));
    Ok(WritesReport {
        fixes: advised.transpose()?,
        about,
        habits: *habits,
        explanation,
        file_bytes: sizes.map(|sizes| sizes.file_bytes),
        dead_bytes: sizes.map(|sizes| sizes.dead_bytes),
        dead_bytes_under_swmr: under_swmr.map(|sizes| sizes.dead_bytes),
        seconds: prices.seconds(&counts, &dataset),
    })
}
