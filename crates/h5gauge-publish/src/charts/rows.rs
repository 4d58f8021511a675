//! A study's rows, as charts and articles look things up in them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use h5gauge_model::text;
use h5gauge_study::{Column, ColumnType, Results, cell_text, did_you_mean};
use serde_json::{Map, Value};

#[derive(Clone)]
pub(crate) struct Rows {
    columns: Vec<Column>,
    rows: Vec<Map<String, Value>>,
    key: Vec<&'static str>,
    /// For each column, whether this or a clone was asked for it. Whatever is shown must be published.
    asked_for: Arc<[AtomicBool]>,
}

pub(crate) fn is_bytes(column: &str) -> bool {
    column.to_lowercase().contains("bytes")
}

/// A cell as a page shows it.
pub(crate) fn shown(cell: &Value) -> String {
    match (cell.as_u64(), cell.as_f64()) {
        (Some(whole), _) => text::count(whole),
        (_, Some(number)) if number >= 1.0 => text::rounded(number),
        _ => cell_text(cell),
    }
}

impl Rows {
    pub(crate) fn of(results: &Results) -> Self {
        Self {
            columns: results.table.columns.clone(),
            rows: results.table.rows.clone(),
            key: results.key.clone(),
            asked_for: results.table.columns.iter().map(|_| false.into()).collect(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn column(&self, name: &str) -> Result<&Column> {
        let offer = || did_you_mean(name, self.columns.iter().map(|column| column.name));
        let at = self.columns.iter().position(|column| column.name == name);
        let at = at.with_context(|| format!("unknown column `{name}`. {}", offer()))?;
        self.asked_for[at].store(true, Relaxed);
        Ok(&self.columns[at])
    }

    pub(crate) fn columns_asked_for(&self) -> Vec<&'static str> {
        let pairs = self.columns.iter().zip(self.asked_for.iter());
        pairs.filter(|(_, asked)| asked.load(Relaxed)).map(|(column, _)| column.name).collect()
    }

    pub(crate) fn is_numeric(&self, name: &str) -> Result<bool> {
        Ok(self.column(name)?.kind == ColumnType::Number)
    }

    /// `column` has been checked.
    pub(crate) fn cell(&self, row: usize, column: &str) -> &Value {
        &self.rows[row][column]
    }

    pub(crate) fn title(&self, row: usize) -> String {
        let part = |name: &&str| {
            if self.cell(row, name).is_string() {
                shown(self.cell(row, name))
            } else {
                format!("{name} {}", shown(self.cell(row, name)))
            }
        };
        text::joined(self.key.iter().map(part), ", ")
    }

    /// The rows, at least one, in which each column has the value given, or one of a list of values.
    pub(crate) fn matching(&self, conditions: &Map<String, Value>) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..self.rows.len()).collect();
        for (column, wanted) in conditions {
            self.column(column)?;
            let wanted = wanted.as_array().map_or(std::slice::from_ref(wanted), Vec::as_slice);
            let equal = |row: usize, value: &Value| {
                self.cell(row, column) == value
                    || value
                        .as_f64()
                        .is_some_and(|number| self.cell(row, column).as_f64() == Some(number))
            };
            if let Some(value) =
                wanted.iter().find(|value| !rows.iter().any(|row| equal(*row, value)))
            {
                let there: std::collections::BTreeSet<_> =
                    rows.iter().map(|row| cell_text(self.cell(*row, column))).collect();
                anyhow::bail!(
                    "no row has {column} = {value}. {}",
                    did_you_mean(&cell_text(value), there.iter().map(String::as_str))
                );
            }
            rows.retain(|row| wanted.iter().any(|value| equal(*row, value)));
        }
        ensure!(!rows.is_empty(), "no row matches: give at least one value");
        Ok(rows)
    }
}
