//! Commands and lines that write a copy of a file. None names a file that exists.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use h5gauge_core::repack::is_taken;
use h5gauge_file::Name;
use h5gauge_file::rewrite::Command;
use h5gauge_file::tools::{Hazard, Output};
use h5gauge_model::quote;

use super::Place;
use super::reading::tuple;
use crate::language::Language;

fn output(word: &'static str) -> Output<'static> {
    Output { word, is_taken: &is_taken }
}

pub(crate) fn repack_to_chunks(file: &Path, shapes: &[(&Name, &[u64])]) -> String {
    let plain = Command::new(file.as_os_str().as_bytes(), &is_taken);
    shapes
        .iter()
        .fold(plain, |command, (dataset, shape)| command.chunks(dataset, shape))
        .to_string()
}

pub(crate) fn repack_to_index_groups(file: &Path) -> String {
    Command::new(file.as_os_str().as_bytes(), &is_taken).with("--index-groups").to_string()
}

/// With no file at hand, words stand in for the names.
pub(crate) fn repack_for_the_cloud(file: Option<&Path>) -> String {
    let command = |file: &Path| Command::new(file.as_os_str().as_bytes(), &is_taken).to_string();
    file.map_or("h5gauge repack FILE COPY".into(), command) + " --profile cloud"
}

impl Place<'_> {
    pub(super) fn repack(&self, chunk: &[u64]) -> Result<String, Hazard> {
        self.tools.clone()?;
        self.hazard_to_rewriting.clone().map_or(Ok(()), Err)?;
        Ok(repack_to_chunks(self.file, &[(self.dataset, chunk)]))
    }

    pub(super) fn h5repack(&self, chunk: &[u64]) -> Result<String, Hazard> {
        self.check_is_local()?;
        let (tools, at) = self.tools.clone()?;
        tools.h5repack_to_chunks(at, chunk, &output("rechunked"))
    }

    /// With no file, the argument that gives a new dataset such chunks.
    pub(super) fn rechunking(
        &self,
        language: Language,
        chunk: &[u64],
    ) -> Result<Option<String>, Hazard> {
        let tuple = tuple(chunk);
        Ok(match (self.repack(chunk), language) {
            (Err(Hazard::NoFile), Language::H5py) => {
                Some(format!("f.create_dataset(..., chunks={tuple})"))
            }
            (Err(Hazard::NoFile), Language::Netcdf4) => {
                Some(format!("nc.createVariable(..., chunksizes={tuple})"))
            }
            (Err(Hazard::NoFile), _) => None,
            (command, _) => Some(command?),
        })
    }

    /// Stores a CSR matrix as CSC, or the reverse, in a copy that keeps all else.
    pub(super) fn turning_matrix(&self) -> Result<Option<String>, Hazard> {
        self.hazard_to_rewriting.clone().map_or(Ok(()), Err)?;
        Ok(self.matrix_of_anndata().map(|matrix| {
            let form = if matrix.is_by_rows { "csc" } else { "csr" };
            let copy = quote::python(&output(form).beside(self.file.as_os_str().as_bytes()));
            let (file, path) = (self.file_in_python(), quote::python(&matrix.path.0));
            let filter =
                if self.is_filtered { ", dataset_kwargs={\"compression\": \"gzip\"}" } else { "" };
            format!(
                "import shutil\n\
                 with h5py.File(shutil.copyfile({file}, {copy}), \"r+\") as f:\n    \
                 matrix = anndata.io.read_elem(f[{path}]).to{form}()\n    \
                 del f[{path}]\n    \
                 anndata.io.write_elem(f, {path}, matrix{filter})"
            )
        }))
    }
}
