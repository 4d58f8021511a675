//! Decides what becomes of each dataset.
//!
//! What is asked of a dataset by name is done or refused. A flag for all passes over those that it
//! does not suit, and says why.

use std::collections::HashMap;
use std::ffi::OsString;

use anyhow::{Context, Result, bail, ensure};
use h5gauge_core::repack::{Budget, Source};
use h5gauge_file::cmip7::Variables;
use h5gauge_file::filter::SCALE_OFFSET;
use h5gauge_file::rewrite::{Change, Recipe, Step};
use h5gauge_file::{Dataset, Object, cloud};
use h5gauge_model::{Geometry, text};

use super::advised::{self, Advised};
use super::caveats::shown;
use super::cloud::{Enlarger, gather};
use super::draft::Draft;
use super::order::{FilterChoice, Order, Profile};
use super::report::Rule;
use crate::filters::{Candidate, SMALL_BYTES};

/// No release before 2.0 reads a chunk of this size.
const CHUNK_LIMIT: u64 = 1 << 32;
/// `--index-groups` leaves a group with fewer links, which an index would not speed up.
const WIDE_GROUP: usize = 100;

/// An order, with its names looked up.
struct Planner<'a> {
    order: &'a Order,
    source: &'a Source,
    budget: &'a Budget,
    chunks: HashMap<u64, &'a Option<Vec<u64>>>,
    filters: HashMap<u64, &'a FilterChoice>,
    filter_for_all: Option<&'a FilterChoice>,
    advised: HashMap<u64, Advised>,
    cmip7: Option<Variables<'a>>,
    enlarger: Option<Enlarger>,
    draft: Draft,
}

pub(super) fn draw_up(order: &Order, source: &Source, budget: &Budget) -> Result<Draft> {
    let named_filters = order.filters.iter().filter_map(|(name, it)| Some((name.as_ref()?, it)));
    let mut for_all = order.filters.iter().filter(|(name, _)| name.is_none()).map(|(_, it)| it);
    let filter_for_all = for_all.next();
    ensure!(
        for_all.all(|other| Some(other) == filter_for_all),
        "two values of --filter are for all datasets. Join steps with +, as in shuffle+gzip:4, or name a dataset, as in /data=gzip:4"
    );
    let mut planner = Planner {
        order,
        source,
        budget,
        chunks: by_address(source, order.chunks.iter().map(|(name, it)| (name, it)), "--chunks")?,
        filters: by_address(source, named_filters, "--filter")?,
        filter_for_all,
        advised: advised::shapes(order, source)?,
        cmip7: (order.profile == Some(Profile::Cmip7)).then(|| Variables::of(&source.description)),
        enlarger: order.enlarges_chunks(source.description.container.bytes).then(Enlarger::default),
        draft: Draft::default(),
    };
    for (object, dataset) in source.description.datasets() {
        let change = planner.change(object, dataset).with_context(|| shown(&object.path))?;
        planner.draft.plan.changes.extend(change.map(|change| (object.address, change)));
    }

    let plan = &mut planner.draft.plan;
    let is_wide = |group: &&Object| group.header.version == 1 && group.links().len() >= WIDE_GROUP;
    let groups = source.description.objects.iter().filter(|_| order.index_groups);
    plan.indexed_groups = groups.filter(is_wide).map(|group| group.address).collect();
    plan.indexes_first = order.profile == Some(Profile::Cmip7);
    plan.newer_indexes = order.newer_indexes;
    plan.drops_pages = order.drop_pages;
    if order.profile == Some(Profile::Cloud) {
        planner.draft.padding_bytes = gather(source, plan, budget)?;
    }
    Ok(planner.draft)
}

/// A dataset may be given by several names, as long as they agree.
fn by_address<'a, T: PartialEq>(
    source: &Source,
    named: impl Iterator<Item = (&'a OsString, &'a T)>,
    flag: &str,
) -> Result<HashMap<u64, &'a T>> {
    let mut found = HashMap::new();
    for (name, value) in named {
        let address = source.find_dataset(name.as_encoded_bytes())?;
        ensure!(
            *found.entry(address).or_insert(value) == value,
            "{} has two different values of {flag}. Keep one",
            shown(&source.object(address)?.path)
        );
    }
    Ok(found)
}

impl Planner<'_> {
    fn change(&mut self, object: &Object, dataset: &Dataset) -> Result<Option<Change>> {
        let (address, creation) = (object.address, &dataset.creation);
        let mut chunks = self.chunks_for(object, dataset);
        if let Some(shape) = chunks.as_ref().filter(|_| chunks != creation.chunks) {
            self.check_can_change(object, dataset)?;
            check_chunks(dataset, shape)?;
        }
        self.meet_cmip7(object, &mut chunks)?;
        self.meet_cloud(object, dataset, &mut chunks)?;
        if chunks != creation.chunks {
            // Filters may be tried in these chunks next.
            self.check_memory(
                object,
                dataset,
                Some(&Change { chunks: chunks.clone(), recipe: None }),
            )?;
        }
        let is_unchunked =
            chunks.is_none() && (creation.chunks.is_some() || self.chunks.contains_key(&address));
        let recipe = if is_unchunked {
            let is_filtered =
                |it: &&FilterChoice| matches!(it, FilterChoice::Given(it) if !it.0.is_empty());
            ensure!(
                !self.filters.get(&address).is_some_and(is_filtered),
                "a filter needs chunks. Drop one of the two flags"
            );
            Some(Recipe::default())
        } else {
            self.recipe_for(object, dataset, chunks.as_deref())?
        };
        let recipe = recipe.filter(|recipe| Some(recipe) != Recipe::of(&creation.filters).as_ref());
        if chunks.is_none() && recipe.as_ref().is_some_and(|it| !it.0.is_empty()) {
            chunks = Some(dataset.slab_shape());
            self.meet_cmip7(object, &mut chunks)?;
        }

        let is_changed = chunks != creation.chunks || recipe.is_some();
        let change = is_changed.then_some(Change { chunks, recipe });
        if let Some(change) = &change {
            self.check_can_change(object, dataset)?;
            check_layout(dataset, change)?;
        }
        self.check_memory(object, dataset, change.as_ref())?;
        Ok(change)
    }

    fn meet_cmip7(&mut self, object: &Object, chunks: &mut Option<Vec<u64>>) -> Result<()> {
        if let Some(variables) = &self.cmip7
            && let Some(required) = variables.chunks_for(object, chunks.as_deref())
        {
            ensure!(
                !self.chunks.contains_key(&object.address),
                "CMIP7's checker does not pass that layout; {} would do. Change --chunks, or drop it",
                text::shape(&required)
            );
            self.draft.gains.remove(&object.address);
            let rule = if variables.is_time(object) { Rule::Cmip7Time } else { Rule::Cmip7Chunks };
            self.draft.mended.entry(rule).or_default().insert(object.address);
            *chunks = Some(required);
        }
        Ok(())
    }

    fn meet_cloud(
        &mut self,
        object: &Object,
        dataset: &Dataset,
        chunks: &mut Option<Vec<u64>>,
    ) -> Result<()> {
        let (address, holding) = (object.address, self.source.holding(object.address));
        let obstacle = self.obstacle_to_reshaping(object, dataset);
        let Some(enlarger) = &mut self.enlarger else { return Ok(()) };
        let is_small = |chunk: &Vec<u64>| {
            cloud::are_small(dataset.stored_bytes_of(chunk), dataset.chunks_at_most(holding, chunk))
        };
        let old = dataset.creation.chunks.as_ref();
        if let Some(planned) = chunks.as_ref().filter(|it| is_small(it)) {
            let is_sparse =
                old.is_some_and(|it| cloud::is_sparse(holding.chunks, dataset.chunks_to_cover(it)));
            let obstacle =
                obstacle.or_else(|| is_sparse.then(|| "larger chunks would store its gaps".into()));
            if self.chunks.contains_key(&address) {
                self.draft.too_small.push(address);
            } else if let Some(obstacle) = obstacle {
                self.leave(object, obstacle);
            } else {
                let element_bytes = dataset.datatype.bytes_in_file(8);
                let now = Geometry::new(dataset.space.shape(), planned, element_bytes)?;
                let is_filtered = !dataset.creation.filters.is_empty()
                    || self.filters.contains_key(&address)
                    || self.filter_for_all.is_some();
                if let Some(larger) = enlarger.enlarge(&now, is_filtered)? {
                    self.draft.gains.remove(&address);
                    self.draft.traps.extend(larger.trap.map(|trap| (address, trap)));
                    *chunks = Some(larger.shape);
                }
            }
        }
        if old.is_some_and(is_small) && !chunks.as_ref().is_some_and(is_small) {
            self.draft.mended.entry(Rule::SmallChunks).or_default().insert(address);
        }
        Ok(())
    }

    /// Why it gets no new chunks unless they are asked for by its name.
    fn obstacle_to_reshaping(&self, object: &Object, dataset: &Dataset) -> Option<String> {
        let would_round =
            dataset.has_filter(SCALE_OFFSET) && !self.filters.contains_key(&object.address);
        let obstacle = dataset.obstacle_to_changing(self.source.holding(object.address));
        obstacle.or_else(|| would_round.then(|| "scaleoffset would round its values anew".into()))
    }

    fn leave(&mut self, object: &Object, reason: impl Into<String>) {
        self.draft.left.insert(object.address, reason.into());
    }

    fn chunks_for(&mut self, object: &Object, dataset: &Dataset) -> Option<Vec<u64>> {
        let (address, creation) = (object.address, &dataset.creation);
        if let Some(given) = self.chunks.get(&address) {
            return (*given).clone();
        }
        let holding = self.source.holding(address);
        if let Some(Advised { shape, gain }) = self.advised.remove(&address) {
            match self.obstacle_to_reshaping(object, dataset) {
                Some(obstacle) => self.leave(object, obstacle),
                None => {
                    self.draft.gains.insert(address, gain);
                    return Some(shape);
                }
            }
        }
        let is_better_unchunked = self.order.unchunk_small
            && dataset.saving_if_unchunked(holding.stored_bytes + holding.index_bytes).is_some()
            && !self.filters.contains_key(&address)
            && dataset.obstacle_to_changing(holding).is_none()
            // PyTables takes for granted that such an array has chunks.
            && object.text("CLASS") != Some("CARRAY");
        creation.chunks.clone().filter(|_| !is_better_unchunked)
    }

    /// `None` keeps its filters.
    fn recipe_for(
        &mut self,
        object: &Object,
        dataset: &Dataset,
        chunks: Option<&[u64]>,
    ) -> Result<Option<Recipe>> {
        let (holding, filters) = (self.source.holding(object.address), &dataset.creation.filters);
        let named = self.filters.get(&object.address).copied();
        let Some(choice) = named.or(self.filter_for_all) else { return Ok(None) };
        let obstacle = dataset.obstacle_to_changing(holding);
        match (obstacle, choice) {
            (Some(obstacle), _) if named.is_none() => self.leave(object, obstacle),
            (Some(_), FilterChoice::Auto) => self.check_can_change(object, dataset)?,
            (_, FilterChoice::Given(recipe)) => {
                let is_bare = named.is_none() && filters.is_empty() && !recipe.0.is_empty();
                let is_small = dataset.decoded_bytes(holding) < SMALL_BYTES;
                if is_bare && dataset.datatype.is_indirect() {
                    self.leave(object, "no filter would see what its addresses lead to");
                } else if is_bare
                    && is_small
                    && (holding.stored_bytes == 0 || !recipe.0.contains(&Step::Fletcher32))
                {
                    self.leave(object, "it stores too little to compress");
                } else {
                    return Ok(Some(recipe.clone()));
                }
            }
            (None, FilterChoice::Auto) => {
                let candidate =
                    Candidate { source: self.source, object, dataset, budget: self.budget };
                let shape = chunks.map_or_else(|| dataset.slab_shape(), Into::into);
                match candidate.obstacle() {
                    None => return Ok(candidate.tried(&shape, false)?.best_filter),
                    Some(obstacle) if filters.iter().all(|it| it.is_universal()) => {
                        self.leave(object, obstacle)
                    }
                    // Untried or not, it is to need no plugin.
                    Some(_) => {
                        return Ok(Some(Recipe(vec![Step::Gzip(4)]).with_checksum_of(filters)));
                    }
                }
            }
        }
        Ok(None)
    }

    fn check_can_change(&self, object: &Object, dataset: &Dataset) -> Result<()> {
        match dataset.obstacle_to_changing(self.source.holding(object.address)) {
            Some(obstacle) => bail!(
                "its layout cannot be changed, since {obstacle}. Leave it out, and it is copied as stored"
            ),
            None => Ok(()),
        }
    }

    fn check_memory(
        &self,
        object: &Object,
        dataset: &Dataset,
        change: Option<&Change>,
    ) -> Result<()> {
        let holding = self.source.holding(object.address);
        let is_decoded = change.is_some() || dataset.datatype.is_indirect();
        let shapes = dataset.creation.chunks.iter().chain(change.and_then(|it| it.chunks.as_ref()));
        let decoded = shapes.map(|shape| dataset.bytes_of(shape)).max().unwrap_or(0);
        let largest = if is_decoded && holding.stored_bytes > 0 {
            decoded
        } else {
            holding.largest_chunk_bytes
        };
        if let Some(needed) = self.budget.shortfall(largest, is_decoded) {
            bail!(
                "a chunk of {} needs more memory than is allowed. Give --max-memory {}MiB",
                text::bytes(largest),
                needed.div_ceil(1 << 20)
            );
        }
        Ok(())
    }
}

fn check_layout(dataset: &Dataset, change: &Change) -> Result<()> {
    ensure!(
        change.recipe.is_some() || !dataset.has_filter(SCALE_OFFSET),
        "in new chunks, scaleoffset would round its values anew. Give it another filter, as with --filter auto"
    );
    ensure!(
        change.chunks.is_some() || !dataset.can_grow(),
        "it can grow, which a contiguous dataset cannot. Give it one chunk instead: {}",
        text::shape(&dataset.whole_shape())
    );
    Ok(())
}

fn check_chunks(dataset: &Dataset, chunks: &[u64]) -> Result<()> {
    let (given, shape) = (text::shape(chunks), dataset.space.shape());
    ensure!(
        chunks.len() == shape.len(),
        "chunks of {given} do not fit its shape, {}. Give a length for each axis",
        text::shape(shape)
    );
    for (axis, (length, max)) in chunks.iter().zip(&dataset.space.max_dims).enumerate() {
        if let Some(max) = max.filter(|max| length > max) {
            bail!("chunks of {given} are longer than axis {axis} can be. Give at most {max} there");
        }
    }
    let bytes = dataset.stored_bytes_of(chunks);
    ensure!(
        bytes < CHUNK_LIMIT,
        "chunks of {given} take {}. Keep them under 4 GiB",
        text::bytes(bytes)
    );
    Ok(())
}
