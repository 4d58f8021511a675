//! Settings that take several values in one case, each of which gives a row.

use anyhow::{Result, bail, ensure};
use h5gauge_model::{CacheOverrides, limits, text};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Blame, Problem};

/// One value, or several that each give a row.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a count, a size such as \"16KiB\", a list, or { from, to, step }"
)]
pub(crate) enum Sweep {
    Count(u64),
    Size(String),
    List(Vec<Sweep>),
    /// Both ends are included.
    Range {
        from: u64,
        to: u64,
        step: Option<u64>,
    },
}

impl Sweep {
    fn values(&self) -> Result<Vec<u64>> {
        let mut values = Vec::new();
        match self {
            Self::Count(count) => values.push(*count),
            Self::Size(size) => values.push(text::parse_size(size)?),
            Self::List(list) => {
                for item in list {
                    values.extend(item.values()?);
                    ensure!(values.len() as u64 <= limits::STUDY_ROWS, too_many_rows());
                }
            }
            Self::Range { step: Some(0), .. } => bail!("the step is 0: give 1 or more"),
            Self::Range { from, to, step } => {
                values.extend(
                    (*from..=*to)
                        .step_by(step.unwrap_or(1) as usize)
                        .take(limits::STUDY_ROWS as usize + 1),
                );
            }
        }
        ensure!(!values.is_empty(), "this gives no values: give at least one");
        let distinct: std::collections::HashSet<_> = values.iter().collect();
        ensure!(distinct.len() == values.len(), "a value is given twice: remove one");
        Ok(values)
    }
}

pub(crate) fn too_many_rows() -> String {
    format!(
        "a study has at most {} rows: use fewer repetitions, cases or values",
        text::count(limits::STUDY_ROWS)
    )
}

/// A setting that is not given has one value, `None`.
pub(crate) fn each_of(sweep: &Option<Sweep>) -> Result<Vec<Option<u64>>> {
    let Some(sweep) = sweep else { return Ok(vec![None]) };
    Ok(sweep.values()?.into_iter().map(Some).collect())
}

/// Each number of slots with each size.
pub(crate) fn cache_settings(
    nslots: &Option<Sweep>,
    nbytes: &Option<Sweep>,
    w0: Option<f64>,
) -> Result<Vec<CacheOverrides>, Problem> {
    let (slots, sizes) = (each_of(nslots).at("nslots")?, each_of(nbytes).at("nbytes")?);
    let rows = (slots.len() * sizes.len()) as u64;
    Problem::unless(rows <= limits::STUDY_ROWS, "nslots", too_many_rows())?;
    CacheOverrides { w0, ..Default::default() }.check().at("w0")?;
    let pairs = slots.iter().flat_map(|nslots| sizes.iter().map(|nbytes| (*nslots, *nbytes)));
    let settings = pairs.map(|(nslots, nbytes)| CacheOverrides { nslots, nbytes, w0 });
    settings.map(|overrides| overrides.check().at("nslots").map(|()| overrides)).collect()
}
