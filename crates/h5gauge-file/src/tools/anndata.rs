//! AnnData's sparse matrices, each a group of three datasets.

use super::Tools;
use crate::Name;

pub struct SparseMatrix {
    pub path: Name,
    /// CSR, and not CSC.
    pub is_by_rows: bool,
}

impl Tools {
    /// The matrix that the dataset at `address` is a part of.
    pub fn sparse_matrix(&self, address: u64) -> Option<SparseMatrix> {
        let group = self.object(*self.parents.get(&address)?.first()?).ok()?;
        let is_by_rows = match group.text("encoding-type").or(group.text("h5sparse_format"))? {
            "csr_matrix" | "csr" => true,
            "csc_matrix" | "csc" => false,
            _ => return None,
        };
        Some(SparseMatrix { path: group.path.clone(), is_by_rows })
    }
}
