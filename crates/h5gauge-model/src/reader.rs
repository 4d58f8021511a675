//! The libraries whose defaults and behaviour the model knows.

use std::str::FromStr;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{limits, text};

const MIB: u64 = 1 << 20;
pub(crate) const DEFAULT_W0: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CacheSettings {
    #[serde(rename = "rdccNslots")]
    pub nslots: u64,
    #[serde(rename = "rdccNbytes")]
    pub nbytes: u64,
    #[serde(rename = "rdccW0")]
    pub w0: f64,
}

impl CacheSettings {
    /// How many chunks of this size fit.
    pub fn capacity(&self, chunk_bytes: u64) -> u64 {
        if self.nslots == 0 { 0 } else { self.nbytes / chunk_bytes }
    }

    /// The w0 to advise: this one, unless it lets the cache outgrow its bytes.
    pub(crate) fn bounded_w0(&self) -> f64 {
        if self.w0 < 1.0 { self.w0 } else { DEFAULT_W0 }
    }

    /// The chunk bytes and the slot table, which holds a pointer for each slot.
    pub fn memory_bytes(&self) -> u64 {
        if self.nbytes == 0 { 0 } else { self.nbytes.saturating_add(self.nslots.saturating_mul(8)) }
    }
}

impl std::fmt::Display for CacheSettings {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "{}, {}, w0 {}",
            text::bytes(self.nbytes),
            text::counted(self.nslots, "slot"),
            self.w0
        )
    }
}

/// The settings that replace a reader's defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CacheOverrides {
    pub nslots: Option<u64>,
    pub nbytes: Option<u64>,
    pub w0: Option<f64>,
}

impl CacheOverrides {
    #[doc(hidden)]
    pub fn over(self, cache: CacheSettings) -> CacheSettings {
        CacheSettings {
            nslots: self.nslots.unwrap_or(cache.nslots),
            nbytes: self.nbytes.unwrap_or(cache.nbytes),
            w0: self.w0.unwrap_or(cache.w0),
        }
    }

    pub fn check(&self) -> Result<()> {
        if let Some(w0) = self.w0 {
            ensure!((0.0..=1.0).contains(&w0), "w0 is {w0}: give a number from 0 to 1");
        }
        if let Some(nslots) = self.nslots {
            ensure!(nslots <= limits::SLOTS, "nslots is {nslots}: give at most {}", limits::SLOTS);
        }
        Ok(())
    }
}

/// Where releases of HDF5 differ in the reads that they make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rules {
    /// 1.10.5 to 2.0: unwritten chunks take room in the cache, and each uncached run is a request.
    Classic,
    /// 2.2 and 2.3: unwritten chunks are not cached, and uncached runs share a sieve buffer.
    Sieved,
}

impl Rules {
    /// The rules of a release, if the model has been checked against its series.
    pub fn of_version(major: u64, minor: u64) -> Option<Self> {
        match (major, minor) {
            (1, 10..=14) | (2, 0) => Some(Self::Classic),
            (2, 2..=3) => Some(Self::Sieved),
            _ => None,
        }
    }
}

/// All that decides a read count besides the dataset and the selections.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Config {
    pub rules: Rules,
    pub cache: CacheSettings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Reader {
    #[serde(rename = "hdf5-1.14")]
    Hdf5V114,
    #[serde(rename = "hdf5-2.0")]
    Hdf5V20,
    #[serde(rename = "hdf5-2.3")]
    Hdf5V23,
    #[serde(rename = "netcdf-4.9")]
    NetcdfV49,
    #[serde(rename = "netcdf-4.10")]
    NetcdfV410,
    #[serde(rename = "netcdf-4.9.3")]
    NetcdfV493,
}

impl Reader {
    /// The readers of the first release.
    pub const ALL: [Self; 5] =
        [Self::Hdf5V114, Self::Hdf5V20, Self::Hdf5V23, Self::NetcdfV49, Self::NetcdfV410];

    pub const KNOWN: &[Self] = &[
        Self::Hdf5V114,
        Self::Hdf5V20,
        Self::Hdf5V23,
        Self::NetcdfV49,
        Self::NetcdfV493,
        Self::NetcdfV410,
    ];

    /// The library compiled into h5gauge. A test in the core crate holds the two equal.
    pub const LINKED: Self = Self::Hdf5V23;

    pub fn name(self) -> &'static str {
        match self {
            Self::Hdf5V114 => "hdf5-1.14",
            Self::Hdf5V20 => "hdf5-2.0",
            Self::Hdf5V23 => "hdf5-2.3",
            Self::NetcdfV49 => "netcdf-4.9",
            Self::NetcdfV493 => "netcdf-4.9.3",
            Self::NetcdfV410 => "netcdf-4.10",
        }
    }

    #[doc(hidden)]
    pub fn is_netcdf(self) -> bool {
        matches!(self, Self::NetcdfV49 | Self::NetcdfV493 | Self::NetcdfV410)
    }

    pub fn rules(self) -> Rules {
        match self {
            Self::Hdf5V114 | Self::Hdf5V20 | Self::NetcdfV49 | Self::NetcdfV493 => Rules::Classic,
            Self::Hdf5V23 | Self::NetcdfV410 => Rules::Sieved,
        }
    }

    /// What this reader would run with on chunks of this size.
    pub fn config(self, chunk_bytes: u64, overrides: CacheOverrides) -> Config {
        let (nslots, nbytes) = match self {
            Self::Hdf5V114 => (521, MIB),
            Self::Hdf5V20 | Self::Hdf5V23 => (8191, 8 * MIB),
            Self::NetcdfV49 if chunk_bytes > 16 * MIB => (4133, 64 * MIB),
            Self::NetcdfV49 => (4133, 16 * MIB),
            Self::NetcdfV493 | Self::NetcdfV410 => (1000, 64 * MIB),
        };
        let mut cache = overrides.over(CacheSettings { nslots, nbytes, w0: DEFAULT_W0 });
        if self.is_netcdf() {
            // netCDF's interface takes w0 as a C float.
            cache.w0 = f64::from(cache.w0 as f32);
        }
        Config { rules: self.rules(), cache }
    }
}

impl FromStr for Reader {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::KNOWN.iter().copied().find(|reader| reader.name() == name);
        known.ok_or_else(|| {
            format!(
                "the readers are {}",
                text::joined(Self::KNOWN.iter().map(|it| it.name()), ", ")
            )
        })
    }
}
