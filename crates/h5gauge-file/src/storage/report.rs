//! The storage report of one file.

use h5gauge_model::{Evidence, Layout};
use serde::{Deserialize, Serialize};

use super::{ByteMap, Finding, Pages};
use crate::filter::{FLETCHER32, SHUFFLE};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub file: String,
    /// Of the byte counts. Ratios, `heapBytes` and `unreferenced` are inferred from them.
    pub evidence: Evidence,
    pub file_bytes: u64,
    pub totals: Totals,
    pub space: Space,
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
    pub byte_map: ByteMap,
    pub datasets: Vec<DatasetStorage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DatasetStorage {
    pub path: String,
    /// Empty for a scalar dataspace, and `None` for a null one.
    pub shape: Option<Vec<u64>>,
    pub chunk_shape: Option<Vec<u64>>,
    pub layout: Layout,
    pub filters: Vec<u32>,
    /// In the file, where a variable-length element is a pointer into the heap.
    pub element_bytes: u64,
    pub nominal_bytes: u64,
    /// The library's answer, which counts external files and leaves out the heap.
    pub stored_bytes: u64,
    pub chunk_count: u64,
    #[serde(rename = "type")]
    pub datatype: String,
    pub elements: u64,
    /// Nominal over stored bytes. Unwritten chunks raise it and padding lowers it.
    pub compression_ratio: Option<f64>,
    /// What the filters did: the uncompressed bytes of the stored chunks over their stored bytes.
    pub filter_ratio: Option<f64>,
    pub filter_names: Vec<String>,
    pub index_kind: Option<String>,
    pub index_bytes: u64,
    /// The dataset's own objects in the global heap, with their headers.
    pub heap_bytes: u64,
    /// Nominal bytes for which no storage is allocated.
    pub unwritten_bytes: u64,
    /// Uncompressed bytes of stored chunks that lie outside the array.
    pub padding_bytes: u64,
    /// The data lies in other files.
    pub external: bool,
    pub unallocated: bool,
    /// The shape that netCDF shows, if the variable is stored shorter than its dimensions.
    pub netcdf_shape: Option<Vec<u64>>,
}

/// `None` where a ratio would say nothing.
fn ratio(numerator: u64, denominator: u64) -> Option<f64> {
    (numerator > 0 && denominator > 0).then(|| numerator as f64 / denominator as f64)
}

impl DatasetStorage {
    /// Shuffle and fletcher32 are not meant to shrink anything.
    #[doc(hidden)]
    pub fn is_compressed(&self) -> bool {
        self.filters.iter().any(|id| ![SHUFFLE, FLETCHER32].contains(id))
    }

    /// What the stored bytes would be with no filter.
    pub fn unfiltered_bytes(&self) -> u64 {
        match self.layout {
            Layout::Chunked => {
                (self.nominal_bytes - self.unwritten_bytes).saturating_add(self.padding_bytes)
            }
            _ => self.stored_bytes,
        }
    }

    /// Everything that the dataset is charged with in this file.
    pub fn charged_bytes(&self) -> u64 {
        let stored = if self.external { 0 } else { self.stored_bytes };
        stored.saturating_add(self.index_bytes).saturating_add(self.heap_bytes)
    }
}

/// Sums over the datasets, less those with external storage.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    pub nominal_bytes: u64,
    pub stored_bytes: u64,
    pub chunk_count: u64,
    pub compression_ratio: Option<f64>,
    /// The file's size over the stored bytes.
    pub overhead_ratio: Option<f64>,
    /// Over the filtered datasets alone.
    pub filter_ratio: Option<f64>,
    pub unwritten_bytes: u64,
    pub padding_bytes: u64,
    /// The nominal bytes of virtual datasets.
    pub virtual_bytes: u64,
    pub dataset_count: u64,
}

/// The parts of a file. They add up to its size.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Space {
    pub raw_data: u64,
    pub chunk_indexes: u64,
    pub object_headers: u64,
    pub groups: u64,
    pub global_heap: u64,
    pub superblock: u64,
    pub free_space: u64,
    /// The only remainder.
    pub unreferenced: u64,
}

impl Space {
    #[doc(hidden)]
    pub const REMAINDER: &str = "Nothing refers to it";

    pub fn parts(&self) -> [(&'static str, u64); 8] {
        [
            ("Raw data", self.raw_data),
            ("Chunk indexes", self.chunk_indexes),
            ("Object headers and attributes", self.object_headers),
            ("Group structure", self.groups),
            ("Global heap", self.global_heap),
            ("User block and superblock", self.superblock),
            ("Tracked free space", self.free_space),
            (Self::REMAINDER, self.unreferenced),
        ]
    }

    pub fn total(&self) -> u64 {
        self.parts().iter().fold(0, |total, part| total.saturating_add(part.1))
    }
}

impl Report {
    /// Works out the ratios, the totals and the findings from what was measured.
    pub fn new(
        file: String,
        space: Space,
        datasets: Vec<DatasetStorage>,
        byte_map: ByteMap,
        warnings: Vec<String>,
    ) -> Self {
        Self::with_pages(file, space, None, datasets, byte_map, warnings)
    }

    /// As `new`, for a file that may hand out its space in pages.
    #[doc(hidden)]
    pub fn with_pages(
        file: String,
        space: Space,
        pages: Option<Pages>,
        mut datasets: Vec<DatasetStorage>,
        byte_map: ByteMap,
        warnings: Vec<String>,
    ) -> Self {
        for dataset in &mut datasets {
            dataset.compression_ratio = ratio(dataset.nominal_bytes, dataset.stored_bytes);
            dataset.filter_ratio = ratio(dataset.unfiltered_bytes(), dataset.stored_bytes)
                .filter(|_| !dataset.filters.is_empty());
        }
        let sum = |bytes: fn(&DatasetStorage) -> u64| {
            datasets
                .iter()
                .filter(|dataset| !dataset.external)
                .map(bytes)
                .fold(0, u64::saturating_add)
        };
        let (file_bytes, nominal_bytes, stored_bytes) =
            (space.total(), sum(|d| d.nominal_bytes), sum(|d| d.stored_bytes));
        let totals = Totals {
            nominal_bytes,
            stored_bytes,
            chunk_count: sum(|d| d.chunk_count),
            compression_ratio: ratio(nominal_bytes, stored_bytes),
            overhead_ratio: ratio(file_bytes, stored_bytes),
            filter_ratio: ratio(
                sum(|d| d.filter_ratio.map_or(0, |_| d.unfiltered_bytes())),
                sum(|d| d.filter_ratio.map_or(0, |_| d.stored_bytes)),
            ),
            unwritten_bytes: sum(|d| d.unwritten_bytes),
            padding_bytes: sum(|d| d.padding_bytes),
            virtual_bytes: sum(|d| if d.layout == Layout::Virtual { d.nominal_bytes } else { 0 }),
            dataset_count: datasets.len() as u64,
        };
        let findings = super::findings::find(&space, pages, &datasets);
        Self {
            file,
            evidence: Evidence::Measured,
            file_bytes,
            totals,
            space,
            findings,
            warnings,
            byte_map,
            datasets,
        }
    }
}
