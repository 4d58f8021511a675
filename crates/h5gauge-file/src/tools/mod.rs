//! Other programs' commands and calls. One is offered only for a file on which it is known to be safe.
//!
//! Each hazard stands for something that the real program was seen to do. `cargo xtask interop` runs
//! what is offered, and compares the result with the source.

mod anndata;
mod h5repack;
mod hazard;
mod netcdf;
mod output;

use std::collections::HashMap;

pub use anndata::SparseMatrix;
pub use hazard::Hazard;
pub use output::Output;

use crate::{Convention, Dataset, Description, LinkTarget, Object};

/// What may be offered for one file. The whole file is looked over once, however many datasets are asked about.
pub struct Tools {
    file: Description,
    /// The file's path, as commands give it.
    input: Vec<u8>,
    /// Where in the description each address is.
    positions: HashMap<u64, usize>,
    /// The groups that have a hard link to each address, once for each link.
    parents: HashMap<u64, Vec<u64>>,
    is_netcdf: bool,
    to_copying: Option<Hazard>,
    to_rechunking: Option<Hazard>,
    to_netcdf: Option<Hazard>,
}

impl Tools {
    pub fn new(file: Description, input: &[u8]) -> Self {
        let mut parents: HashMap<u64, Vec<u64>> = HashMap::new();
        for (group, link) in file.links() {
            if let LinkTarget::Hard(child) = link.target {
                parents.entry(child).or_default().push(group.address);
            }
        }
        let is_netcdf = Convention::all_of(&file).contains(&Convention::Netcdf);
        Self {
            input: input.into(),
            positions: file.objects.iter().map(|object| object.address).zip(0..).collect(),
            parents,
            is_netcdf,
            to_copying: h5repack::hazard_to_copying(&file),
            to_rechunking: h5repack::hazard_to_rechunking(&file),
            to_netcdf: netcdf::hazard_to_opening(&file, is_netcdf),
            file,
        }
    }

    pub fn is_netcdf(&self) -> bool {
        self.is_netcdf
    }

    pub fn dataset(&self, address: u64) -> Option<&Dataset> {
        self.object(address).ok()?.dataset()
    }

    fn object(&self, address: u64) -> Result<&Object, Hazard> {
        self.positions.get(&address).map(|at| &self.file.objects[*at]).ok_or(Hazard::Undescribed)
    }
}

fn unless(hazard: &Option<Hazard>) -> Result<(), Hazard> {
    hazard.clone().map_or(Ok(()), Err)
}
