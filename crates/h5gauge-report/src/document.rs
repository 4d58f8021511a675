//! A report as blocks, which are shown in a terminal or on a page.

use serde::Serialize;

use crate::charts::Figure;
use crate::grid::Grid;

#[derive(Serialize)]
pub struct Document {
    pub title: String,
    pub blocks: Vec<Block>,
}

/// All text is plain. Whoever shows a block escapes it.
#[derive(Serialize)]
#[serde(tag = "kind", content = "content", rename_all = "lowercase")]
pub enum Block {
    /// The answer.
    Lead(String),
    Heading(String),
    Text(String),
    /// An aside, such as how a figure was obtained.
    Note(String),
    Facts(Vec<(String, String)>),
    Table(Grid),
    Finding {
        title: String,
        lines: Vec<String>,
        code: Option<String>,
    },
    Code {
        label: String,
        text: String,
    },
    /// Shown on a page only.
    Chart(Figure),
}
