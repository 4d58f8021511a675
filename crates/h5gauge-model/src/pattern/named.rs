//! The usual patterns, by name.

use anyhow::{Context, Result, ensure};

use super::PatternText;
use crate::text;

pub(super) const NAMES: [&str; 5] = ["rows", "columns", "frames", "time-series", "tiles"];
const DEFAULT_TILE: u64 = 256;

/// Spells out a named pattern for a shape. Any other pattern is returned as it is.
pub(super) fn expand(pattern: &PatternText, shape: &[u64]) -> Result<PatternText> {
    let select = pattern.select.trim();
    let (name, tile) =
        select.split_once(':').filter(|(name, _)| *name == "tiles").unwrap_or((select, ""));
    let is_variable =
        pattern.loops.iter().any(|each| each.split('=').next().map(str::trim) == Some(name));
    if is_variable || !NAMES.contains(&name) {
        return Ok(pattern.clone());
    }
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
