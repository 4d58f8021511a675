//! Charts made of cells: a matrix, a timeline of hits and misses, a heat map and a map of bytes.

use std::collections::BTreeSet;

use h5gauge_file::storage::ByteMap;
use h5gauge_model::{HeatMap, Tick, text};

use super::{Drawing, Figure, LABEL_WIDTH};

const TIMELINE_TICKS: usize = 600;
const TIMELINE_LANES: usize = 48;

fn legend(entries: &[(&str, &str)]) -> Vec<(String, String)> {
    entries.iter().map(|(class, meaning)| (class.to_string(), meaning.to_string())).collect()
}

/// What a word in a matrix means, and so its colour.
#[derive(Clone, Copy, Debug)]
pub enum Tone {
    Good,
    Altered,
    Missing,
    Failed,
    Neutral,
}

impl Tone {
    /// Stylesheets of people's own depend on these names.
    fn class(self) -> &'static str {
        ["ok", "changed", "hidden", "fails", "other"][self as usize]
    }

    fn meaning(self) -> Option<&'static str> {
        match self {
            Self::Good => Some("read as stored"),
            Self::Altered => Some("read, but not all as stored"),
            Self::Missing => Some("left out, with no error"),
            Self::Failed => Some("an error"),
            Self::Neutral => None,
        }
    }
}

/// `cells` has a list of words for each of `rows`.
pub fn matrix(
    title: &str,
    rows: &[String],
    columns: &[String],
    cells: &[Vec<String>],
    tone_of: fn(&str) -> Tone,
) -> Figure {
    const CELL: f64 = 22.0;
    // On a phone there is no room for labels beside the cells, so they go above.
    let draw = |class: &'static str, label_share: f64| {
        let mut drawing = Drawing { class, height: 34.0, marks: Vec::new() };
        let width = (1.0 - label_share) / columns.len() as f64;
        let left = |nth: usize| label_share + nth as f64 * width;
        for (nth, column) in columns.iter().enumerate() {
            let (first, second) = column.split_once(['-', ' ']).unwrap_or(("", column));
            for (line, top) in [(first, 12.0), (second, 27.0)] {
                drawing.text(
                    "axis middle",
                    (left(nth) + width / 2.0, top),
                    text::shortened(line, 9),
                );
            }
        }
        for (label, cells) in rows.iter().zip(cells) {
            drawing.text(
                "label",
                (0.0, drawing.height + 15.0),
                text::shortened(label, LABEL_WIDTH - 4),
            );
            let top = drawing.height + if label_share > 0.0 { 0.0 } else { 20.0 };
            for (nth, cell) in cells.iter().enumerate() {
                let tone = tone_of(cell).class();
                drawing.rect(
                    &format!("cell {tone}"),
                    (left(nth), top),
                    (width, CELL),
                    format!("{label}, {}: {cell}", columns[nth]),
                );
                drawing.text(
                    &format!("word middle on-{tone}"),
                    (left(nth) + width / 2.0, top + 15.0),
                    text::shortened(cell, 8),
                );
            }
            drawing.height = top + CELL;
        }
        drawing
    };
    let describe =
        |(label, cells): (&String, &Vec<String>)| format!("{label}: {}", cells.join(", "));
    let description = format!(
        "For {}. {}",
        columns.join(", "),
        text::joined(rows.iter().zip(cells).map(describe), "; ")
    );
    let words: BTreeSet<_> = cells.iter().flatten().map(|it| (tone_of(it) as usize, it)).collect();
    let key = |(_, word): (_, &String)| {
        Some((tone_of(word).class().into(), format!("{word}: {}", tone_of(word).meaning()?)))
    };
    Figure {
        title: title.into(),
        description,
        legend: words.into_iter().filter_map(key).collect(),
        drawings: vec![draw("wide", 0.34), draw("narrow", 0.0)],
        ..Figure::default()
    }
}

/// One panel for each run: time goes across, and each chunk has a lane.
pub fn timeline(title: &str, panels: &[(String, &[Tick])]) -> Figure {
    let mut drawing = Drawing { class: "gutter", ..Drawing::default() };
    let mut description = Vec::new();
    for (label, all) in panels {
        let ticks = &all[..all.len().min(TIMELINE_TICKS)];
        let mut chunks: Vec<_> = ticks.iter().map(|tick| &tick.chunk).collect();
        chunks.sort();
        chunks.dedup();
        let lanes = chunks.len().clamp(1, TIMELINE_LANES);
        let lane_height = if lanes <= 10 { 14.0 } else { 4.0 };
        let misses =
            format!("{} of {} miss", ticks.iter().filter(|tick| tick.miss).count(), ticks.len());
        let top = drawing.heading(&text::shortened(label, 22), misses.clone());
        description.push(format!("{label} {misses}"));
        drawing.rect("track", (0.0, top), (1.0, lanes as f64 * lane_height), "");
        for (nth, chunk) in chunks.iter().enumerate().filter(|_| lanes <= 10) {
            drawing.text(
                "axis end beside small",
                (0.0, top + nth as f64 * lane_height + 11.0),
                text::shortened(&text::joined(*chunk, ","), 8),
            );
        }
        let width = 1.0 / ticks.len() as f64;
        for (nth, tick) in ticks.iter().enumerate() {
            let lane = chunks.binary_search(&&tick.chunk).unwrap_or(0) * lanes / chunks.len();
            // Hits are thinner, so that the two differ without colour too.
            let (class, inset) = if tick.miss { ("tick miss", 0.06) } else { ("tick hit", 0.3) };
            let corner = (nth as f64 * width, top + (lane as f64 + inset) * lane_height);
            drawing.rect(
                class,
                corner,
                (
                    width * if ticks.len() > 150 { 1.0 } else { 0.85 },
                    lane_height * (1.0 - 2.0 * inset),
                ),
                "",
            );
        }
        drawing.height = top + lanes as f64 * lane_height + 10.0;
    }
    let legend = legend(&[("miss", "read from the file"), ("hit", "found in the cache")]);
    Figure {
        title: title.into(),
        description: description.join("; "),
        note: None,
        legend,
        drawings: vec![drawing],
    }
    .with_only_drawn_in_legend()
}

pub fn heat_map(title: &str, map: &HeatMap) -> Figure {
    let most = map.rows.iter().flatten().copied().max().unwrap_or(0);
    let cell = (240.0 / map.rows.len().max(1) as f64).min(28.0);
    let mut drawing = Drawing { height: cell * map.rows.len() as f64 + 20.0, ..Drawing::default() };
    drawing.rect("track", (0.0, 0.0), (1.0, drawing.height - 20.0), "");
    for (down, row) in map.rows.iter().enumerate() {
        for (across, reads) in row.iter().enumerate().filter(|(_, reads)| **reads > 0) {
            let class = if *reads == 1 {
                "hit".into()
            } else {
                format!("miss heat{}", (3 * reads).div_ceil(most))
            };
            let width = 1.0 / row.len() as f64;
            drawing.rect(
                &format!("cell {class}"),
                (across as f64 * width, down as f64 * cell),
                (width, cell),
                text::counted(*reads, "read"),
            );
        }
    }
    let down = map.axes.0.map(|axis| format!("axis {axis} down, ")).unwrap_or_default();
    drawing.text(
        "axis end",
        (1.0, drawing.height - 4.0),
        format!("{down}axis {} across", map.axes.1),
    );
    let mut legend = legend(&[("hit", "read once")]);
    legend.extend(
        (most > 1).then(|| ("miss".into(), format!("read up to {} times", text::count(most)))),
    );
    Figure {
        title: title.into(),
        description: format!("The most reads in one cell is {most}"),
        note: None,
        legend,
        drawings: vec![drawing],
    }
    .with_only_drawn_in_legend()
}

/// A named stretch of a file.
pub struct Piece {
    pub name: String,
    pub offset: u64,
    pub bytes: u64,
}

/// One strip for each file, from its first byte to its last.
pub fn byte_map(title: &str, files: &[(String, &ByteMap)]) -> Figure {
    piece_map(title, files, &[])
}

/// As [`byte_map`], with `pieces` outlined in each strip if they are few enough to tell apart.
pub fn piece_map(title: &str, files: &[(String, &ByteMap)], pieces: &[Piece]) -> Figure {
    const STRIP: f64 = 26.0;
    const MOST_PIECES: usize = 64;
    /// The share of a phone's width that a letter takes.
    const LETTER: f64 = 0.02;
    let pieces = if pieces.len() <= MOST_PIECES { pieces } else { &[] };
    const LAYER_CLASSES: [&str; 2] = ["s0", "s2"];
    let [lower_name, upper_name, rest_name] = ByteMap::LEGEND;
    let mut drawing = Drawing::default();
    let mut description = Vec::new();
    for (label, map) in files {
        let top = drawing.heading(label, text::bytes(map.file_bytes));
        drawing.rect("rest", (0.0, top), (1.0, STRIP), "");
        let [lower, upper] = map.layers();
        let stretches: Vec<_> = (0..).zip(lower.iter().zip(upper)).collect();
        for alike in stretches.chunk_by(|a, b| a.1 == b.1).filter(|_| pieces.is_empty()) {
            let (first, (lower, upper)) = alike[0];
            let start = first * map.stretch_bytes;
            let length =
                (alike.len() as u64 * map.stretch_bytes).min(map.file_bytes.saturating_sub(start));
            let mut bottom = top + STRIP;
            for (class, bytes) in
                LAYER_CLASSES.iter().zip([lower, upper]).filter(|(_, bytes)| **bytes > 0)
            {
                let height =
                    (STRIP * (bytes * alike.len() as u64) as f64 / length as f64).min(bottom - top);
                bottom -= height;
                drawing.rect(
                    &format!("solid {class}"),
                    (start as f64 / map.file_bytes as f64, bottom),
                    (length as f64 / map.file_bytes as f64, height),
                    "",
                );
            }
        }
        drawing.height = top + STRIP + 8.0;
        for Piece { name, offset, bytes } in pieces {
            let [left, width] = [offset, bytes].map(|it| *it as f64 / map.file_bytes as f64);
            let tooltip = format!("{name}: {} B at {}", text::count(*bytes), text::count(*offset));
            drawing.rect(
                &format!("cell {}", LAYER_CLASSES[0]),
                (left, top),
                (width, STRIP),
                tooltip,
            );
            if width >= LETTER * name.len() as f64 {
                drawing.text("axis middle", (left + width / 2.0, top + STRIP + 14.0), name);
                drawing.height = top + STRIP + 22.0;
            }
        }
        description.push(format!(
            "{label} {} of {} is {lower_name}",
            text::bytes(lower.iter().sum()),
            text::bytes(map.file_bytes)
        ));
    }
    let legend = legend(&[
        (LAYER_CLASSES[0], lower_name),
        (LAYER_CLASSES[1], upper_name),
        ("rest", rest_name),
    ]);
    Figure {
        title: title.into(),
        description: description.join("; "),
        note: None,
        legend,
        drawings: vec![drawing],
    }
    .with_only_drawn_in_legend()
}
