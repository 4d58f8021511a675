//! The loop that reads the same region one chunk at a time, and so needs no cache.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::walk::Walker;
use crate::{Config, Dataset, Explanation, Pattern, PatternText, Workload, explain, predict};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BlockLoop {
    #[serde(flatten)]
    pub pattern: PatternText,
    /// Predicted, with the cache left as it is.
    pub raw_reads: u64,
    /// What one turn of the loop returns.
    pub block_bytes: u64,
}

/// The chunk-aligned loop over what `workload` touches, if it beats the workload and makes at most
/// `reads_to_match` reads.
pub fn block_loop(
    dataset: &Dataset,
    workload: &dyn Workload,
    config: &Config,
    reads_to_match: u64,
) -> Result<Option<BlockLoop>> {
    let current = explain(dataset, workload, config, false)?;
    block_loop_after(&current, dataset, workload, config, reads_to_match)
}

/// As `block_loop`, for a caller that holds the workload's explanation under `config`.
#[doc(hidden)]
pub fn block_loop_after(
    current: &Explanation,
    dataset: &Dataset,
    workload: &dyn Workload,
    config: &Config,
    reads_to_match: u64,
) -> Result<Option<BlockLoop>> {
    if current.wasted_reads() == 0 {
        return Ok(None);
    }
    let mut walker = Walker::new(dataset, workload);
    walker.meet_every_chunk()?;
    let reach = walker.reach();
    let blocks: u64 = reach.iter().map(|(first, last)| last - first + 1).product();
    if blocks > 2 * walker.chunks().len() as u64 {
        return Ok(None);
    }

    let geometry = &dataset.geometry;
    let mut text = PatternText::default();
    let mut indices = Vec::new();
    for (axis, (first, last)) in reach.into_iter().enumerate() {
        let (length, step) = (geometry.shape()[axis], geometry.chunk()[axis]);
        let (start, stop) = (first * step, length.min((last + 1) * step));
        if first < last {
            text.loops.push(format!("i{axis}={start}:{stop}:{step}"));
            indices.push(format!("i{axis}:i{axis}+{step}"));
        } else {
            indices.push(if stop - start == length {
                ":".into()
            } else {
                format!("{start}:{stop}")
            });
        }
    }
    text.select = indices.join(",");

    let raw_reads =
        predict(dataset, &Pattern::new(&text, geometry.shape())?, config, None)?.counts.raw_reads;
    let helps = Some(raw_reads) < current.raw_reads && raw_reads <= reads_to_match;
    Ok(helps.then(|| BlockLoop { pattern: text, raw_reads, block_bytes: geometry.chunk_bytes() }))
}
