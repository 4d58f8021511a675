//! libhdf5 runs in child processes: it has one global lock, and a damaged file can crash or hang it.

mod child;
mod failure;
mod parent;
mod pool;
mod protocol;
mod request;
mod urls;

pub use child::serve;
pub use failure::{Cause, Failure};
pub use parent::{Reply, Worker};
pub(crate) use pool::count;
pub use pool::{find_files, for_each};
pub use request::Request;
