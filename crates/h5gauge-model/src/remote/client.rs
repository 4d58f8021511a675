//! The clients that the model knows, and their defaults.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::text;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
/// What fsspec gives any cache, unless the file system says otherwise.
const FSSPEC_BLOCK_BYTES: u64 = 5 * MIB;
pub(super) const FSSPEC_MAX_BLOCKS: u64 = 32;
/// remfile is played block by block.
const SMALLEST_REMFILE_BLOCK: u64 = 4 * KIB;
const ROS3_PAGE_BUFFER_BYTES: u64 = 64 * MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CacheKind {
    None,
    Bytes,
    Readahead,
    Blockcache,
    First,
    Remfile,
    Ros3,
}

impl CacheKind {
    /// For fsspec's, this is its `cache_type`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn keeps_one_window(self) -> bool {
        matches!(self, Self::Bytes | Self::Readahead)
    }
}

/// A cache by its own name, or a product with its defaults.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Client {
    None,
    Bytes,
    Readahead,
    Blockcache,
    First,
    Remfile,
    Ros3,
    FsspecHttp,
    #[strum(serialize = "s3fs")]
    S3fs,
    Xarray,
}

impl Client {
    pub const ALL: &[Self] = Self::VARIANTS;
    /// What people get who set nothing.
    pub const PRODUCTS: [Self; 5] =
        [Self::FsspecHttp, Self::S3fs, Self::Xarray, Self::Remfile, Self::Ros3];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn defaults(self) -> Settings {
        match self {
            Self::None => Settings::new(CacheKind::None, FSSPEC_BLOCK_BYTES),
            Self::Bytes | Self::FsspecHttp => Settings::new(CacheKind::Bytes, FSSPEC_BLOCK_BYTES),
            Self::Readahead => Settings::new(CacheKind::Readahead, FSSPEC_BLOCK_BYTES),
            Self::Blockcache => Settings::new(CacheKind::Blockcache, FSSPEC_BLOCK_BYTES),
            Self::First => Settings::new(CacheKind::First, FSSPEC_BLOCK_BYTES),
            Self::S3fs => Settings::new(CacheKind::Readahead, 50 * MIB),
            Self::Xarray => Settings::new(CacheKind::Blockcache, 4 * MIB),
            Self::Remfile => Settings::new(CacheKind::Remfile, 100 * KIB),
            Self::Ros3 => Settings {
                page_buffer_bytes: Some(ROS3_PAGE_BUFFER_BYTES),
                ..Settings::new(CacheKind::Ros3, 16 * MIB)
            },
        }
    }

    pub fn check_block(self, bytes: u64) -> Result<()> {
        ensure!(bytes > 0, "a block cannot be empty. For no cache, choose the client `none`");
        ensure!(
            self != Self::Remfile || bytes >= SMALLEST_REMFILE_BLOCK,
            "give remfile blocks of {} or more",
            text::bytes(SMALLEST_REMFILE_BLOCK)
        );
        Ok(())
    }

    /// Its defaults, but for what is given. A page buffer of 0 is none.
    pub fn with(self, block_bytes: Option<u64>, page_buffer_bytes: Option<u64>) -> Settings {
        let defaults = self.defaults();
        Settings {
            block_bytes: block_bytes.unwrap_or(defaults.block_bytes),
            page_buffer_bytes: page_buffer_bytes.or(defaults.page_buffer_bytes).filter(|n| *n > 0),
            ..defaults
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    #[serde(rename = "client")]
    pub cache: CacheKind,
    pub block_bytes: u64,
    /// How many blocks `blockcache` keeps.
    pub max_blocks: Option<u64>,
    /// The library's own. It does nothing on a file without pages.
    pub page_buffer_bytes: Option<u64>,
}

impl Settings {
    pub fn new(cache: CacheKind, block_bytes: u64) -> Self {
        let max_blocks = (cache == CacheKind::Blockcache).then_some(FSSPEC_MAX_BLOCKS);
        Self { cache, block_bytes, max_blocks, page_buffer_bytes: None }
    }

    /// `max_blocks`, unless that is fsspec's default.
    pub fn unusual_max_blocks(&self) -> Option<u64> {
        self.max_blocks.filter(|blocks| *blocks != FSSPEC_MAX_BLOCKS)
    }
}

impl std::fmt::Display for Settings {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (name, block) = (self.cache.name(), text::bytes(self.block_bytes));
        match (self.cache, self.unusual_max_blocks()) {
            (CacheKind::None, _) => write!(out, "no cache")?,
            (_, Some(blocks)) => write!(out, "{name}, {} x {block}", text::count(blocks))?,
            _ => write!(out, "{name}, {block}")?,
        }
        let buffer = self.page_buffer_bytes.map(text::bytes);
        buffer.map_or(Ok(()), |bytes| write!(out, ", page buffer {bytes}"))
    }
}
