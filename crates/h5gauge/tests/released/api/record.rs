//! `h5gauge-record`, as released.

use std::ffi::{OsStr, OsString};
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use h5gauge_record::{
    Recorded, Setting, Trace, check_supported, compact, empty_trace, exit_like, run,
};

pin! {
    partly struct Recorded { written: bool }
    impl Recorded: Send, Sync, Debug, h5gauge_model::Workload;
    fn Recorded::file(it: &Recorded) -> &Path;
    fn Recorded::dataset(it: &Recorded) -> &OsStr;
    fn Recorded::version(it: &Recorded) -> String;
    fn Recorded::rules(it: &Recorded) -> Option<h5gauge_model::Rules>;
    fn Recorded::cache(it: &Recorded) -> h5gauge_model::CacheSettings;
    fn Recorded::setting(it: &Recorded) -> Option<usize>;
    fn Recorded::file_is_unchanged(it: &Recorded) -> bool;
    fn Recorded::model(it: &Recorded) -> h5gauge_model::Dataset;
}

pin! {
    struct Setting { file: Option<PathBuf>, dataset: String, cache: h5gauge_model::CacheSettings }
    impl Setting: Send, Sync, Clone, Debug;
}

pin! {
    struct Trace { datasets: Vec<Recorded>, warnings: Vec<String> }
    impl Trace: Send, Sync, Debug, Default;
    fn Trace::read_bytes(path: &Path) -> anyhow::Result<Vec<u8>>;
    fn Trace::parse(bytes: &[u8]) -> anyhow::Result<Trace>;
}

pin! {
    fn check_supported() -> anyhow::Result<()>;
    fn compact(bytes: &[u8]) -> anyhow::Result<Vec<u8>>;
    fn empty_trace() -> Vec<u8>;
    fn exit_like(status: ExitStatus) -> !;
    fn run(program: &[OsString], trace: &Path, settings: Option<&[Setting]>, prepare: impl FnOnce()
        -> anyhow::Result<()>) -> anyhow::Result<ExitStatus>;
}
