//! Opening a file and making a workload's reads.

use anyhow::{Context, Result};
use h5gauge_model::remote::{Library, Purpose, Tracer, Trail, trace_reads};
use h5gauge_model::{
    CacheOverrides, Config, Flow, Layout, Pattern, PatternText, Reader, Reopen, Selection, Step,
    Workload,
};

use super::logged::LoggedFile;
use crate::ffi::{Dataset, Reading};
use crate::reads::Target;
use crate::source::Allowance;
use crate::{blame, progress};

/// What h5py's wheel carries.
const USUAL_READER: Reader = Reader::Hdf5V20;
/// A real read takes about as long as this many steps of a trail, and a step for so many bytes.
const STEPS_PER_CALL: u64 = 32;
const BYTES_PER_STEP: u64 = 32;

/// No data is read, unless the reads depend on it or the model does not know them.
pub fn reading(
    target: &Target,
    pattern: &PatternText,
    reader: Option<Reader>,
    overrides: CacheOverrides,
) -> Result<Trail> {
    let geometry = &target.model.geometry;
    let config = &reader.unwrap_or(USUAL_READER).config(geometry.chunk_bytes(), overrides);
    let workload = &Pattern::new(pattern, geometry.shape())?;
    let (logged, mut tracer) = LoggedFile::start(target.origin())?;
    let dataset = open_dataset(&logged, target, config, &mut tracer)?;
    let allowance = Allowance::from_now();
    let mut open =
        Open { target, config, dataset: Some(dataset), logged, room: Vec::new(), allowance };
    let model = &target.model;
    let room = config.cache.capacity(model.geometry.chunk_bytes());
    let takes_whole_chunks = model.layout == Layout::Chunked && (room > 0 || model.filtered);
    let is_slab = |selection: &Selection| matches!(selection, Selection::Slab(_));
    let is_modelled = takes_whole_chunks || workload.sample(64)?.iter().all(is_slab);
    if is_modelled && !target.datatype.uses_heap() {
        trace_reads(model, workload, config, &mut open, &mut tracer)?;
    } else {
        open.read_for_real(workload, &mut tracer)?;
    }
    Ok(tracer.finish())
}

fn open_dataset(
    logged: &LoggedFile,
    target: &Target,
    config: &Config,
    tracer: &mut Tracer,
) -> Result<Dataset> {
    let dataset = Dataset::open(&logged.opened.file, &target.path().0, &config.cache);
    logged.report(Purpose::Metadata, tracer);
    dataset.map_err(|error| blame::for_reading(&logged.opened.medium, Some(target.path()), error))
}

struct Open<'a> {
    target: &'a Target,
    config: &'a Config,
    /// `None` only while it is reopened, since two handles would share their cache.
    dataset: Option<Dataset>,
    logged: LoggedFile,
    room: Vec<u8>,
    /// What a URL has fetched counts as work, so that dear reads of one are extrapolated.
    allowance: Allowance,
}

impl Open<'_> {
    fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        blame::for_reading(&self.logged.opened.medium, Some(self.target.path()), error)
    }

    fn read_for_real(&mut self, workload: &dyn Workload, tracer: &mut Tracer) -> Result<()> {
        let (geometry, mut reading) = (&self.target.model.geometry, Reading::default());
        let (mut done, total) = (0_u64, workload.selections());
        workload.replay(&mut |step| {
            let selection = match step {
                Step::Read(selection) | Step::Inherited(selection) => selection,
                Step::Reopen(what) => return self.reopen(what, tracer).map(|()| Flow::Continue),
                Step::NewProcess => {
                    return self.reopen(Reopen::File, tracer).map(|()| Flow::Continue);
                }
            };
            let dataset = self.dataset.as_ref().context("the dataset is closed")?;
            let bytes = selection.elements().saturating_mul(geometry.element_bytes());
            self.allowance.check_room_for(bytes)?;
            let read = || dataset.read(selection, &mut reading).map(drop);
            progress::handling(bytes.saturating_add(geometry.chunk_bytes()), read)
                .with_context(|| format!("reading [{selection}] fails"))
                .map_err(|error| self.blame(error))?;
            self.logged.report(Purpose::Data, tracer);
            tracer.spend(STEPS_PER_CALL + bytes / BYTES_PER_STEP);
            tracer.spend_share(self.allowance.share_taken());
            done += 1;
            Ok(tracer.reach(done as f64 / total as f64))
        })
    }
}

impl Library for Open<'_> {
    fn locate(&mut self, origin: &[u64], tracer: &mut Tracer) -> Result<Option<(u64, u64)>> {
        let dataset = self.dataset.as_ref().context("the dataset is closed")?;
        if self.target.model.layout != Layout::Chunked {
            return Ok(dataset.offset().map(|offset| (offset, dataset.stored_bytes())));
        }
        let place = dataset.look_up_chunk(origin, &mut self.room).map_err(|it| self.blame(it))?;
        self.logged.report(Purpose::Metadata, tracer);
        tracer.spend_share(self.allowance.share_taken());
        Ok(place)
    }

    fn reopen(&mut self, what: Reopen, tracer: &mut Tracer) -> Result<()> {
        self.dataset = None;
        if what == Reopen::File {
            self.logged = LoggedFile::reopen(self.target.origin(), tracer)?;
        }
        self.dataset = Some(open_dataset(&self.logged, self.target, self.config, tracer)?);
        Ok(())
    }
}
