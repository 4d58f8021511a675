//! Lines to paste. Each name is quoted for the language that it lands in.

mod opening;
mod reading;
mod rewriting;

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use h5gauge_file::Name;
use h5gauge_file::tools::{Hazard, SparseMatrix, Tools};
use h5gauge_model::advice::{Action, BlockLoop, Recommended};
use h5gauge_model::url;
pub(crate) use opening::open_with_h5py;
pub(crate) use rewriting::{repack_for_the_cloud, repack_to_chunks, repack_to_index_groups};
use serde::{Deserialize, Serialize};

use crate::fix::{Change, Fix};
use crate::language::Language;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Snippets {
    /// These five set the recommended cache.
    pub h5py: Option<String>,
    pub netcdf4: Option<String>,
    pub xarray: Option<String>,
    pub c: Option<String>,
    pub rust: Option<String>,
    /// In Python.
    pub block_loop: Option<String>,
    pub repack: Option<String>,
    pub h5repack: Option<String>,
    /// Never given, since no file comes through it unchanged.
    pub nccopy: Option<String>,
    /// Why each line that would help is not given, by its key.
    pub withheld: BTreeMap<String, String>,
}

/// The dataset that the lines are about.
pub(crate) struct Place<'a> {
    pub(crate) file: &'a Path,
    pub(crate) dataset: &'a Name,
    /// Only a SWMR reader can open the file.
    pub(crate) swmr: bool,
    pub(crate) is_filtered: bool,
    /// The Python packages that a recorded program imported.
    pub(crate) libraries: &'a [String],
    /// What is safe on the file, and the dataset's address in it.
    pub(crate) tools: Result<(&'a Tools, u64), Hazard>,
    pub(crate) hazard_to_rewriting: Option<Hazard>,
}

impl Place<'_> {
    pub(crate) fn is_netcdf(&self) -> bool {
        self.tools.as_ref().is_ok_and(|(tools, _)| tools.is_netcdf())
    }

    pub(crate) fn imports(&self, package: &str) -> bool {
        self.libraries.iter().any(|name| name == package)
    }

    /// The sparse matrix that the dataset is a part of, if the program reads it through anndata.
    pub(crate) fn matrix_of_anndata(&self) -> Option<SparseMatrix> {
        let (tools, at) = self.tools.as_ref().ok().filter(|_| self.imports("anndata"))?;
        tools.sparse_matrix(*at)
    }

    pub(crate) fn usual_language(&self) -> Language {
        match self.is_netcdf() && self.variable().is_ok() {
            true if self.is_served() => Language::Xarray,
            true => Language::Netcdf4,
            false => Language::H5py,
        }
    }

    fn is_served(&self) -> bool {
        url::is_url(self.file.as_os_str().as_bytes())
    }

    fn check_is_local(&self) -> Result<(), Hazard> {
        if self.is_served() { Err(Hazard::AtUrl) } else { Ok(()) }
    }

    pub(crate) fn add_code(&self, fix: &mut Fix, language: Language) {
        let code = match &fix.change {
            Change::Cache { cache } => self.opening(language, Some(cache), false).map(Some),
            Change::KeepOpen { cache } => self.opening(language, cache.as_ref(), true).map(Some),
            Change::ReadSpan { axis } => Ok(axis.and_then(|axis| reading::span(language, axis))),
            Change::SplitList => Ok(reading::short_lists(language)),
            Change::Batch(blocks) | Change::Loop(blocks) => self.blocks(language, blocks),
            Change::Rechunk(rewrite) => self.rechunking(language, &rewrite.chunk_shape),
            Change::Csc { .. } | Change::Csr { .. } => self.turning_matrix(),
            Change::OpenLess
            | Change::IndexGroup { .. }
            | Change::RemoteCache(_)
            | Change::GatherMetadata => Ok(None),
        };
        fix.language = Some(language);
        match code {
            Ok(code) => fix.code = code,
            Err(hazard) => fix.withheld = Some(hazard.to_string()),
        }
    }

    /// The name that netCDF knows the dataset by.
    fn variable(&self) -> Result<String, Hazard> {
        self.tools.clone().and_then(|(tools, at)| tools.netcdf_variable(at))
    }

    fn file_in_python(&self) -> String {
        opening::in_python(self.file)
    }
}

impl Snippets {
    pub(crate) fn of(
        place: &Place<'_>,
        cache: Option<&Recommended>,
        block_loop: Option<&BlockLoop>,
        fixes: &[Fix],
    ) -> Self {
        let block_loop = block_loop.map(|blocks| reading::python_loop(&blocks.pattern, "dset", ""));
        let mut it = Self { block_loop, ..Self::default() };
        if let Some(advised) = cache.filter(|advised| advised.action != Action::None) {
            use Language::{C, H5py, Netcdf4, Rust, Xarray};
            let lines = |language| place.opening(language, Some(&advised.cache), advised.keep_open);
            [it.h5py, it.netcdf4, it.xarray, it.c, it.rust] = [H5py, Netcdf4, Xarray, C, Rust]
                .map(|language| it.offer(language.name(), lines(language)));
        }
        for fix in fixes {
            let Change::Rechunk(rewrite) = &fix.change else { continue };
            it.repack = it.offer("repack", place.repack(&rewrite.chunk_shape));
            it.h5repack = it.offer("h5repack", place.h5repack(&rewrite.chunk_shape));
            if place.is_netcdf() {
                it.nccopy = it.offer("nccopy", Err(Hazard::NccopyAltersFiles));
            }
        }
        it
    }

    fn offer(&mut self, key: &str, lines: Result<String, Hazard>) -> Option<String> {
        lines.map_err(|hazard| self.withheld.insert(key.into(), hazard.to_string())).ok()
    }
}
