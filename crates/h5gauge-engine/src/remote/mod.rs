//! What listing a file, or reading from it, would cost the clients of an object store.

mod costs;
mod lines;
mod recorded;
mod report;

use std::ffi::OsStr;

use anyhow::Result;
pub use costs::{ClientCost, Costs, Task, Traced, costs};
use h5gauge_core::Origin;
pub use lines::Lines;
pub use recorded::RemoteTrace;
pub(crate) use recorded::{of_program, of_trace};
pub use report::{Gathered, Options, RemoteReport, TaskKind, Waiting};

pub(crate) fn of_file(file: &OsStr, task: &Task, options: &Options) -> Result<RemoteReport> {
    let traced = task.trace(&Origin::Path(file.into()))?;
    let kind = if matches!(task, Task::Listing) { TaskKind::Listing } else { TaskKind::Reads };
    Ok(RemoteReport::of(file.to_string_lossy().into(), Some(file.into()), kind, traced, options))
}
