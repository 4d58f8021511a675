//! The usual patterns, by name.

use anyhow::{Context, Result, ensure};

use super::PatternText;
use super::expression::{Mistake, Parser};
use crate::text;

const NAMES: [&str; 5] = ["rows", "columns", "frames", "time-series", "tiles"];
const DEFAULT_TILE: u64 = 256;

/// The name that was meant by `timeseries`, `Time_Series` and their like.
fn spelled(typed: &str) -> Option<&'static str> {
    let letters = |name: &str| name.replace(['-', '_', ' '], "").to_lowercase();
    NAMES.into_iter().find(|name| letters(name) == letters(typed))
}

/// The mistake in a pattern that is words alone, if they were likelier meant as a name than as a variable.
pub(super) fn misspelling(pattern: &PatternText) -> Option<Mistake> {
    let select = &pattern.select;
    let is_words = select.chars().all(|c| c.is_alphabetic() || "-_ ".contains(c));
    (is_words && select.trim().len() > 2 && pattern.loops.is_empty()).then(|| {
        let names = NAMES.join(", ");
        Mistake::new(0..select.len(), format!("no pattern has this name: choose from {names}"))
    })
}

/// Spells out a named pattern for a shape. Any other pattern is returned as it is.
pub(super) fn expand(pattern: &PatternText, shape: &[u64]) -> Result<PatternText> {
    let select = pattern.select.trim();
    let is_tiles = |(name, _): &(&str, &str)| spelled(name) == Some("tiles");
    let (typed, tile) = select.split_once(':').filter(is_tiles).unwrap_or((select, ""));
    let is_variable = pattern.loops.iter().any(|each| Parser::of_constants(each).word() == typed);
    let Some(name) = spelled(typed).filter(|_| !is_variable) else { return Ok(pattern.clone()) };
    let rank = shape.len();
    let least = if matches!(name, "columns" | "tiles") { 2 } else { 1 };
    ensure!(
        rank >= least,
        "`{name}` needs a rank of {least} or more, and the shape is {}",
        text::coordinate(shape)
    );
    ensure!(!shape.contains(&0), "the dataset is empty: its shape is {}", text::coordinate(shape));

    // How much of each axis one read takes; `None` is all of it.
    let mut takes = vec![Some(1); rank];
    match name {
        "rows" => takes[rank - 1] = None,
        "columns" => takes[rank - 2] = None,
        "frames" => takes[1..].fill(None),
        "time-series" => takes[0] = None,
        _ => takes[rank - 2..].copy_from_slice(&parse_tile(tile)?.map(Some)),
    }
    let mut expanded = PatternText { select: String::new(), ..pattern.clone() };
    let mut indices = Vec::new();
    for (axis, (take, length)) in takes.into_iter().zip(shape).enumerate() {
        let variable = format!("i{axis}");
        match take {
            None => indices.push(":".to_owned()),
            Some(1) => {
                expanded.loops.push(format!("{variable}=0:{length}"));
                indices.push(variable);
            }
            Some(step) => {
                expanded.loops.push(format!("{variable}=0:{length}:{step}"));
                indices.push(format!("{variable}:{variable}+{step}"));
            }
        }
    }
    expanded.select = indices.join(",");
    Ok(expanded)
}

fn parse_tile(tile: &str) -> Result<[u64; 2]> {
    if tile.is_empty() {
        return Ok([DEFAULT_TILE; 2]);
    }
    let side = |side: &str| side.trim().parse().ok().filter(|side| *side > 0);
    let sides =
        tile.split_once('x').and_then(|(height, width)| Some([side(height)?, side(width)?]));
    sides.with_context(|| {
        format!("`{}` is not a tile size: write it as in `tiles:64x64`", text::printable(tile))
    })
}
