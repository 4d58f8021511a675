//! Counts the bytes that have been handled.

use std::cell::Cell;

use anyhow::Result;
use h5gauge_file::rewrite::Plan;

use super::Source;

type Report<'a> = &'a dyn Fn(u64, u64) -> Result<()>;

pub(super) struct Meter<'a> {
    done: Cell<u64>,
    total: u64,
    report: Report<'a>,
}

impl<'a> Meter<'a> {
    /// Each byte is read and written, and then read from both files for the proof.
    pub(super) fn new(source: &Source, plan: &Plan, report: Report<'a>) -> Self {
        let bytes = source.description.datasets().map(|(object, dataset)| {
            let holding = source.holding(object.address);
            if plan.changes.contains_key(&object.address) || dataset.datatype.is_indirect() {
                dataset.decoded_bytes(holding)
            } else {
                holding.stored_bytes
            }
        });
        let total = bytes.fold(0, u64::saturating_add).saturating_mul(4);
        Self { done: Cell::new(0), total, report }
    }

    /// Fails if the work is to stop.
    pub(super) fn add(&self, bytes: u64) -> Result<()> {
        self.done.update(|done| done.saturating_add(bytes).min(self.total));
        (self.report)(self.done.get(), self.total)
    }
}
