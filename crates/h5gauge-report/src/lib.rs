//! Documents, tables and charts, as text, CSV or HTML; and errors that point into a typed file.
#![doc(hidden)]
#![forbid(unsafe_code)]

pub mod charts;
pub mod csv;
mod document;
pub mod github;
mod grid;
pub mod html;
pub mod json;
pub mod source;
#[cfg(feature = "terminal")]
pub mod terminal;

pub use document::{Block, Document};
pub use grid::{Grid, cell_text};
