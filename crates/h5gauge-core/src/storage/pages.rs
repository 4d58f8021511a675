//! Which pages of a paged file hold data.

use std::collections::BTreeMap;

use h5gauge_file::storage::Pages;

pub(super) struct UsedPages {
    page_bytes: u64,
    /// The end of the longest run of pages from each first page.
    runs: BTreeMap<u64, u64>,
}

impl UsedPages {
    pub(super) fn new(page_bytes: u64) -> Self {
        Self { page_bytes: page_bytes.max(1), runs: BTreeMap::new() }
    }

    pub(super) fn add(&mut self, offset: u64, bytes: u64) {
        let end = self.runs.entry(offset / self.page_bytes).or_default();
        *end = offset.saturating_add(bytes).div_ceil(self.page_bytes).max(*end);
    }

    pub(super) fn count(&self) -> Pages {
        let (mut with_data, mut reached) = (0, 0);
        for (first, end) in &self.runs {
            with_data += end.saturating_sub(reached.max(*first));
            reached = reached.max(*end);
        }
        Pages { page_bytes: self.page_bytes, with_data }
    }
}
