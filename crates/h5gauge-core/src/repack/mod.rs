//! Writes a copy of a file to a plan, proves it equal, and only then names it. See `docs/repack.md`.
//!
//! One thread talks to libhdf5. Chunks are read, decoded and encoded on the others, outside its lock.

mod budget;
mod data;
mod fingerprint;
mod indirect;
mod linked;
mod meter;
mod output;
mod packer;
mod pieces;
mod proof;
mod region;
mod regroup;
mod sample;
mod source;
mod structure;
#[cfg(test)]
mod tests;
mod trials;
mod unlinked;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
pub use budget::Budget;
use h5gauge_file::rewrite::{Holding, Plan};
pub use output::{Output, is_taken};
pub use sample::Effort;
pub use source::Source;
pub use trials::{Trial, Trials};
pub use unlinked::is_linked;

use self::meter::Meter;
use self::source::Reader;
use crate::ffi::{self, File};
use crate::source::{ByteSource, Staged, folder_of};

/// Each object's address in the copy, by its address in the source.
type Moved = HashMap<u64, u64>;

/// What the copy came to.
pub struct Written {
    pub file_bytes: u64,
    /// By the datasets' addresses in the source.
    pub holdings: HashMap<u64, Holding>,
}

/// What every step of one rewrite needs.
struct Job<'a> {
    source: &'a Source,
    plan: &'a Plan,
    budget: &'a Budget,
    meter: Meter<'a>,
    /// Where what does not fit in memory waits.
    spill_folder: &'a Path,
}

/// `progress` is told the bytes handled, and about how many there will be.
pub fn repack(
    source: &Source,
    plan: &Plan,
    output: &Output,
    budget: &Budget,
    progress: &mut dyn FnMut(u64, u64) -> Result<()>,
) -> Result<Written> {
    ffi::crash::survive_file_size_limit();
    let staged = Rc::new(output.stage(source)?);
    // Either of these explains whatever else has gone wrong.
    let check = || {
        source.check_unchanged()?;
        staged.failure().map_or(Ok(()), |error| Err(output.cannot_write(error)))
    };
    let progress = RefCell::new(progress);
    let report = |done, total| check().and_then(|()| progress.borrow_mut()(done, total));
    let meter = Meter::new(source, plan, &report);
    let job = Job { source, plan, budget, meter, spill_folder: folder_of(&output.path) };

    let outcome = job.write(&staged).and_then(|moved| {
        let file = staged.file();
        std::thread::scope(|scope| {
            let syncing = scope.spawn(|| file.sync_all());
            let holdings = proof::prove(&job, &Reader::open(&staged.path())?, &moved)?;
            let synced = syncing.join().ok().context("the copy could not be synced")?;
            synced.map_err(|error| output.cannot_write(&error))?;
            Ok(Written { file_bytes: staged.len(), holdings })
        })
    });
    let written = check().and(outcome)?;
    output.publish(Rc::into_inner(staged).context("the copy is still open")?, source)?;
    Ok(written)
}

impl Job<'_> {
    fn write(&self, staged: &Rc<Staged>) -> Result<Moved> {
        let close = |copy: File| {
            copy.close()?;
            // The driver lets go when the library has closed the last object in the file.
            ensure!(Rc::strong_count(staged) == 1, "the copy could not be closed");
            Ok(())
        };
        // The objects come first and together, so that a reader finds them in few requests.
        let mut copy = structure::create(self, staged.clone())?;
        let moved = structure::copy(self, &copy)?;
        // Closing would forget the rest of their page, in which the chunk indexes are to lie.
        if self.plan.page_bytes.is_none() {
            close(copy)?;
            let reserve = self.plan.indexes_first.then(|| data::most_index_bytes(self));
            copy = File::open_to_write(staged.clone(), self.budget.batch_bytes(), reserve)?;
        }
        copy.limit_metadata_cache(self.budget.metadata_cache_bytes())?;
        data::copy(self, &copy, &moved)?;
        close(copy)?;

        self.source.reader.each_user_block_part(|offset, bytes| {
            staged.write(offset, bytes);
            Ok(())
        })?;
        Ok(moved)
    }
}
