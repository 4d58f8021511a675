//! The box that holds some selections.

use anyhow::Result;

use crate::{Flow, Selection, Span, Step, Workload};

/// For each axis, the first and the last position. `None` until something is selected.
#[derive(Clone, Debug, Default)]
pub struct Region(pub(crate) Option<Vec<(u64, u64)>>);

impl Region {
    pub(crate) fn of<'a>(selections: impl IntoIterator<Item = &'a Selection>) -> Self {
        let mut region = Self::default();
        selections.into_iter().for_each(|selection| region.include(selection));
        region
    }

    pub fn of_all(workload: &dyn Workload) -> Result<Self> {
        let mut region = Self::default();
        workload.replay(&mut |step| {
            if let Step::Read(selection) = step {
                region.include(selection);
            }
            Ok(Flow::Continue)
        })?;
        Ok(region)
    }

    pub(crate) fn include(&mut self, selection: &Selection) {
        match selection {
            Selection::Slab(spans) => self.include_slab(spans),
            scattered => scattered.slabs().iter().for_each(|spans| self.include_slab(spans)),
        }
    }

    fn include_slab(&mut self, spans: &[Span]) {
        if spans.iter().all(|span| span.count > 0) {
            let ends = self.0.get_or_insert_with(|| vec![(u64::MAX, 0); spans.len()]);
            for ((first, last), span) in ends.iter_mut().zip(spans) {
                (*first, *last) = (span.start.min(*first), span.last().max(*last));
            }
        }
    }

    /// All of it, as one slab.
    pub(crate) fn whole(&self) -> Selection {
        let span = |(first, last): &(u64, u64)| Span::range(*first, last - first + 1);
        match &self.0 {
            Some(ends) => Selection::Slab(ends.iter().map(span).collect()),
            None => Selection::Points(Vec::new()),
        }
    }
}
