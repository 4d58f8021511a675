//! One run of a workload, on a file opened afresh.

use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use h5gauge_file::storage::Extent;
use h5gauge_model::{
    CacheSettings, Config, Counts, Flow, Layout, Prediction, Reader, Reopen, Selection, Step,
    Workload, limits, text,
};

use super::Target;
use crate::blame;
use crate::ffi::{Dataset, Reading, decodes_counted};
use crate::progress;
use crate::source::{Log, Purpose};

#[derive(Clone, Copy, Debug)]
pub struct RawRequest {
    pub extent: Extent,
    /// The index of the chunk that the request lies in, and its offset within the chunk.
    pub within: Option<(u64, u64)>,
    /// It is a stored chunk exactly.
    pub whole: bool,
}

/// One selection, and what it made the library do.
pub struct Observed<'a> {
    pub selection: &'a Selection,
    pub data: &'a [u8],
    pub raw: &'a [RawRequest],
    pub metadata: &'a [Extent],
    /// Counted only in a fixture's counting twin.
    pub decodes: u64,
}

pub struct Measured {
    pub counts: Counts,
    /// As the library reports them.
    pub cache: CacheSettings,
    /// The metadata reads that opened the file and the dataset the first time.
    pub opening: Vec<Extent>,
}

/// Why reads can be predicted and not measured. A study asks for a prediction in its own way.
#[derive(Debug)]
pub(crate) struct OnlyPredictable(pub(crate) String);

impl std::fmt::Display for OnlyPredictable {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}. Use --predict, which reads no data", self.0)
    }
}

impl Target {
    /// Whether the linked library makes the same reads here as a library under `config` would.
    pub fn linked_library_stands_in(config: &Config, prediction: &Prediction) -> bool {
        config.rules == Reader::LINKED.rules() || !prediction.depends_on_release
    }

    fn decoded_at_once(&self) -> u64 {
        if self.model.layout == Layout::Chunked { self.model.geometry.chunk_bytes() } else { 0 }
    }

    pub fn measure(
        &self,
        workload: &dyn Workload,
        cache: &CacheSettings,
        observe: &mut dyn FnMut(&Observed<'_>) -> Result<()>,
    ) -> Result<Measured> {
        if let Some(filter) = self.missing_filter() {
            bail!(OnlyPredictable(format!(
                "the filter {filter} is not built into h5gauge, so reads cannot be measured"
            )));
        }
        let log = Rc::<Log>::default();
        let open = || self.origin.open_watched(vec![log.clone()]);
        let mut opened = open()?;
        let dataset = Dataset::open(&opened.file, &self.path.0, cache)?;
        let (mut raw, mut metadata, mut reading) = (Vec::new(), Vec::new(), Reading::default());
        self.sort_reads(&log, &mut raw, &mut metadata);
        let is_chunked = self.model.layout == Layout::Chunked;
        let mut measured = Measured {
            counts: Counts::default(),
            cache: if is_chunked { dataset.cache_in_force()? } else { *cache },
            opening: metadata.clone(),
        };

        let mut dataset = Some(dataset);
        workload.replay(&mut |step| {
            let (Step::Read(selection) | Step::Inherited(selection)) = step else {
                dataset = None;
                if !matches!(step, Step::Reopen(Reopen::Dataset)) {
                    opened = open()?;
                }
                return Ok(Flow::Continue);
            };
            let bytes = selection.elements().saturating_mul(self.model.geometry.element_bytes());
            ensure!(
                bytes <= limits::SELECTION_BYTES,
                OnlyPredictable(format!(
                    "one selection is {}, and at most {} is read into memory",
                    text::bytes(bytes),
                    text::bytes(limits::SELECTION_BYTES)
                ))
            );
            let dataset = match &mut dataset {
                Some(dataset) => dataset,
                closed => closed.insert(Dataset::open(&opened.file, &self.path.0, cache)?),
            };
            let decodes_before = decodes_counted();
            let at_a_stretch = bytes.saturating_add(self.decoded_at_once());
            let data = progress::handling(at_a_stretch, || dataset.read(selection, &mut reading));
            let data = data.map_err(|error| {
                let error = error.context(format!("reading [{selection}] fails"));
                blame::for_reading(&opened.medium, Some(&self.path), error)
            })?;
            self.sort_reads(&log, &mut raw, &mut metadata);
            if matches!(step, Step::Read(_)) {
                self.count(bytes, &raw, &mut measured.counts);
                let decodes = decodes_counted() - decodes_before;
                observe(&Observed {
                    selection,
                    data: data.bytes(),
                    raw: &raw,
                    metadata: &metadata,
                    decodes,
                })?;
            }
            Ok(Flow::Continue)
        })?;
        Ok(measured)
    }

    /// Empties the driver's log into the two lists.
    fn sort_reads(&self, log: &Log, raw: &mut Vec<RawRequest>, metadata: &mut Vec<Extent>) {
        raw.clear();
        metadata.clear();
        log.drain(|purpose, extent| {
            if purpose != Purpose::RawData {
                return metadata.push(extent);
            }
            let before =
                &self.pieces[..self.pieces.partition_point(|piece| piece.offset <= extent.offset)];
            let piece = before.last().filter(|piece| {
                extent.offset + extent.bytes <= piece.offset.saturating_add(piece.bytes)
            });
            raw.push(RawRequest {
                extent,
                within: piece.map(|piece| (piece.index, extent.offset - piece.offset)),
                whole: self.model.layout == Layout::Chunked
                    && piece.is_some_and(|piece| piece.bytes == extent.bytes),
            });
        });
    }

    fn count(&self, selected_bytes: u64, raw: &[RawRequest], counts: &mut Counts) {
        counts.add_selection(selected_bytes);
        for request in raw {
            match request.within.filter(|_| request.whole) {
                Some((index, _)) if self.model.decodes(index) => {
                    counts.add_chunk(request.extent.bytes, self.model.geometry.chunk_bytes())
                }
                Some(_) => counts.add_chunk(request.extent.bytes, 0),
                None => counts.add_requests(1, request.extent.bytes),
            }
        }
    }
}
