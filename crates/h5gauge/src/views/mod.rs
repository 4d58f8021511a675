//! Each report in words, tables and charts, and as rows for CSV.

mod advice;
mod archive;
mod attrs;
mod check;
mod chunks;
mod cloud;
mod filters;
mod fixes;
mod reads;
mod remote;
mod remote_folder;
mod repack;
mod storage;
mod survey;
mod trace;
mod write_fixes;
mod writes;
mod written;

pub(crate) use archive::summary_of;
pub(crate) use attrs::AttrsView;
pub(crate) use check::headline_of;
pub(crate) use chunks::print_with_chunks;
pub(crate) use filters::FiltersView;
use h5gauge_model::{Evidence, text};
use h5gauge_report::{Block, Grid};
pub(crate) use remote_folder::summary_of_requests;
use serde_json::Value;
pub(crate) use written::ReadsAndWrites;

use crate::flags::{OutputFormat, Reporting};

/// How many of a long list to show: `brief` in a terminal, and many more on a page.
fn room(reporting: &Reporting, brief: usize) -> usize {
    match reporting.format {
        _ if reporting.all => usize::MAX,
        OutputFormat::Html => 500,
        _ => brief,
    }
}

/// The note under a list that was cut.
fn more(total: usize, shown: usize, noun: &str) -> Option<Block> {
    (total > shown).then(|| {
        Block::Note(format!(
            "{}: --all shows them.",
            text::counted((total - shown) as u64, &format!("more {noun}"))
        ))
    })
}

/// A page is passed on without the terminal that it was made in, so it repeats the warnings.
fn warnings(warnings: &[String], reporting: &Reporting) -> Option<Block> {
    let lines: Vec<_> = warnings.iter().map(|warning| text::sentence(warning)).collect();
    (reporting.format == OutputFormat::Html && !lines.is_empty()).then(|| Block::Finding {
        title: "Warning".into(),
        lines,
        code: None,
    })
}

fn facts(pairs: impl IntoIterator<Item = (&'static str, String)>) -> Block {
    Block::Facts(pairs.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

fn cause_block(name: &str, detail: String) -> Block {
    Block::Finding { title: name.into(), lines: vec![detail], code: None }
}

/// A cost with no amount has no row.
fn cost_table<const N: usize>(costs: [(&str, Option<String>, Evidence); N]) -> Block {
    let row = |(name, amount, evidence): (&str, Option<String>, Evidence)| {
        Some(vec![name.into(), amount?, evidence.name().into()])
    };
    Block::Table(Grid::new(&["cost", ">amount", "evidence"], costs.into_iter().filter_map(row)))
}

/// For words of our own, which start with an ASCII letter.
fn capitalised(mut words: String) -> String {
    words[..1].make_ascii_uppercase();
    words
}

/// The keys of both objects. Those of `extra` win.
fn merged(mut row: Value, extra: Value) -> Value {
    if let (Some(row), Value::Object(extra)) = (row.as_object_mut(), extra) {
        row.extend(extra);
    }
    row
}
