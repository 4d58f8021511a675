//! `advise --study`: the question and its answer, as a study that needs none of the user's data.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use h5gauge_file::Number;
use h5gauge_model::advice::Action;
use h5gauge_model::{CacheSettings, PatternText, Reader, Rules};
use h5gauge_publish::scaffold;
use h5gauge_record::{Recorded, Trace};
use h5gauge_study::{Source, Spec};
use serde_json::{Value, json};

use crate::answer::AdviceReport;
use crate::question::{Question, Subject};

/// A study that decodes more than this is slow to verify, so its cases are predicted.
const MEASURED_BYTES: u64 = 1 << 30;
/// The copy of a trace that a study of it holds.
pub const RECORDED: &str = "reads.trace";

pub fn write(folder: &Path, question: &Question, report: &AdviceReport) -> Result<()> {
    let pattern = question.subject.patterns().first().map(|pattern| pattern.text.clone());
    let trace = match &question.subject {
        Subject::Trace(path) => Some(Trace::read_bytes(path.as_ref())?),
        _ => None,
    };
    let (current, advised) = report
        .current
        .as_ref()
        .zip(report.recommended.as_ref())
        .context("there is no advice on the cache to make a study of")?;
    let about = &report.about;
    let chunks = about.chunk_shape.clone().unwrap_or_default();
    ensure!(
        advised.action != Action::None,
        "no cache setting helps here, so there is no finding to make a study of"
    );
    // Only the size of an element matters to the cache.
    let dtype =
        about.datatype.parse::<Number>().or_else(|_| format!("u{}", about.element_bytes).parse());
    let dtype = dtype
        .ok()
        .context("a study's array holds numbers, and none is the size of this dataset's elements")?
        .to_string();
    let fixture = json!({
        "shape": about.shape,
        "chunks": chunks,
        "dtype": dtype,
        "gzip": (!about.filter_names.is_empty()).then_some(4),
        "values": "smooth",
        "unlimited": (0..chunks.len()).filter(|axis| chunks[*axis] > about.shape[*axis]).collect::<Vec<_>>(),
    });
    let asked = pattern
        .as_ref()
        .map_or(json!({ "recorded": RECORDED, "dataset": about.dataset }), |pattern| {
            json!(pattern)
        });
    let kept_open = pattern
        .filter(|_| advised.keep_open)
        .map(|pattern| json!(PatternText { reopen: None, ..pattern }));
    let after = if kept_open.is_some() {
        advised
    } else {
        report.settings_alone.as_ref().unwrap_or(advised)
    };
    // A recorded library is stood in for by a reader with the same rules.
    let rules = trace.as_deref().map(|bytes| recorded_rules(bytes, report)).transpose()?.flatten();
    let is_classic = rules == Some(Rules::Classic);
    let reader = question.reader.or(is_classic.then_some(Reader::Hdf5V20));

    let text = |predict: bool| {
        let case = |id: &str, pattern: &str, CacheSettings { nslots, nbytes, w0 }| {
            json!({
                "id": id,
                "pattern": pattern,
                "reader": reader,
                "nslots": nslots,
                "nbytes": nbytes,
                "w0": w0,
                "predict": predict.then_some(true),
            })
        };
        let cases = [
            case("before", "asked", current.explanation.cache),
            case("after", if kept_open.is_some() { "kept-open" } else { "asked" }, after.cache),
        ];
        let study = json!({
            "version": 1,
            "kind": "reads",
            "fixture": fixture,
            "patterns": { "asked": asked, "kept-open": kept_open },
            "cases": cases,
        });
        let text = format!(
            "#:schema ../../site/public/schemas/study-reads.schema.json\n{}",
            toml::to_string(&without_nulls(study))?
        );
        Spec::parse(&Source::new("the study", &text)).map(|_| text)
    };
    let is_slow =
        current.explanation.decoded_bytes.max(current.explanation.raw_bytes) > Some(MEASURED_BYTES);
    let study = text(is_slow).or_else(|_| text(true))?;
    let files = Vec::from_iter(trace.map(|bytes| (RECORDED.into(), bytes)));
    scaffold::question_with_files(folder, &study, files).map(drop)
}

/// The rules of the library that read the report's dataset.
fn recorded_rules(trace: &[u8], report: &AdviceReport) -> Result<Option<Rules>> {
    let is_reported = |it: &Recorded| {
        report.about.file.as_deref() == Some(&it.file().to_string_lossy())
            && report.about.dataset.as_deref() == Some(&it.dataset().to_string_lossy())
    };
    Ok(Trace::parse(trace)?.datasets.into_iter().find(is_reported).and_then(|it| it.rules()))
}

/// TOML has no null, and an empty list says nothing here.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(map) => map
            .into_iter()
            .filter(|(_, value)| !value.is_null() && *value != json!([]))
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
