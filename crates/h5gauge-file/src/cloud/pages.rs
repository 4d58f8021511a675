//! The size of page for a file.
//!
//! Metadata and data never share a page. What is smaller than a page crosses no border, and what is
//! larger starts at one, so a page must be well over or well under the size of a chunk.

/// Under the share at which `page-padding` is reported.
const MOST_PADDING: f64 = 0.08;
const USUAL_PAGE: u64 = 1 << 20;
/// Strings start on the second page, which fsspec's first 5 MiB should reach.
const LARGEST_PAGE: u64 = 4 << 20;
const SMALLEST_PAGE: u64 = 4 << 10;
const STEP: u64 = 64 << 10;
/// How far the size of a compressed chunk is taken to stray from the mean.
const STRAYS: [f64; 5] = [0.8, 0.9, 1.0, 1.1, 1.25];

/// About what a file is to hold.
pub struct Contents {
    /// Headers, groups and chunk indexes.
    pub metadata_bytes: u64,
    pub data: Vec<Pieces>,
}

/// A dataset's chunks, or its one contiguous piece.
pub struct Pieces {
    pub count: u64,
    pub stored_bytes: u64,
    pub vary_in_size: bool,
}

impl Pieces {
    fn padding(&self, page: u64) -> f64 {
        let of_one = |bytes: u64| match page / bytes {
            0 => (bytes.next_multiple_of(page) - bytes) as f64,
            in_a_page => (page % bytes) as f64 / in_a_page as f64,
        };
        let mean = self.stored_bytes as f64 / self.count.max(1) as f64;
        let strays: &[f64] = if self.vary_in_size { &STRAYS } else { &[1.0] };
        let sum: f64 = strays.iter().map(|it| of_one(((it * mean) as u64).max(1))).sum();
        sum / strays.len() as f64 * self.count as f64
    }
}

impl Contents {
    pub fn bytes(&self) -> u64 {
        self.data.iter().map(|it| it.stored_bytes).fold(self.metadata_bytes, u64::saturating_add)
    }

    /// About the most that pages of this size add to the file.
    pub fn padding(&self, page: u64) -> u64 {
        let between: f64 = self.data.iter().map(|it| it.padding(page)).sum();
        let after_metadata = self.metadata_bytes.next_multiple_of(page) - self.metadata_bytes;
        (between as u64).saturating_add(after_metadata + page)
    }

    /// Of those that add little, the one that holds the metadata in the fewest pages. `None` if all add much.
    pub fn page_bytes(&self) -> Option<u64> {
        let powers = (0..).map(|power| SMALLEST_PAGE << power).take_while(|it| *it < STEP);
        let sizes = powers.chain((STEP..=LARGEST_PAGE).step_by(STEP as usize));
        let most = (MOST_PADDING * self.bytes() as f64) as u64;
        // The copy's headers are only about as large as the source's.
        let room = self.metadata_bytes + self.metadata_bytes / 4;
        sizes.filter(|page| self.padding(*page) <= most).min_by_key(|page| {
            (room.div_ceil(*page), !page.is_power_of_two(), page.abs_diff(USUAL_PAGE))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page_for(metadata_bytes: u64, count: u64, each: u64) -> Option<u64> {
        let data = vec![Pieces { count, stored_bytes: count * each, vary_in_size: false }];
        Contents { metadata_bytes, data }.page_bytes()
    }

    #[test]
    fn a_page_holds_the_metadata_and_pads_little() {
        assert_eq!(page_for(100_000, 1000, 1 << 20), Some(1 << 20));
        assert_eq!(page_for(2 << 20, 1000, 1 << 20), Some(4 << 20));
        // A page of 1 MiB would hold one such chunk, and be 43% empty.
        let page = page_for(100_000, 1000, 600_000).unwrap();
        assert!(page >= 100_000 && page != 1 << 20, "{page}");
        assert_eq!(page_for(2000, 1, 8000), None);
    }
}
