//! Every limit on size and work. `docs/limits.md` lists them, and a test keeps the two in step.

use anyhow::{Result, ensure};

use crate::text::count;

/// Steps of work that one case of a study may take.
pub const DEFAULT_WORK: u64 = 500_000_000;
/// Steps past which a pattern's counts are extrapolated from a part of it.
#[doc(hidden)]
pub const PREDICTED_WORK: u64 = 5_000_000;
/// Steps past which reads are not measured, and a trace's counts are extrapolated.
#[doc(hidden)]
pub const MEASURED_WORK: u64 = 25_000_000;
/// Different chunks that one pattern may touch. `docs/limits.md` has the memory for each.
pub const DISTINCT_CHUNKS: u64 = 8_000_000;
/// HDF5's own limit on the number of axes.
pub const RANK: usize = 32;
/// Operators and brackets in one index expression.
pub const EXPRESSION_TERMS: usize = 100;
/// Slots in a chunk cache. The library allocates 8 bytes for each.
pub const SLOTS: u64 = 1 << 27;
/// Bytes that one measured selection may return.
pub const SELECTION_BYTES: u64 = 1 << 32;
/// Uncompressed bytes in one generated fixture.
pub const FIXTURE_BYTES: u64 = 1 << 28;
/// Chunks in one generated fixture.
pub const FIXTURE_CHUNKS: u64 = 1_000_000;
/// Rows in one study.
pub const STUDY_ROWS: u64 = 10_000;
/// Selections that one study may keep in a full trace.
pub const TRACED_SELECTIONS: u64 = 100_000;
/// Bytes in one file that people type: a study file or a template.
pub const TYPED_FILE_BYTES: u64 = 1 << 20;
/// `references.bib`, or a study's record of replications.
#[doc(hidden)]
pub const BIBLIOGRAPHY_BYTES: u64 = 32 << 20;
/// Bytes in one settings file, which `advise --save` fills with about 150 for each dataset.
#[doc(hidden)]
pub const SETTINGS_BYTES: u64 = 1 << 27;
/// Steps that an article or a template may take, besides those that its data earns it.
#[doc(hidden)]
pub const TEMPLATE_STEPS: u64 = 2_000_000;
/// Operators in one expression of an article or a template, and `elif`s in one such file.
#[doc(hidden)]
pub const TEMPLATE_OPERATORS: usize = 2_000;
/// Levels in a value that an article or a template assigns or prints.
#[doc(hidden)]
pub const TEMPLATE_NESTING: usize = 64;
/// Bytes of Markdown that an article may come to, apart from its values, tables and charts.
#[doc(hidden)]
pub const ARTICLE_BYTES: u64 = 1 << 21;
/// Bytes in one recorded trace.
pub const TRACE_BYTES: u64 = 1 << 31;
/// Bytes of memory that a rewrite may use for data, unless `--max-memory` says otherwise.
#[doc(hidden)]
pub const DEFAULT_REWRITE_MEMORY: u64 = 1 << 30;
/// The library's reads past which the requests of remote clients are extrapolated.
#[doc(hidden)]
pub const REMOTE_READS: u64 = 2_000_000;
/// The report on one file, among the saved lines of `check`.
#[doc(hidden)]
pub const SAVED_REPORT_BYTES: u64 = 384 << 20;
/// All the arguments of one call from Python.
#[doc(hidden)]
pub const WORDS_BYTES: u64 = 64 << 20;
/// Redirects on the way to one range.
#[doc(hidden)]
pub const URL_REDIRECTS: u32 = 10;
/// Arrays in one generated file.
#[doc(hidden)]
pub const FIXTURE_VARIABLES: u64 = 5_000;
/// Bytes that the settings advised for a remote client may hold.
#[doc(hidden)]
pub const REMOTE_MEMORY: u64 = 1 << 29;
/// Requests that one question about a URL may make.
#[doc(hidden)]
pub const URL_REQUESTS: u64 = 50_000;
/// Of those, the ones that may go on long chunk indexes and on variable-length values...
#[doc(hidden)]
pub const URL_SPARE_REQUESTS: u64 = 500;
/// ...and the bytes that those may read.
#[doc(hidden)]
pub const URL_SPARE_BYTES: u64 = 8 << 20;
/// Bytes of a URL that are kept in memory.
#[doc(hidden)]
pub const URL_CACHE_BYTES: u64 = 256 << 20;
/// Seconds that libhdf5 may go without progress, unless `--timeout` says otherwise.
pub const DEFAULT_STALL_SECONDS: u64 = 20;

/// Refuses `task` before it starts if it would take more than `limit` steps.
pub fn check_work(task: &str, steps: u64, limit: u64, alternative: &str) -> Result<()> {
    ensure!(
        steps <= limit,
        "{task} would take about {} steps of work, and the limit is {}.\n\
         {alternative}, or lift the limit with --max-work {steps}",
        count(steps),
        count(limit),
    );
    Ok(())
}
