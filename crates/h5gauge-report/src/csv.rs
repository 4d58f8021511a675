//! Rows as CSV in which no text can become a formula.

use std::borrow::Cow;
use std::io::{self, Write};

use anyhow::Result;
use h5gauge_model::text;
use serde_json::Value;

use crate::grid::cell_text;

/// `text` with a quote before it if a spreadsheet would take it for a formula.
pub fn spreadsheet_safe(text: &str) -> Cow<'_, str> {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// Each row is an object that has `columns` among its keys.
pub fn write(
    out: impl Write,
    columns: &[&str],
    with_header: bool,
    rows: impl Iterator<Item = Result<Value>>,
) -> Result<()> {
    // The csv crate would wrap a closed pipe in an error of its own.
    let unwrap = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    let mut writer = csv::Writer::from_writer(out);
    if with_header {
        writer.write_record(columns).map_err(unwrap)?;
    }
    for row in rows {
        let row = row?;
        writer.write_record(columns.iter().map(|column| cell(&row[column]))).map_err(unwrap)?;
    }
    Ok(writer.flush()?)
}

fn cell(value: &Value) -> String {
    match value {
        Value::String(words) => spreadsheet_safe(&text::printable(words)).into_owned(),
        Value::Array(items) => cell(&text::joined(items.iter().map(cell_text), " ").into()),
        other => cell_text(other),
    }
}
