//! A report on a user's file, as blocks. The command prints them, and this makes a page of them.

use anyhow::Result;
use h5gauge_study::Grid;
use serde::Serialize;
use serde_json::json;

use crate::charts::Figure;
use crate::theme::Theme;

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

/// One page that needs no other file.
pub fn to_html(command: &str, documents: &[Document]) -> Result<String> {
    // Not part of the site's theme, so that changing it changes no published hash.
    let theme = Theme::built_in(&[("report.html", include_str!("../theme/report.html"))])?;
    let asset = |name| {
        theme.assets().find(|asset| asset.0 == name).map(|asset| String::from_utf8_lossy(asset.1))
    };
    theme.render("report.html", json!({ "command": command, "documents": documents, "style": asset("site.css"), "script": asset("site.js") }))
}
