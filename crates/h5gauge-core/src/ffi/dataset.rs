//! Datasets: creating, describing, listing chunks and reading.

use std::ffi::{c_uint, c_void};

use anyhow::{Result, ensure};
use h5gauge_file::{Creation, Dataspace, Type};
use h5gauge_model::{CacheSettings, Selection, Span};
use hdf5::globals::H5P_DATASET_ACCESS;
use hdf5_sys::h5d::*;
use hdf5_sys::h5p::*;

use super::{
    DatasetOptions, Datatype, Elements, File, Id, LibraryError, Object, SpaceId, Values, ask,
    budget, c_name, checked, creation, driver, plain,
};
use crate::progress;

unsafe extern "C" {
    fn H5Dget_chunk_storage_size(dataset: i64, origin: *const u64, bytes: *mut u64) -> i32;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IndexKind {
    BTreeV1,
    SingleChunk,
    Implicit,
    FixedArray,
    ExtensibleArray,
    BTreeV2,
}

#[derive(Clone, Copy)]
pub(crate) struct ChunkEntry<'a> {
    pub(crate) origin: &'a [u64],
    pub(crate) offset: u64,
    pub(crate) bytes: u64,
    pub(crate) filter_mask: u32,
}

pub(crate) struct Dataset {
    object: Object,
    pub(super) datatype: Datatype,
    described: Type,
    pub(super) space: SpaceId,
}

/// The buffer and memory dataspace of a series of reads.
#[derive(Default)]
pub(crate) struct Reading {
    buffer: Vec<u8>,
    space: Option<SpaceId>,
    /// The most bytes of variable-length values in one read, past which it fails with `OverBudget`.
    pub(crate) budget: Option<usize>,
}

impl Dataset {
    pub(crate) fn of(object: Object) -> Result<Self> {
        let datatype = Datatype(Id::own(plain!(H5Dget_type(object.0.0)))?);
        let space = SpaceId::adopt(Id::own(plain!(H5Dget_space(object.0.0)))?)?;
        Ok(Self { object, described: datatype.describe()?, datatype, space })
    }

    pub(crate) fn open(file: &File, path: &[u8], cache: &CacheSettings) -> Result<Self> {
        let (path, access) = (c_name(path)?, Id::own(plain!(H5Pcreate(*H5P_DATASET_ACCESS)))?);
        plain!(H5Pset_chunk_cache(
            access.0,
            cache.nslots as usize,
            cache.nbytes as usize,
            cache.w0
        ))?;
        // SAFETY: the path ends in NUL.
        Self::of(Object(Id::own(checked(|| unsafe {
            H5Dopen2(file.id.0, path.as_ptr(), access.0)
        }))?))
    }

    pub(crate) fn create(
        file: &File,
        path: &str,
        datatype: &Datatype,
        space: &SpaceId,
        options: &DatasetOptions<'_>,
    ) -> Result<Self> {
        let (path, list) = (c_name(path.as_bytes())?, options.list()?);
        // SAFETY: the path ends in NUL.
        let id = checked(|| unsafe {
            H5Dcreate2(
                file.id.0,
                path.as_ptr(),
                datatype.0.0,
                space.id.0,
                H5P_DEFAULT,
                list.0,
                H5P_DEFAULT,
            )
        });
        Self::of(Object(Id::own(id)?))
    }

    pub(crate) fn object(&self) -> &Object {
        &self.object
    }

    pub(crate) fn into_object(self) -> Object {
        self.object
    }

    pub(crate) fn datatype(&self) -> &Type {
        &self.described
    }

    pub(crate) fn space(&self) -> &Dataspace {
        self.space.extent()
    }

    /// `creation` is its own, which a caller may know without asking the library.
    pub(crate) fn describe(&self, creation: Creation) -> h5gauge_file::Dataset {
        h5gauge_file::Dataset {
            datatype: self.described.clone(),
            space: self.space().clone(),
            creation,
        }
    }

    fn id(&self) -> i64 {
        self.object.0.0
    }

    /// Writes the selected elements of `values`, which cover the whole array.
    pub(crate) fn write(&self, selection: &Selection, values: &Values) -> Result<()> {
        let buffer = values.buffer_for(&self.described, self.space())?;
        self.space.select(selection)?;
        let space = self.space.id.0;
        // SAFETY: the values are of this type, fill the dataspace, and own whatever they point to.
        checked(|| unsafe {
            H5Dwrite(self.id(), self.datatype.0.0, space, space, H5P_DEFAULT, buffer.cast())
        })
        .map(drop)
    }

    /// Reads into a dense buffer of the selection's shape, in the dataset's own type, as h5py does.
    pub(crate) fn read<'a>(
        &'a self,
        selection: &Selection,
        reading: &'a mut Reading,
    ) -> Result<Elements<'a>> {
        self.space.select(selection)?;
        let flat = [Span::range(0, selection.elements())];
        let lengths = if let Selection::Slab(spans) = selection { &spans[..] } else { &flat }
            .iter()
            .map(Span::elements);
        let fits = |space: &SpaceId| space.extent().shape().iter().copied().eq(lengths.clone());
        let memory = match reading.space.take().filter(fits) {
            Some(space) => reading.space.insert(space),
            None => reading.space.insert(SpaceId::new(Some(&lengths.collect::<Vec<_>>()), &[])?),
        };
        Elements::read(&mut reading.buffer, (&self.described, &self.datatype), memory, |buffer| {
            let (datatype, spaces) = (self.datatype.0.0, [memory.id.0, self.space.id.0]);
            let read = |transfer| {
                // SAFETY: the buffer has room for the whole memory dataspace in this type.
                checked(|| unsafe {
                    H5Dread(self.id(), datatype, spaces[0], spaces[1], transfer, buffer.cast())
                })
            };
            match reading.budget {
                Some(bytes) => budget::within(bytes, read),
                None => read(H5P_DEFAULT),
            }
        })
    }

    pub(crate) fn cache_in_force(&self) -> Result<CacheSettings> {
        let list = Id::own(plain!(H5Dget_access_plist(self.id())))?;
        let (mut nslots, mut nbytes, mut w0) = (0, 0, 0.0);
        // SAFETY: three valid numbers to write to.
        checked(|| unsafe { H5Pget_chunk_cache(list.0, &mut nslots, &mut nbytes, &mut w0) })?;
        Ok(CacheSettings { nslots: nslots as u64, nbytes: nbytes as u64, w0 })
    }

    /// Where the data starts, if it is contiguous, allocated and in this file.
    pub(crate) fn offset(&self) -> Option<u64> {
        Some(ask!(H5Dget_offset(self.id()))).filter(|offset| *offset != u64::MAX)
    }

    pub(crate) fn stored_bytes(&self) -> u64 {
        ask!(H5Dget_storage_size(self.id()))
    }

    pub(crate) fn creation(&self) -> Result<Creation> {
        let list = Id::own(plain!(H5Dget_create_plist(self.id())))?;
        creation::read(&list, (&self.described, &self.datatype))
    }

    pub(crate) fn index_kind(&self) -> Result<IndexKind> {
        use IndexKind::*;
        let mut number = 0;
        // SAFETY: a valid integer to write to.
        checked(|| unsafe { H5Dget_chunk_index_type(self.id(), &mut number) })?;
        let kind = [BTreeV1, SingleChunk, Implicit, FixedArray, ExtensibleArray, BTreeV2]
            .get(number as usize)
            .copied();
        kind.ok_or_else(|| anyhow::anyhow!("a dataset has an unknown chunk index"))
    }

    /// The offset and the length of a stored chunk, found as a read finds it, by one walk down the
    /// index. The chunk is not read, and `room` is reserved but never touched.
    pub(crate) fn look_up_chunk(
        &self,
        origin: &[u64],
        room: &mut Vec<u8>,
    ) -> Result<Option<(u64, u64)>> {
        ensure!(origin.len() == self.space().max_dims.len(), "a chunk has the wrong rank");
        let (id, origin, mut bytes, mut mask) = (self.id(), origin.as_ptr(), 0, 0);
        let is_missing = |error: &LibraryError| error.reason.contains("not allocated");
        // SAFETY: the coordinate has the dataset's rank, and the number is valid to write to.
        match checked(|| unsafe { H5Dget_chunk_storage_size(id, origin, &mut bytes) }) {
            Err(error) if !error.downcast_ref().is_some_and(is_missing) => return Err(error),
            _ if bytes == 0 => return Ok(None),
            _ => room.try_reserve(bytes as usize)?,
        }
        let (buffer, mut capacity) = (room.as_mut_ptr().cast(), room.capacity());
        let offset = driver::offset_of(|| {
            // SAFETY: as above, and the buffer has the capacity that we say.
            checked(|| unsafe {
                H5Dread_chunk2(id, H5P_DEFAULT, origin, &mut mask, buffer, &mut capacity)
            })
        })?;
        Ok(Some((offset, bytes)))
    }

    /// The library's list of chunks, whose coordinates can be wrong: see `crate::chunks`.
    pub(crate) fn each_listed_chunk(
        &self,
        each: &mut dyn FnMut(ChunkEntry<'_>) -> Result<()>,
    ) -> Result<()> {
        struct Listing<'a> {
            rank: usize,
            each: &'a mut dyn FnMut(ChunkEntry<'_>) -> Result<()>,
            outcome: Result<()>,
        }

        unsafe extern "C" fn visit(
            origin: *const u64,
            filter_mask: c_uint,
            offset: u64,
            bytes: u64,
            listing: *mut c_void,
        ) -> i32 {
            // SAFETY: the library passes our own pointer, and a coordinate of the dataset's rank.
            let (listing, origin) = unsafe {
                let listing = &mut *listing.cast::<Listing<'_>>();
                let origin = std::slice::from_raw_parts(origin, listing.rank);
                (listing, origin)
            };
            // Time spent on a chunk, such as waiting for a pager, is not the library's.
            progress::set_in_library(false);
            listing.outcome = (listing.each)(ChunkEntry { origin, offset, bytes, filter_mask });
            progress::set_in_library(true);
            listing.outcome.is_err().into()
        }
        let mut listing = Listing { rank: self.space().max_dims.len(), each, outcome: Ok(()) };
        // SAFETY: `listing` outlives the iteration.
        let status = checked(|| unsafe {
            H5Dchunk_iter(self.id(), H5P_DEFAULT, Some(visit), (&raw mut listing).cast())
        });
        listing.outcome.and(status).map(drop)
    }
}
