//! Fixes, best first, each with its gain and its price.

use h5gauge_engine::{Change, Fix, Language};
use h5gauge_model::CacheSettings;
use h5gauge_model::advice::{Blocks, GROWTH, Rewrite, SHORT_LIST, Slowdown};
use h5gauge_model::remote::Network;
use h5gauge_model::text::{self, about, bytes, counted, duration};
use h5gauge_report::Block;

use super::capitalised;
use super::remote::network;

pub(super) fn cache(cache: &CacheSettings) -> String {
    match cache.nbytes {
        0 => "turn the cache off".into(),
        _ => format!(
            "set the cache to {} with {}",
            bytes(cache.nbytes),
            counted(cache.nslots, "slot")
        ),
    }
}

fn blocks(Blocks { block_shape, calls, .. }: &Blocks) -> String {
    match calls {
        1 => format!("read all {} values in one call", text::shape(block_shape)),
        _ => format!("read {} of {}", counted(*calls, "block"), text::shape(block_shape)),
    }
}

fn action(fix: &Fix) -> String {
    let words = match &fix.change {
        Change::Batch(it) | Change::Loop(it) if fix.language == Some(Language::Dask) => {
            format!("let each of dask's tasks read {}", text::shape(&it.block_shape))
        }
        Change::KeepOpen { .. } if fix.language.is_none() => "open each file once".into(),
        Change::Cache { cache: settings } => cache(settings),
        Change::KeepOpen { cache: None } => "keep the dataset open".into(),
        Change::KeepOpen { cache: Some(it) } => format!("keep the dataset open, and {}", cache(it)),
        Change::OpenLess => "open only the datasets that are read".into(),
        Change::ReadSpan { .. } => "read the whole span, and pick from it in memory".into(),
        Change::SplitList => format!("read the list {SHORT_LIST} indices at a time"),
        Change::Batch(it) | Change::Loop(it) => blocks(it),
        Change::Rechunk(it) => format!("store it in chunks of {}", text::shape(&it.chunk_shape)),
        Change::Csc { matrix } => format!("store {matrix} by columns (CSC)"),
        Change::Csr { matrix } => format!("store {matrix} by rows (CSR)"),
        Change::RemoteCache(settings) => format!("open it with fsspec's cache set to {settings}"),
        Change::GatherMetadata => "serve a copy that has its metadata together".into(),
        Change::IndexGroup { group, links } => {
            format!("give the {} of the group {group} an index", counted(*links, "name"))
        }
    };
    capitalised(words)
}

pub(super) fn headline(fix: &Fix) -> String {
    format!("{}: about {} times as fast", action(fix), about(fix.gain))
}

/// For a program, whose run may be mostly something else.
pub(super) fn saving(fix: &Fix) -> String {
    format!("{}, to save about {}{}", action(fix), duration(fix.seconds_saved), setting(fix))
}

/// Where a saving holds, if that is not the run that was recorded.
fn setting(fix: &Fix) -> String {
    match fix.change {
        Change::RemoteCache(_) | Change::GatherMetadata => {
            format!(" at {}", network(&Network::default()))
        }
        _ => String::new(),
    }
}

pub(super) fn slower_reads(worse: &[Slowdown]) -> String {
    let each = worse.iter().map(|it| format!("{} {} times", it.pattern, about(it.times)));
    match worse {
        [] => "No usual read gets slower.".into(),
        _ => format!("Other reads get slower: {}.", text::joined(each, ", ")),
    }
}

fn rewrite(rewrite: &Rewrite) -> String {
    let size = match rewrite.growth {
        growth if growth > GROWTH => format!("becomes {} times as large", about(growth)),
        growth if (growth - 1.0).abs() < 0.05 => "keeps its size".into(),
        growth => format!("comes to {:.0}% of its size", 100.0 * growth),
    };
    let basis = match rewrite.compression_sampled {
        Some(true) => " (from a sample)",
        Some(false) => ", if it compresses as well as now",
        None => "",
    };
    let others = slower_reads(&rewrite.worse);
    format!(
        "Rewriting takes about {}, and the dataset {size}{basis}. {others}",
        duration(rewrite.rewrite_seconds)
    )
}

fn price(fix: &Fix) -> Option<String> {
    let memory = format!("{} of memory in each worker", bytes(fix.memory_bytes));
    Some(match &fix.change {
        Change::Cache { .. } | Change::KeepOpen { .. } if fix.memory_bytes == 0 => return None,
        Change::Cache { .. } | Change::KeepOpen { .. } => {
            format!("It takes {memory}, for each dataset that is open with it.")
        }
        Change::SplitList => return None,
        Change::OpenLess => {
            "netCDF opens every variable with the file. h5py opens only what is named, \
                             and gives values as stored, unscaled and unmasked."
                .into()
        }
        Change::ReadSpan { .. } => format!("It takes {memory}. `picks` is your list."),
        Change::Batch(_) | Change::Loop(_) if fix.language == Some(Language::Dask) => {
            format!("It takes {memory}.")
        }
        Change::Batch(it) | Change::Loop(it) if it.calls == 1 => {
            format!("It takes {memory}. Do it once in each, and make your reads from there.")
        }
        Change::Batch(_) | Change::Loop(_) => {
            format!(
                "It takes {memory}. Make your reads from each block in turn, if their order is free."
            )
        }
        Change::Rechunk(it) if matches!(fix.language, Some(Language::Xarray | Language::Dask)) => {
            let dask =
                "dask makes a task of each stored chunk, so give open_mfdataset larger `chunks`.";
            format!("{} {dask}", rewrite(it))
        }
        Change::Rechunk(it) => rewrite(it),
        Change::Csc { .. } | Change::Csr { .. } => {
            "anndata loads the whole matrix for each such read. \
             Converting needs it in memory twice, and makes reads along the other axis as slow."
                .into()
        }
        Change::RemoteCache(_) => {
            format!("It takes {memory}. `fs` is your fsspec or s3fs file system.")
        }
        Change::GatherMetadata => {
            "That is with the settings that `h5gauge remote` gives for the copy.".into()
        }
        Change::IndexGroup { .. } => {
            "Each look-up reads all the names now. The copy needs HDF5 1.8 or later.".into()
        }
    })
}

pub(super) fn listed(fixes: &[Fix]) -> Vec<Block> {
    let finding = |(nth, fix): (usize, &Fix)| {
        let scope = fix.datasets.split_first().map(|(first, others)| match others.len() {
            0 => format!(" on {}", text::shortened(&first.dataset, 40)),
            more => format!(
                " on {} and {}",
                text::shortened(&first.dataset, 40),
                counted(more as u64, "more dataset")
            ),
        });
        let saving = format!(
            "It saves about {}{} ({}).",
            duration(fix.seconds_saved),
            scope.unwrap_or_else(|| setting(fix)),
            fix.evidence.name()
        );
        let withheld =
            fix.withheld.as_ref().map(|reason| format!("No code is given, since {reason}."));
        Block::Finding {
            title: format!("{}. {}", nth + 1, headline(fix)),
            lines: vec![text::joined(
                [Some(saving), price(fix), withheld].into_iter().flatten(),
                " ",
            )],
            code: fix.code.clone(),
        }
    };
    let heading = (!fixes.is_empty()).then(|| Block::Heading("Fixes, best first".into()));
    heading.into_iter().chain(fixes.iter().enumerate().map(finding)).collect()
}
