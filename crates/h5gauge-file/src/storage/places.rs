//! Where in a file things lie.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    pub offset: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChunkRecord {
    /// Of the chunk's first element.
    pub coordinate: Vec<u64>,
    pub offset: u64,
    pub stored_bytes: u64,
    pub filter_mask: u32,
}

/// Where in a file its raw data and its global heap lie, in equal stretches from its start.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ByteMap {
    pub file_bytes: u64,
    pub stretch_bytes: u64,
    pub raw_data: Vec<u64>,
    pub global_heap: Vec<u64>,
}

impl ByteMap {
    const STRETCHES: u64 = 120;

    /// What the two layers are, and what lies outside them.
    #[doc(hidden)]
    pub const LEGEND: [&str; 3] = ["raw data", "global heap", "metadata and dead space"];

    #[doc(hidden)]
    pub fn layers(&self) -> [&[u64]; 2] {
        [&self.raw_data, &self.global_heap]
    }

    pub fn new(file_bytes: u64) -> Self {
        let stretch_bytes = file_bytes.div_ceil(Self::STRETCHES).max(1);
        let empty = vec![0; file_bytes.div_ceil(stretch_bytes) as usize];
        Self { file_bytes, stretch_bytes, raw_data: empty.clone(), global_heap: empty }
    }

    pub fn add_raw_data(&mut self, offset: u64, bytes: u64) {
        spread(&mut self.raw_data, self.stretch_bytes, offset, bytes);
    }

    pub fn add_global_heap(&mut self, offset: u64, bytes: u64) {
        spread(&mut self.global_heap, self.stretch_bytes, offset, bytes);
    }
}

fn spread(stretches: &mut [u64], width: u64, mut offset: u64, mut bytes: u64) {
    while let Some(stretch) = stretches.get_mut((offset / width) as usize).filter(|_| bytes > 0) {
        let part = bytes.min(width - offset % width);
        *stretch += part;
        (offset, bytes) = (offset + part, bytes - part);
    }
}
