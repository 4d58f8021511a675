//! What a listing and some reads cost each client, before a rewrite and after.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use h5gauge_core::Origin;
use h5gauge_core::repack::{Source, is_linked};
use h5gauge_file::cloud::{Listing, SMALL_FILE_BYTES};
use h5gauge_file::rewrite::Plan;
use h5gauge_file::{Dataset, Object};
use h5gauge_model::price::LEAST_GAIN;
use h5gauge_model::remote::{Cost, Network};
use h5gauge_model::text::{self, duration, printable};
use h5gauge_model::{Pattern, PatternText};
use serde::{Deserialize, Serialize};

use crate::remote::{Costs, Task};
use crate::repack::order::Order;

/// Of the patterns that are given, so many are priced.
const MOST_PATTERNS: usize = 3;
/// A client that loses fewer seconds is not worse off.
const NOTICEABLE: f64 = 0.2;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cloud {
    /// The copy's.
    pub page_bytes: Option<u64>,
    /// The listing comes first.
    pub tasks: Vec<Compared>,
    #[serde(skip)]
    pub(in crate::repack) was_scattered: bool,
    /// Why some task has no figures.
    #[serde(skip)]
    failures: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Compared {
    /// Both are `None` for the listing.
    pub dataset: Option<String>,
    pub pattern: Option<String>,
    pub before: Costs,
    /// `None` in a dry run.
    pub after: Option<Costs>,
    #[serde(skip)]
    task: Option<Task>,
}

impl Compared {
    /// `listing it`, or `reading /data by rows`.
    pub fn title(&self) -> String {
        match self.dataset.as_ref().zip(self.pattern.as_ref()) {
            Some((dataset, pattern)) => format!("reading {} by {pattern}", printable(dataset)),
            None => "listing it".into(),
        }
    }

    /// Each product with its defaults, and then the advised settings, with the costs before and after.
    pub fn rows(&self) -> Vec<(&'static str, Cost, Option<Cost>)> {
        let of = |costs: &Costs| {
            let products = costs.clients.iter().map(|it| (it.name.name(), it.priced.cost));
            Vec::from_iter(products.chain([("recommended", costs.advice.recommended.cost)]))
        };
        let mut after = self.after.iter().flat_map(of).map(|(_, cost)| cost);
        of(&self.before).into_iter().map(|(name, before)| (name, before, after.next())).collect()
    }
}

impl Cloud {
    /// A task that fails is no reason to keep no copy.
    pub(in crate::repack) fn before(order: &Order, source: &Source, plan: &Plan) -> Self {
        let (tasks, failures) = Default::default();
        let mut cloud = Self { page_bytes: plan.page_bytes, tasks, was_scattered: false, failures };
        let reads = reads_of(order, source).into_iter().map(|(object, pattern)| {
            let names = (object.path.to_string(), pattern.to_string());
            (Some(names), Task::reads(OsStr::from_bytes(&object.path.0), pattern))
        });
        for (names, task) in [(None, Task::Listing)].into_iter().chain(reads) {
            match task.trail(&Origin::Path(source.path.clone())) {
                Ok(trail) => {
                    cloud.was_scattered |= names.is_none()
                        && trail.file_bytes > SMALL_FILE_BYTES
                        && Listing::of(&trail).is_scattered();
                    let ((dataset, pattern), task) = (names.unzip(), Some(task));
                    let before = Costs::of(&trail, &Network::default());
                    cloud.tasks.push(Compared { dataset, pattern, before, after: None, task });
                }
                Err(error) => cloud.failures.push(error.to_string()),
            }
        }
        cloud
    }

    pub(in crate::repack) fn add_copy(&mut self, path: &Path) {
        for it in &mut self.tasks {
            match it.task.as_ref().map(|task| task.trail(&Origin::Path(path.into()))).transpose() {
                Ok(trail) => it.after = trail.map(|trail| Costs::of(&trail, &Network::default())),
                Err(error) => self.failures.push(error.to_string()),
            }
        }
    }

    pub(in crate::repack) fn warnings(&self) -> Vec<String> {
        let worse = self.tasks.iter().filter_map(|task| {
            let losses = task.rows().into_iter().filter_map(|(name, before, after)| {
                let (before, after) = (before.seconds, after?.seconds);
                (after >= (LEAST_GAIN * before).max(before + NOTICEABLE))
                    .then(|| format!("{name} ({}, from {})", duration(after), duration(before)))
            });
            let losses = Some(text::joined(losses, ", ")).filter(|it| !it.is_empty())?;
            let remedy = match task.pattern {
                Some(_) => "If it is read that way, give that as --pattern, or tell its readers the settings that `h5gauge remote` advises",
                None => "Tell its readers the settings that `h5gauge remote` advises",
            };
            Some(format!("in the copy, {} gets worse for {losses}. {remedy}", task.title()))
        });
        let unpriced = self.failures.first().map(|why| format!("some costs are not known: {why}"));
        worse.chain(unpriced).collect()
    }
}

/// Each given pattern on its dataset, or on the largest that it fits. With none, one read along
/// the largest dataset's first axis and one across it.
fn reads_of<'a>(order: &Order, source: &'a Source) -> Vec<(&'a Object, PatternText)> {
    let largest = |suits: &dyn Fn(&Object, &Dataset) -> bool| {
        let stored = |object: &Object| source.holding(object.address).stored_bytes;
        let plain = source.description.datasets().filter(|(object, dataset)| {
            is_linked(object)
                && stored(object) > 0
                && !dataset.datatype.uses_heap()
                && suits(object, dataset)
        });
        plain.min_by_key(|(object, _)| std::cmp::Reverse(stored(object)))
    };
    let given = order.patterns.iter().take(MOST_PATTERNS).filter_map(|(name, pattern)| {
        let named = name.as_ref().and_then(|name| source.find_dataset(name.as_bytes()).ok());
        let (object, _) = largest(&|object, dataset| {
            named.is_none_or(|address| address == object.address)
                && Pattern::new(&pattern.text, dataset.space.shape()).is_ok()
        })?;
        Some((object, pattern.text.clone()))
    });
    let given: Vec<_> = given.collect();
    let usual = largest(&|_, dataset| !dataset.space.shape().is_empty());
    let Some((object, dataset)) = usual.filter(|_| given.is_empty()) else { return given };
    let middle: Vec<_> = dataset.space.shape().iter().map(|length| length / 2).collect();
    let selections = match &middle[..] {
        [first, rest @ ..] if !rest.is_empty() => {
            vec![format!("{first},..."), format!(":,{}", text::joined(rest, ","))]
        }
        _ => vec![":".into()],
    };
    selections.iter().map(|it| (object, PatternText::from_line(it, None))).collect()
}
