//! How much work a workload is, judged from a sample so that the answer is instant.

use anyhow::Result;

use crate::direct::SIEVE_BYTES;
use crate::walk::check_distinct;
use crate::{Config, Dataset, Geometry, Selection, Span, Workload};

fn extrapolate(workload: &dyn Workload, of_slab: impl Fn(&[Span]) -> u64) -> Result<u64> {
    let of = |selection: &Selection| {
        selection.slabs().iter().map(|spans| of_slab(spans) as f64).sum::<f64>().max(1.0)
    };
    let sample = workload.sample(64)?;
    let mean = sample.iter().map(of).sum::<f64>() / sample.len().max(1) as f64;
    Ok((mean * workload.selections() as f64) as u64)
}

/// About how many visits to chunks a workload makes.
pub fn estimate_visits(geometry: &Geometry, workload: &dyn Workload) -> Result<u64> {
    extrapolate(workload, |spans| {
        spans
            .iter()
            .zip(geometry.chunk())
            .map(|(span, chunk)| span.chunks_touched(*chunk))
            .product()
    })
}

/// About how many steps predicting takes: one for each visit, or for each refill of the sieve buffer.
pub fn estimate_work(dataset: &Dataset, workload: &dyn Workload, config: &Config) -> Result<u64> {
    let geometry = &dataset.geometry;
    let visits = estimate_visits(geometry, workload)?;
    check_distinct(visits / workload.selections().max(1))?;
    if dataset.is_cached_by(&config.cache) || dataset.filtered {
        return Ok(visits);
    }
    let refills = extrapolate(workload, |spans| {
        let (mut runs, mut reach) = (1, 0);
        for (axis, (span, length)) in spans.iter().zip(geometry.shape()).enumerate() {
            runs *= if axis + 1 == spans.len() && span.stride == 1 { 1 } else { span.elements() };
            reach = reach * length + span.last() - span.start;
        }
        runs.min(reach * geometry.element_bytes() / SIEVE_BYTES)
    })?;
    Ok(visits.max(refills.min(visits.saturating_mul(geometry.chunk_bytes() / SIEVE_BYTES))))
}
