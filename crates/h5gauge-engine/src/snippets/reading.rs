//! Lines that read otherwise. They use the `dset` or `var` that the opening lines give.

use h5gauge_file::tools::Hazard;
use h5gauge_model::advice::{Blocks, SHORT_LIST};
use h5gauge_model::{PatternText, text};

use super::Place;
use crate::language::Language;

/// What is indexed, and what must follow the index to give an array. `None` outside Python.
fn handle(language: Language) -> Option<(&'static str, &'static str)> {
    match language {
        Language::H5py => Some(("dset", "")),
        Language::Netcdf4 => Some(("var", "")),
        Language::Xarray | Language::Dask => Some(("var", ".values")),
        Language::C | Language::Rust => None,
    }
}

/// The loops are ranges, as the model writes them.
pub(super) fn python_loop(pattern: &PatternText, handle: &str, ending: &str) -> String {
    let head =
        |each: &String| format!("for {}):", each.replace('=', " in range(").replace(':', ", "));
    let read = format!("block = {handle}[{}]{ending}", pattern.select.replace(',', ", "));
    let lines = pattern.loops.iter().map(head).chain([read]).enumerate();
    text::joined(lines.map(|(depth, line)| format!("{}{line}", "    ".repeat(depth))), "\n")
}

pub(super) fn tuple(lengths: &[u64]) -> String {
    format!("({}{})", text::joined(lengths, ", "), if lengths.len() == 1 { "," } else { "" })
}

pub(super) fn span(language: Language, axis: usize) -> Option<String> {
    let ((handle, ending), before) = (handle(language)?, ":, ".repeat(axis));
    Some(format!(
        "first, last = np.min(picks), np.max(picks)\n\
         values = {handle}[{before}first:last + 1]{ending}[{before}np.subtract(picks, first)]"
    ))
}

pub(super) fn short_lists(language: Language) -> Option<String> {
    let (handle, ending) = handle(language)?;
    Some(format!(
        "parts = (picks[n:n + {SHORT_LIST}] for n in range(0, len(picks), {SHORT_LIST}))\n\
         values = np.concatenate([{handle}[part]{ending} for part in parts])"
    ))
}

impl Place<'_> {
    pub(super) fn blocks(
        &self,
        language: Language,
        blocks: &Blocks,
    ) -> Result<Option<String>, Hazard> {
        let lengths = tuple(&blocks.block_shape);
        Ok(match (language, self.beneath_dask(language)) {
            _ if self.matrix_of_anndata().is_some() => {
                Some(format!("adata = anndata.read_h5ad({})  # not backed", self.file_in_python()))
            }
            (Language::Dask, Language::Xarray) => {
                let ((plain, variable), (chunked, _)) =
                    (self.in_xarray("")?, self.in_xarray(", chunks=chunks")?);
                Some(format!(
                    "with {plain} as ds:\n    chunks = dict(zip(ds[{variable}].dims, {lengths}))\nds = {chunked}"
                ))
            }
            (Language::Dask, _) => Some(format!("array = da.from_array(dset, chunks={lengths})")),
            _ => handle(language).map(|(handle, ending)| {
                let once = if blocks.calls == 1 { "# Once, before the loop:\n" } else { "" };
                let read = python_loop(&blocks.pattern, handle, ending);
                format!("{once}{read}{}", corner(&blocks.pattern, handle))
            }),
        })
    }
}

/// A comment on where a block starts, unless that is the origin.
fn corner(pattern: &PatternText, handle: &str) -> String {
    let start = |index| str::split(index, ':').next().filter(|it| !it.is_empty()).unwrap_or("0");
    let starts: Vec<_> = pattern.select.split(',').map(start).collect();
    if starts.iter().all(|start| *start == "0") {
        return String::new();
    }
    let zeros = vec!["0"; starts.len()].join(", ");
    format!(
        "  # block[{zeros}] is {handle}[{}]: subtract that from your indices",
        starts.join(", ")
    )
}
