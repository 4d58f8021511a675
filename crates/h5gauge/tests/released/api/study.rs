//! `h5gauge-study`, as released.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::Range;
use std::str::FromStr;

use h5gauge_study::{
    Blame, ByteMap, CheckFailed, Column, ColumnType, Detail, Grid, Host, Job, KINDS, Library,
    Locked, Measurement, Problem, RawTrace, Results, Source, Spec, Table, attrs, cell_text,
    check_unique, check_version, did_you_mean, fixture, quoted, reads, sha256, storage,
    to_compact_json,
};
use indexmap::IndexMap;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pin! {
    struct ByteMap {
        file_bytes: u64,
        stretch_bytes: u64,
        raw_data: Vec<u64>,
        global_heap: Vec<u64>,
    }
    impl ByteMap: Send, Sync, Clone, Debug, Default, PartialEq, Serialize, DeserializeOwned;
    fn ByteMap::new(file_bytes: u64) -> ByteMap;
    fn ByteMap::add_raw_data(it: &mut ByteMap, offset: u64, bytes: u64);
    fn ByteMap::add_global_heap(it: &mut ByteMap, offset: u64, bytes: u64);
}

pin! {
    struct CheckFailed { 0: String }
    impl CheckFailed: Send, Sync, Debug, Display, std::error::Error;
}

pin! {
    struct Column {
        name: &'static str,
        kind: ColumnType,
        description: &'static str,
        evidence: Option<h5gauge_model::Evidence>,
    }
    impl Column: Send, Sync, Clone, Copy, Debug, Serialize;
    const fn Column::text(name: &'static str, description: &'static str) -> Column;
    const fn Column::number(name: &'static str, description: &'static str) -> Column;
    const fn Column::by(it: Column, evidence: h5gauge_model::Evidence) -> Column;
}

pin! {
    enum ColumnType { Number, String }
    impl ColumnType: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema;
}

pin! {
    struct Detail {
        facts: Vec<(&'static str, String)>,
        steps: Option<Grid>,
        timeline: Vec<h5gauge_model::Tick>,
        byte_map: Option<ByteMap>,
    }
    impl Detail: Send, Sync, Default;
}

pin! {
    struct Grid { header: Vec<(String, bool)>, rows: Vec<Vec<String>> }
    impl Grid: Send, Sync, Clone, Debug, Default, Serialize;
    fn Grid::new(titles: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Grid;
}

pin! {
    struct Host { rustc: String, system: String, machine: String }
    impl Host: Send, Sync, Clone, Debug, PartialEq, Eq, Serialize, DeserializeOwned, Display;
}

pin! {
    enum Job {
        Study { source: Source, folder: OsString },
        Probes { studies: Vec<Source>, folder: OsString },
    }
    impl Job: Send, Sync, Debug, Serialize, DeserializeOwned;
}

pin! {
    list KINDS: [(&str, fn() -> Schema)];
}

pin! {
    struct Library {
        hdf5: String,
        zlib: String,
        binding: String,
        driver: String,
        format_bounds: Option<[fixture::Format; 2]>,
    }
    impl Library: Send, Sync, Debug, Serialize, DeserializeOwned;
}

pin! {
    struct Locked { name: String, version: String, checksum: String }
    impl Locked: Send, Sync, Debug, PartialEq, Eq, Serialize, DeserializeOwned;
}

pin! {
    struct Measurement { host: Host, raw: RawTrace }
    impl Measurement: Send, Sync, Debug, Serialize, DeserializeOwned;
}

pin! {
    type Problem;
    impl Problem: Send, Sync, Debug;
    fn Problem::new(key: impl Display, message: impl Display) -> Problem;
    fn Problem::unless(holds: bool, key: &str, message: impl Display) -> anyhow::Result<(),
        Problem>;
}

pin! {
    struct RawTrace {
        schema_version: u32,
        library: Library,
        locked: Vec<Locked>,
        observations: Value,
    }
    impl RawTrace: Send, Sync, Debug, Serialize, DeserializeOwned;
}

pin! {
    struct Results {
        evidence_type: &'static str,
        table: Table,
        published: Vec<String>,
        key: Vec<&'static str>,
        fixture: Value,
        details: Vec<Detail>,
    }
    impl Results: Send, Sync;
}

pin! {
    struct Source { name: String, text: String }
    impl Source: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
    fn Source::new(name: &str, text: &str) -> Source;
    fn Source::parse[T: DeserializeOwned](it: &Source) -> anyhow::Result<T>;
    fn Source::locate(it: &Source, problem: Problem) -> anyhow::Error;
    fn Source::error_at(it: &Source, span: Range<usize>, message: &str) -> anyhow::Error;
}

pin! {
    enum Spec { Reads(Box<reads::Spec>), Storage(storage::Spec), Attributes(attrs::Spec) }
    impl Spec: Send, Sync, Debug;
    fn Spec::parse(source: &Source) -> anyhow::Result<Spec>;
    fn Spec::format_bounds(it: &Spec) -> Option<[fixture::Format; 2]>;
    fn Spec::tabulate(it: &Spec, source: &Source, raw: &RawTrace) -> anyhow::Result<Results>;
}

pin! {
    struct Table { columns: Vec<Column>, rows: Vec<Map<String, Value>> }
    impl Table: Send, Sync;
    fn Table::column['s](it: &'s Table, name: &str) -> Option<&'s Column>;
    fn Table::names(it: &Table) -> Vec<String>;
}

pin! {
    fn cell_text(cell: &Value) -> String;
    fn check_unique['a](ids: impl IntoIterator<Item = &'a String>) -> anyhow::Result<(), Problem>;
    fn check_version(version: u32) -> anyhow::Result<(), Problem>;
    fn did_you_mean['a](wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String;
    fn quoted(word: &str) -> String;
    fn sha256(bytes: impl AsRef<[u8]>) -> String;
    fn to_compact_json(value: &impl Serialize) -> serde_json::Result<String>;
}

pin! {
    struct attrs::Attribute {
        object: String,
        name: String,
        type_class: String,
        space_class: String,
        dims: Option<Vec<u64>>,
        datatype: String,
        dataspace: String,
        value: Option<String>,
        unit: Option<String>,
        readers: attrs::Verdicts,
        findings: Vec<attrs::Finding>,
    }
    impl attrs::Attribute: Send, Sync, Debug, Serialize, DeserializeOwned;
}

pin! {
    enum attrs::Base {
        Number(fixture::Number),
        LongDouble,
        Complex,
        NullTerminated,
        NullPadded,
        SpacePadded,
        VariableString,
        Enum(Vec<String>),
        Bitfield,
        Opaque,
        Reference,
    }
    impl attrs::Base: Send, Sync, Clone, Debug, PartialEq;
}

pin! {
    enum attrs::Datum {
        Bool(bool),
        Integer(i128),
        Float(f64),
        Text(String),
        Word(String),
        List(Vec<attrs::Datum>),
        Record(Vec<attrs::Datum>),
    }
    impl attrs::Datum: Send, Sync, Clone, Debug, PartialEq, Serialize, DeserializeOwned,
        TryFrom<toml::Value>, Display;
    fn attrs::Datum::leaves(it: &attrs::Datum) -> Vec<&attrs::Datum>;
    fn attrs::Datum::as_f64(it: &attrs::Datum) -> Option<f64>;
}

pin! {
    struct attrs::Encoding {
        id: String,
        name: String,
        on: attrs::Host,
        value: Option<attrs::Datum>,
        base: Option<String>,
        encoding: Option<attrs::Fold>,
        members: Option<Vec<String>>,
        shared: Option<attrs::Sharing>,
        format: [fixture::Format; 2],
        predict: bool,
    }
    impl attrs::Encoding: Send, Sync, Clone, Debug, DeserializeOwned, JsonSchema;
    fn attrs::Encoding::plan(it: &attrs::Encoding) -> anyhow::Result<attrs::Plan, Problem>;
}

pin! {
    struct attrs::Facts {
        object: String,
        name: String,
        type_class: &'static str,
        kind: attrs::TypeKind,
        naming: attrs::Naming,
        type_bytes: usize,
        datatype: String,
        dataspace: String,
        dims: Option<Vec<u64>>,
        value: Option<attrs::Datum>,
        on_dimension_scale: bool,
    }
    impl attrs::Facts: Send, Sync, Clone, Debug;
    fn attrs::Facts::rule(it: &attrs::Facts) -> String;
}

pin! {
    struct attrs::Finding {
        finding: String,
        severity: attrs::Severity,
        message: String,
        remedy: String,
        snippet: String,
    }
    impl attrs::Finding: Send, Sync, Clone, Debug, PartialEq, Eq, Hash, Serialize, DeserializeOwned;
}

pin! {
    struct attrs::FindingGroup { finding: attrs::Finding, count: u64, examples: Vec<String> }
    impl attrs::FindingGroup: Send, Sync, Debug, Serialize, DeserializeOwned;
}

pin! {
    enum attrs::Fold { Array, Compound, Vlen }
    impl attrs::Fold: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, DeserializeOwned, JsonSchema;
}

pin! {
    enum attrs::Host { File, Group, Dataset }
    impl attrs::Host: Send, Sync, Clone, Copy, Debug, Default, PartialEq, Eq, DeserializeOwned,
        JsonSchema;
    fn attrs::Host::path(it: attrs::Host) -> &'static str;
}

pin! {
    struct attrs::Inventory { objects: Vec<(String, bool)>, attributes: Vec<attrs::Facts> }
    impl attrs::Inventory: Send, Sync, Debug, Default;
}

pin! {
    enum attrs::Naming { Anonymous, Committed, LikeDataset }
    impl attrs::Naming: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize;
}

pin! {
    struct attrs::Observation {
        case: String,
        sha256: String,
        datatype: String,
        dataspace: String,
        value: Option<String>,
        rule: String,
        evidence: h5gauge_model::Evidence,
        readers: IndexMap<String, attrs::Seen>,
    }
    impl attrs::Observation: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
    fn attrs::Observation::of(case: &attrs::Encoding, sha256: String, facts: &attrs::Facts) ->
        Result<attrs::Observation, Problem>;
}

pin! {
    struct attrs::Observations { readers: IndexMap<String, String>, cases: Vec<attrs::Observation> }
    impl attrs::Observations: Send, Sync, Debug, Serialize, DeserializeOwned;
    fn attrs::Observations::new(cases: Vec<attrs::Observation>) -> attrs::Observations;
}

pin! {
    struct attrs::Plan {
        base: attrs::Base,
        fold: Option<(attrs::Fold, usize)>,
        members: Vec<String>,
        dims: Option<Vec<u64>>,
        values: Vec<attrs::Datum>,
    }
    impl attrs::Plan: Send, Sync, Debug;
}

pin! {
    list attrs::READERS: [&str];
}

pin! {
    struct attrs::Report {
        file: String,
        evidence: h5gauge_model::Evidence,
        readers: Vec<String>,
        open_pmd: Option<String>,
        findings: Vec<attrs::FindingGroup>,
        attributes: Vec<attrs::Attribute>,
    }
    impl attrs::Report: Send, Sync, Debug, Serialize, DeserializeOwned;
    fn attrs::Report::new(file: String, inventory: attrs::Inventory, readers: &[String]) ->
        attrs::Report;
    fn attrs::Report::lost(it: &attrs::Report) -> usize;
}

pin! {
    struct attrs::Seen { verdict: attrs::Verdict, shown: String }
    impl attrs::Seen: Send, Sync, Clone, Debug, PartialEq, Serialize, DeserializeOwned;
}

pin! {
    enum attrs::Severity { Fails, Hidden, Nonconforming, Changed }
    impl attrs::Severity: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
        Serialize, DeserializeOwned;
}

pin! {
    enum attrs::Sharing { Committed, CommittedCopy, Dataset }
    impl attrs::Sharing: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, DeserializeOwned,
        JsonSchema;
}

pin! {
    struct attrs::Spec { version: u32, kind: String, cases: Vec<attrs::Encoding> }
    impl attrs::Spec: Send, Sync, Debug, DeserializeOwned, JsonSchema;
}

pin! {
    enum attrs::TypeKind {
        Integer,
        Float,
        Float16,
        LongDouble,
        Complex,
        FixedString,
        SpacePaddedString,
        VariableString,
        Bitfield,
        Opaque,
        Reference,
        Enum,
        Compound,
        MixedCompound,
        Array,
        Vlen,
        Other,
    }
    impl attrs::TypeKind: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize;
    fn attrs::TypeKind::needs_a_name(it: attrs::TypeKind) -> bool;
}

pin! {
    enum attrs::Verdict { Ok, Unknown, Changed, Hidden, Fails }
    impl attrs::Verdict: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
        Serialize, DeserializeOwned;
    fn attrs::Verdict::name(it: attrs::Verdict) -> &'static str;
    fn attrs::Verdict::loses_it(it: attrs::Verdict) -> bool;
}

pin! {
    type attrs::Verdicts;
    impl attrs::Verdicts: Send, Sync, Clone, Copy, Debug, Default, Serialize, DeserializeOwned;
    fn attrs::Verdicts::iter(it: &attrs::Verdicts) -> impl Iterator<Item = (&'static str,
        attrs::Verdict)>;
    fn attrs::Verdicts::values(it: &attrs::Verdicts) -> impl Iterator<Item = attrs::Verdict>;
    fn attrs::Verdicts::with(it: &attrs::Verdicts, wanted: attrs::Verdict) -> Vec<&'static str>;
}

pin! {
    struct attrs::WrittenProbe {
        id: String,
        file: String,
        sha256: String,
        rule: String,
        object: String,
        name: String,
        values: Vec<attrs::Datum>,
        members: Vec<String>,
        number_bytes: Option<usize>,
        linked: (String, attrs::Seen),
    }
    impl attrs::WrittenProbe: Send, Sync, Debug, Serialize;
}

pin! {
    fn attrs::probes() -> Vec<attrs::Encoding>;
}

pin! {
    struct fixture::Array {
        shape: Vec<u64>,
        chunks: Option<Vec<u64>>,
        dtype: String,
        gzip: Option<u8>,
        shuffle: bool,
        fletcher32: bool,
        unfiltered_edges: bool,
        values: fixture::Values,
        seed: u64,
        format: [fixture::Format; 2],
        unlimited: Vec<usize>,
        written: Option<String>,
        deleted_copy: bool,
    }
    impl fixture::Array: Send, Sync, Clone, Debug, PartialEq, DeserializeOwned, JsonSchema;
    fn fixture::Array::is_filtered(it: &fixture::Array) -> bool;
    fn fixture::Array::number(it: &fixture::Array) -> anyhow::Result<Option<fixture::Number>>;
    fn fixture::Array::geometry(it: &fixture::Array) -> anyhow::Result<h5gauge_model::Geometry>;
    fn fixture::Array::other_filters(it: &fixture::Array) -> Vec<String>;
    fn fixture::Array::check(it: &fixture::Array) -> anyhow::Result<(), Problem>;
    fn fixture::Array::check_size(it: &fixture::Array) -> anyhow::Result<(), Problem>;
    fn fixture::Array::written_pattern(it: &fixture::Array) ->
        anyhow::Result<h5gauge_model::Pattern>;
    fn fixture::Array::payload(it: &fixture::Array, number: fixture::Number) ->
        anyhow::Result<Vec<u8>>;
    fn fixture::Array::strings(it: &fixture::Array) -> Vec<String>;
}

pin! {
    const fixture::DATASET: &str;
}

pin! {
    enum fixture::Format { Earliest, V108, V110, V112, V114, V200 }
    impl fixture::Format: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize,
        DeserializeOwned, JsonSchema;
}

pin! {
    struct fixture::Number { kind: fixture::NumberKind, bytes: usize, big_endian: bool }
    impl fixture::Number: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, FromStr, Display;
    fn fixture::Number::encode(it: &fixture::Number, integer: i128, float: f64, out: &mut Vec<u8>);
}

pin! {
    enum fixture::NumberKind { Signed, Unsigned, Float }
    impl fixture::NumberKind: Send, Sync, Clone, Copy, Debug, PartialEq, Eq;
}

pin! {
    enum fixture::Values { Ramp, Constant, Hashed, Smooth, Random }
    impl fixture::Values: Send, Sync, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize,
        DeserializeOwned, JsonSchema;
}

pin! {
    fn fixture::each_element(shape: &[u64], selection: &h5gauge_model::Selection, each: &mut dyn
        FnMut(u64));
}

pin! {
    partly struct reads::Case {
        id: String,
        pattern: String,
        reader: Option<h5gauge_model::Reader>,
        predict: bool,
        fixture: Option<fixture::Array>,
    }
    impl reads::Case: Send, Sync, Debug, DeserializeOwned, JsonSchema;
    fn reads::Case::settings(it: &reads::Case) -> anyhow::Result<Vec<h5gauge_model::CacheOverrides>,
        Problem>;
}

pin! {
    struct reads::ChunkRecord {
        coordinate: Vec<u64>,
        offset: u64,
        stored_bytes: u64,
        filter_mask: u32,
    }
    impl reads::ChunkRecord: Send, Sync, Clone, Debug, PartialEq, Eq, Serialize, DeserializeOwned;
}

pin! {
    struct reads::Extent { offset: u64, bytes: u64 }
    impl reads::Extent: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Serialize, DeserializeOwned;
}

pin! {
    struct reads::FixtureFacts {
        shape: Vec<u64>,
        chunk_shape: Option<Vec<u64>>,
        dtype: String,
        chunk_bytes: u64,
        compression: Option<String>,
        compression_level: Option<u32>,
        other_filters: Vec<String>,
        chunks: Vec<reads::ChunkRecord>,
        payload_sha256: Option<String>,
    }
    impl reads::FixtureFacts: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
}

pin! {
    struct reads::Observations {
        fixture: reads::FixtureFacts,
        file_bytes: Option<u64>,
        file_sha256: Option<String>,
        recorded: BTreeMap<String, String>,
        runs: Vec<reads::Run>,
    }
    impl reads::Observations: Send, Sync, Debug, Serialize, DeserializeOwned;
}

pin! {
    struct reads::PatternSpec {
        select: Option<String>,
        loops: Vec<String>,
        reopen: Option<h5gauge_model::Reopen>,
        recorded: Option<String>,
        dataset: Option<String>,
    }
    impl reads::PatternSpec: Send, Sync, Debug, DeserializeOwned, JsonSchema;
    fn reads::PatternSpec::text(it: &reads::PatternSpec) -> Option<h5gauge_model::PatternText>;
}

pin! {
    struct reads::RawRead { offset: u64, bytes: u64, chunk: Option<Vec<u64>>, whole: bool }
    impl reads::RawRead: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
}

pin! {
    struct reads::Run {
        repetition: u64,
        case: String,
        pattern: String,
        reader: h5gauge_model::Reader,
        shape: Vec<u64>,
        evidence: h5gauge_model::Evidence,
        cache: h5gauge_model::CacheSettings,
        counts: h5gauge_model::Counts,
        filter_calls: Option<u64>,
        predicted_reads: Option<u64>,
        lru_reads: u64,
        distinct_chunks: u64,
        causes: Vec<String>,
        opening_metadata_reads: Vec<reads::Extent>,
        selections: Vec<reads::TracedSelection>,
    }
    impl reads::Run: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
}

pin! {
    struct reads::Spec {
        version: u32,
        kind: String,
        repetitions: u64,
        trace: reads::TraceDetail,
        columns: Option<Vec<String>>,
        fixture: Option<fixture::Array>,
        file: Option<String>,
        dataset: Option<String>,
        patterns: IndexMap<String, reads::PatternSpec>,
        cases: Vec<reads::Case>,
    }
    impl reads::Spec: Send, Sync, Debug, DeserializeOwned, JsonSchema;
    fn reads::Spec::fixture_of['a](it: &'a reads::Spec, case: &'a reads::Case) -> Option<&'a
        fixture::Array>;
}

pin! {
    enum reads::TraceDetail { Summary, Full }
    impl reads::TraceDetail: Send, Sync, Clone, Copy, Debug, Default, PartialEq, Eq,
        DeserializeOwned, JsonSchema;
}

pin! {
    struct reads::TracedSelection {
        select: String,
        coordinate: Vec<u64>,
        value: Value,
        chunks: Vec<Vec<u64>>,
        raw_reads: Vec<reads::RawRead>,
        metadata_reads: Vec<reads::Extent>,
        filter_calls: Option<u64>,
    }
    impl reads::TracedSelection: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
}

pin! {
    struct storage::Case { id: String, fixture: Option<fixture::Array>, file: Option<String> }
    impl storage::Case: Send, Sync, Debug, DeserializeOwned, JsonSchema;
}

pin! {
    struct storage::DatasetStorage {
        path: String,
        shape: Option<Vec<u64>>,
        chunk_shape: Option<Vec<u64>>,
        layout: h5gauge_model::Layout,
        filters: Vec<u32>,
        element_bytes: u64,
        nominal_bytes: u64,
        stored_bytes: u64,
        chunk_count: u64,
        datatype: String,
        elements: u64,
        compression_ratio: Option<f64>,
        filter_ratio: Option<f64>,
        filter_names: Vec<String>,
        index_kind: Option<String>,
        index_bytes: u64,
        heap_bytes: u64,
        unwritten_bytes: u64,
        padding_bytes: u64,
        external: bool,
        unallocated: bool,
        netcdf_shape: Option<Vec<u64>>,
    }
    impl storage::DatasetStorage: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
    fn storage::DatasetStorage::unfiltered_bytes(it: &storage::DatasetStorage) -> u64;
    fn storage::DatasetStorage::charged_bytes(it: &storage::DatasetStorage) -> u64;
}

pin! {
    struct storage::Finding {
        finding: storage::FindingKind,
        dataset: Option<String>,
        bytes: u64,
        message: String,
        remedy: String,
    }
    impl storage::Finding: Send, Sync, Clone, Debug, Serialize, DeserializeOwned;
}

pin! {
    enum storage::FindingKind { Padding, TinyChunks, UselessFilter, HeapData, DeadSpace }
    impl storage::FindingKind: Send, Sync, Clone, Copy, Debug, PartialEq, Eq, Serialize,
        DeserializeOwned;
    fn storage::FindingKind::title(it: storage::FindingKind) -> &'static str;
}

pin! {
    const storage::NETCDF_RENAMED: &str;
}

pin! {
    struct storage::Observation { case: String, sha256: String, report: storage::Report }
    impl storage::Observation: Send, Sync, Debug, Serialize, DeserializeOwned;
}

pin! {
    struct storage::Report {
        file: String,
        evidence: h5gauge_model::Evidence,
        file_bytes: u64,
        totals: storage::Totals,
        space: storage::Space,
        findings: Vec<storage::Finding>,
        warnings: Vec<String>,
        byte_map: ByteMap,
        datasets: Vec<storage::DatasetStorage>,
    }
    impl storage::Report: Send, Sync, Debug, Serialize, DeserializeOwned;
    fn storage::Report::new(file: String, space: storage::Space, datasets:
        Vec<storage::DatasetStorage>, byte_map: ByteMap, warnings: Vec<String>) -> storage::Report;
}

pin! {
    struct storage::Space {
        raw_data: u64,
        chunk_indexes: u64,
        object_headers: u64,
        groups: u64,
        global_heap: u64,
        superblock: u64,
        free_space: u64,
        unreferenced: u64,
    }
    impl storage::Space: Send, Sync, Clone, Copy, Debug, Default, Serialize, DeserializeOwned;
    fn storage::Space::parts(it: &storage::Space) -> [(&'static str, u64); 8];
    fn storage::Space::total(it: &storage::Space) -> u64;
}

pin! {
    struct storage::Spec { version: u32, kind: String, cases: Vec<storage::Case> }
    impl storage::Spec: Send, Sync, Debug, DeserializeOwned, JsonSchema;
}

pin! {
    struct storage::Totals {
        nominal_bytes: u64,
        stored_bytes: u64,
        chunk_count: u64,
        compression_ratio: Option<f64>,
        overhead_ratio: Option<f64>,
        filter_ratio: Option<f64>,
        unwritten_bytes: u64,
        padding_bytes: u64,
        virtual_bytes: u64,
        dataset_count: u64,
    }
    impl storage::Totals: Send, Sync, Debug, Serialize, DeserializeOwned;
}

pin! {
    fn storage::filter_name(id: u32) -> Option<&'static str>;
}

/// The trait asks for this method, and no more.
struct Outside;

impl Blame<()> for Outside {
    fn at(self, _: impl Display) -> Result<(), Problem> {
        super::any()
    }
}

pin! {
    impl Result<u8, Problem>: Blame<u8>;
    impl anyhow::Result<u8>: Blame<u8>;
}
