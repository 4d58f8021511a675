//! Advice with no pattern: the usual ones, on every chunked dataset of a file.

use std::ffi::OsStr;

use anyhow::Result;
use h5gauge_core::reads::{Caveats, Target, survey_datasets};
use h5gauge_core::{Origin, describe};
use h5gauge_file::Convention;
use h5gauge_model::advice::{self, Trap};
use h5gauge_model::{CacheOverrides, Evidence, Layout, Reader, text};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Survey {
    pub file: String,
    pub evidence: Evidence,
    pub readers: Vec<Reader>,
    /// The settings that replace each reader's defaults.
    pub overrides: CacheOverrides,
    pub datasets_checked: u64,
    /// Chunked datasets of a kind that the model has not been checked on.
    pub datasets_skipped: u64,
    /// Set if there are traps, and the file is netCDF's.
    pub is_netcdf: bool,
    /// Worst first.
    pub traps: Vec<DatasetTrap>,
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct DatasetTrap {
    pub dataset: String,
    #[serde(flatten)]
    pub trap: Trap,
}

pub(crate) fn survey(
    file: &OsStr,
    dataset: Option<&OsStr>,
    readers: &[Reader],
    overrides: CacheOverrides,
) -> Result<Survey> {
    let name = file.to_string_lossy().into();
    let mut survey = Survey {
        file: name,
        evidence: Evidence::Predicted,
        readers: readers.into(),
        overrides,
        datasets_checked: 0,
        datasets_skipped: 0,
        is_netcdf: false,
        traps: Vec::new(),
        warnings: Vec::new(),
    };
    let mut check = |target: Target| {
        if target.model.layout == Layout::Chunked {
            if target.model.unchecked.is_some() {
                survey.datasets_skipped += 1;
            } else {
                survey.datasets_checked += 1;
            }
            let (found, dataset) =
                (advice::survey(&target.model, readers, overrides)?, target.name());
            if found.extrapolated {
                survey.evidence = Evidence::Extrapolated;
            }
            survey.warnings.extend(found.skipped.iter().map(|pattern| {
                let dataset = text::printable(&dataset);
                format!(
                    "{dataset} is not checked by {pattern}, since one read touches too many chunks"
                )
            }));
            let named = |trap| DatasetTrap { dataset: dataset.clone(), trap };
            survey.traps.extend(found.traps.into_iter().map(named));
        }
        Ok(())
    };
    let origin = Origin::Path(file.into());
    let Caveats { writer, too_large } = match dataset {
        Some(dataset) => {
            let target = Target::open(&origin, dataset)?;
            let writer = target.writer().cloned();
            check(target).map(|()| Caveats { writer, too_large: Vec::new() })?
        }
        None => survey_datasets(&origin, check)?,
    };
    survey.warnings.extend(writer.map(|writer| writer.warning()));
    survey.warnings.extend(too_large.iter().map(|path| {
        format!(
            "{} spans too much to model, and is not checked",
            text::printable(&path.to_string())
        )
    }));
    survey.traps.sort_by(|a, b| b.trap.slowdown.total_cmp(&a.trap.slowdown));
    survey.is_netcdf = !survey.traps.is_empty() && is_netcdf(&origin);
    Ok(survey)
}

pub(crate) fn is_netcdf(origin: &Origin) -> bool {
    describe(origin, 1).is_ok_and(|it| Convention::all_of(&it).contains(&Convention::Netcdf))
}
