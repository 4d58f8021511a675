//! Lines to paste that open a remote file with the advised settings. Each takes a variable `url`.

use h5gauge_model::CacheOverrides;
use h5gauge_model::remote::Settings;
use h5gauge_model::text::{self, python_string};
use serde::{Deserialize, Serialize};

use super::costs::Costs;

const HTTP: &str = "fsspec.filesystem(\"http\")";
const S3: &str = "s3fs.S3FileSystem()";

#[derive(Clone, Serialize, Deserialize)]
pub struct Lines {
    pub fsspec: String,
    pub s3fs: String,
    pub xarray: String,
    /// `None` where its own page buffer, which h5py cannot turn off, may fail.
    pub ros3: Option<String>,
}

impl Lines {
    /// `cache` is what the costs took for the chunk cache of `dataset`.
    pub(super) fn of(costs: &Costs, dataset: Option<&str>, cache: CacheOverrides) -> Self {
        let advice = &costs.advice;
        let (best, xarray) = (&advice.recommended.settings, &advice.for_xarray.settings);
        let group = dataset.and_then(|path| path.rsplit_once('/')).filter(|it| !it.0.is_empty());
        let group = group.map(|(group, _)| format!(", group={}", python_string(group)));
        let driver = match keywords(xarray, cache).strip_prefix(", ") {
            Some(keywords) => format!(", driver_kwds=dict({keywords})"),
            None => String::new(),
        };
        Self {
            fsspec: with_h5py(HTTP, best, cache),
            s3fs: with_h5py(S3, best, cache),
            xarray: format!(
                "{}\nds = xr.open_dataset(remote, engine=\"h5netcdf\", phony_dims=\"access\"{}{driver})",
                open(HTTP, xarray),
                group.unwrap_or_default()
            ),
            ros3: (!costs.page_buffer_may_fail).then(|| {
                let keywords = keywords(&advice.for_ros3.settings, cache);
                format!("f = h5py.File(url, \"r\", driver=\"ros3\"{keywords})")
            }),
        }
    }

    /// What goes in fsspec's `open`, on any file system.
    pub fn arguments(settings: &Settings) -> String {
        let blocks = settings
            .unusual_max_blocks()
            .map(|n| format!(", cache_options={{\"maxblocks\": {n}}}"));
        let (cache, bytes) = (settings.cache.name(), settings.block_bytes);
        format!("cache_type=\"{cache}\", block_size={bytes}{}", blocks.unwrap_or_default())
    }
}

fn open(file_system: &str, settings: &Settings) -> String {
    format!("remote = {file_system}.open(url, {})", Lines::arguments(settings))
}

fn with_h5py(file_system: &str, settings: &Settings, cache: CacheOverrides) -> String {
    format!(
        "{}\nf = h5py.File(remote, \"r\"{})",
        open(file_system, settings),
        keywords(settings, cache)
    )
}

/// For `h5py.File`, each after a comma.
fn keywords(settings: &Settings, cache: CacheOverrides) -> String {
    let keywords = [
        settings.page_buffer_bytes.map(|bytes| format!(", page_buf_size={bytes}")),
        cache.nbytes.map(|bytes| format!(", rdcc_nbytes={bytes}")),
        cache.nslots.map(|slots| format!(", rdcc_nslots={slots}")),
        cache.w0.map(|w0| format!(", rdcc_w0={w0:?}")),
    ];
    text::joined(keywords.into_iter().flatten(), "")
}
