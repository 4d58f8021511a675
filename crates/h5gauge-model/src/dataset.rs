//! What the model needs to know of a dataset.

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{CacheSettings, Geometry};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    Compact,
    Contiguous,
    Chunked,
    Virtual,
}

impl Layout {
    pub fn name(self) -> &'static str {
        match self {
            Self::Compact => "compact",
            Self::Contiguous => "contiguous",
            Self::Chunked => "chunked",
            Self::Virtual => "virtual",
        }
    }
}

/// Which chunks are in the file.
#[derive(Clone, Debug)]
pub enum Stored {
    /// All of them. Their compressed sizes are unknown.
    Everywhere,
    /// These: stored bytes by chunk index.
    Known(FxHashMap<u64, u64>),
}

#[derive(Clone, Debug)]
pub struct Dataset {
    pub geometry: Geometry,
    pub layout: Layout,
    pub filtered: bool,
    /// Partial edge chunks skip the filters.
    pub unfiltered_edges: bool,
    /// A chunk that was never written reads as the fill value.
    pub fills_missing: bool,
    pub stored: Stored,
    /// Why the model cannot vouch for its counts on this dataset.
    pub unchecked: Option<String>,
}

impl Dataset {
    /// A chunked dataset that exists only as a description, with every chunk written.
    pub fn imagined(geometry: Geometry, filtered: bool) -> Self {
        Self {
            geometry,
            layout: Layout::Chunked,
            filtered,
            unfiltered_edges: false,
            fills_missing: true,
            stored: Stored::Everywhere,
            unchecked: None,
        }
    }

    /// A chunked dataset that has just been created, and will at most reach the geometry's shape.
    #[doc(hidden)]
    pub fn created(geometry: Geometry, filtered: bool) -> Self {
        Self { stored: Stored::Known(Default::default()), ..Self::imagined(geometry, filtered) }
    }

    /// The same array and filters in other chunks, with every chunk written.
    pub(crate) fn rechunked(&self, chunk: &[u64]) -> Result<Self> {
        let geometry = Geometry::new(self.geometry.shape(), chunk, self.geometry.element_bytes())?;
        Ok(Self::imagined(geometry, self.filtered))
    }

    pub(crate) fn is_cached_by(&self, cache: &CacheSettings) -> bool {
        self.layout == Layout::Chunked && cache.capacity(self.geometry.chunk_bytes()) > 0
    }

    pub(crate) fn knows_sizes(&self) -> bool {
        !self.filtered || matches!(self.stored, Stored::Known(_))
    }

    /// The share of the chunks that are in the file.
    pub(crate) fn stored_share(&self) -> f64 {
        match &self.stored {
            Stored::Everywhere => 1.0,
            Stored::Known(sizes) => sizes.len() as f64 / self.geometry.chunk_count().max(1) as f64,
        }
    }

    pub fn stored_bytes(&self, index: u64) -> Option<u64> {
        match &self.stored {
            Stored::Everywhere => Some(self.geometry.chunk_bytes()),
            Stored::Known(sizes) => sizes.get(&index).copied(),
        }
    }

    /// Whether reading this chunk runs the filters.
    pub fn decodes(&self, index: u64) -> bool {
        let geometry = &self.geometry;
        let is_edge = || geometry.bytes_inside(&geometry.origin_of(index)) < geometry.chunk_bytes();
        self.filtered && !(self.unfiltered_edges && is_edge())
    }
}
