//! A worker's part in a check.

mod compressible;
mod traps;

use std::ffi::OsStr;

use anyhow::Result;
use h5gauge_core::Origin;
use h5gauge_core::check::examine;
use h5gauge_file::check::{Decoded, Policy, Report};
use h5gauge_file::cloud::{Listing, SMALL_FILE_BYTES};
use serde::{Deserialize, Serialize};

use crate::remote::Task;

/// What a worker has learnt from earlier files, so that like datasets are judged once.
#[derive(Default)]
pub(crate) struct Memory {
    traps: traps::Traps,
    glances: compressible::Glances,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Checked {
    Report(Report),
    Decoded(Decoded),
}

pub(crate) fn report(file: &OsStr, policy: &Policy, memory: &mut Memory) -> Result<Report> {
    let origin = Origin::Path(file.into());
    let mut examined = examine(&origin, &file.to_string_lossy(), policy.cmip7)?;
    let is_listed = policy.cloud && examined.storage.file_bytes > SMALL_FILE_BYTES;
    let listing = is_listed.then(|| Task::Listing.trail(&origin)).transpose();
    examined.listing = listing.as_ref().ok().and_then(Option::as_ref).map(Listing::of);
    let mut report = Report::of(&examined, policy);
    report.skipped.extend(listing.err().map(|error| {
        format!("Whether its metadata is scattered is not known, since listing it fails: {error}.")
    }));
    if !policy.ignores("trap") {
        memory.traps.add_to(&mut report, file, &examined, policy)?;
    }
    if !policy.ignores("compressible") {
        memory.glances.add_to(&mut report, file, &examined, policy);
    }
    Ok(report)
}
