//! Where a file's bytes went: the report, what follows from it, and studies made of such reports.

mod findings;
mod report;
mod study;

pub use findings::{Finding, FindingKind};
pub use report::{DatasetStorage, Report, Space, Totals, filter_name};
pub(crate) use study::tabulate;
pub use study::{Case, Observation, Spec};

/// What netCDF puts before the name of a variable that shares it with a dimension.
pub const NETCDF_RENAMED: &str = "_nc4_non_coord_";
