//! Studies of storage, made of storage reports.

mod study;

#[doc(inline)]
pub use h5gauge_file::storage::{DatasetStorage, Finding, FindingKind, Report, Space, Totals};
#[doc(inline)]
pub use h5gauge_file::{NETCDF_RENAMED, filter_name};
pub use study::{Case, Observation, Spec};
pub(crate) use study::{check_files, tabulate};
