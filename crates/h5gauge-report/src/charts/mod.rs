//! SVG charts. Across they are laid out in per cent and down in pixels, so a chart fits any width
//! and its text keeps its size. The templates draw the marks, and the stylesheet colours them.

mod bars;
mod grids;
mod lines;
mod requests;

use std::collections::HashSet;

pub use bars::{Bar, bars};
pub use grids::{Piece, Tone, byte_map, heat_map, matrix, piece_map, timeline};
pub use lines::{Axis, Series, lines};
pub use requests::requests;
use serde::Serialize;

/// A label's width in characters on a phone.
const LABEL_WIDTH: usize = 36;

#[derive(Default, Serialize)]
pub struct Figure {
    title: String,
    /// Says in words what the chart shows, for those who cannot see it.
    description: String,
    note: Option<String>,
    /// A class and its meaning.
    legend: Vec<(String, String)>,
    /// One, or one for wide screens and one for narrow.
    drawings: Vec<Drawing>,
}

impl Figure {
    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }

    /// Drops each entry of the legend whose class no mark has.
    fn with_only_drawn_in_legend(mut self) -> Self {
        let marks = self.drawings.iter().flat_map(|drawing| &drawing.marks);
        let drawn: HashSet<&str> = marks.flat_map(|mark| mark.attributes[0].1.split(' ')).collect();
        self.legend.retain(|(class, _)| drawn.contains(class.as_str()));
        self
    }
}

#[derive(Default, Serialize)]
struct Drawing {
    class: &'static str,
    height: f64,
    marks: Vec<Mark>,
}

#[derive(Serialize)]
struct Mark {
    tag: &'static str,
    attributes: Vec<(&'static str, String)>,
    /// A text's words, or a shape's tooltip.
    words: String,
}

fn short(number: f64) -> String {
    format!("{number:.2}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// `share` runs from 0 at the left to 1 at the right.
fn across(share: f64) -> String {
    format!("{}%", short(100.0 * share))
}

impl Drawing {
    fn add(
        &mut self,
        tag: &'static str,
        class: &str,
        attributes: &[(&'static str, String)],
        words: impl Into<String>,
    ) {
        self.marks.push(Mark {
            tag,
            attributes: [&[("class", class.to_owned())], attributes].concat(),
            words: words.into(),
        });
    }

    fn rect(
        &mut self,
        class: &str,
        (x, y): (f64, f64),
        (width, height): (f64, f64),
        tooltip: impl Into<String>,
    ) {
        self.add(
            "rect",
            class,
            &[
                ("x", across(x)),
                ("y", short(y)),
                ("width", across(width)),
                ("height", short(height)),
            ],
            tooltip,
        );
    }

    fn line(&mut self, class: &str, from: (f64, f64), to: (f64, f64)) {
        self.add(
            "line",
            class,
            &[
                ("x1", across(from.0)),
                ("y1", short(from.1)),
                ("x2", across(to.0)),
                ("y2", short(to.1)),
            ],
            "",
        );
    }

    fn text(&mut self, class: &str, (x, y): (f64, f64), words: impl Into<String>) {
        self.add("text", class, &[("x", across(x)), ("y", short(y))], words);
    }

    /// Starts a row with a label at its left and a figure at its right, and gives the height below them.
    fn heading(&mut self, label: &str, figure: String) -> f64 {
        self.text(
            "label",
            (0.0, self.height + 14.0),
            h5gauge_model::text::shortened(label, LABEL_WIDTH),
        );
        self.text("figure end", (1.0, self.height + 14.0), figure);
        self.height + 20.0
    }
}

/// The class that gives the `nth` series its colour.
fn series_class(nth: usize) -> String {
    format!("s{}", nth % 8)
}
