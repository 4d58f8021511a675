//! Tables and their cells.

use serde::Serialize;
use serde_json::Value;

/// A cell as it stands in a CSV file.
pub fn cell_text(cell: &Value) -> String {
    match cell {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A table that is ready to be shown.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Grid {
    /// Each column's title, and whether it is aligned as a number.
    pub header: Vec<(String, bool)>,
    pub rows: Vec<Vec<String>>,
}

impl Grid {
    /// A title that starts with `>` heads a column of numbers.
    pub fn new(titles: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let header = titles
            .iter()
            .map(|title| (title.trim_start_matches('>').into(), title.starts_with('>')));
        Self { header: header.collect(), rows: rows.into_iter().collect() }
    }
}
