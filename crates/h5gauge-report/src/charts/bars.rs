//! Horizontal bars, plain or stacked.

use h5gauge_model::text;

use super::{Drawing, Figure, series_class};

const BAR_HEIGHT: f64 = 12.0;
/// A bar that is not zero is at least this wide, so that it can be seen.
const HAIRLINE: f64 = 0.003;

pub struct Bar {
    pub label: String,
    /// One value, or one for each part of a stack.
    pub values: Vec<f64>,
    /// Printed at the right.
    pub figure: String,
}

/// `parts` names the parts of a stack. With `shares`, every bar is as long as the chart.
pub fn bars(title: &str, parts: &[String], bars: &[Bar], shares: bool) -> Figure {
    let total = |bar: &Bar| bar.values.iter().map(|value| value.max(0.0)).sum::<f64>();
    let longest = bars.iter().map(total).fold(0.0, f64::max);
    let mut drawing = Drawing::default();
    for bar in bars {
        let top = drawing.heading(&bar.label, bar.figure.clone());
        drawing.rect("track", (0.0, top), (1.0, BAR_HEIGHT), "");
        let mut left = 0.0;
        for (nth, value) in bar.values.iter().enumerate().filter(|(_, value)| **value > 0.0) {
            let width = value / if shares { total(bar) } else { longest };
            let tooltip =
                format!("{}: {}", parts.get(nth).unwrap_or(&bar.label), text::rounded(*value));
            drawing.rect(
                &series_class(nth),
                (f64::min(left, 1.0 - HAIRLINE), top),
                (width.max(HAIRLINE), BAR_HEIGHT),
                tooltip,
            );
            left += width;
        }
        drawing.height = top + BAR_HEIGHT + 6.0;
    }
    Figure {
        title: title.into(),
        description: text::joined(
            bars.iter().map(|bar| format!("{}: {}", bar.label, bar.figure)),
            "; ",
        ),
        note: None,
        legend: parts
            .iter()
            .enumerate()
            .map(|(nth, part)| (series_class(nth), part.clone()))
            .collect(),
        drawings: vec![drawing],
    }
    .with_only_drawn_in_legend()
}
