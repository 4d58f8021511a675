//! Has the library decode each filtered chunk, one at a time, as a reader would.

use anyhow::Result;
use h5gauge_file::check::{Corrupt, Decoded};
use h5gauge_model::{CacheSettings, Selection, Span};
use serde::{Deserialize, Serialize};

use crate::chunks::each_chunk;
use crate::ffi::{Dataset, Kind, Reading, first_missing};
use crate::walk::{METADATA_CACHE_BYTES, walk};
use crate::{LibraryError, Origin, progress};

const NO_CACHE: CacheSettings = CacheSettings { nslots: 0, nbytes: 0, w0: 0.0 };

/// Every `of`th chunk of a file, from the `nth` on. The library has one lock, so each share takes a process.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Share {
    pub nth: u64,
    pub of: u64,
}

impl Share {
    pub const WHOLE: Self = Self { nth: 0, of: 1 };
}

pub fn decode(origin: &Origin, share: Share) -> Result<Decoded> {
    // The library cannot read from an index while it lists it, so the file is open twice.
    let (listed, read) = (origin.open()?, origin.open()?);
    read.file.limit_metadata_cache(16 * METADATA_CACHE_BYTES)?;
    let (mut decoded, mut seen, mut reading) = (Decoded::default(), 0, Reading::default());
    walk(&listed, |found| {
        if found.kind != Kind::Dataset {
            return Ok(());
        }
        let dataset = Dataset::of(found.object)?;
        let (creation, name) = (dataset.creation()?, found.path.to_string());
        let Some(shape) = creation.chunks.filter(|_| !creation.filters.is_empty()) else {
            return Ok(());
        };
        if let Some(missing) = first_missing(&creation.filters) {
            decoded
                .undecodable
                .extend((dataset.stored_bytes() > 0).then(|| (name, missing.full_name())));
            return Ok(());
        }
        let reader = Dataset::open(&read.file, &found.path.0, &NO_CACHE)?;
        let bytes = shape.iter().fold(dataset.datatype().bytes as u64, |a, b| a.saturating_mul(*b));
        let mut corrupt = Corrupt { dataset: name, count: 0, stored_bytes: 0, first: Vec::new() };
        each_chunk(&listed, &dataset, &shape, |chunk| {
            seen += 1;
            let mut axes = chunk.origin.iter().zip(dataset.space().shape());
            if seen % share.of != share.nth || axes.any(|(start, length)| start >= length) {
                return Ok(());
            }
            decoded.chunks += 1;
            let corner =
                Selection::Slab(chunk.origin.iter().map(|at| Span::range(*at, 1)).collect());
            match progress::handling(bytes, || reader.read(&corner, &mut reading).map(drop)) {
                Err(error) if is_the_chunks_fault(&error) => {
                    corrupt.count += 1;
                    corrupt.stored_bytes += chunk.bytes;
                    let has_room = corrupt.first.len() < Corrupt::NAMED;
                    corrupt.first.extend(has_room.then(|| chunk.origin.to_vec()));
                    Ok(())
                }
                other => other,
            }
        })?;
        decoded.corrupt.extend((corrupt.count > 0).then_some(corrupt));
        Ok(())
    })?;
    Ok(decoded)
}

/// A want of memory, or a failing disk, says nothing of the chunk.
fn is_the_chunks_fault(error: &anyhow::Error) -> bool {
    error.downcast_ref::<LibraryError>().is_some_and(|error| {
        !["memory allocation", "driver read request failed"]
            .iter()
            .any(|it| error.stack.contains(it))
    })
}
