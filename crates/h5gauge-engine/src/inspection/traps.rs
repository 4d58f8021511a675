//! The usual patterns that go wrong on a file's datasets. Like datasets are judged once.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use h5gauge_core::Origin;
use h5gauge_core::reads::Target;
use h5gauge_file::check::{Examined, Finding, Policy, Report, Severity, reader_names};
use h5gauge_file::{Creation, Name};
use h5gauge_model::advice::{Trap, find_traps};
use h5gauge_model::quote::{shell, shell_path};
use h5gauge_model::text::{count, counted, rounded};
use h5gauge_model::{CacheOverrides, Dataset, Geometry, Reader};

/// Past this many, a worker forgets the layouts that it has judged.
const REMEMBERED: usize = 100_000;

/// All that a dataset's traps depend on, save for which of its chunks are the missing ones.
#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    shape: Vec<u64>,
    chunks: Vec<u64>,
    element_bytes: u64,
    filtered: bool,
    unfiltered_edges: bool,
    stored_chunks: u64,
    readers: Vec<&'static str>,
}

#[derive(Default)]
pub(crate) struct Traps(HashMap<Likeness, Vec<Trap>>);

/// The model's name for a reader's cache.
fn cache_of(reader: &str) -> Option<Reader> {
    if reader == "h5py" { Some(Reader::Hdf5V20) } else { reader.parse().ok() }
}

impl Traps {
    pub(super) fn add_to(
        &mut self,
        report: &mut Report,
        file: &OsStr,
        examined: &Examined,
        policy: &Policy,
    ) -> Result<()> {
        let is_judged = |it: &Reader| report.readers.keys().any(|name| cache_of(name) == Some(*it));
        let readers: Vec<_> = Reader::KNOWN.iter().copied().filter(is_judged).collect();
        let mut unmodelled = Vec::new();
        for (object, dataset, storage) in examined.datasets().filter(|it| it.2.chunk_count > 0) {
            let Creation { chunks: Some(chunks), filters, unfiltered_edges, .. } =
                &dataset.creation
            else {
                continue;
            };
            let shape = dataset.space.shape();
            let geometry = Geometry::new(shape, chunks, storage.element_bytes).ok();
            let Some(geometry) = geometry.filter(|_| !dataset.datatype.uses_heap()) else {
                // A dataset in one small chunk has no trap, whatever it holds.
                unmodelled.extend((storage.chunk_count > 1).then_some(&object.path));
                continue;
            };
            let layout = Likeness {
                shape: shape.into(),
                chunks: chunks.clone(),
                element_bytes: storage.element_bytes,
                filtered: !filters.is_empty(),
                unfiltered_edges: *unfiltered_edges,
                stored_chunks: storage.chunk_count,
                readers: readers.iter().map(|reader| reader.name()).collect(),
            };
            let open =
                || Target::open(&Origin::Path(file.into()), OsStr::from_bytes(&object.path.0));
            let traps = self.of(layout, geometry, &readers, || Ok(open()?.model))?;
            let minded = traps.iter().filter(|trap| policy.minds(&trap.pattern, shape.len()));
            for alike in Vec::from_iter(minded).chunk_by(|a, b| a.pattern == b.pattern) {
                let finding = finding(alike, report, file, &object.path);
                report.findings.extend(finding);
            }
        }
        report.skipped.extend(unmodelled.first().map(|first| {
            format!(
                "Traps were not sought in {} of variable-length type or vast extent, such as {first}.",
                counted(unmodelled.len() as u64, "dataset")
            )
        }));
        Ok(())
    }

    /// `as_stored` lists the dataset's chunks, which is needed only if some are missing.
    fn of(
        &mut self,
        layout: Likeness,
        geometry: Geometry,
        readers: &[Reader],
        as_stored: impl FnOnce() -> Result<Dataset>,
    ) -> Result<&[Trap]> {
        if self.0.len() >= REMEMBERED {
            self.0.clear();
        }
        let unjudged = match self.0.entry(layout) {
            Entry::Occupied(judged) => return Ok(judged.into_mut()),
            Entry::Vacant(unjudged) => unjudged,
        };
        let Likeness { filtered, unfiltered_edges, stored_chunks, .. } = *unjudged.key();
        let dataset = if stored_chunks < geometry.chunk_count() {
            as_stored()?
        } else {
            Dataset { unfiltered_edges, ..Dataset::imagined(geometry, filtered) }
        };
        Ok(unjudged.insert(find_traps(&dataset, readers, CacheOverrides::default())?))
    }
}

/// One finding for a pattern, with the figures of the readers that fare worst.
fn finding(traps: &[&Trap], report: &Report, file: &OsStr, dataset: &Name) -> Option<Finding> {
    let worst = traps.iter().max_by(|a, b| a.slowdown.total_cmp(&b.slowdown))?;
    let readers_of = |traps: &[&Trap]| {
        let falls_in = |reader| traps.iter().any(|trap| trap.readers.contains(&reader));
        Vec::from_iter(
            report.readers.keys().filter(|it| cache_of(it).is_some_and(falls_in)).cloned(),
        )
    };
    let message = format!(
        "Reading it by {} is {} times dearer than it need be in {}: {} where {} would do.",
        worst.pattern,
        rounded(worst.slowdown),
        reader_names(&readers_of(&[worst])),
        counted(worst.raw_reads, "read"),
        count(worst.fewest_reads)
    );
    let remedy = format!(
        "If it is read that way, ask for the best fix.\nh5gauge advise {} {} --pattern {} --reader {}",
        shell_path(file.as_bytes()),
        shell(&dataset.0),
        worst.pattern,
        worst.readers.last()?.name()
    );
    Some(Finding {
        object: Some(dataset.to_string()),
        readers: readers_of(traps),
        slowdown: Some(worst.slowdown),
        ..Finding::new("trap", Severity::Warning, message, remedy)
    })
}
