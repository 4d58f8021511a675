//! `h5gauge-publish`, as released.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use h5gauge_publish::{
    Artifacts, Block, Changes, Document, Lock, SITE, Trace, Verification, Workspace, charts,
    committed_traces, compare, escape, exit_status, measure, read_source, render, scaffold,
    spreadsheet_safe, to_html, write,
};
use serde::Serialize;

pin! {
    type Artifacts;
    impl Artifacts: Send, Sync, Default;
    fn Artifacts::site_file['s](it: &'s Artifacts, path: &str) -> Option<&'s [u8]>;
}

pin! {
    enum Block {
        Lead(String),
        Heading(String),
        Text(String),
        Note(String),
        Facts(Vec<(String, String)>),
        Table(h5gauge_study::Grid),
        Finding { title: String, lines: Vec<String>, code: Option<String> },
        Code { label: String, text: String },
        Chart(charts::Figure),
    }
    impl Block: Send, Sync, Serialize;
}

pin! {
    type Changes;
    impl Changes: Send, Sync, Default, Display;
}

pin! {
    struct Document { title: String, blocks: Vec<Block> }
    impl Document: Send, Sync, Serialize;
}

pin! {
    type Lock;
    impl Lock: Send, Sync;
    fn Lock::acquire(root: &Path) -> anyhow::Result<Lock>;
}

pin! {
    const SITE: &str;
}

pin! {
    type Trace;
    impl Trace: Send, Sync;
}

pin! {
    type Verification;
    impl Verification: Send, Sync;
    fn Verification::passed(it: &Verification) -> bool;
    fn Verification::report(it: &Verification, publish: &str) -> anyhow::Result<()>;
}

pin! {
    type Workspace;
    impl Workspace: Send, Sync;
    fn Workspace::load(root: &Path) -> anyhow::Result<Workspace>;
    fn Workspace::sources(it: &Workspace) -> Vec<h5gauge_study::Source>;
}

pin! {
    fn committed_traces(workspace: &Workspace) -> anyhow::Result<Vec<Trace>>;
    fn compare(root: &Path, artifacts: &Artifacts, strict: bool) -> anyhow::Result<Verification>;
    fn escape(text: &str) -> String;
    fn exit_status(error: &anyhow::Error) -> u8;
    fn measure(workspace: &Workspace, run: impl Fn(&str) -> anyhow::Result<String> + Sync) ->
        anyhow::Result<Vec<Trace>>;
    fn read_source(path: &Path, name: &str) -> anyhow::Result<h5gauge_study::Source>;
    fn render(workspace: &Workspace, traces: &[Trace]) -> anyhow::Result<Artifacts>;
    fn spreadsheet_safe(text: &str) -> Cow<'_, str>;
    fn to_html(command: &str, documents: &[Document]) -> anyhow::Result<String>;
    fn write(lock: &Lock, artifacts: &Artifacts) -> anyhow::Result<Changes>;
}

pin! {
    struct charts::Axis { label: String, log: bool, bytes: bool }
    impl charts::Axis: Send, Sync, Clone, Default;
}

pin! {
    struct charts::Bar { label: String, values: Vec<f64>, figure: String }
    impl charts::Bar: Send, Sync;
}

pin! {
    type charts::Figure;
    impl charts::Figure: Send, Sync, Default, Serialize;
    fn charts::Figure::with_note(it: charts::Figure, note: impl Into<String>) -> charts::Figure;
}

pin! {
    struct charts::Series { name: String, points: Vec<(f64, f64)> }
    impl charts::Series: Send, Sync;
}

pin! {
    fn charts::bars(title: &str, parts: &[String], bars: &[charts::Bar], shares: bool) ->
        charts::Figure;
    fn charts::byte_map(title: &str, files: &[(String, &h5gauge_study::ByteMap)]) -> charts::Figure;
    fn charts::heat_map(title: &str, map: &h5gauge_model::HeatMap) -> charts::Figure;
    fn charts::lines(title: &str, x: &charts::Axis, y: &charts::Axis, series: &[charts::Series]) ->
        charts::Figure;
    fn charts::timeline(title: &str, panels: &[(String, &[h5gauge_model::Tick])]) -> charts::Figure;
}

pin! {
    fn scaffold::init(root: &Path) -> anyhow::Result<Vec<PathBuf>>;
    fn scaffold::new_study(root: &Path, kind: &str, slug: &str) -> anyhow::Result<Vec<PathBuf>>;
    fn scaffold::question_as_study(folder: &Path, study: &str) -> anyhow::Result<Vec<PathBuf>>;
}
