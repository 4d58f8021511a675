//! Lines to paste. Each name is quoted for the language that it lands in.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use h5gauge_file::Name;
use h5gauge_file::tools::{Hazard, Output, Tools};
use h5gauge_model::advice::{Action, BlockLoop, Recommended, ShapeRanking};
use h5gauge_model::{CacheSettings, PatternText, quote, text};
use serde::{Deserialize, Serialize};

/// A shape is worth a rewrite of the file if it saves at least this share of the cost.
const WORTHWHILE_SAVING: f64 = 0.2;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Snippets {
    pub h5py: Option<String>,
    pub netcdf4: Option<String>,
    pub c: Option<String>,
    pub rust: Option<String>,
    /// In Python.
    pub block_loop: Option<String>,
    pub h5repack: Option<String>,
    /// Never given, since no file comes through it unchanged.
    pub nccopy: Option<String>,
    /// Why each line that would help is not given, by its key.
    pub withheld: BTreeMap<String, String>,
}

/// The changes that are worth making.
pub(crate) struct Advised<'a> {
    cache: Option<&'a Recommended>,
    block_loop: Option<&'a BlockLoop>,
    chunk: Option<&'a [u64]>,
}

impl<'a> Advised<'a> {
    pub(crate) fn new(
        cache: Option<&'a Recommended>,
        block_loop: Option<&'a BlockLoop>,
        shapes: &'a ShapeRanking,
    ) -> Self {
        let current_cost =
            shapes.current_shape.as_ref().map_or(f64::INFINITY, |current| current.cost);
        let best = shapes
            .chunk_shapes
            .first()
            .filter(|best| best.cost <= current_cost * (1.0 - WORTHWHILE_SAVING));
        Self {
            cache: cache.filter(|recommended| recommended.action != Action::None),
            block_loop,
            chunk: best.map(|best| &best.chunk_shape[..]),
        }
    }

    /// Whether the whole file must be looked over first.
    pub(crate) fn needs_tools(&self) -> bool {
        self.cache.is_some() || self.chunk.is_some()
    }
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
    pub(crate) fn of(advised: &Advised<'_>, place: &Place<'_>) -> Self {
        let block_loop = advised.block_loop.map(|blocks| python_loop(&blocks.pattern));
        let mut snippets = Self { block_loop, ..Self::default() };
        if let Some(recommended) = advised.cache {
            snippets.add_cache(place, recommended);
        }
        if let Some(chunk) = advised.chunk {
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
