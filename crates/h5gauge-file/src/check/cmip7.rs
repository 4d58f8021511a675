//! The packing that CMIP7 requires of every published file, as `check_cmip7_packing` states it.

use h5gauge_model::text::{bytes, count, shape};

use super::{Examined, Finding, Packing, Severity};
use crate::Object;
use crate::cmip7::{LEAST_CHUNK_BYTES, Variables, is_large_enough};
use crate::storage::DatasetStorage;

pub(super) fn findings(file: &Examined, packing: Packing) -> Vec<Finding> {
    let Variables { times, data } = Variables::of(&file.description);
    let if_split = |object: &Object| {
        let (_, _, storage) = file.datasets().find(|it| it.0.address == object.address)?;
        (storage.chunk_count > 1).then_some(storage)
    };
    let remedy = match &file.rewrites.command {
        Ok(command) => {
            format!("Rewrite it to CMIP7's rules.\n{}", command.clone().with("--profile cmip7"))
        }
        Err(_) => "Repack it with cmip7repack, from the package cmip7-repack.".into(),
    };
    let finding = |name, storage: Option<&DatasetStorage>, message| Finding {
        object: storage.map(|it| it.path.clone()),
        ..Finding::new(name, Severity::Error, message, remedy.clone())
    };

    let mut findings = Vec::new();
    if let Packing { first_chunk: Some(chunk), last_index_node: Some(node) } = packing
        && packing.has_late_index()
    {
        let message = format!(
            "All chunk indexes must come before all chunks. A chunk lies at byte {}, and a part of an index at {}.",
            count(chunk),
            count(node)
        );
        findings.push(finding("cmip7-metadata", None, message));
    }
    for storage in times.into_iter().filter_map(if_split) {
        let message = format!(
            "It has {} chunks, and must have one or be contiguous.",
            count(storage.chunk_count)
        );
        findings.push(finding("cmip7-time", Some(storage), message));
    }
    if let Some(data) = data.and_then(if_split) {
        let chunk = data.chunk_shape.as_deref().unwrap_or_default();
        if !is_large_enough(chunk, data.element_bytes) {
            let message = format!(
                "Its chunks of {} hold {}. They must come within one leading step of {}, unless there is only one.",
                shape(chunk),
                bytes(data.element_bytes * chunk.iter().product::<u64>()),
                bytes(LEAST_CHUNK_BYTES)
            );
            findings.push(finding("cmip7-chunks", Some(data), message));
        }
    }
    findings
}
