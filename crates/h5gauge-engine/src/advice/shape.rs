//! The chunk shape for some reads, as `advise` prints it and `repack` takes it.

use anyhow::Result;
use h5gauge_model::Layout;
use h5gauge_model::advice::{self, ShapeQuestion, ShapeRanking};
use h5gauge_model::price::Cost;

use crate::case::Case;
use crate::fix::{Change, Fix};

/// The ranked shapes, and the rewrite if one is worth making. `now` is what the reads cost.
pub(crate) fn choose(
    case: &Case,
    now: &Cost,
    max_chunk_bytes: u64,
    may_read_data: bool,
) -> Result<(ShapeRanking, Option<Fix>)> {
    if case.model.layout == Layout::Virtual || case.is_direct {
        return Ok(Default::default());
    }
    let patterns = case.workloads.iter().map(|(reads, weight)| (&**reads as _, *weight)).collect();
    let question =
        ShapeQuestion { dataset: &case.model, patterns, config: &case.config, max_chunk_bytes };
    let compression =
        |chunk: &[u64]| case.target.as_ref().filter(|_| may_read_data)?.compression_in(chunk);
    let choice = advice::choose_shape(&question, &case.pricing()?, now, &compression)?;
    // The heap of variable-length values, which has no price here, may well cost more than the chunks.
    let rewrite = choice.rewrite.filter(|_| case.model.unchecked.is_none());
    Ok((
        choice.ranking,
        rewrite.map(|(it, [now, after])| Fix::new(Change::Rechunk(it), &now, &after, 0)),
    ))
}
