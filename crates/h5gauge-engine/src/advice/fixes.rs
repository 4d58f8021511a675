//! The fixes that leave a dataset's chunks as they are.

use anyhow::Result;
use h5gauge_file::tools::SparseMatrix;
use h5gauge_model::Evidence;
use h5gauge_model::advice::{Action, Pricing};
use h5gauge_model::price::{Cost, LEAST_GAIN, gain};

use crate::answer::AdviceReport;
use crate::case::Case;
use crate::fix::{Change, Fix};
use crate::snippets::Place;

pub(super) struct Fixer<'a> {
    pub(super) case: &'a Case,
    pub(super) pricing: &'a Pricing<'a>,
    pub(super) place: &'a Place<'a>,
    pub(super) now: Cost,
}

impl Fixer<'_> {
    /// No fix takes more memory than `budget`.
    pub(super) fn add_to(
        &self,
        report: &mut AdviceReport,
        budget: u64,
        keeps_order: bool,
    ) -> Result<()> {
        if self.case.model.unchecked.is_some() || self.case.is_direct {
            return Ok(());
        }
        let matrix = self.place.matrix_of_anndata();
        let reopener = match () {
            _ if matrix.is_some() => Some("anndata"),
            _ if self.place.imports("h5netcdf") && self.place.is_netcdf() => Some("h5netcdf"),
            _ => None,
        };
        let mut fixes = vec![self.cache(report)?, self.list(budget)];
        match reopener.filter(|_| self.pricing.habits.reopenings > 0) {
            Some(library) => report.about.notes.push(format!(
                "{library} opens {} anew for each read, so the program cannot keep it open.",
                self.case.dataset
            )),
            None => fixes.push(self.keep_open(report)?),
        }
        // anndata chooses the reads, so a program can only have it load the whole matrix.
        fixes.push(self.blocks(budget, keeps_order || matrix.is_some())?);
        fixes.push(matrix.and_then(|matrix| self.other_way_round(&matrix)));
        report.fixes.extend(fixes.into_iter().flatten());
        Ok(())
    }

    fn cache(&self, report: &AdviceReport) -> Result<Option<Fix>> {
        let Some(advised) = report.applicable() else { return Ok(None) };
        let (cache, after) = (advised.cache, self.pricing.with(advised.cache, false)?);
        Ok(Some(Fix::new(Change::Cache { cache }, &self.now, &after, advised.memory_bytes)))
    }

    fn keep_open(&self, report: &AdviceReport) -> Result<Option<Fix>> {
        if self.pricing.habits.reopenings == 0 {
            return Ok(None);
        }
        let as_it_is = self.pricing.with(self.case.config.cache, true)?;
        if let Some(advised) = report.recommended.as_ref().filter(|it| it.action != Action::None) {
            let tuned = self.pricing.with(advised.cache, true)?;
            if gain(as_it_is.total(), tuned.total()) >= LEAST_GAIN {
                let change = Change::KeepOpen { cache: Some(advised.cache) };
                return Ok(Some(Fix::new(change, &self.now, &tuned, advised.memory_bytes)));
            }
        }
        Ok(Some(Fix::new(Change::KeepOpen { cache: None }, &self.now, &as_it_is, 0)))
    }

    fn list(&self, budget: u64) -> Option<Fix> {
        if self.pricing.habits.blocks() == 0.0 {
            return None;
        }
        let (axis, bytes) =
            (self.pricing.list_axis(), self.bytes_of(&self.pricing.habits.widest_read()));
        let span =
            Fix::new(Change::ReadSpan { axis }, &self.now, &self.pricing.spans(&self.now), bytes);
        // Along any other axis, the parts of a list would come back to the same chunks.
        let split =
            || Fix::new(Change::SplitList, &self.now, &self.pricing.short_lists(&self.now), 0);
        match bytes <= budget && span.gain >= LEAST_GAIN {
            true => Some(span),
            false => (axis == Some(0)).then(split),
        }
    }

    fn blocks(&self, budget: u64, keeps_order: bool) -> Result<Option<Fix>> {
        Ok(self.pricing.blocks(budget, keeps_order)?.map(|(blocks, after)| {
            let bytes = self.bytes_of(&blocks.block_shape);
            let saves_calls = blocks.calls == 1 || 2.0 * self.now.data < self.now.total();
            let change = if saves_calls { Change::Batch(blocks) } else { Change::Loop(blocks) };
            Fix::new(change, &self.now, &after, bytes)
        }))
    }

    /// To take a column from a matrix that is stored by rows, anndata loads all of it.
    fn other_way_round(&self, matrix: &SparseMatrix) -> Option<Fix> {
        let (habits, geometry) = (&self.pricing.habits, &self.case.model.geometry);
        let length = geometry.shape().iter().product::<u64>() as f64;
        if habits.calls < 2 || habits.elements() < 0.9 * length * habits.calls as f64 {
            return None;
        }
        // A column lies in a chunk or two.
        let share = (2.0 / geometry.chunk_count() as f64).min(0.02);
        let after = Cost { data: share * self.now.data, evidence: Evidence::Inferred, ..self.now };
        let change = match (matrix.is_by_rows, matrix.path.to_string()) {
            (true, matrix) => Change::Csc { matrix },
            (false, matrix) => Change::Csr { matrix },
        };
        Some(Fix::new(change, &self.now, &after, 0))
    }

    fn bytes_of(&self, shape: &[u64]) -> u64 {
        shape.iter().product::<u64>() * self.case.model.geometry.element_bytes()
    }
}
