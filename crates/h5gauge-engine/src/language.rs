//! What a program reads HDF5 with, which decides the lines that it is given and what a call costs.

use h5gauge_model::{CacheOverrides, CacheSettings, Reader};
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Language {
    H5py,
    Netcdf4,
    Xarray,
    Dask,
    C,
    Rust,
}

impl Language {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The likeliest of the Python packages that a program imported, for a dataset with this cache.
    pub(crate) fn of_program(
        imported: &[String],
        cache: &CacheSettings,
        goes_chunk_by_chunk: bool,
    ) -> Self {
        let has = |package: &str| imported.iter().any(|it| it == package);
        let slots = |reader: &Reader| reader.config(1, CacheOverrides::default()).cache.nslots;
        let is_netcdfs = Reader::KNOWN.iter().any(|it| it.is_netcdf() && slots(it) == cache.nslots);
        let by_netcdf = has("netCDF4") && (is_netcdfs || !has("h5py"));
        let by_xarray = has("xarray") && (by_netcdf || has("h5netcdf"));
        match () {
            // Many packages import dask just in case.
            _ if has("dask") && goes_chunk_by_chunk && !has("anndata") => Self::Dask,
            _ if by_xarray => Self::Xarray,
            _ if by_netcdf => Self::Netcdf4,
            _ if has("h5py") => Self::H5py,
            _ => Self::C,
        }
    }

    /// What one small read from the cache takes.
    pub(crate) fn seconds_per_call(self) -> f64 {
        1e-6 * match self {
            Self::C | Self::Rust => 2.0,
            Self::H5py => 5.0,
            Self::Netcdf4 => 70.0,
            Self::Xarray => 250.0,
            Self::Dask => 500.0,
        }
    }
}
