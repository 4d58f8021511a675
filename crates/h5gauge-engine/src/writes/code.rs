//! Lines to paste into a program that writes. None opens a file in a mode that would empty it.

use h5gauge_model::writes::Plan;
use h5gauge_model::{CacheSettings, quote, text};

use super::batch;
use super::place::{Place, tuple};
use crate::language::Language;

impl Place<'_> {
    /// `None` unless there are lines for each part of the plan.
    pub(super) fn code(&self, plan: &Plan) -> Option<Vec<String>> {
        let parts = [
            plan.cache.as_ref().map(|cache| Some(self.cache(cache))),
            plan.keep_open.then(|| self.keep_open()),
            plan.full_shape.as_ref().map(|shape| self.full_shape(shape)),
            plan.chunk_shape.as_ref().map(|chunk| Some(self.chunks(chunk))),
            plan.flush_every.map(|every| Some(self.flush_every(every))),
        ];
        let mut parts = parts.into_iter().flatten().collect::<Option<Vec<_>>>()?;
        if let Some(blocks) = &plan.blocks {
            parts.extend(batch::code(self, blocks)?);
        }
        Some(parts)
    }

    fn cache(&self, CacheSettings { nslots, nbytes, w0 }: &CacheSettings) -> String {
        match self.language {
            Language::H5py | Language::Dask => format!(
                "cache = dict(rdcc_nbytes={nbytes}, rdcc_nslots={nslots}, rdcc_w0={w0:?})\n\
                 f = h5py.File({}, mode, **cache, **options)  # your mode and options",
                quote::python(self.file)
            ),
            Language::Netcdf4 | Language::Xarray => format!(
                "netCDF4.set_chunk_cache(size={nbytes}, nelems={nslots}, preemption={w0:?})  # before the file is opened"
            ),
            Language::C => format!(
                "H5Pset_chunk_cache(dapl, {nslots}, {nbytes}, {w0:?});  // for H5Dcreate2 or H5Dopen2"
            ),
            Language::Rust => {
                format!("builder.with_fapl(|list| list.chunk_cache({nslots}, {nbytes}, {w0:?}));")
            }
        }
    }

    fn keep_open(&self) -> Option<String> {
        let once = "open the file and this once, outside the loop";
        Some(match self.language {
            Language::H5py | Language::Dask => format!("dset = f[{}]  # {once}", self.in_python()),
            Language::Netcdf4 | Language::Xarray => {
                format!("var = nc[{}]  # {once}", self.variable())
            }
            Language::C => {
                format!("hid_t dset = H5Dopen2(file, {}, dapl);  // {once}", quote::c(self.dataset))
            }
            Language::Rust => {
                format!(
                    "let dset = file.dataset({:?})?;  // {once}",
                    str::from_utf8(self.dataset).ok()?
                )
            }
        })
    }

    fn full_shape(&self, shape: &[u64]) -> Option<String> {
        let (name, lengths) = (self.in_python(), tuple(shape));
        match self.language {
            Language::H5py | Language::Dask if self.is_new => Some(format!(
                "dset = f.create_dataset({name}, {lengths}, dtype, chunks={}, **options)",
                tuple(self.writing.dataset.geometry.chunk())
            )),
            Language::H5py | Language::Dask => Some(format!(
                "f[{name}].resize({lengths})  # with no other handle open\ndset = f[{name}]"
            )),
            Language::Netcdf4 | Language::Xarray if self.is_new => Some(format!(
                "for name, length in zip(dimensions, {lengths}):\n    nc.createDimension(name, length)"
            )),
            Language::C if self.is_new => Some(format!(
                "hid_t space = H5Screate_simple({}, (hsize_t[]){{{}}}, maxdims);",
                shape.len(),
                text::joined(shape, ", ")
            )),
            _ => None,
        }
    }

    fn chunks(&self, chunk: &[u64]) -> String {
        let (lengths, list) = (tuple(chunk), text::joined(chunk, ", "));
        match self.language {
            Language::H5py | Language::Dask => format!(
                "dset = f.create_dataset({}, shape, dtype, chunks={lengths}, **options)",
                self.in_python()
            ),
            Language::Netcdf4 => format!(
                "var = nc.createVariable({}, dtype, dimensions, chunksizes={lengths}, **options)",
                self.variable()
            ),
            Language::Xarray => {
                format!("ds[{}].encoding[\"chunksizes\"] = {lengths}", self.variable())
            }
            Language::C => format!("H5Pset_chunk(dcpl, {}, (hsize_t[]){{{list}}});", chunk.len()),
            Language::Rust => format!("let builder = builder.chunk([{list}]);"),
        }
    }

    fn flush_every(&self, every: u64) -> String {
        let (test, about) =
            (format!("(step + 1) % {every} == 0"), "step counts the writes, from 0");
        match self.language {
            Language::C => format!("if ({test}) H5Fflush(file, H5F_SCOPE_LOCAL);  // {about}"),
            Language::Rust => format!("if {test} {{ file.flush()?; }}  // {about}"),
            _ => format!("if {test}:  # {about}\n    {}", self.flush()),
        }
    }
}
