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
pub(crate) use traps::Traps;

use crate::remote::Task;

#[derive(Serialize, Deserialize)]
pub(crate) enum Part {
    Report(Report),
    Decoded(Decoded),
}

pub(crate) fn report(file: &OsStr, policy: &Policy, traps: &mut Traps) -> Result<Report> {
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
        traps.add_to(&mut report, file, &examined, policy)?;
    }
    if !policy.ignores("compressible") {
        compressible::add_to(&mut report, file, &examined, policy)?;
    }
    Ok(report)
}
