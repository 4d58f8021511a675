//! What a study hands to the publisher, which knows tables and not HDF5.

use h5gauge_file::storage::{ByteMap, ChunkRecord};
use h5gauge_model::{Evidence, Tick, text};
use h5gauge_report::Grid;
use h5gauge_report::charts::Piece;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub struct Results {
    pub evidence_type: &'static str,
    /// Every column that the kind can give. Articles and charts may use them all.
    pub table: Table,
    /// The columns of the CSV and the JSON, in order.
    pub published: Vec<String>,
    /// The columns that tell rows apart.
    pub key: Vec<&'static str>,
    pub fixture: Value,
    /// What lies behind each row.
    pub details: Vec<Detail>,
}

impl Results {
    /// With a row for each case and reader. `fixture` says which files and programs those were.
    pub(crate) fn of_readers(
        table: Table,
        details: Vec<Detail>,
        fixture: Value,
        is_measured: bool,
    ) -> Self {
        let evidence_type =
            if is_measured { "measured-reader-behaviour" } else { "predicted-reader-behaviour" };
        let (published, key) = (table.names(), vec!["case", "reader"]);
        Self { evidence_type, table, published, key, fixture, details }
    }

    /// Where each chunk of the fixture lies, if the trace lists them.
    #[doc(hidden)]
    pub fn pieces(&self) -> Vec<Piece> {
        let chunks = Vec::<ChunkRecord>::deserialize(&self.fixture["chunks"]).unwrap_or_default();
        let piece = |chunk: ChunkRecord| Piece {
            name: text::coordinate(&chunk.coordinate),
            offset: chunk.offset,
            bytes: chunk.stored_bytes,
        };
        chunks.into_iter().map(piece).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ColumnType {
    Number,
    String,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Column {
    pub name: &'static str,
    #[serde(rename = "type")]
    pub kind: ColumnType,
    pub description: &'static str,
    /// `None` for what the study sets and does not find.
    pub evidence: Option<Evidence>,
}

impl Column {
    pub const fn text(name: &'static str, description: &'static str) -> Self {
        Self { name, kind: ColumnType::String, description, evidence: None }
    }

    pub const fn number(name: &'static str, description: &'static str) -> Self {
        Self { kind: ColumnType::Number, ..Self::text(name, description) }
    }

    pub const fn by(self, evidence: Evidence) -> Self {
        Self { evidence: Some(evidence), ..self }
    }
}

/// A column, and how to get its cell from an observation.
pub(crate) type Field<T> = (Column, fn(&T) -> Value);

pub struct Table {
    pub columns: Vec<Column>,
    /// Cells by column name.
    pub rows: Vec<Map<String, Value>>,
}

impl Table {
    pub(crate) fn of<'a, T: 'a>(
        fields: &[Field<T>],
        items: impl IntoIterator<Item = &'a T>,
    ) -> Self {
        let row = |item| {
            fields
                .iter()
                .map(|(column, cell)| (column.name.to_owned(), whole(cell(item))))
                .collect()
        };
        Self {
            columns: fields.iter().map(|field| field.0).collect(),
            rows: items.into_iter().map(row).collect(),
        }
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.to_owned()).collect()
    }
}

/// 0.0 is written `0`.
fn whole(cell: Value) -> Value {
    match cell.as_f64() {
        Some(number) if cell.is_f64() && number.fract() == 0.0 && number.abs() < 1e15 => {
            (number as i64).into()
        }
        _ => cell,
    }
}

#[derive(Default)]
pub struct Detail {
    pub facts: Vec<(&'static str, String)>,
    pub steps: Option<Grid>,
    pub timeline: Vec<Tick>,
    pub byte_map: Option<ByteMap>,
}
