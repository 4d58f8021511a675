//! `h5gauge-core`, as released.

use std::ffi::OsStr;
use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use h5gauge_core::{
    LibraryError, Origin, attrs, fixture, hdf5_version, looks_like_hdf5, progress, reads, storage,
    studies,
};
use serde_json::Value;

pin! {
    partly struct LibraryError { stack: String }
    impl LibraryError: Send, Sync, Debug, Display, std::error::Error;
}

pin! {
    enum Origin { Path(PathBuf), Image(Rc<Vec<u8>>) }
    impl Origin: Clone, Debug;
    fn Origin::image(bytes: Vec<u8>) -> Origin;
}

pin! {
    fn hdf5_version() -> String;
    fn looks_like_hdf5(path: &Path) -> bool;
}

pin! {
    fn attrs::generate(encoding: &h5gauge_study::attrs::Encoding, plan: &h5gauge_study::attrs::Plan)
        -> anyhow::Result<(Vec<u8>, h5gauge_study::attrs::Facts)>;
    fn attrs::inventory(origin: &Origin, leaves: usize) ->
        anyhow::Result<h5gauge_study::attrs::Inventory>;
}

pin! {
    fn fixture::generate(array: &h5gauge_study::fixture::Array) -> anyhow::Result<Vec<u8>>;
}

pin! {
    fn progress::library_pulse() -> Option<u64>;
}

pin! {
    struct reads::Measured {
        counts: h5gauge_model::Counts,
        cache: h5gauge_model::CacheSettings,
        opening: Vec<h5gauge_study::reads::Extent>,
    }
    impl reads::Measured: Send, Sync;
}

pin! {
    struct reads::Observed {
        selection: &'static h5gauge_model::Selection,
        data: &'static [u8],
        raw: &'static [reads::RawRequest],
        metadata: &'static [h5gauge_study::reads::Extent],
        decodes: u64,
    }
    impl reads::Observed<'static>: Send, Sync;
}

pin! {
    struct reads::RawRequest {
        extent: h5gauge_study::reads::Extent,
        within: Option<(u64, u64)>,
        whole: bool,
    }
    impl reads::RawRequest: Send, Sync, Clone, Copy, Debug;
}

pin! {
    partly struct reads::Target { model: h5gauge_model::Dataset }
    fn reads::Target::linked_library_stands_in(config: &h5gauge_model::Config, prediction:
        &h5gauge_model::Prediction) -> bool;
    fn reads::Target::measure(it: &reads::Target, workload: &dyn h5gauge_model::Workload, cache:
        &h5gauge_model::CacheSettings, observe: &mut dyn FnMut(&reads::Observed<'_>) ->
        anyhow::Result<()>) -> anyhow::Result<reads::Measured>;
    fn reads::Target::open(origin: &Origin, name: &OsStr) -> anyhow::Result<reads::Target>;
    fn reads::Target::name(it: &reads::Target) -> String;
    fn reads::Target::type_name(it: &reads::Target) -> String;
    fn reads::Target::filter_names(it: &reads::Target) -> Vec<String>;
    fn reads::Target::missing_filter(it: &reads::Target) -> Option<String>;
}

pin! {
    fn reads::chunked_datasets(origin: &Origin, each: impl FnMut(reads::Target) ->
        anyhow::Result<()>) -> anyhow::Result<()>;
}

const _: for<'a> fn(
    &'a mut dyn FnMut(h5gauge_study::reads::ChunkRecord) -> anyhow::Result<()>,
) -> storage::ChunkSink<'a> = |sink| sink;

pin! {
    fn storage::scan(origin: &Origin, name: &str, only: Option<&OsStr>, chunks:
        Option<storage::ChunkSink<'_>>) -> anyhow::Result<h5gauge_study::storage::Report>;
}

pin! {
    fn studies::run(job: &h5gauge_study::Job) -> anyhow::Result<Value>;
}
