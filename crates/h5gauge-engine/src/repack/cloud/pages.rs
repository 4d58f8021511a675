//! How a copy for a bucket keeps its metadata together.

use anyhow::Result;
use h5gauge_core::repack::{Budget, Effort, Source};
use h5gauge_file::cloud::{Contents, Pieces, SMALL_FILE_BYTES};
use h5gauge_file::rewrite::Plan;
use h5gauge_model::Layout;

use crate::repack::forecast;

/// Settles the pages of a plan that is otherwise complete, and gives about the most that they add.
pub(in crate::repack) fn gather(source: &Source, plan: &mut Plan, budget: &Budget) -> Result<u64> {
    let file = &source.description;
    let space = forecast::storage_of(source)?.space;
    let mut contents = Contents {
        metadata_bytes: space.object_headers + space.groups + space.superblock,
        data: vec![Pieces {
            count: space.global_heap.div_ceil(4096),
            stored_bytes: space.global_heap,
            vary_in_size: false,
        }],
    };
    for (object, dataset) in file.datasets() {
        let after = forecast::holding(source, (object, dataset), plan, Effort::Glance, budget)?;
        contents.metadata_bytes += after.index_bytes;
        if dataset.creation.layout == Layout::Compact && !plan.changes.contains_key(&object.address)
        {
            contents.metadata_bytes += after.stored_bytes;
        } else if after.stored_bytes > 0 {
            let count = after.chunks.max(1);
            let plain = plan.chunks_of(object, dataset).map(|it| dataset.stored_bytes_of(it));
            let vary_in_size =
                plain.is_some_and(|it| it.saturating_mul(count) != after.stored_bytes);
            contents.data.push(Pieces { count, stored_bytes: after.stored_bytes, vary_in_size });
        }
    }

    let is_small = contents.bytes() <= SMALL_FILE_BYTES / 2;
    // A user block must be whole pages.
    let may_have_pages =
        !is_small && !plan.drops_pages && file.container.superblock.addressing.base == 0;
    plan.page_bytes = contents.page_bytes().filter(|_| may_have_pages);
    plan.drops_pages = plan.page_bytes.is_none();
    let has_old_indexes = !plan.newer_indexes
        && file.objects.iter().all(|object| object.header.layout_version <= Some(3));
    plan.indexes_first = plan.drops_pages && !is_small && has_old_indexes;
    Ok(plan.page_bytes.map_or(0, |page| contents.padding(page)))
}
