//! Predict, then measure: the one way in which commands and studies count reads.

use anyhow::Result;
use h5gauge_model::{Config, Dataset, Explanation, Workload, explain};

use super::{Measured, Observed, Target};

/// Some reads, and the file to try them on if there is one.
pub struct Reads<'a> {
    pub model: &'a Dataset,
    pub target: Option<&'a Target>,
    pub workload: &'a dyn Workload,
    pub config: &'a Config,
    pub pictures: bool,
}

/// Where the counts of an appraisal come from.
pub enum Basis {
    Measured(Measured),
    /// From the model, since there is no file or the caller would not pay for measuring.
    Predicted,
    /// From the model, since the linked library would read otherwise than the one asked about.
    OtherRules,
}

pub struct Appraisal {
    /// With the library's counts, if they were measured.
    pub explanation: Explanation,
    pub predicted_reads: Option<u64>,
    pub basis: Basis,
}

impl Reads<'_> {
    /// `is_worthwhile` sees the prediction, and is asked only if measuring would be faithful.
    pub fn appraise(
        &self,
        is_worthwhile: impl FnOnce(&Target, &Explanation) -> Result<bool>,
        observe: &mut dyn FnMut(&Target, &Observed<'_>) -> Result<()>,
    ) -> Result<Appraisal> {
        let mut explanation = explain(self.model, self.workload, self.config, self.pictures)?;
        let predicted_reads = explanation.raw_reads;
        let basis = match self.target {
            Some(_) if !Target::linked_library_stands_in(self.config, &explanation.prediction) => {
                Basis::OtherRules
            }
            Some(target) if is_worthwhile(target, &explanation)? => {
                let measured = target
                    .measure(self.workload, &self.config.cache, &mut |it| observe(target, it))?;
                explanation.set_measured(&measured.counts);
                Basis::Measured(measured)
            }
            _ => Basis::Predicted,
        };
        Ok(Appraisal { explanation, predicted_reads, basis })
    }
}
