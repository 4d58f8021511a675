//! A file that is open as h5py opens a file-like object, and the log of its reads.

use std::rc::Rc;

use anyhow::Result;
use h5gauge_model::remote::{Purpose, Read, Tracer};

use super::page_buffer;
use crate::ffi::{Merging, Object};
use crate::open::Opened;
use crate::source::{self, Log};
use crate::{Origin, blame};

pub(super) struct LoggedFile {
    pub(super) opened: Opened,
    log: Rc<Log>,
}

impl LoggedFile {
    /// Opens the file, and starts its trail.
    pub(super) fn start(origin: &Origin) -> Result<(Self, Tracer)> {
        let logged = Self::open(origin)?;
        let opening = logged.opening()?;
        let Opened { file, medium } = &logged.opened;
        let page_bytes = file.page_bytes().map_err(|it| blame::for_reading(medium, None, it))?;
        let mut tracer = Tracer::new(medium.source.len(), page_bytes);
        if page_bytes.is_some_and(|bytes| page_buffer::may_fail(origin, bytes)) {
            tracer.rule_out_page_buffer();
        }
        opening.into_iter().for_each(|read| tracer.add(read));
        Ok((logged, tracer))
    }

    pub(super) fn reopen(origin: &Origin, tracer: &mut Tracer) -> Result<Self> {
        let logged = Self::open(origin)?;
        logged.opening()?.into_iter().for_each(|read| tracer.add(read));
        Ok(logged)
    }

    fn open(origin: &Origin) -> Result<Self> {
        let log = Rc::<Log>::default();
        Ok(Self { opened: origin.open_with(vec![log.clone()], Merging::Never)?, log })
    }

    /// The library makes its page buffer just before it reads the root group.
    fn opening(&self) -> Result<Vec<Read>> {
        let Opened { file, medium } = &self.opened;
        let root = Object::at_path(file, b"/").and_then(|root| root.identity());
        let root = root.map_err(|error| blame::for_reading(medium, None, error))?.address;
        let root = root.saturating_add(medium.superblock.addressing.base);
        let (mut reads, mut purpose) = (Vec::new(), Purpose::Start);
        self.log.drain(|_, extent| {
            if extent.offset == root {
                purpose = Purpose::Metadata;
            }
            reads.push(Read { offset: extent.offset, bytes: extent.bytes, purpose });
            if purpose == Purpose::Start {
                purpose = Purpose::Superblock;
            }
        });
        Ok(reads)
    }

    /// Passes on the reads since the last call. The library calls the global heap raw data, so
    /// those that it calls so are given `raw` as their purpose.
    pub(super) fn report(&self, raw: Purpose, tracer: &mut Tracer) {
        self.log.drain(|purpose, extent| {
            let purpose = if purpose == source::Purpose::RawData { raw } else { Purpose::Metadata };
            tracer.add(Read { offset: extent.offset, bytes: extent.bytes, purpose });
        });
    }
}
