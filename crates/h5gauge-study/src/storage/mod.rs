//! Studies of storage, made of storage reports.

mod study;

#[doc(inline)]
pub use h5gauge_file::storage::{DatasetStorage, Finding, FindingKind, Report, Space, Totals};
#[doc(inline)]
pub use h5gauge_file::{NETCDF_RENAMED, filter_name};
pub(crate) use study::tabulate;
pub use study::{Case, Observation, Spec};
