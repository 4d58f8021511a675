//! The library's page buffer cuts a read of metadata short at the end of a page. A block of a
//! fixed or extensible array that is larger than a page is read in pieces, which may cross one,
//! and then fail their checksum.

use crate::Origin;
use crate::ffi::{Dataset, IndexKind, Kind};
use crate::walk::{Found, walk};

/// Whether any dataset has such an index. It opens the file anew, to leave a trail's caches alone.
pub(super) fn may_fail(origin: &Origin, page_bytes: u64) -> bool {
    let mut is_found = false;
    let walked = origin.open().and_then(|opened| {
        walk(&opened, |Found { kind, object, .. }| {
            if kind == Kind::Dataset && !is_found {
                let dataset = Dataset::of(object)?;
                // Only a chunked dataset has a kind of index.
                let is_array = matches!(
                    dataset.index_kind(),
                    Ok(IndexKind::FixedArray | IndexKind::ExtensibleArray)
                );
                is_found = is_array && dataset.object().sizes(true)?.index > page_bytes;
            }
            Ok(())
        })
    });
    // Damage elsewhere does not stop the task, but what could not be seen is not cleared.
    is_found || walked.is_err()
}
