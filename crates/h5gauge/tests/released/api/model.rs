//! `h5gauge-model`, as released.

use std::borrow::Cow;
use std::fmt::{Debug, Display};
use std::str::FromStr;

use h5gauge_model::{
    CacheOverrides, CacheSettings, Cause, CauseKind, Config, Counts, Dataset, Evidence,
    Explanation, Flow, Geometry, HeatMap, Layout, Pattern, PatternText, Pictures, Prediction,
    Reader, Reopen, Request, Rules, Selection, Span, Step, Stored, Tick, Workload, advice,
    chunks_of, estimate_visits, estimate_work, explain, limits, lru_reads, mix, predict, text,
};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

pin! {
    struct CacheOverrides { nslots: Option<u64>, nbytes: Option<u64>, w0: Option<f64> }
    impl CacheOverrides: Send, Sync, Clone, Copy, Debug, Default, PartialEq, Serialize,
        DeserializeOwned;
    fn CacheOverrides::check(it: &CacheOverrides) -> anyhow::Result<()>;
}

pin! {
    struct CacheSettings { nslots: u64, nbytes: u64, w0: f64 }
    impl CacheSettings: Send, Sync, Clone, Copy, Debug, PartialEq, Serialize, DeserializeOwned,
        Display;
    fn CacheSettings::capacity(it: &CacheSettings, chunk_bytes: u64) -> u64;
    fn CacheSettings::memory_bytes(it: &CacheSettings) -> u64;
}

pin! {
    struct Cause { cause: CauseKind, reads_alone: u64, detail: String }
    impl Cause: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
}

pin! {
    enum CauseKind { Reopen, OversizeChunk, Capacity, Collision, Overfetch, TinyChunks }
    impl CauseKind: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Serialize, DeserializeOwned;
    fn CauseKind::name(it: CauseKind) -> &'static str;
    fn CauseKind::is_about_the_cache(it: CauseKind) -> bool;
}

pin! {
    struct Config { rules: Rules, cache: CacheSettings }
    impl Config: Send, Sync, Clone, Copy, Debug, PartialEq;
}

pin! {
    struct Counts {
        selections: u64,
        selected_bytes: u64,
        raw_reads: u64,
        raw_chunk_reads: u64,
        raw_bytes: u64,
        raw_chunk_bytes: u64,
        decoded_bytes: u64,
    }
    impl Counts: Send, Sync, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize,
        DeserializeOwned;
    fn Counts::add_selection(it: &mut Counts, bytes: u64);
    fn Counts::add_requests(it: &mut Counts, requests: u64, bytes: u64);
    fn Counts::add_chunk(it: &mut Counts, stored_bytes: u64, decoded_bytes: u64);
    fn Counts::handled_bytes(it: &Counts) -> u64;
}

pin! {
    struct Dataset {
        geometry: Geometry,
        layout: Layout,
        filtered: bool,
        unfiltered_edges: bool,
        fills_missing: bool,
        stored: Stored,
        unchecked: Option<String>,
    }
    impl Dataset: Send, Sync, Clone, Debug;
    fn Dataset::imagined(geometry: Geometry, filtered: bool) -> Dataset;
    fn Dataset::stored_bytes(it: &Dataset, index: u64) -> Option<u64>;
    fn Dataset::decodes(it: &Dataset, index: u64) -> bool;
}

pin! {
    enum Evidence { Measured, Predicted, Inferred }
    impl Evidence: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Serialize, DeserializeOwned,
        JsonSchema;
    fn Evidence::name(it: Evidence) -> &'static str;
}

pin! {
    struct Explanation {
        verdict: String,
        evidence: Evidence,
        cache: CacheSettings,
        selections: u64,
        selected_bytes: u64,
        raw_reads: Option<u64>,
        raw_chunk_reads: Option<u64>,
        raw_bytes: Option<u64>,
        decoded_bytes: Option<u64>,
        distinct_chunks: u64,
        fewest_reads: Option<u64>,
        peak_cache_bytes: u64,
        causes: Vec<Cause>,
        unchecked: Option<String>,
        pictures: Option<Pictures>,
        prediction: Prediction,
    }
    impl Explanation: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
    fn Explanation::set_measured(it: &mut Explanation, counts: &Counts);
    fn Explanation::set_unchecked(it: &mut Explanation, what: String);
    fn Explanation::wasted_reads(it: &Explanation) -> u64;
}

pin! {
    enum Flow { Continue, Stop }
    impl Flow: Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
}

pin! {
    type Geometry;
    impl Geometry: Send, Sync, Clone, Debug, PartialEq, Eq;
    fn Geometry::new(shape: &[u64], chunk: &[u64], element_bytes: u64) -> anyhow::Result<Geometry>;
    fn Geometry::unchunked(shape: &[u64], element_bytes: u64) -> anyhow::Result<Geometry>;
    fn Geometry::shape(it: &Geometry) -> &[u64];
    fn Geometry::chunk(it: &Geometry) -> &[u64];
    fn Geometry::grid(it: &Geometry) -> &[u64];
    fn Geometry::element_bytes(it: &Geometry) -> u64;
    fn Geometry::chunk_bytes(it: &Geometry) -> u64;
    fn Geometry::chunk_count(it: &Geometry) -> u64;
    fn Geometry::nominal_bytes(it: &Geometry) -> u64;
    fn Geometry::index_of(it: &Geometry, position: &[u64]) -> Option<u64>;
    fn Geometry::cell_of(it: &Geometry, index: u64) -> Vec<u64>;
    fn Geometry::origin_of(it: &Geometry, index: u64) -> Vec<u64>;
    fn Geometry::bytes_inside(it: &Geometry, origin: &[u64]) -> u64;
}

pin! {
    struct HeatMap { axes: (Option<usize>, usize), rows: Vec<Vec<u64>> }
    impl HeatMap: Send, Sync, Clone, Debug, Default, Serialize, DeserializeOwned;
}

pin! {
    enum Layout { Compact, Contiguous, Chunked, Virtual }
    impl Layout: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Serialize, DeserializeOwned;
    fn Layout::name(it: Layout) -> &'static str;
}

pin! {
    type Pattern;
    impl Pattern: Send, Sync, Debug, Workload;
    fn Pattern::new(text: &PatternText, shape: &[u64]) -> anyhow::Result<Pattern>;
    fn Pattern::text(it: &Pattern) -> &PatternText;
}

pin! {
    struct PatternText { select: String, loops: Vec<String>, reopen: Option<Reopen> }
    impl PatternText: Send, Sync, Clone, Debug, Default, PartialEq, Serialize, DeserializeOwned,
        Display;
    fn PatternText::from_line(line: &str, reopen: Option<Reopen>) -> PatternText;
}

pin! {
    struct Pictures { timeline: Vec<Tick>, heat_map: HeatMap }
    impl Pictures: Send, Sync, Clone, Debug, Default, Serialize, DeserializeOwned;
}

pin! {
    struct Prediction {
        counts: Counts,
        peak_cache_bytes: u64,
        depends_on_release: bool,
        unchecked: Option<String>,
    }
    impl Prediction: Send, Sync, Clone, Debug, Default;
}

pin! {
    enum Reader { Hdf5V114, Hdf5V20, Hdf5V23, NetcdfV49, NetcdfV410 }
    impl Reader: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Serialize, DeserializeOwned,
        JsonSchema, FromStr;
    list Reader::ALL: [Reader];
    const Reader::LINKED: Reader;
    fn Reader::name(it: Reader) -> &'static str;
    fn Reader::rules(it: Reader) -> Rules;
    fn Reader::config(it: Reader, chunk_bytes: u64, overrides: CacheOverrides) -> Config;
}

pin! {
    enum Reopen { Dataset, File }
    impl Reopen: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Serialize, DeserializeOwned,
        JsonSchema;
}

pin! {
    struct Request { chunk: u64, offset: u64, bytes: u64 }
    impl Request: Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
}

pin! {
    enum Rules { Classic, Sieved }
    impl Rules: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Serialize, DeserializeOwned;
    fn Rules::of_version(major: u64, minor: u64) -> Option<Rules>;
}

pin! {
    enum Selection { Slab(Vec<Span>), Union(Vec<Vec<Span>>), Points(Vec<Vec<u64>>) }
    impl Selection: Send, Sync, Clone, Debug, PartialEq, Eq, Display;
    fn Selection::elements(it: &Selection) -> u64;
    fn Selection::slabs(it: &Selection) -> Vec<Vec<Span>>;
}

pin! {
    struct Span { start: u64, stride: u64, count: u64, block: u64 }
    impl Span: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Display;
    fn Span::range(start: u64, length: u64) -> Span;
    fn Span::new(start: u64, stride: u64, count: u64, block: u64) -> Span;
    fn Span::elements(it: &Span) -> u64;
    fn Span::position(it: &Span, nth: u64) -> u64;
}

pin! {
    enum Step {
        Read(&'static Selection),
        Inherited(&'static Selection),
        Reopen(Reopen),
        NewProcess,
    }
    impl Step<'static>: Send, Sync, Clone, Copy, Debug;
}

pin! {
    enum Stored { Everywhere, Known(FxHashMap<u64, u64>) }
    impl Stored: Send, Sync, Clone, Debug;
}

pin! {
    struct Tick { chunk: Vec<u64>, miss: bool }
    impl Tick: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
}

pin! {
    fn chunks_of(geometry: &Geometry, selection: &Selection) -> anyhow::Result<Vec<u64>>;
    fn estimate_visits(geometry: &Geometry, workload: &dyn Workload) -> anyhow::Result<u64>;
    fn estimate_work(dataset: &Dataset, workload: &dyn Workload, config: &Config) ->
        anyhow::Result<u64>;
    fn explain(dataset: &Dataset, workload: &dyn Workload, config: &Config, pictures: bool) ->
        anyhow::Result<Explanation>;
    fn lru_reads(dataset: &Dataset, workload: &dyn Workload, capacity: u64) -> anyhow::Result<u64>;
    fn mix(number: u64) -> u64;
    fn predict(dataset: &Dataset, workload: &dyn Workload, config: &Config, log: Option<&mut
        Vec<Request>>) -> anyhow::Result<Prediction>;
}

pin! {
    enum advice::Action { None, SetCache, TurnCacheOff }
    impl advice::Action: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Serialize, DeserializeOwned;
}

pin! {
    struct advice::BlockLoop { pattern: PatternText, raw_reads: u64, block_bytes: u64 }
    impl advice::BlockLoop: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
}

pin! {
    struct advice::CacheAdvice {
        recommended: advice::Recommended,
        settings_alone: Option<advice::Recommended>,
        curve: Vec<advice::CurvePoint>,
        exhaustive: bool,
    }
    impl advice::CacheAdvice: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
}

pin! {
    struct advice::CurvePoint { rdcc_nbytes: u64, raw_reads: u64 }
    impl advice::CurvePoint: Send, Sync, Clone, Copy, Debug, Serialize, DeserializeOwned;
}

pin! {
    struct advice::PatternCost {
        chunks_per_read: f64,
        requests_per_read: f64,
        bytes_per_read: f64,
        selections: u64,
        raw_reads: u64,
    }
    impl advice::PatternCost: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
}

pin! {
    struct advice::RankedShape {
        chunk_shape: Vec<u64>,
        chunk_bytes: u64,
        padding: f64,
        cost: f64,
        patterns: Vec<advice::PatternCost>,
    }
    impl advice::RankedShape: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
}

pin! {
    struct advice::Recommended {
        summary: String,
        action: advice::Action,
        cache: CacheSettings,
        keep_open: bool,
        memory_bytes: u64,
        raw_reads: u64,
        raw_bytes: Option<u64>,
        evidence: Evidence,
    }
    impl advice::Recommended: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
}

pin! {
    const advice::SEARCH_PASSES: u64;
}

pin! {
    struct advice::ShapeQuestion {
        dataset: &'static Dataset,
        patterns: Vec<(&'static dyn Workload, f64)>,
        config: &'static Config,
        max_chunk_bytes: u64,
    }
}

pin! {
    struct advice::ShapeRanking {
        chunk_shapes: Vec<advice::RankedShape>,
        current_shape: Option<advice::RankedShape>,
    }
    impl advice::ShapeRanking: Send, Sync, Clone, Debug, Default, Serialize, DeserializeOwned;
}

pin! {
    struct advice::Trap {
        pattern: String,
        readers: Vec<Reader>,
        causes: Vec<CauseKind>,
        selections_tried: u64,
        selections: u64,
        raw_reads: u64,
        fewest_reads: u64,
        slowdown: f64,
    }
    impl advice::Trap: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
}

pin! {
    fn advice::advise_cache(dataset: &Dataset, workload: &dyn Workload, config: &Config, current:
        &Explanation, budget: u64) -> anyhow::Result<advice::CacheAdvice>;
    fn advice::block_loop(dataset: &Dataset, workload: &dyn Workload, config: &Config,
        reads_to_match: u64) -> anyhow::Result<Option<advice::BlockLoop>>;
    fn advice::cost_model(patterns: usize) -> String;
    fn advice::find_traps(dataset: &Dataset, readers: &[Reader], overrides: CacheOverrides) ->
        anyhow::Result<Vec<advice::Trap>>;
    fn advice::rank_shapes(question: &advice::ShapeQuestion<'_>) ->
        anyhow::Result<advice::ShapeRanking>;
}

pin! {
    const limits::DEFAULT_STALL_SECONDS: u64;
    const limits::DEFAULT_WORK: u64;
    const limits::DISTINCT_CHUNKS: u64;
    const limits::EXPRESSION_TERMS: usize;
    const limits::FIXTURE_BYTES: u64;
    const limits::FIXTURE_CHUNKS: u64;
    const limits::RANK: usize;
    const limits::SELECTION_BYTES: u64;
    const limits::SLOTS: u64;
    const limits::STUDY_ROWS: u64;
    const limits::TRACED_SELECTIONS: u64;
    const limits::TRACE_BYTES: u64;
    const limits::TYPED_FILE_BYTES: u64;
}

pin! {
    fn limits::check_work(task: &str, steps: u64, limit: u64, alternative: &str) ->
        anyhow::Result<()>;
}

pin! {
    fn text::bytes(number: u64) -> String;
    fn text::coordinate(position: &[u64]) -> String;
    fn text::count(number: u64) -> String;
    fn text::counted(number: u64, noun: &str) -> String;
    fn text::joined[T: ToString](items: impl IntoIterator<Item = T>, separator: &str) -> String;
    fn text::parse_size(text: &str) -> anyhow::Result<u64>;
    fn text::printable(text: &str) -> Cow<'_, str>;
    fn text::python_string(text: &str) -> String;
    fn text::rounded(number: f64) -> String;
    fn text::shape(dims: &[u64]) -> String;
    fn text::shortened(text: &str, width: usize) -> Cow<'_, str>;
}

/// The trait asks for these methods, and no more.
struct Outside;

impl Workload for Outside {
    fn selections(&self) -> u64 {
        super::any()
    }

    fn replay(&self, _: &mut dyn FnMut(Step<'_>) -> anyhow::Result<Flow>) -> anyhow::Result<()> {
        super::any()
    }

    fn sample(&self, _: u64) -> anyhow::Result<Vec<Selection>> {
        super::any()
    }
}

pin! {
    fn Workload::fills_memory_plainly(it: &dyn Workload) -> bool;
}
