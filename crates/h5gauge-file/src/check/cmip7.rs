//! The packing that CMIP7 requires of every published file, as `check_cmip7_packing` states it.

use h5gauge_model::text::{bytes, count, shape};

use super::{Examined, Finding, Packing, Severity};
use crate::storage::DatasetStorage;
use crate::{LinkTarget, Object};

const LEAST_CHUNK_BYTES: u64 = 4 << 20;
const REMEDY: &str = "Repack it with cmip7repack, from the package cmip7-repack.";

pub(super) fn findings(file: &Examined, packing: Packing) -> Vec<Finding> {
    let root = file.description.root();
    let variable = |name: &str| {
        let link = root.links().iter().find(|link| link.name == *name)?;
        let mut datasets = file.datasets();
        let (object, _, storage) =
            datasets.find(|it| link.target == LinkTarget::Hard(it.0.address))?;
        Some((object, storage))
    };
    let finding = |name, storage: Option<&DatasetStorage>, message| Finding {
        object: storage.map(|it| it.path.clone()),
        ..Finding::new(name, Severity::Error, message, REMEDY.into())
    };
    let is_split = |it: &(&Object, &DatasetStorage)| it.1.chunk_count > 1;

    let mut findings = Vec::new();
    if let Packing { first_chunk: Some(chunk), last_index_node: Some(node) } = packing
        && node > chunk
    {
        let message = format!(
            "All chunk indexes must come before all chunks. A chunk lies at byte {}, and a part of an index at {}.",
            count(chunk),
            count(node)
        );
        findings.push(finding("cmip7-metadata", None, message));
    }
    let time = variable("time");
    let bounds = time.and_then(|(time, _)| variable(time.text("bounds")?));
    for (_, storage) in time.into_iter().chain(bounds).filter(is_split) {
        let message = format!(
            "It has {} chunks, and must have one or be contiguous.",
            count(storage.chunk_count)
        );
        findings.push(finding("cmip7-time", Some(storage), message));
    }
    if let Some((_, data)) = root.text("variable_id").and_then(variable).filter(is_split) {
        let chunk = data.chunk_shape.as_deref().unwrap_or_default();
        let size =
            |lengths: &[u64]| lengths.iter().fold(data.element_bytes, |a, b| a.saturating_mul(*b));
        let one_step = if chunk.len() > 1 { size(&chunk[1..]) } else { 0 };
        if size(chunk).saturating_add(one_step) < LEAST_CHUNK_BYTES {
            let message = format!(
                "Its chunks of {} hold {}. They must come within one leading step of {}, unless there is only one.",
                shape(chunk),
                bytes(size(chunk)),
                bytes(LEAST_CHUNK_BYTES)
            );
            findings.push(finding("cmip7-chunks", Some(data), message));
        }
    }
    findings
}
