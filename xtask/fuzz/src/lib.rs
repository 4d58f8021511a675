//! What the fuzz targets share. A target may refuse any input, and may not panic or hang on one.
#![forbid(unsafe_code)]

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use h5gauge_model::{Config, Dataset, Workload, estimate_work, explain};
use h5gauge_publish::fuzzing::Study;

/// More than this would slow the search, and show nothing new.
pub const MOST_STEPS: u64 = 2000;

pub static STUDY: LazyLock<Study> = LazyLock::new(|| {
    let frozen = "../../crates/h5gauge-publish/tests/frozen";
    Study::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join(frozen)).unwrap()
});

/// Puts reads that a parser has accepted through the model, which trusts it.
pub fn predict(dataset: &Dataset, reads: &dyn Workload, config: &Config) -> Result<()> {
    if estimate_work(dataset, reads, config)? <= MOST_STEPS && reads.selections() <= MOST_STEPS {
        let explanation = explain(dataset, reads, config, false)?;
        assert_eq!(explanation.selections, reads.selections());
    }
    Ok(())
}

/// Hands a function of bytes to libFuzzer. In any other build, runs it on the files that are named.
#[macro_export]
macro_rules! target {
    ($try:ident) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| $try(bytes));

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            std::env::args_os().skip(1).try_for_each(|file| std::fs::read(file).map(|it| $try(&it)))
        }
    };
}
