//! Lines to paste. Each name is quoted for the language that it lands in.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use h5gauge_file::Name;
use h5gauge_file::tools::{Hazard, Output, Tools};
use h5gauge_model::advice::{Action, Recommended};
use h5gauge_model::{CacheSettings, PatternText, quote, text};
use serde::{Deserialize, Serialize};

use crate::inquiry::AdviceReport;

/// A shape is worth a rewrite of the file if it saves at least this share of the cost.
const WORTHWHILE_SAVING: f64 = 0.2;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Snippets {
    pub(crate) h5py: Option<String>,
    pub(crate) netcdf4: Option<String>,
    pub(crate) c: Option<String>,
    pub(crate) rust: Option<String>,
    /// In Python.
    pub(crate) block_loop: Option<String>,
    pub(crate) h5repack: Option<String>,
    /// Never given, since no file comes through it unchanged.
    pub(crate) nccopy: Option<String>,
    /// Why each line that would help is not given, by its key.
    pub(crate) withheld: BTreeMap<String, String>,
}

/// A path as a shell word that no program can take for a flag.
pub(crate) fn path_word(path: &str) -> String {
    quote::shell_path(path)
}

/// The dataset that the lines are about.
pub(crate) struct Place<'a> {
    pub(crate) file: &'a Path,
    pub(crate) dataset: &'a Name,
    /// Only a SWMR reader can open the file.
    pub(crate) swmr: bool,
    /// What is safe on the file, and the dataset's address in it.
    pub(crate) tools: Result<(&'a Tools, u64), Hazard>,
}

impl Snippets {
    /// Whether the report advises anything for which a whole file must be looked over.
    pub(crate) fn are_due(report: &AdviceReport) -> bool {
        cache_change(report).is_some() || better_shape(report).is_some()
    }

    pub(crate) fn of(report: &AdviceReport, place: &Place<'_>) -> Self {
        let block_loop = report.block_loop.as_ref().map(|blocks| python_loop(&blocks.pattern));
        let mut snippets = Self { block_loop, ..Self::default() };
        if let Some(recommended) = cache_change(report) {
            snippets.add_cache(place, recommended);
        }
        if let Some(chunk) = better_shape(report) {
            let is_taken =
                |path: &[u8]| Path::new(OsStr::from_bytes(path)).symlink_metadata().is_ok();
            let output = Output { word: "rechunked", is_taken: &is_taken };
            let command = place
                .tools
                .clone()
                .and_then(|(tools, at)| tools.h5repack_to_chunks(at, chunk, &output));
            snippets.h5repack = snippets.offer("h5repack", command);
            if place.tools.as_ref().is_ok_and(|(tools, _)| tools.is_netcdf()) {
                snippets.nccopy = snippets.offer("nccopy", Err(Hazard::NccopyAltersFiles));
            }
        }
        snippets
    }

    fn offer(&mut self, key: &str, lines: Result<String, Hazard>) -> Option<String> {
        lines.map_err(|hazard| self.withheld.insert(key.into(), hazard.to_string())).ok()
    }

    fn add_cache(&mut self, place: &Place<'_>, recommended: &Recommended) {
        let CacheSettings { nslots, nbytes, w0 } = recommended.cache;
        let keep = |comment: &str| match recommended.keep_open {
            true => format!("  {comment} open it once, outside the loop"),
            false => String::new(),
        };
        let file = quote::python(place.file.as_os_str().as_bytes());
        self.h5py = Some(format!(
            "f = h5py.File({file}, \"r\"{}, rdcc_nbytes={nbytes}, rdcc_nslots={nslots}, rdcc_w0={w0:?})\ndset = f[{}]{}",
            if place.swmr { ", swmr=True" } else { "" },
            quote::python(&place.dataset.0),
            keep("#")
        ));
        let variable = place.tools.clone().and_then(|(tools, at)| tools.netcdf_variable(at));
        let netcdf4 = variable.map(|variable| format!(
            "nc = netCDF4.Dataset({file})\nvar = nc[{}]{}\nvar.set_var_chunk_cache(size={nbytes}, nelems={nslots}, preemption={w0:?})",
            text::python_string(&variable),
            keep("#")
        ));
        self.netcdf4 = self.offer("netcdf4", netcdf4);
        self.c = Some(format!(
            "hid_t dapl = H5Pcreate(H5P_DATASET_ACCESS);\nH5Pset_chunk_cache(dapl, {nslots}, {nbytes}, {w0:?});\nhid_t dset = H5Dopen2(file, {}, dapl);{}",
            quote::c(&place.dataset.0),
            keep("//")
        ));
        let names = place.file.to_str().zip(place.dataset.as_utf8());
        let rust = names.map(|(file, dataset)| format!(
            "let file = hdf5::File::with_options()\n    .with_fapl(|list| list.chunk_cache({nslots}, {nbytes}, {w0:?}))\n    .open({file:?})?;\nlet dset = file.dataset({dataset:?})?;{}",
            keep("//")
        ));
        self.rust =
            self.offer("rust", rust.ok_or_else(|| Hazard::Unnameable(place.dataset.to_string())));
    }
}

fn cache_change(report: &AdviceReport) -> Option<&Recommended> {
    report.recommended.as_ref().filter(|recommended| recommended.action != Action::None)
}

fn better_shape(report: &AdviceReport) -> Option<&[u64]> {
    let current_cost =
        report.shapes.current_shape.as_ref().map_or(f64::INFINITY, |current| current.cost);
    let best = report.shapes.chunk_shapes.first()?;
    (best.cost <= current_cost * (1.0 - WORTHWHILE_SAVING)).then_some(&best.chunk_shape)
}

/// The loops are ranges, as `block_loop` writes them.
fn python_loop(pattern: &PatternText) -> String {
    let heads = pattern
        .loops
        .iter()
        .map(|each| format!("for {}):", each.replace('=', " in range(").replace(':', ", ")));
    let lines = heads.chain([format!("block = dset[{}]", pattern.select.replace(',', ", "))]);
    text::joined(
        lines.enumerate().map(|(depth, line)| format!("{}{line}", "    ".repeat(depth))),
        "\n",
    )
}
