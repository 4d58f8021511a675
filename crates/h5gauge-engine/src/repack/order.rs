//! What a user asks of a rewrite.

use std::ffi::OsString;
use std::str::FromStr;

use h5gauge_file::cloud::SMALL_FILE_BYTES;
use h5gauge_file::rewrite::Recipe;
use serde::{Deserialize, Serialize};

use crate::question::Weighted;

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub source: OsString,
    pub output: OsString,
    /// Each dataset's new chunks, or `None` to make it contiguous.
    pub chunks: Vec<(OsString, Option<Vec<u64>>)>,
    /// In these two, one that names no dataset is for all the rest.
    pub filters: Vec<(Option<OsString>, FilterChoice)>,
    pub patterns: Vec<(Option<OsString>, Weighted)>,
    pub trace: Option<OsString>,
    pub profile: Option<Profile>,
    pub unchunk_small: bool,
    pub index_groups: bool,
    pub newer_indexes: bool,
    pub drop_pages: bool,
    pub max_memory: u64,
    pub jobs: Option<usize>,
    pub dry_run: bool,
    pub force: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Profile {
    Cloud,
    Cmip7,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum FilterChoice {
    /// The best that needs no plugin.
    Auto,
    Given(Recipe),
}

impl Order {
    /// Whether small chunks are to grow. Those of a small file cost nothing, unless it is to change in size.
    pub(super) fn enlarges_chunks(&self, file_bytes: u64) -> bool {
        let may_grow = !(self.filters.is_empty() && self.chunks.is_empty());
        self.profile == Some(Profile::Cloud) && (may_grow || file_bytes > SMALL_FILE_BYTES / 2)
    }
}

impl FromStr for FilterChoice {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        if text.trim().eq_ignore_ascii_case("auto") {
            Ok(Self::Auto)
        } else {
            text.parse().map(Self::Given)
        }
    }
}
