//! What a plan would come to, for `--dry-run`.

use std::collections::HashMap;

use anyhow::Result;
use h5gauge_core::repack::{Budget, Effort, Source, Written};
use h5gauge_core::{Origin, storage};
use h5gauge_file::rewrite::{Change, Holding, Plan, Recipe, btree_bytes};
use h5gauge_file::storage::{FindingKind, Report};
use h5gauge_file::{Dataset, Object};

/// A node of a version 1 B-tree that is filled in order splits nine to one.
const USUAL_IN_A_NODE: u64 = 57;
/// The newer indexes take about this much for each chunk, and this much at least.
const NEWER_ENTRY_BYTES: u64 = 16;
const LEAST_NEWER_BYTES: u64 = 300;

pub(super) fn storage_of(source: &Source) -> Result<Report> {
    storage::scan(&Origin::Path(source.path.clone()), "", None, None)
}

pub(super) fn of(source: &Source, plan: &Plan, budget: &Budget) -> Result<Written> {
    let report = storage_of(source)?;
    let keeps_pages = source.description.container.page_bytes.is_some()
        && !plan.drops_pages
        && !plan.allocates_late();
    let dead_bytes = match keeps_pages {
        true => report
            .findings
            .iter()
            .find(|it| it.finding == FindingKind::DeadSpace)
            .map_or(0, |it| it.bytes),
        false => report.space.free_space + report.space.unreferenced,
    };
    let mut forecast =
        Written { file_bytes: report.file_bytes - dead_bytes, holdings: HashMap::new() };
    for (object, dataset) in source.description.datasets() {
        let before = source.holding(object.address);
        let after = holding(source, (object, dataset), plan, Effort::Estimate, budget)?;
        let grown = forecast
            .file_bytes
            .saturating_add(after.stored_bytes)
            .saturating_add(after.index_bytes);
        forecast.file_bytes = grown.saturating_sub(before.stored_bytes + before.index_bytes);
        forecast.holdings.insert(object.address, after);
    }
    Ok(forecast)
}

/// What the copy would store of a dataset.
pub(super) fn holding(
    source: &Source,
    (object, dataset): (&Object, &Dataset),
    plan: &Plan,
    effort: Effort,
    budget: &Budget,
) -> Result<Holding> {
    let mut after = match plan.changes.get(&object.address) {
        Some(change) => changed(source, (object, dataset), change, effort, budget)?,
        None => source.holding(object.address).clone(),
    };
    if plan.newer_indexes || plan.indexes_first || plan.changes.contains_key(&object.address) {
        let is_newer =
            plan.newer_indexes || object.header.layout_version > Some(3) && !plan.indexes_first;
        after.index_bytes = match plan.chunks_of(object, dataset) {
            Some(shape) if !is_newer => btree_bytes(after.chunks, shape.len(), USUAL_IN_A_NODE),
            Some(_) if after.chunks > 0 => {
                after.chunks.saturating_mul(NEWER_ENTRY_BYTES).max(LEAST_NEWER_BYTES)
            }
            _ => 0,
        };
    }
    Ok(after)
}

fn changed(
    source: &Source,
    (object, dataset): (&Object, &Dataset),
    change: &Change,
    effort: Effort,
    budget: &Budget,
) -> Result<Holding> {
    let before = source.holding(object.address);
    let shape = change.chunks.clone().unwrap_or_else(|| dataset.whole_shape());
    let chunks = dataset.chunks_at_most(before, &shape);
    let plain_bytes = dataset.stored_bytes_of(&shape).saturating_mul(chunks);

    let recipe = change.recipe.clone().or_else(|| Recipe::of(&dataset.creation.filters));
    let stored_bytes = match recipe {
        Some(recipe) if recipe.0.is_empty() => plain_bytes,
        Some(recipe) if !dataset.datatype.is_indirect() => {
            let filters = [recipe.filters(dataset.datatype.bytes)];
            source.try_filters((object.address, &shape), &filters, effort, budget)?.each[0]
                .stored_bytes
        }
        // What cannot be tried is taken to shrink as it does now.
        _ => {
            (plain_bytes as f64 * before.stored_bytes as f64
                / dataset.decoded_bytes(before).max(1) as f64) as u64
        }
    };
    Ok(Holding { stored_bytes, chunks, ..Holding::default() })
}
