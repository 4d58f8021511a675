//! A worker's part in a check.

mod compressible;
mod traps;

use std::ffi::OsStr;

use anyhow::Result;
use h5gauge_core::Origin;
use h5gauge_core::check::examine;
use h5gauge_file::check::{Decoded, Policy, Report};
use serde::{Deserialize, Serialize};
pub(crate) use traps::Traps;

#[derive(Serialize, Deserialize)]
pub(crate) enum Part {
    Report(Report),
    Decoded(Decoded),
}

pub(crate) fn report(file: &OsStr, policy: &Policy, traps: &mut Traps) -> Result<Report> {
    let examined = examine(&Origin::Path(file.into()), &file.to_string_lossy(), policy.cmip7)?;
    let mut report = Report::of(&examined, policy);
    if !policy.ignores("trap") {
        traps.add_to(&mut report, file, &examined, policy)?;
    }
    if !policy.ignores("compressible") {
        compressible::add_to(&mut report, file, &examined, policy)?;
    }
    Ok(report)
}
