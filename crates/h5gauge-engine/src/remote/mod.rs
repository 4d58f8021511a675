//! What listing a file, or reading from it, would cost the clients of an object store.

mod costs;
mod lines;
mod recorded;
mod report;

use std::ffi::OsStr;

use anyhow::Result;
pub use costs::{ClientCost, Costs, Task, Traced, costs};
use h5gauge_core::Origin;
use h5gauge_model::quote;
pub use lines::Lines;
pub use recorded::RemoteTrace;
pub(crate) use recorded::{of_program, of_trace, path_in};
pub use report::{Gathered, Options, RemoteReport, TaskKind, Waiting};

pub(crate) fn of_file(file: &OsStr, task: &Task, options: &Options) -> Result<RemoteReport> {
    let traced = task.trace(&Origin::Path(file.into()))?;
    let kind = match task {
        Task::Listing => (TaskKind::Listing, None),
        Task::Reads { dataset, pattern, .. } => {
            let (name, pattern) = (quote::shell(dataset.as_encoded_bytes()), pattern.to_string());
            (TaskKind::Reads, Some(format!("--pattern {name}={}", quote::quoted(&pattern))))
        }
    };
    Ok(RemoteReport::of(file.to_string_lossy().into(), Some(file.into()), kind, traced, options))
}
