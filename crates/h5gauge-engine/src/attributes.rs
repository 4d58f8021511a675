//! A file's attributes, and whether its readers get as far as them.

use std::ffi::OsStr;

use anyhow::Result;
use h5gauge_core::{Origin, VALUE_LEAVES, describe};
use h5gauge_file::Writer;
use h5gauge_file::attrs::Report;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Attributes {
    pub report: Report,
    /// While there is one, ordinary readers refuse the whole file.
    pub writer: Option<Writer>,
}

pub(crate) fn attributes(file: &OsStr, readers: &[String]) -> Result<Attributes> {
    let description = describe(&Origin::Path(file.into()), VALUE_LEAVES)?;
    let report = Report::of(file.to_string_lossy().into(), &description, readers);
    Ok(Attributes { report, writer: description.container.writer })
}
