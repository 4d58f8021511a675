//! Which filters would suit a dataset, by trial.

use std::ffi::OsStr;

use anyhow::Result;
use h5gauge_core::repack::{Budget, Effort, Source, is_taken};
use h5gauge_core::{Origin, storage};
use h5gauge_file::rewrite::{Command, Holding, Recipe, Step};
use h5gauge_file::storage::Report;
use h5gauge_file::{Dataset, Object};
use h5gauge_model::{Evidence, limits, url};
use serde::{Deserialize, Serialize};

/// Each is tried with and without shuffle. The cheaper levels come first.
const COMPRESSORS: [&str; 8] =
    ["gzip:1", "gzip:4", "gzip:6", "gzip:9", "zstd:3", "zstd:9", "lzf", "blosc"];
/// A filter must beat what it would replace by this share.
const LEAST_SAVING: f64 = 0.05;
/// A higher level is not worth its time for less than this share.
const NEGLIGIBLE: f64 = 0.01;
/// Less than this is about what the smallest index of chunks takes, and is not worth compressing.
pub(crate) const SMALL_BYTES: u64 = 4096;

/// The storage report, with trials for each of its datasets, in their order.
#[derive(Serialize, Deserialize)]
pub struct FilterReport {
    pub storage: Report,
    pub datasets: Vec<Tried>,
    /// The command that applies the best of them. Empty for a URL, on which none is tried.
    pub command: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tried {
    pub trials: Vec<Trial>,
    /// Why there are none.
    pub not_tried: Option<String>,
    /// What `--filter auto` would change to, if anything.
    pub best_filter: Option<Recipe>,
    pub narrower_type: Option<NarrowerType>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trial {
    pub filter: Recipe,
    pub estimated_bytes: u64,
    pub evidence: Evidence,
    pub needs_plugin: bool,
    /// Who would need one.
    pub plugin_for: Option<String>,
    /// Measured, on one core.
    pub decoded_bytes_per_second: u64,
}

/// A type that holds every value that was looked at.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NarrowerType {
    #[serde(rename = "type")]
    pub name: String,
    pub nominal_bytes: u64,
    pub evidence: Evidence,
}

impl Tried {
    /// The trial of the filter that `--filter auto` would change to.
    pub fn best(&self) -> Option<&Trial> {
        let best = self.best_filter.as_ref()?;
        self.trials.iter().find(|trial| best.0.starts_with(&trial.filter.0))
    }
}

pub(crate) fn try_filters(file: &OsStr, only: Option<&OsStr>) -> Result<FilterReport> {
    let storage = storage::scan(&Origin::Path(file.into()), &file.to_string_lossy(), only, None)?;
    if url::is_url(file.as_encoded_bytes()) {
        let why =
            "--try-filters was skipped, since it would fetch the data: download the file for that.";
        h5gauge_core::skip_for_url(why);
        let untried = || Tried { not_tried: Some("it lies at a URL".into()), ..Tried::default() };
        let datasets = storage.datasets.iter().map(|_| untried()).collect();
        return Ok(FilterReport { storage, datasets, command: String::new() });
    }
    let (source, budget) =
        (Source::open(file.as_ref())?, Budget::new(limits::DEFAULT_REWRITE_MEMORY, None)?);
    let only = only.map(|name| source.find_dataset(name.as_encoded_bytes())).transpose()?;
    let mut datasets = Vec::new();
    for (object, dataset) in source.description.datasets() {
        if only.is_some_and(|only| only != object.address) {
            continue;
        }
        let subject = Candidate { source: &source, object, dataset, budget: &budget };
        // One dataset that is damaged does not keep the others from being tried.
        let tried = match subject.obstacle() {
            Some(obstacle) => Err(obstacle),
            None => {
                subject.tried(&dataset.piece_shape(), true).map_err(|error| format!("{error:#}"))
            }
        };
        datasets.push(
            tried.unwrap_or_else(|reason| Tried { not_tried: Some(reason), ..Tried::default() }),
        );
    }
    let for_one = only.map(|address| source.object(address)).transpose()?.map(|it| &it.path);
    let command =
        Command::new(file.as_encoded_bytes(), &is_taken).filter(for_one, "auto").to_string();
    Ok(FilterReport { storage, datasets, command })
}

/// A dataset on which filters may be tried.
pub(crate) struct Candidate<'a> {
    pub(crate) source: &'a Source,
    pub(crate) object: &'a Object,
    pub(crate) dataset: &'a Dataset,
    pub(crate) budget: &'a Budget,
}

impl Candidate<'_> {
    fn holding(&self) -> &Holding {
        self.source.holding(self.object.address)
    }

    /// Why no filter can be tried on it, as a clause.
    pub(crate) fn obstacle(&self) -> Option<String> {
        let (dataset, holding) = (self.dataset, self.holding());
        dataset.obstacle_to_changing(holding).or_else(|| {
            let reasons = [
                (
                    dataset.datatype.is_indirect(),
                    "it holds addresses, and no filter sees what they lead to",
                ),
                (dataset.decoded_bytes(holding) < SMALL_BYTES, "it stores too little"),
                (
                    self.budget.shortfall(dataset.bytes_of(&dataset.piece_shape()), true).is_some(),
                    "its chunks are too large to try",
                ),
            ];
            reasons.into_iter().find(|reason| reason.0).map(|reason| reason.1.into())
        })
    }

    /// In chunks of this shape.
    pub(crate) fn tried(&self, shape: &[u64], with_plugins: bool) -> Result<Tried> {
        let compressors = COMPRESSORS.iter().map(|it| it.parse()).collect::<Result<Vec<Step>>>()?;
        let both_ways = compressors.into_iter().flat_map(|it| [vec![it], vec![Step::Shuffle, it]]);
        let recipes = both_ways.map(Recipe).filter(|it| with_plugins || !it.needs_plugin());
        self.trials_of(recipes.collect(), shape, Effort::Estimate)
    }

    pub(crate) fn trials_of(
        &self,
        recipes: Vec<Recipe>,
        shape: &[u64],
        effort: Effort,
    ) -> Result<Tried> {
        let (dataset, creation) = (self.dataset, &self.dataset.creation);
        let filters: Vec<_> = recipes.iter().map(|it| it.filters(dataset.datatype.bytes)).collect();
        let found =
            self.source.try_filters((self.object.address, shape), &filters, effort, self.budget)?;
        let evidence = if found.is_whole { Evidence::Measured } else { Evidence::Extrapolated };
        let stays = shape == dataset.piece_shape();
        let present = Recipe::of(&creation.filters).filter(|_| stays);

        let mut trials = Vec::new();
        for (filter, trial) in recipes.into_iter().zip(found.each) {
            // A rewrite to the filters that it has would copy it as it is stored.
            let (estimated_bytes, evidence) = match present.as_ref() == Some(&filter) {
                true => (self.holding().stored_bytes, Evidence::Measured),
                false => (trial.stored_bytes, evidence),
            };
            trials.push(Trial {
                estimated_bytes,
                evidence,
                needs_plugin: filter.needs_plugin(),
                plugin_for: filter.who_needs_a_plugin().map(Into::into),
                decoded_bytes_per_second: trial.bytes_per_second as u64,
                filter,
            });
        }
        let narrower_type = found.narrower.map(|(name, bytes)| NarrowerType {
            name,
            nominal_bytes: dataset.nominal_bytes() / dataset.datatype.bytes as u64 * bytes as u64,
            evidence,
        });
        Ok(Tried { best_filter: self.best(&trials, stays), trials, not_tried: None, narrower_type })
    }

    /// The best that needs no plugin, unless what the dataset has, in chunks that stay, is as good.
    fn best(&self, trials: &[Trial], chunks_stay: bool) -> Option<Recipe> {
        let (creation, holding) = (&self.dataset.creation, self.holding());
        let portable = || trials.iter().filter(|trial| !trial.needs_plugin);
        let least = portable().map(|trial| trial.estimated_bytes).min()? as f64;
        let best =
            portable().find(|trial| trial.estimated_bytes as f64 <= least * (1.0 + NEGLIGIBLE))?;
        let new_index = if creation.chunks.is_none() { SMALL_BYTES } else { 0 };
        let beats = |bytes: u64| {
            (best.estimated_bytes + new_index) as f64 <= bytes as f64 * (1.0 - LEAST_SAVING)
        };

        let shrinks = beats(self.dataset.decoded_bytes(holding));
        let is_portable = creation.filters.iter().all(|filter| filter.is_universal());
        if shrinks && chunks_stay && is_portable && !beats(holding.stored_bytes) {
            return None;
        }
        let recipe = if shrinks { best.filter.clone() } else { Recipe::default() };
        Some(recipe.with_checksum_of(&creation.filters))
            .filter(|it| Recipe::of(&creation.filters).as_ref() != Some(it))
    }
}
