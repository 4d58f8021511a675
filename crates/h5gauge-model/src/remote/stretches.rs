//! A set of bytes of a file.

use std::collections::BTreeMap;
use std::ops::Range;

/// The end of each stretch by its start. No two touch.
#[derive(Default)]
pub(super) struct Stretches(BTreeMap<u64, u64>);

impl Stretches {
    /// Returns how many of the bytes are new.
    pub(super) fn add(&mut self, range: Range<u64>) -> u64 {
        let (mut joined, mut known) = (range.clone(), 0);
        while let Some((&start, &end)) = self.0.range(..=range.end).next_back() {
            if end < range.start {
                break;
            }
            if start <= range.start && range.end <= end {
                return 0;
            }
            self.0.remove(&start);
            known += end.min(range.end) - start.max(range.start);
            joined = joined.start.min(start)..joined.end.max(end);
        }
        self.0.insert(joined.start, joined.end);
        range.end - range.start - known
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().map(|(start, end)| *start..*end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_is_new_once() {
        let mut set = Stretches::default();
        let added = [10..20, 30..40, 12..18, 15..35, 40..41, 0..50].map(|range| set.add(range));
        assert_eq!(added, [10, 10, 0, 10, 1, 19]);
        assert!(set.iter().eq(std::iter::once(0..50)));
    }
}
