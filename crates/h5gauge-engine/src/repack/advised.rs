//! The shapes that `advise` ranks first, for `--pattern` and `--trace`.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, bail};
use h5gauge_core::repack::{Source, is_linked};
use h5gauge_file::{Dataset, cloud};
use h5gauge_model::advice::Pricing;
use h5gauge_model::{Abridge, CacheOverrides, Geometry, Pattern, Stored, price, text};

use super::order::Order;
use crate::advice::shape;
use crate::case::Case;
use crate::fix::Change;
use crate::question::{Question, Subject, Weighted};

/// As for `advise`: the default cache of every reader holds a chunk of this size.
const LARGEST_CHUNK: u64 = 1 << 20;
/// A dataset this small, and in one piece, costs one request however it is read.
const TRIFLING_BYTES: u64 = 64 << 10;

#[derive(Clone)]
pub(super) struct Advised {
    pub(super) shape: Vec<u64>,
    pub(super) gain: f64,
}

/// By the addresses of the datasets that gain from a new shape.
pub(super) fn shapes(order: &Order, source: &Source) -> Result<HashMap<u64, Advised>> {
    let enlarges = order.enlarges_chunks(source.description.container.bytes);
    match &order.trace {
        Some(trace) => for_trace(trace, source, enlarges)
            .with_context(|| text::printable(&trace.to_string_lossy()).into_owned()),
        None => for_patterns(&order.patterns, source, enlarges),
    }
}

fn question(subject: Subject) -> Question {
    Question {
        subject,
        reader: None,
        overrides: CacheOverrides::default(),
        predict: true,
        max_work: None,
        language: None,
        pictures: false,
    }
}

/// With `enlarges`, one that is too small for a bucket gives way to the best that is not.
fn best_shape(case: &Case, enlarges: bool) -> Result<Option<Advised>> {
    let (_, rewrite) = shape::choose(case, &case.pricing()?.now()?, LARGEST_CHUNK, true)?;
    let best = rewrite.and_then(|fix| match fix.change {
        Change::Rechunk(it) => Some(Advised { shape: it.chunk_shape, gain: fix.gain }),
        _ => None,
    });
    let larger = enlarges.then(|| best_larger(case, best.as_ref())).transpose()?;
    Ok(larger.flatten().or(best))
}

fn best_larger(case: &Case, advised: Option<&Advised>) -> Result<Option<Advised>> {
    let (model, prices) = (&case.model, case.pricing()?.prices);
    let (array, all) = (&model.geometry, model.geometry.chunk_count());
    let in_chunks = |chunk: &[u64]| Geometry::new(array.shape(), chunk, array.element_bytes());
    let small = in_chunks(advised.map_or(array.chunk(), |it| &it.shape))?;
    let is_sparse =
        matches!(&model.stored, Stored::Known(sizes) if cloud::is_sparse(sizes.len() as u64, all));
    if is_sparse || !cloud::are_small(small.chunk_bytes(), small.chunk_count()) {
        return Ok(None);
    }
    let seconds_on = |layout: &h5gauge_model::Dataset| {
        let of_one = |(reads, weight): &(Box<dyn Abridge>, f64)| {
            Ok(weight * Pricing::new(model, &**reads, &case.config, prices)?.on(layout)?.total())
        };
        case.workloads.iter().map(of_one).sum::<Result<f64>>()
    };
    let (now, mut best) = (seconds_on(model)?, None::<Advised>);
    for shape in cloud::larger_chunks(&small) {
        let layout = h5gauge_model::Dataset::imagined(in_chunks(&shape)?, model.filtered);
        let gain = price::gain(now, seconds_on(&layout)?);
        // The shapes come largest first, and a smaller one takes more requests.
        if best.as_ref().is_none_or(|best| gain >= price::LEAST_GAIN * best.gain) {
            best = Some(Advised { shape, gain });
        }
    }
    Ok(best)
}

/// Whether the reads were of a remote file that has the source's name, and a like dataset.
fn is_served_copy(case: &Case, source: &Source) -> bool {
    let name = case.file.to_string_lossy();
    let dataset = source.find_dataset(&case.dataset.0).and_then(|at| source.object(at)).ok();
    let shape = dataset.and_then(|it| it.dataset()).map(|it| it.space.shape());
    crate::remote::path_in(&name).is_some_and(|path| path.file_name() == source.path.file_name())
        && shape == Some(case.model.geometry.shape())
}

fn for_trace(trace: &OsStr, source: &Source, enlarges: bool) -> Result<HashMap<u64, Advised>> {
    let (mut advised, mut others, mut was_read) = (HashMap::new(), BTreeSet::new(), false);
    let answers = Case::answer_each(&question(Subject::Trace(trace.into())), |case| {
        if !source.is_at(&case.file) && !is_served_copy(&case, source) {
            others.insert(text::printable(&case.file.to_string_lossy()).into_owned());
        } else if let Some(best) = best_shape(&case, enlarges).inspect(|_| was_read = true)? {
            advised.entry(source.find_dataset(&case.dataset.0)?).or_insert(best);
        }
        Ok(())
    })?;
    if answers.datasets_skipped > 0 {
        bail!("{}", text::joined(answers.warnings, "; "));
    }
    if !was_read {
        let others = others.first().map_or("none at all".into(), |it| format!("some of {it}"));
        bail!("it has no reads of this file, and {others}. Record the program on this file");
    }
    Ok(advised)
}

fn for_patterns(
    patterns: &[(Option<OsString>, Weighted)],
    source: &Source,
    enlarges: bool,
) -> Result<HashMap<u64, Advised>> {
    let (mut named, mut for_all) = (HashMap::<u64, Vec<Weighted>>::new(), Vec::new());
    for (name, pattern) in patterns {
        match name {
            Some(name) => named
                .entry(source.find_dataset(name.as_bytes())?)
                .or_default()
                .push(pattern.clone()),
            None => for_all.push(pattern.clone()),
        }
    }
    check_each_fits_some_dataset(&for_all, source)?;

    let (mut advised, mut alike) = (HashMap::new(), HashMap::new());
    for (object, dataset) in source.description.datasets() {
        let (holding, creation) = (source.holding(object.address), &dataset.creation);
        let rank = |patterns: Vec<Weighted>| {
            let (file, dataset) =
                (source.path.clone().into(), OsStr::from_bytes(&object.path.0).into());
            let question = question(Subject::File { file, dataset, patterns });
            anyhow::Ok(
                Case::answer_each(&question, |case| best_shape(&case, enlarges))?
                    .datasets
                    .pop()
                    .flatten(),
            )
        };
        let fitting: Vec<_> =
            for_all.iter().filter(|it| fit(it, dataset).is_ok()).cloned().collect();
        let is_trifling = holding.chunks <= 1 && dataset.decoded_bytes(holding) <= TRIFLING_BYTES;
        let best = if let Some(patterns) = named.remove(&object.address) {
            rank(patterns)?
        } else if fitting.is_empty() || is_trifling || !is_linked(object) {
            None
        } else {
            let key = (
                dataset.space.shape(),
                &creation.chunks,
                dataset.datatype.bytes,
                creation.filters.is_empty(),
            );
            match alike.entry(key) {
                Entry::Occupied(ranked) => ranked.into_mut(),
                Entry::Vacant(unranked) => unranked.insert(rank(fitting)?),
            }
            .clone()
        };
        advised.extend(best.map(|best| (object.address, best)));
    }
    Ok(advised)
}

fn fit(pattern: &Weighted, dataset: &Dataset) -> Result<()> {
    Pattern::new(&pattern.text, dataset.space.shape()).map(drop)
}

/// A pattern that fits none is a mistake, and the largest dataset is most likely the one that was meant.
fn check_each_fits_some_dataset(patterns: &[Weighted], source: &Source) -> Result<()> {
    let datasets = || source.description.datasets().map(|(_, dataset)| dataset);
    for pattern in patterns.iter().filter(|it| datasets().all(|dataset| fit(it, dataset).is_err()))
    {
        let largest = datasets().max_by_key(|dataset| dataset.nominal_bytes());
        fit(pattern, largest.context("it has no dataset for --pattern to apply to")?)
            .context("--pattern fits none of its datasets")?;
    }
    Ok(())
}
