//! Decides what a failure says of the file. Damage is the last suspect, and needs evidence.

use anyhow::Error;
use h5gauge_file::{Name, Unreadable, Writer};

use crate::medium::Medium;
use crate::source::Parsed;
use crate::{LibraryError, writers};

/// What the library says only of bytes that no version of it would have written.
const SIGNS_OF_DAMAGE: [&str; 8] = [
    "checksum",
    "signature",
    "addr overflow",
    "ran off end",
    "buffer overflow",
    "corrupt",
    "inflate() failed",
    "beyond end of file",
];

/// Damage that we have seen for ourselves.
pub(crate) fn damage(evidence: impl Into<String>) -> Error {
    Unreadable::Damaged { object: None, evidence: evidence.into() }.into()
}

pub(crate) fn for_opening(medium: &Medium, error: Error) -> Error {
    let (bytes, claimed) = (medium.source.len(), medium.superblock.file_bytes);
    let truncated = match medium.superblock.addressing.address_bytes {
        0 => Some(Unreadable::Truncated { bytes, claimed: None }),
        _ => says(&error, "truncated file")
            .then_some(Unreadable::Truncated { bytes, claimed: Some(claimed) }),
    };
    let on_its_face = Unreadable::on_its_face(&Parsed(&*medium.source));
    let cause = match on_its_face {
        Some(spread @ Unreadable::Spread { .. }) => Some(spread),
        _ => writer(medium).or(on_its_face).or(truncated),
    };
    let cause = cause.unwrap_or_else(|| judge(&error, None));
    error.context(cause)
}

/// A failure at `object`, or in the file as a whole. One that is not about the file passes through.
pub(crate) fn for_reading(medium: &Medium, object: Option<&Name>, error: Error) -> Error {
    if error.is::<std::io::Error>() {
        return error;
    }
    let cause = writer(medium).unwrap_or_else(|| judge(&error, object.map(Name::to_string)));
    error.context(cause)
}

/// A file is not whole while it is written, whatever else may be wrong with it.
fn writer(medium: &Medium) -> Option<Unreadable> {
    let unannounced =
        || Writer::of(&medium.superblock, false, writers::process_writing(medium.path.as_ref()?));
    medium.writer.clone().or_else(unannounced).map(Unreadable::Written)
}

fn says(error: &Error, words: &str) -> bool {
    error.downcast_ref::<LibraryError>().is_some_and(|error| error.stack.contains(words))
}

fn judge(error: &Error, object: Option<String>) -> Unreadable {
    match error.downcast_ref() {
        Some(Unreadable::Damaged { evidence, .. }) => {
            Unreadable::Damaged { object, evidence: evidence.clone() }
        }
        _ if SIGNS_OF_DAMAGE.iter().any(|sign| says(error, sign)) => {
            Unreadable::Damaged { object, evidence: format!("{error:#}") }
        }
        _ => Unreadable::Refused { object, reason: format!("{error:#}") },
    }
}
