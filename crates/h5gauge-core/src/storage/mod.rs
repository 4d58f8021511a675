//! Accounts for every byte of a file. `docs/storage.md` says how each part is measured.

mod dataset;
mod heap;
mod netcdf;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, bail};
use h5gauge_study::ByteMap;
use h5gauge_study::reads::ChunkRecord;
use h5gauge_study::storage::{DatasetStorage, Report, Space};

use crate::Origin;
use crate::ffi::{Dataset, File, FileSizes, Filter, Kind};
use crate::open::DAMAGED;
use crate::walk::{find_dataset, walk};

/// Receives each chunk of the reported datasets, in their order.
pub type ChunkSink<'a> = &'a mut dyn FnMut(ChunkRecord) -> Result<()>;

/// What a walk of the file has added up so far.
struct Tally<'a> {
    file: &'a File,
    sizes: FileSizes,
    space: Space,
    map: ByteMap,
    datasets: Vec<DatasetStorage>,
    objects: u64,
    dimensions: netcdf::Dimensions,
}

fn add(part: &mut u64, amounts: &[u64]) {
    *part = amounts.iter().fold(*part, |sum, amount| sum.saturating_add(*amount));
}

pub(crate) fn filter_name(filter: &Filter) -> String {
    match h5gauge_study::storage::filter_name(filter.id) {
        Some(name) => name.into(),
        None if filter.name.is_empty() || filter.name.starts_with("Unknown library filter") => {
            format!("filter {}", filter.id)
        }
        None => filter.name.clone(),
    }
}

/// Reports on the file, which the report calls `name`. With `only`, it lists that dataset alone;
/// `totals` and `space` still cover the whole file.
pub fn scan(
    origin: &Origin,
    name: &str,
    only: Option<&OsStr>,
    mut chunks: Option<ChunkSink<'_>>,
) -> Result<Report> {
    let file = origin.open()?;
    let only = only
        .map(|name| find_dataset(&file, name.as_bytes())?.1.identity())
        .transpose()?
        .map(|identity| identity.1);
    let sizes = file.sizes().context(DAMAGED)?;
    let mut space = Space {
        object_headers: sizes.shared_messages,
        free_space: sizes.free_space,
        ..Space::default()
    };
    add(&mut space.superblock, &[sizes.user_block, sizes.superblock]);
    let map = ByteMap::new(file.tap.len());
    let mut tally = Tally {
        file: &file,
        sizes,
        space,
        map,
        datasets: Vec::new(),
        objects: 0,
        dimensions: Default::default(),
    };

    let mut chosen = None;
    walk(&file, |found| {
        tally.objects += 1;
        if found.kind != Kind::Dataset {
            let sizes =
                if found.kind == Kind::Group { found.sizes } else { found.object.sizes(true)? };
            add(&mut tally.space.object_headers, &[sizes.header, sizes.dense_attributes]);
            add(&mut tally.space.groups, &[sizes.index, sizes.heap]);
            return Ok(());
        }
        let path = found.name();
        if only == Some(found.address) {
            chosen = Some(tally.datasets.len());
        }
        let dataset = Dataset::of(found.object)?;
        tally.dimensions.note(&dataset, found.address, tally.datasets.len())?;
        let sink = chunks.as_mut().filter(|_| only.is_none_or(|only| only == found.address));
        tally.add_dataset(path, &dataset, sink.map(|sink| &mut **sink as ChunkSink<'_>))
    })?;
    std::mem::take(&mut tally.dimensions).mark_short_variables(&mut tally.datasets);
    let warnings = heap::account(&mut tally)?;

    let Tally { mut space, map, datasets, .. } = tally;
    let Some(unreferenced) = file.tap.len().checked_sub(space.total()) else {
        bail!(
            "it is damaged: its parts claim {} bytes, and it has {}. Restore it from a copy",
            space.total(),
            file.tap.len()
        );
    };
    space.unreferenced = unreferenced;
    let mut report = Report::new(name.into(), space, datasets, map, warnings);
    if let Some(position) = chosen {
        report.datasets = vec![report.datasets.swap_remove(position)];
        report.findings.retain(|finding| {
            finding.dataset.as_ref().is_none_or(|path| *path == report.datasets[0].path)
        });
    }
    Ok(report)
}
