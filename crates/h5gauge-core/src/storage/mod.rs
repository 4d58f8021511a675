//! Accounts for every byte of a file. `docs/storage.md` says how each part is measured.

mod dataset;
mod heap;
mod heap_values;
mod netcdf;
mod pages;
mod unlisted;

use std::cell::Cell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use h5gauge_file::Writer;
use h5gauge_file::rewrite::Command;
use h5gauge_file::storage::{
    ByteMap, ChunkRecord, DatasetStorage, FindingKind, Growing, Report, Rewrites, Space, Structure,
};
use h5gauge_model::{Evidence, text, url};

use self::heap::Collections;
use self::pages::UsedPages;
use self::unlisted::Unlisted;
use crate::ffi::{Dataset, FileSizes, Kind};
use crate::open::Opened;
use crate::source::{Purpose, Watcher};
use crate::walk::{find_dataset, walk};
use crate::{Origin, blame};

/// Receives each chunk of the reported datasets, in their order.
pub type ChunkSink<'a> = &'a mut dyn FnMut(ChunkRecord) -> Result<()>;

/// What a walk of the file has added up so far.
struct Tally<'a> {
    opened: &'a Opened,
    nodes_read: &'a BTreeBytes,
    sizes: FileSizes,
    space: Space,
    map: ByteMap,
    pages: Option<UsedPages>,
    datasets: Vec<DatasetStorage>,
    structure: Structure,
    growing: Growing,
    rewrites: Rewrites,
    dimensions: netcdf::Dimensions,
    unlisted: Unlisted,
    warnings: Vec<String>,
}

impl Tally<'_> {
    fn add_raw_data(&mut self, offset: u64, bytes: u64) {
        self.map.add_raw_data(offset, bytes);
        self.use_pages(offset, bytes);
    }

    /// Pages count from the end of the user block.
    fn use_pages(&mut self, offset: u64, bytes: u64) {
        if let Some(pages) = &mut self.pages {
            pages.add(offset.saturating_sub(self.sizes.user_block), bytes);
        }
    }
}

/// The bytes of version 1 B-trees that the library has read.
#[derive(Default)]
struct BTreeBytes(Cell<u64>);

impl Watcher for BTreeBytes {
    fn saw(&self, purpose: Purpose, _: u64, bytes: &[u8]) {
        if purpose == Purpose::BTree {
            self.0.update(|total| total + bytes.len() as u64);
        }
    }
}

fn add(part: &mut u64, amounts: &[u64]) {
    *part = amounts.iter().fold(*part, |sum, amount| sum.saturating_add(*amount));
}

/// Reports on the file, which the report calls `name`. With `only`, it lists that dataset alone;
/// `totals` and `space` still cover the whole file.
pub fn scan(
    origin: &Origin,
    name: &str,
    only: Option<&OsStr>,
    chunks: Option<ChunkSink<'_>>,
) -> Result<Report> {
    Ok(account(origin, name, only, chunks)?.0)
}

/// As [`scan`], and with what a rewrite could do for the file.
pub(crate) fn account(
    origin: &Origin,
    name: &str,
    only: Option<&OsStr>,
    mut chunks: Option<ChunkSink<'_>>,
) -> Result<(Report, Rewrites)> {
    let (nodes_read, collections) = (Rc::<BTreeBytes>::default(), Rc::<Collections>::default());
    let opened = origin.open_watched(vec![nodes_read.clone(), collections.clone()])?;
    let medium = &opened.medium;
    let only = only.map(|name| find_dataset(&opened, name.as_bytes())?.1.identity()).transpose()?;
    let only = only.map(|identity| identity.address);
    let sizes = opened.file.sizes().map_err(|error| blame::for_reading(medium, None, error))?;
    let mut space = Space {
        object_headers: sizes.shared_messages,
        free_space: sizes.free_space,
        ..Space::default()
    };
    add(&mut space.superblock, &[sizes.user_block, sizes.superblock]);
    let mut tally = Tally {
        opened: &opened,
        nodes_read: &nodes_read,
        pages: sizes.page_bytes.map(UsedPages::new),
        sizes,
        space,
        map: ByteMap::new(medium.source.len()),
        warnings: Vec::from_iter(medium.writer.as_ref().map(Writer::warning)),
        datasets: Vec::new(),
        structure: Structure::default(),
        growing: Growing::default(),
        rewrites: Rewrites::new(match medium.writer {
            Some(_) => Err("the file is open for writing, or marked as such".into()),
            None => Ok(repack_command(origin, name)),
        }),
        dimensions: Default::default(),
        unlisted: Unlisted::default(),
    };

    let mut chosen = None;
    walk(&opened, |found| {
        tally.structure.objects += 1;
        if found.kind != Kind::Dataset {
            let sizes =
                if found.kind == Kind::Group { found.sizes } else { found.object.sizes(true)? };
            add(&mut tally.space.object_headers, &[sizes.header, sizes.dense_attributes]);
            add(&mut tally.space.groups, &[sizes.index, sizes.heap]);
            tally.rewrites.add_links(&found.path, &found.links);
            if sizes.is_old_group {
                tally.structure.add_old_group(&found.path, found.links.len(), sizes.heap);
            }
            return Ok(());
        }
        let path = found.path.to_string();
        if only == Some(found.address) {
            chosen = Some(tally.datasets.len());
        }
        let dataset = Dataset::of(found.object)?;
        tally.dimensions.note(&dataset, found.address, tally.datasets.len())?;
        let sink = chunks.as_mut().filter(|_| only.is_none_or(|only| only == found.address));
        tally.add_dataset(path, &dataset, sink.map(|sink| &mut **sink as ChunkSink<'_>))
    })?;
    std::mem::take(&mut tally.dimensions).mark_short_variables(&mut tally.datasets);
    let is_whole = heap::account(&mut tally, &collections)? && tally.unlisted.0.is_empty();
    let room = medium.source.len().saturating_sub(tally.space.total());
    tally.unlisted.extrapolate(&mut tally.datasets, &mut tally.space, room);

    let Tally { mut space, map, pages, datasets, structure, growing, rewrites, warnings, .. } =
        tally;
    let (claimed, file_bytes) = (space.total(), medium.source.len());
    space.unreferenced = file_bytes.checked_sub(claimed).ok_or_else(|| {
        let evidence = format!(
            "its parts claim {} bytes, and it has {}",
            text::count(claimed),
            text::count(file_bytes)
        );
        blame::for_reading(medium, None, blame::damage(evidence))
    })?;
    let pages = pages.as_ref().map(UsedPages::count);
    let mut report = Report::with_pages(name.into(), space, pages, datasets, map, warnings);
    structure.report(&mut report);
    if medium.writer.is_some() {
        // What nothing refers to may be data whose index has not been flushed.
        report.findings.retain(|finding| finding.dataset.is_some());
    }
    if !is_whole {
        report.evidence = Evidence::Extrapolated;
        let rests_on_remainder = [FindingKind::DeadSpace, FindingKind::PagePadding];
        report.findings.retain(|it| !rests_on_remainder.contains(&it.finding));
    }
    growing.explain(&mut report);
    rewrites.offer_in(&mut report);
    if let Some(position) = chosen {
        report.datasets = vec![report.datasets.swap_remove(position)];
        report.findings.retain(|finding| {
            finding.dataset.as_ref().is_none_or(|path| *path == report.datasets[0].path)
        });
    }
    Ok((report, rewrites))
}

fn repack_command(origin: &Origin, name: &str) -> Command {
    let on_disk = match origin {
        Origin::Path(path) => Some(path),
        Origin::Image(_) => None,
    };
    // `name` may have lost bytes that are not UTF-8, or be a study's own name for the file.
    let exact = on_disk.filter(|path| path.to_string_lossy() == name);
    let input = exact.map_or(name.as_bytes(), |path| path.as_os_str().as_bytes());
    // A download goes to the working folder.
    let on_disk = on_disk.map(|path| if url::is_url(input) { Path::new("download") } else { path });
    let is_taken = |output: &[u8]| {
        let leaf = Path::new(OsStr::from_bytes(output)).file_name().unwrap_or_default();
        on_disk.is_some_and(|path| path.with_file_name(leaf).symlink_metadata().is_ok())
    };
    Command::new(input, &is_taken)
}
