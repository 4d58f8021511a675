//! `repack`: an order becomes a plan, which the core carries out or whose outcome is forecast.

mod advised;
mod caveats;
mod cloud;
mod draft;
mod forecast;
mod order;
mod plan;
mod report;

use anyhow::Result;
pub use cloud::{Cloud, Compared};
use h5gauge_core::repack::{self, Budget, Output, Source};
use h5gauge_core::{Origin, check};
use h5gauge_file::Dataset;
use h5gauge_file::rewrite::{Change, Holding, Recipe};
use h5gauge_model::{Evidence, Layout};
pub use order::{FilterChoice, Order, Profile};
pub use report::{FileSize, Fixed, RepackReport, RepackedDataset, Rule, Stored};

use self::draft::Draft;
use crate::answer::Progress;

pub(crate) fn repack(order: &Order, progress: Progress<'_>) -> Result<RepackReport> {
    let mut source = Source::open(order.source.as_ref())?;
    let output = Output { path: order.output.clone().into(), force: order.force };
    let budget = Budget::new(order.max_memory, order.jobs)?;
    output.check_is_not_linked(&source)?;
    output.check(&source)?;
    caveats::refuse_what_cannot_be_kept(&source)?;
    source.add_unlinked(&budget)?;
    let mut draft = plan::draw_up(order, &source, &budget)?;
    let mut cloud =
        (order.profile == Some(Profile::Cloud)).then(|| Cloud::before(order, &source, &draft.plan));
    let fixed = order.profile.map(|it| fixed(it, &source, &draft, cloud.as_ref())).transpose()?;

    let (file_bytes, holdings, evidence) = if order.dry_run {
        let forecast = forecast::of(&source, &draft.plan, &budget)?;
        (forecast.file_bytes + draft.padding_bytes, forecast.holdings, Evidence::Extrapolated)
    } else {
        let written = repack::repack(&source, &draft.plan, &output, &budget, progress)?;
        cloud.iter_mut().for_each(|cloud| cloud.add_copy(&output.path));
        (written.file_bytes, written.holdings, Evidence::Measured)
    };

    let mut warnings = caveats::warnings(&source, &output, &draft);
    warnings.extend(cloud.iter().flat_map(Cloud::warnings));
    let datasets = source.description.datasets().map(|(object, dataset)| {
        let (address, change) = (object.address, draft.plan.changes.get(&object.address));
        let after = stored(dataset, change, &holdings[&address]);
        RepackedDataset {
            path: object.path.to_string(),
            changed: change.is_some(),
            before: stored(dataset, None, source.holding(address)),
            after: if change.is_some() { Stored { evidence, ..after } } else { after },
            gain: draft.gains.remove(&address),
            left_because: draft.left.remove(&address),
        }
    });
    let datasets = datasets.collect();
    let groups =
        draft.plan.indexed_groups.iter().map(|at| Ok(source.object(*at)?.path.to_string()));
    Ok(RepackReport {
        file: order.source.to_string_lossy().into(),
        output: order.output.to_string_lossy().into(),
        verified: !order.dry_run,
        before: FileSize {
            file_bytes: source.description.container.bytes,
            evidence: Evidence::Measured,
        },
        after: FileSize { file_bytes, evidence },
        indexed_groups: groups.collect::<Result<_>>()?,
        fixed,
        cloud,
        warnings,
        datasets,
    })
}

fn fixed(
    profile: Profile,
    source: &Source,
    draft: &Draft,
    cloud: Option<&Cloud>,
) -> Result<Vec<Fixed>> {
    let of_file = match profile {
        Profile::Cloud => {
            cloud.is_some_and(|it| it.was_scattered).then_some(Rule::ScatteredMetadata)
        }
        Profile::Cmip7 => check::packing(&Origin::Path(source.path.clone()), &source.description)?
            .has_late_index()
            .then_some(Rule::Cmip7Metadata),
    };
    let mut fixed = Vec::from_iter(of_file.map(|finding| Fixed { finding, datasets: Vec::new() }));
    for (finding, addresses) in &draft.mended {
        let datasets = source.description.datasets().filter(|it| addresses.contains(&it.0.address));
        let datasets = datasets.map(|(object, _)| object.path.to_string()).collect();
        fixed.push(Fixed { finding: *finding, datasets });
    }
    Ok(fixed)
}

fn stored(dataset: &Dataset, change: Option<&Change>, holding: &Holding) -> Stored {
    let creation = &dataset.creation;
    let (layout, chunk_shape) = match change.map(|change| change.chunks.clone()) {
        None => (creation.layout, creation.chunks.clone()),
        Some(None) => (Layout::Contiguous, None),
        Some(chunks) => (Layout::Chunked, chunks),
    };
    let recipe = change.and_then(|change| change.recipe.as_ref());
    Stored {
        layout,
        chunk_shape,
        filter: recipe.map_or_else(|| Recipe::words_for(&creation.filters), Recipe::to_string),
        stored_bytes: holding.stored_bytes,
        index_bytes: holding.index_bytes,
        evidence: Evidence::Measured,
    }
}
