//! Lines that open a dataset, with a cache or with the usual one.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use h5gauge_file::Name;
use h5gauge_file::tools::Hazard;
use h5gauge_model::{CacheSettings, quote, text, url};

use super::Place;
use crate::language::Language;

pub(crate) fn open_with_h5py(file: &Path, dataset: &Name) -> String {
    h5py(file, dataset, "")
}

/// A path, or a file object for a URL. A trace names a file-like object as Python prints it, so a
/// variable stands for that.
pub(super) fn in_python(file: &Path) -> String {
    match file.as_os_str().as_bytes() {
        [b'<', .., b'>'] if !file.exists() => "remote".into(),
        name if url::is_url(name) => format!(
            "fsspec.filesystem(\"http\").open({}, cache_type=\"blockcache\")",
            quote::python_path(name)
        ),
        name => quote::python(name),
    }
}

fn h5py(file: &Path, dataset: &Name, arguments: &str) -> String {
    let (file, dataset) = (in_python(file), quote::python(&dataset.0));
    format!("f = h5py.File({file}, \"r\"{arguments})\ndset = f[{dataset}]")
}

fn h5py_keywords(CacheSettings { nslots, nbytes, w0 }: &CacheSettings) -> String {
    format!("rdcc_nbytes={nbytes}, rdcc_nslots={nslots}, rdcc_w0={w0:?}")
}

fn netcdf_keywords(CacheSettings { nslots, nbytes, w0 }: &CacheSettings) -> String {
    format!("size={nbytes}, nelems={nslots}, preemption={w0:?}")
}

impl Place<'_> {
    pub(super) fn opening(
        &self,
        language: Language,
        cache: Option<&CacheSettings>,
        is_kept: bool,
    ) -> Result<String, Hazard> {
        let keep = |mark: &str| match is_kept {
            true => format!("  {mark} open it once, outside the loop"),
            false => String::new(),
        };
        let with = |lines: &dyn Fn(&CacheSettings) -> String| cache.map(lines).unwrap_or_default();
        if matches!(language, Language::Netcdf4 | Language::Rust) {
            self.check_is_local()?;
        }
        Ok(match self.beneath_dask(language) {
            Language::H5py | Language::Dask => {
                let swmr = if self.swmr { ", swmr=True" } else { "" };
                let cache = with(&|cache| format!(", {}", h5py_keywords(cache)));
                h5py(self.file, self.dataset, &format!("{swmr}{cache}")) + &keep("#")
            }
            Language::Netcdf4 => format!(
                "nc = netCDF4.Dataset({})\nvar = nc[{}]{}{}",
                self.file_in_python(),
                text::python_string(&self.variable()?),
                keep("#"),
                with(&|cache| format!("\nvar.set_var_chunk_cache({})", netcdf_keywords(cache)))
            ),
            Language::Xarray if self.imports("h5netcdf") || self.is_served() => {
                let cache = with(&|cache| format!(", driver_kwds=dict({})", h5py_keywords(cache)));
                let (opened, variable) =
                    self.in_xarray(&format!(", engine=\"h5netcdf\"{cache}"))?;
                format!("ds = {opened}{}\nvar = ds[{variable}]", keep("#"))
            }
            Language::Xarray => {
                let (opened, variable) = self.in_xarray(", engine=\"netcdf4\"")?;
                let cache = with(&|cache| {
                    format!(
                        "netCDF4.set_chunk_cache({})  # for every variable\n",
                        netcdf_keywords(cache)
                    )
                });
                format!("{cache}ds = {opened}{}\nvar = ds[{variable}]", keep("#"))
            }
            Language::C => format!(
                "{}hid_t dset = H5Dopen2(file, {}, {});{}",
                with(&|CacheSettings { nslots, nbytes, w0 }| format!(
                    "hid_t dapl = H5Pcreate(H5P_DATASET_ACCESS);\nH5Pset_chunk_cache(dapl, {nslots}, {nbytes}, {w0:?});\n"
                )),
                quote::c(&self.dataset.0),
                if cache.is_some() { "dapl" } else { "H5P_DEFAULT" },
                keep("//")
            ),
            Language::Rust => {
                let names = self.file.to_str().zip(self.dataset.as_utf8());
                let (file, dataset) =
                    names.ok_or_else(|| Hazard::Unnameable(self.dataset.to_string()))?;
                format!(
                    "let file = hdf5::File::with_options(){}\n    .open({file:?})?;\nlet dset = file.dataset({dataset:?})?;{}",
                    with(&|CacheSettings { nslots, nbytes, w0 }| format!(
                        "\n    .with_fapl(|list| list.chunk_cache({nslots}, {nbytes}, {w0:?}))"
                    )),
                    keep("//")
                )
            }
        })
    }

    /// dask opens nothing itself.
    pub(super) fn beneath_dask(&self, language: Language) -> Language {
        let by_xarray = self.is_netcdf() && (self.libraries.is_empty() || self.imports("xarray"));
        match language {
            Language::Dask if by_xarray => Language::Xarray,
            Language::Dask => Language::H5py,
            other => other,
        }
    }

    /// The call that opens the dataset's group, and the variable's name there.
    pub(super) fn in_xarray(&self, arguments: &str) -> Result<(String, String), Hazard> {
        let path = self.variable()?;
        let (group, name) = match path.rsplit_once('/') {
            Some((group, name)) => (format!(", group={}", text::python_string(group)), name),
            None => (String::new(), path.as_str()),
        };
        let opened = format!("xr.open_dataset({}{group}{arguments})", self.file_in_python());
        Ok((opened, text::python_string(name)))
    }
}
