//! The dataset that lines to paste are about, and its names in each language.

use h5gauge_model::writes::Writing;
use h5gauge_model::{quote, text};

use crate::language::Language;

pub(super) struct Place<'a> {
    pub(super) file: &'a [u8],
    pub(super) dataset: &'a [u8],
    /// The program creates it.
    pub(super) is_new: bool,
    pub(super) language: Language,
    pub(super) writing: &'a Writing<'a>,
}

pub(super) fn tuple(lengths: &[u64]) -> String {
    format!("({}{})", text::joined(lengths, ", "), if lengths.len() == 1 { "," } else { "" })
}

impl Place<'_> {
    pub(super) fn is_netcdf(&self) -> bool {
        matches!(self.language, Language::Netcdf4 | Language::Xarray)
    }

    pub(super) fn in_python(&self) -> String {
        quote::python(self.dataset)
    }

    /// netCDF stores a variable that is named like a dimension under another name.
    pub(super) fn variable(&self) -> String {
        let path = String::from_utf8_lossy(self.dataset).replace("_nc4_non_coord_", "");
        text::python_string(path.trim_start_matches('/'))
    }

    pub(super) fn flush(&self) -> &'static str {
        if self.is_netcdf() { "nc.sync()" } else { "f.flush()" }
    }
}
