//! What a program does to a file that it writes, done to a [`Scratch`].

use std::ffi::{CStr, c_int};
use std::rc::Rc;

use anyhow::{Result, ensure};
use h5gauge_file::{Filter, Format};
use hdf5::globals::{H5P_FILE_ACCESS, H5P_FILE_CREATE};
use hdf5_sys::h5d::{H5D_fill_time_t, H5Dcreate2, H5Dget_space, H5Dset_extent};
use hdf5_sys::h5f::*;
use hdf5_sys::h5p::*;
use hdf5_sys::h5z::H5Z_FLAG_OPTIONAL;

use super::driver::{self, Backing};
use super::file::{bound, timeless};
use super::{
    Dataset, DatasetOptions, Datatype, File, Id, SpaceId, c_name, checked, filters, plain,
};
use crate::source::Scratch;

/// What the library calls the file. The driver pays it no heed.
const NAME: &CStr = c"scratch";

fn access([low, high]: [Format; 2]) -> Result<Id> {
    filters::register();
    let list = Id::own(plain!(H5Pcreate(*H5P_FILE_ACCESS)))?;
    plain!(H5Pset_libver_bounds(list.0, bound(low), bound(high)))?;
    Ok(list)
}

impl File {
    pub(crate) fn create_scratch(scratch: Rc<Scratch>, format: [Format; 2]) -> Result<Self> {
        let (creation, access) = (timeless(|| *H5P_FILE_CREATE)?, access(format)?);
        // SAFETY: the name ends in NUL.
        let create = || unsafe { H5Fcreate(NAME.as_ptr(), H5F_ACC_TRUNC, creation.0, access.0) };
        Ok(Self { id: driver::open_with(&access, Backing::Scratch(scratch), create)? })
    }

    pub(crate) fn open_scratch(
        scratch: Rc<Scratch>,
        format: [Format; 2],
        swmr: bool,
    ) -> Result<Self> {
        let access = access(format)?;
        let flags = if swmr { H5F_ACC_RDWR | H5F_ACC_SWMR_WRITE } else { H5F_ACC_RDWR };
        // SAFETY: the name ends in NUL.
        let open = || unsafe { H5Fopen(NAME.as_ptr(), flags, access.0) };
        Ok(Self { id: driver::open_with(&access, Backing::Scratch(scratch), open)? })
    }

    /// Makes an empty chunked dataset, and closes it.
    pub(crate) fn add_dataset(
        &self,
        path: &[u8],
        (datatype, space): (&Datatype, &SpaceId),
        (chunks, filters): (&[u64], &[Filter]),
        fills: bool,
    ) -> Result<()> {
        let list = DatasetOptions { chunks: Some(chunks), ..Default::default() }.list()?;
        for Filter { id, optional, parameters, .. } in filters {
            let flags = if *optional { H5Z_FLAG_OPTIONAL } else { 0 };
            // SAFETY: there are as many parameters as we say.
            checked(|| unsafe {
                H5Pset_filter(list.0, *id as c_int, flags, parameters.len(), parameters.as_ptr())
            })?;
        }
        if !fills {
            plain!(H5Pset_fill_time(list.0, H5D_fill_time_t::H5D_FILL_TIME_NEVER))?;
        }
        let (path, datatype, space) = (c_name(path)?, datatype.0.0, space.id.0);
        // SAFETY: the path ends in NUL.
        let id = checked(|| unsafe {
            H5Dcreate2(self.id.0, path.as_ptr(), datatype, space, H5P_DEFAULT, list.0, H5P_DEFAULT)
        });
        Id::own(id).map(drop)
    }

    pub(crate) fn flush(&self) -> Result<()> {
        plain!(H5Fflush(self.id.0, H5F_scope_t::H5F_SCOPE_LOCAL)).map(drop)
    }
}

impl Dataset {
    pub(crate) fn resize(&mut self, shape: &[u64]) -> Result<()> {
        ensure!(shape.len() == self.space().max_dims.len(), "a shape has the wrong rank");
        let id = self.object().0.0;
        // SAFETY: the shape has the dataset's rank.
        checked(|| unsafe { H5Dset_extent(id, shape.as_ptr()) })?;
        self.space = SpaceId::adopt(Id::own(plain!(H5Dget_space(id)))?)?;
        Ok(())
    }
}
