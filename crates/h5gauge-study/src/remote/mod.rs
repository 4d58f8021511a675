//! Studies of remote reads: files listed or read through the caches of HTTP and S3 clients.

mod spec;
mod table;

pub use spec::{Case, FileSpec, Generated, Spec, Stored, Trial};
pub use table::Run;
pub(crate) use table::tabulate;
