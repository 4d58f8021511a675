//! What makes a file dear to read from a bucket.

use h5gauge_model::text::{bytes, count, counted, shape};

use super::{Examined, Finding, Severity};
use crate::Dataset;
use crate::cloud::{self, LEAST_CHUNK_BYTES, Listing, SMALL_FILE_BYTES, STRETCH_BYTES};
use crate::filter::SCALE_OFFSET;
use crate::storage::DatasetStorage;

pub(super) fn findings(file: &Examined, listing: Option<Listing>) -> Vec<Finding> {
    if file.storage.file_bytes <= SMALL_FILE_BYTES {
        return Vec::new();
    }
    let remedy = match &file.rewrites.command {
        Ok(command) => format!(
            "Rewrite it for a bucket, which also shows what that saves each client.\n{}",
            command.clone().with("--profile cloud")
        ),
        Err(why) => format!(
            "Write it anew, in pages and with large chunks. No command is given, since {why}."
        ),
    };
    let scattered = listing.filter(|it| it.is_scattered()).map(|listing| {
        let message = format!(
            "Listing it reads {}, which lies in {} different stretches of {}. With its defaults, fsspec is predicted to fetch {} for that, in {}.",
            bytes(listing.bytes),
            count(listing.stretches),
            bytes(STRETCH_BYTES),
            bytes(listing.usual_cost.fetched_bytes),
            counted(listing.usual_cost.requests, "request")
        );
        Finding::new("scattered-metadata", Severity::Error, message, remedy.clone())
    });
    let small = file.datasets().filter_map(|it| of_chunks(file, it.1, it.2, &remedy));
    scattered.into_iter().chain(small).collect()
}

fn of_chunks(
    file: &Examined,
    dataset: &Dataset,
    storage: &DatasetStorage,
    remedy: &str,
) -> Option<Finding> {
    let chunk = storage.chunk_shape.as_deref()?;
    let chunk_bytes = dataset.stored_bytes_of(chunk);
    if !cloud::are_small(chunk_bytes, storage.chunk_count) {
        return None;
    }
    let message = format!(
        "It has {} chunks of {}, which hold {} each. A chunk can cost a request, and one under {} is not worth it.",
        count(storage.chunk_count),
        shape(chunk),
        bytes(chunk_bytes),
        bytes(LEAST_CHUNK_BYTES)
    );
    // What the remedy cannot mend does not close the gate.
    let is_left = file.rewrites.command.is_ok()
        && file.rewrites.for_dataset(&storage.path).is_none()
        || dataset.has_filter(SCALE_OFFSET)
        || cloud::is_sparse(storage.chunk_count, dataset.chunks_to_cover(chunk));
    let (severity, remedy) = match is_left {
        true => (
            Severity::Warning,
            "Give it larger chunks in the program that writes it. `h5gauge repack` leaves a dataset that is sparse, or whose filter it cannot run again.",
        ),
        false => (Severity::Error, remedy),
    };
    let finding = Finding::new("small-chunks", severity, message, remedy.into());
    Some(Finding { object: Some(storage.path.clone()), ..finding })
}
