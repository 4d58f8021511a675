//! Datasets: creating, describing, listing chunks and reading.

use std::ffi::{c_char, c_uint, c_void};

use anyhow::{Result, bail};
use h5gauge_model::limits::RANK;
use h5gauge_model::{CacheSettings, Layout, Selection, Span};
use hdf5::globals::{H5P_DATASET_ACCESS, H5P_DATASET_CREATE};
use hdf5_sys::h5d::*;
use hdf5_sys::h5p::*;

use super::file::timeless;
use super::{
    Datatype, Elements, File, Id, Object, Space, Values, ask, c_name, checked, filters, plain, text,
};
use crate::progress;
use crate::types::Type;

const DONT_FILTER_PARTIAL_CHUNKS: c_uint = 0x2;

#[derive(Default)]
pub(crate) struct DatasetOptions<'a> {
    pub(crate) chunks: Option<&'a [u64]>,
    pub(crate) counts_decodes: bool,
    pub(crate) shuffle: bool,
    pub(crate) gzip: Option<u8>,
    pub(crate) fletcher32: bool,
    pub(crate) unfiltered_edges: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Filter {
    pub(crate) id: u32,
    /// As the file gives it.
    pub(crate) name: String,
    pub(crate) first_parameter: Option<u32>,
}

/// How a dataset was created.
#[derive(Clone, Debug)]
pub(crate) struct Creation {
    pub(crate) layout: Layout,
    pub(crate) chunks: Option<Vec<u64>>,
    pub(crate) filters: Vec<Filter>,
    pub(crate) external: bool,
    pub(crate) unfiltered_edges: bool,
    pub(crate) fills_missing: bool,
}

impl Creation {
    pub(crate) const CONTIGUOUS: Self = Self {
        layout: Layout::Contiguous,
        chunks: None,
        filters: Vec::new(),
        external: false,
        unfiltered_edges: false,
        fills_missing: true,
    };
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
    pub(crate) object: Object,
    pub(crate) datatype: Datatype,
    pub(crate) kind: Type,
    pub(crate) space: Space,
}

/// The buffer and memory dataspace of a series of reads.
#[derive(Default)]
pub(crate) struct Reading {
    buffer: Vec<u8>,
    space: Option<Space>,
}

impl Dataset {
    /// Unlike `of`, this does not open a virtual dataset's sources.
    pub(crate) fn type_of(object: &Object) -> Result<Datatype> {
        Id::own(plain!(H5Dget_type(object.0.0))).map(Datatype)
    }

    pub(crate) fn of(object: Object) -> Result<Self> {
        let datatype = Self::type_of(&object)?;
        let space = Space::adopt(Id::own(plain!(H5Dget_space(object.0.0)))?)?;
        Ok(Self { object, kind: datatype.describe()?, datatype, space })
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
        space: &Space,
        options: &DatasetOptions<'_>,
    ) -> Result<Self> {
        let (path, list) = (c_name(path.as_bytes())?, timeless(|| *H5P_DATASET_CREATE)?);
        if let Some(chunks) = options.chunks {
            // SAFETY: the array is as long as the rank given.
            checked(|| unsafe { H5Pset_chunk(list.0, chunks.len() as i32, chunks.as_ptr()) })?;
        }
        if options.counts_decodes {
            // SAFETY: there are no parameters to read.
            checked(|| unsafe { H5Pset_filter(list.0, filters::COUNTER, 0, 0, std::ptr::null()) })?;
        }
        options.shuffle.then(|| plain!(H5Pset_shuffle(list.0))).transpose()?;
        options
            .gzip
            .map(|level| plain!(H5Pset_deflate(list.0, c_uint::from(level))))
            .transpose()?;
        options.fletcher32.then(|| plain!(H5Pset_fletcher32(list.0))).transpose()?;
        options
            .unfiltered_edges
            .then(|| plain!(H5Pset_chunk_opts(list.0, DONT_FILTER_PARTIAL_CHUNKS)))
            .transpose()?;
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

    fn id(&self) -> i64 {
        self.object.0.0
    }

    /// Writes the selected elements of `values`, which were laid out for the whole array in its type.
    pub(crate) fn write(&self, selection: &Selection, values: &Values) -> Result<()> {
        values.check_fills(&self.space, self.kind.bytes)?;
        self.space.select(selection)?;
        let space = self.space.id.0;
        // SAFETY: the values fill the dataspace, and own whatever they point to.
        checked(|| unsafe {
            H5Dwrite(
                self.id(),
                self.datatype.0.0,
                space,
                space,
                H5P_DEFAULT,
                values.bytes.as_ptr().cast(),
            )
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
        let fits = |space: &Space| space.dims.iter().flatten().copied().eq(lengths.clone());
        let memory = match reading.space.take().filter(fits) {
            Some(space) => reading.space.insert(space),
            None => reading.space.insert(Space::new(Some(&lengths.collect::<Vec<_>>()), &[])?),
        };
        Elements::read(&mut reading.buffer, (&self.kind, &self.datatype), memory, |buffer| {
            // SAFETY: the buffer has room for the whole memory dataspace in this type.
            checked(|| unsafe {
                H5Dread(
                    self.id(),
                    self.datatype.0.0,
                    memory.id.0,
                    self.space.id.0,
                    H5P_DEFAULT,
                    buffer.cast(),
                )
            })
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
        let layout = match ask!(H5Pget_layout(list.0)) {
            H5D_layout_t::H5D_COMPACT => Layout::Compact,
            H5D_layout_t::H5D_CONTIGUOUS => Layout::Contiguous,
            H5D_layout_t::H5D_CHUNKED => Layout::Chunked,
            H5D_layout_t::H5D_VIRTUAL => Layout::Virtual,
            _ => bail!("a dataset has an unknown layout"),
        };
        let filters = (0..plain!(H5Pget_nfilters(list.0))?)
            .map(|nth| filter(&list, nth as c_uint))
            .collect::<Result<_>>()?;
        let external = plain!(H5Pget_external_count(list.0))? > 0;
        let mut creation = Creation { layout, filters, external, ..Creation::CONTIGUOUS };
        if layout == Layout::Chunked {
            let (mut chunks, mut options, mut fill_time) = ([0; RANK], 0, 0_i32);
            // SAFETY: the array has room for the highest rank. The fill time is read as an integer,
            // since a damaged file can give one outside the enum.
            let rank = unsafe {
                checked(|| H5Pget_chunk_opts(list.0, &mut options))?;
                checked(|| H5Pget_fill_time(list.0, (&raw mut fill_time).cast()))?;
                checked(|| H5Pget_chunk(list.0, RANK as i32, chunks.as_mut_ptr()))?
            };
            creation.chunks = Some(chunks[..RANK.min(rank as usize)].to_vec());
            creation.unfiltered_edges = options & DONT_FILTER_PARTIAL_CHUNKS != 0;
            creation.fills_missing = fill_time != H5D_fill_time_t::H5D_FILL_TIME_NEVER as i32;
        }
        Ok(creation)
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
        let mut listing = Listing { rank: self.space.max_dims.len(), each, outcome: Ok(()) };
        // SAFETY: `listing` outlives the iteration.
        let status = checked(|| unsafe {
            H5Dchunk_iter(self.id(), H5P_DEFAULT, Some(visit), (&raw mut listing).cast())
        });
        listing.outcome.and(status).map(drop)
    }
}

fn filter(list: &Id, nth: c_uint) -> Result<Filter> {
    let (mut flags, mut parameters, mut first, mut name) = (0, 1, 0, [0 as c_char; 65]);
    // SAFETY: there is room for the one parameter and the 64 bytes of name that are asked for.
    let id = checked(|| unsafe {
        H5Pget_filter2(
            list.0,
            nth,
            &mut flags,
            &mut parameters,
            &mut first,
            64,
            name.as_mut_ptr(),
            std::ptr::null_mut(),
        )
    })?;
    // SAFETY: the last byte of the name is still NUL.
    let name = unsafe { text(name.as_ptr()) };
    Ok(Filter { id: id as u32, name, first_parameter: (parameters > 0).then_some(first) })
}
