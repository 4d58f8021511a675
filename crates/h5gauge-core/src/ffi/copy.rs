//! Makes a file, and objects in it, after the pattern of another's. Each object starts with no name.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::ptr::null;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use h5gauge_file::datatype::Class;
use h5gauge_file::rewrite::{Change, Plan};
use h5gauge_file::{self as file, Format, LinkTarget, Name};
use h5gauge_model::{Layout, Selection};
use hdf5::globals::{
    H5P_ATTRIBUTE_CREATE, H5P_DATATYPE_CREATE, H5P_FILE_ACCESS, H5P_GROUP_CREATE, H5P_LINK_CREATE,
};
use hdf5_sys::h5a::{H5Acreate2, H5Awrite};
use hdf5_sys::h5d::*;
use hdf5_sys::h5f::*;
use hdf5_sys::h5g::H5Gcreate_anon;
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5l::{H5Lcreate_external, H5Lcreate_soft};
use hdf5_sys::h5o::{H5Oincr_refcount, H5Olink};
use hdf5_sys::h5p::*;
use hdf5_sys::h5s::{H5S_UNLIMITED, H5Screate_simple};
use hdf5_sys::h5t::{H5T_cset_t, H5Tcommit_anon};
use hdf5_sys::h5z::{H5Z_FILTER_ALL, H5Z_FLAG_OPTIONAL};

use super::attribute::Attribute;
use super::creation::DONT_FILTER_PARTIAL_CHUNKS;
use super::driver::{self, Backing};
use super::file::{allow_narrow_numbers, bound, timeless};
use super::{
    Dataset, Datatype, Elements, File, Id, Kind, Object, SpaceId, c_name, checked, filters, plain,
};
use crate::source::Staged;

/// What the library calls the copy. The driver pays it no heed.
const NAME: &CStr = c"copy";
/// The library's own figures.
const CHUNK_CACHE_SLOTS: usize = 8191;
const INDEX_HALF_NODE: c_uint = 32;

unsafe extern "C" {
    // The sys crate lacks the first, and calls the second deprecated, which the library does not.
    fn H5Fset_libver_bounds(file: hid_t, low: H5F_libver_t, high: H5F_libver_t) -> c_int;
    fn H5Oset_comment(object: hid_t, comment: *const c_char) -> c_int;
}

fn access(format: Format) -> Result<Id> {
    let list = Id::own(plain!(H5Pcreate(*H5P_FILE_ACCESS)))?;
    allow_narrow_numbers(&list)?;
    plain!(H5Pset_libver_bounds(list.0, bound(format), bound(Format::V200)))?;
    Ok(list)
}

/// Gives `list` the way in which `original` keeps its attributes and links.
fn inherit(list: &Id, original: &Object) -> Result<()> {
    let (theirs, tracking) = (original.creation_list()?, original.tracking()?);
    let (mut most_compact, mut fewest_dense) = (0, 0);
    plain!(H5Pset_obj_track_times(list.0, 0_u8))?;
    plain!(H5Pset_attr_creation_order(list.0, tracking.attributes))?;
    // SAFETY: two valid integers to write to.
    checked(|| unsafe {
        H5Pget_attr_phase_change(theirs.0, &mut most_compact, &mut fewest_dense)
    })?;
    plain!(H5Pset_attr_phase_change(list.0, most_compact, fewest_dense))?;
    if original.kind() == Kind::Group {
        plain!(H5Pset_link_creation_order(list.0, tracking.links))?;
    }
    Ok(())
}

/// A list for making a link or an attribute.
fn naming(class: impl FnOnce() -> hid_t, utf8: bool) -> Result<Id> {
    let list = Id::own(plain!(H5Pcreate(class())))?;
    if utf8 {
        plain!(H5Pset_char_encoding(list.0, H5T_cset_t::H5T_CSET_UTF8))?;
    }
    Ok(list)
}

impl File {
    /// Where the plan has a say on pages, it keeps no record of free space, and has index nodes of
    /// the usual size.
    pub(crate) fn create_like(
        original: &Self,
        staged: Rc<Staged>,
        format: Format,
        plan: &Plan,
        cache_bytes: usize,
    ) -> Result<Self> {
        let (creation, access) =
            (Id::own(plain!(H5Fget_create_plist(original.id.0)))?, access(format)?);
        inherit(&creation, &Object::at_path(original, b"/")?)?;
        plain!(H5Pset_cache(access.0, 0, CHUNK_CACHE_SLOTS, cache_bytes, 0.75))?;
        if plan.indexes_first || plan.drops_pages || plan.page_bytes.is_some() {
            let mut strategy = H5F_fspace_strategy_t::H5F_FSPACE_STRATEGY_FSM_AGGR;
            if let Some(bytes) = plan.page_bytes {
                strategy = H5F_fspace_strategy_t::H5F_FSPACE_STRATEGY_PAGE;
                plain!(H5Pset_file_space_page_size(creation.0, bytes))?;
            }
            plain!(H5Pset_file_space_strategy(creation.0, strategy, 0_u8, 1_u64))?;
            plain!(H5Pset_istore_k(creation.0, INDEX_HALF_NODE))?;
        }
        // SAFETY: the name ends in NUL.
        let create = || unsafe { H5Fcreate(NAME.as_ptr(), H5F_ACC_TRUNC, creation.0, access.0) };
        Ok(Self { id: driver::open_with(&access, Backing::Staged(staged), create)? })
    }

    /// With `reserve`, the first new metadata claims that many bytes for all that follows.
    pub(crate) fn open_to_write(
        staged: Rc<Staged>,
        cache_bytes: usize,
        reserve: Option<u64>,
    ) -> Result<Self> {
        let access = access(Format::Earliest)?;
        plain!(H5Pset_cache(access.0, 0, CHUNK_CACHE_SLOTS, cache_bytes, 0.75))?;
        if let Some(bytes) = reserve {
            plain!(H5Pset_meta_block_size(access.0, bytes))?;
        }
        // SAFETY: the name ends in NUL.
        let open = || unsafe { H5Fopen(NAME.as_ptr(), H5F_ACC_RDWR, access.0) };
        Ok(Self { id: driver::open_with(&access, Backing::Staged(staged), open)? })
    }

    /// Unlike a drop, this tells of a failure.
    pub(crate) fn close(self) -> Result<()> {
        let id = std::mem::ManuallyDrop::new(self.id);
        plain!(H5Fclose(id.0)).map(drop)
    }

    /// What is made from now on is in this format, unless it can only be said in a newer one.
    pub(crate) fn write_in(&self, format: Format) -> Result<()> {
        plain!(H5Fset_libver_bounds(self.id.0, bound(format), bound(Format::V200))).map(drop)
    }

    /// `name_bytes` is the room that an old-style group needs for its links.
    pub(crate) fn group_like(&self, original: &Object, name_bytes: usize) -> Result<Object> {
        // The original's own list would bring along the addresses of its index.
        let list = timeless(|| *H5P_GROUP_CREATE)?;
        inherit(&list, original)?;
        plain!(H5Pset_local_heap_size_hint(list.0, name_bytes))?;
        Id::own(plain!(H5Gcreate_anon(self.id.0, list.0, H5P_DEFAULT))).map(Object)
    }

    pub(crate) fn datatype_like(&self, original: &Object) -> Result<Datatype> {
        let (made, list) = (Datatype::committed(original)?, timeless(|| *H5P_DATATYPE_CREATE)?);
        inherit(&list, original)?;
        plain!(H5Tcommit_anon(self.id.0, made.0.0, list.0, H5P_DEFAULT))?;
        Ok(made)
    }

    /// `fill` replaces the original's fill value. With `allocate_late`, no data gets its place before it is written.
    pub(crate) fn dataset_like(
        &self,
        (original, described): (&Dataset, &file::Dataset),
        (datatype, fill): (&Datatype, Option<&Elements<'_>>),
        change: Option<&Change>,
        allocate_late: bool,
    ) -> Result<Object> {
        let list = original.object().creation_list()?;
        plain!(H5Pset_obj_track_times(list.0, 0_u8))?;
        set_filters(&list, described, change)?;
        if let Some(Elements { bytes, datatype, .. }) = fill {
            ensure!(bytes.len() >= datatype.bytes(), "a fill value is missing");
            // SAFETY: the bytes hold a live element of this type, which the library copies.
            checked(|| unsafe { H5Pset_fill_value(list.0, datatype.0.0, bytes.as_ptr().cast()) })?;
        }
        let chunks = change.map_or(&described.creation.chunks, |change| &change.chunks);
        let create = |space: hid_t| {
            Id::own(plain!(H5Dcreate_anon(self.id.0, datatype.0.0, space, list.0, H5P_DEFAULT)))
        };
        let Some(chunks) = chunks else {
            let is_contiguous = described.creation.layout == Layout::Contiguous
                && !described.creation.is_external();
            if change.is_some() || allocate_late && is_contiguous {
                plain!(H5Pset_layout(list.0, H5D_layout_t::H5D_CONTIGUOUS))?;
                plain!(H5Pset_alloc_time(list.0, H5D_alloc_time_t::H5D_ALLOC_TIME_LATE))?;
            }
            return create(original.space.id.0).map(Object);
        };

        // This also forgets the version of the original's layout, and its index.
        // SAFETY: the array is as long as the rank given.
        checked(|| unsafe { H5Pset_chunk(list.0, chunks.len() as c_int, chunks.as_ptr()) })?;
        if change.is_none() && described.creation.unfiltered_edges {
            plain!(H5Pset_chunk_opts(list.0, DONT_FILTER_PARTIAL_CHUNKS))?;
        }
        // Chunks that are filled beforehand and then rewritten at another size leave dead space.
        let is_rewritten_in_place = change.is_none()
            && described.creation.filters.is_empty()
            && !described.datatype.is_indirect();
        if allocate_late || !is_rewritten_in_place {
            plain!(H5Pset_alloc_time(list.0, H5D_alloc_time_t::H5D_ALLOC_TIME_INCR))?;
        }
        let (dims, limits) = (described.space.shape(), &described.space.max_dims);
        let limits: Vec<u64> = limits.iter().map(|max| max.unwrap_or(H5S_UNLIMITED)).collect();
        if chunks.iter().zip(&limits).all(|(chunk, limit)| chunk <= limit) {
            return create(original.space.id.0).map(Object);
        }
        // The library allows a chunk that is longer than its axis only while that axis is empty.
        let zeros = vec![0; dims.len()];
        // SAFETY: each array is as long as the dataset's rank.
        unsafe {
            let rank = dims.len() as c_int;
            let empty =
                Id::own(checked(|| H5Screate_simple(rank, zeros.as_ptr(), limits.as_ptr())))?;
            let made = create(empty.0)?;
            checked(|| H5Dset_extent(made.0, dims.as_ptr()))?;
            Ok(Object(made))
        }
    }
}

fn set_filters(list: &Id, dataset: &file::Dataset, change: Option<&Change>) -> Result<()> {
    let old = &dataset.creation.filters;
    let recipe = change.and_then(|change| change.recipe.as_ref());
    let new = recipe.map(|recipe| recipe.filters(dataset.datatype.bytes));
    if new.is_some() && !old.is_empty() {
        plain!(H5Premove_filter(list.0, H5Z_FILTER_ALL))?;
    }
    // Newer libraries take no mandatory filter on these, though older ones wrote some.
    let is_variable =
        matches!(dataset.datatype.class, Class::Sequence(_) | Class::String { variable: true, .. });
    for filter in new.as_ref().unwrap_or(old) {
        let optional = filter.optional || is_variable || !filters::stand_in_if_missing(filter);
        let flags = if optional { H5Z_FLAG_OPTIONAL } else { 0 };
        let (id, count) = (filter.id as c_int, filter.parameters.len());
        let values = if count == 0 { null() } else { filter.parameters.as_ptr() };
        // SAFETY: there are as many parameters as we say.
        checked(|| unsafe {
            match new {
                Some(_) => H5Pset_filter(list.0, id, flags, count, values),
                None if optional != filter.optional => {
                    H5Pmodify_filter(list.0, id, flags, count, values)
                }
                None => 0,
            }
        })?;
    }
    Ok(())
}

impl Object {
    /// A hard link's address is one in this file.
    pub(crate) fn add_link(
        &self,
        file: &File,
        name: &Name,
        utf8: bool,
        target: &LinkTarget,
    ) -> Result<()> {
        let (name, list) = (c_name(&name.0)?, naming(|| *H5P_LINK_CREATE, utf8)?);
        let (group, name) = (self.0.0, name.as_ptr());
        // SAFETY: every name ends in NUL.
        unsafe {
            match target {
                LinkTarget::Hard(address) => {
                    let object = Self::at_address(file, *address)?;
                    checked(|| H5Olink(object.0.0, group, name, list.0, H5P_DEFAULT))
                }
                LinkTarget::Soft(path) => {
                    let path = c_name(&path.0)?;
                    checked(|| H5Lcreate_soft(path.as_ptr(), group, name, list.0, H5P_DEFAULT))
                }
                LinkTarget::External { file, path } => {
                    let (file, path) = (c_name(&file.0)?, c_name(&path.0)?);
                    let (file, path) = (file.as_ptr(), path.as_ptr());
                    checked(|| H5Lcreate_external(file, path, group, name, list.0, H5P_DEFAULT))
                }
                LinkTarget::UserDefined(class) => bail!("no link of class {class} can be made"),
            }
        }
        .map(drop)
    }

    /// Without this, an object that no link leads to is deleted when it is closed.
    pub(crate) fn keep_unlinked(&self) -> Result<()> {
        plain!(H5Oincr_refcount(self.0.0)).map(drop)
    }

    pub(crate) fn set_comment(&self, comment: &CStr) -> Result<()> {
        // SAFETY: the comment ends in NUL.
        checked(|| unsafe { H5Oset_comment(self.0.0, comment.as_ptr()) }).map(drop)
    }

    pub(crate) fn add_attribute_like(
        &self,
        (name, original): (&Name, &Attribute),
        datatype: &Datatype,
        values: &Elements<'_>,
    ) -> Result<()> {
        ensure!(values.space.extent() == original.space(), "the values do not fill the attribute");
        let (name, space) = (c_name(&name.0)?, original.space.id.0);
        let list = naming(|| *H5P_ATTRIBUTE_CREATE, original.has_utf8_name()?)?;
        // SAFETY: the name ends in NUL, and the values are live, of the type given, and fill the dataspace.
        unsafe {
            let made = Id::own(checked(|| {
                H5Acreate2(self.0.0, name.as_ptr(), datatype.0.0, space, list.0, H5P_DEFAULT)
            }))?;
            checked(|| H5Awrite(made.0, values.datatype.0.0, values.bytes.as_ptr().cast()))
                .map(drop)
        }
    }
}

impl Dataset {
    /// Stores a chunk just as it is given.
    pub(crate) fn write_chunk(&self, origin: &[u64], mask: u32, bytes: &[u8]) -> Result<()> {
        ensure!(origin.len() == self.space().max_dims.len(), "a chunk has the wrong rank");
        let (id, length) = (self.object().0.0, bytes.len());
        // SAFETY: the origin has the dataset's rank, and the bytes are as many as we say.
        checked(|| unsafe {
            H5Dwrite_chunk(id, H5P_DEFAULT, mask, origin.as_ptr(), length, bytes.as_ptr().cast())
        })
        .map(drop)
    }

    /// Writes what has been read from another dataset.
    pub(crate) fn write_elements(
        &self,
        selection: &Selection,
        values: &Elements<'_>,
    ) -> Result<()> {
        // SAFETY: the values are live, and fill their own dataspace in their own type.
        unsafe { self.write_from(selection, values.datatype, values.space, values.bytes) }
    }

    /// Writes a dense block of this shape, for a type that holds no address.
    pub(crate) fn write_block(
        &self,
        selection: &Selection,
        shape: &[u64],
        bytes: &[u8],
    ) -> Result<()> {
        let (kind, space) = (self.datatype(), SpaceId::new(Some(shape), &[])?);
        let wanted = shape.iter().product::<u64>() * kind.bytes as u64;
        ensure!(!kind.is_indirect() && wanted == bytes.len() as u64, "a block does not fit");
        // SAFETY: the bytes hold no pointer, and fill the dataspace.
        unsafe { self.write_from(selection, &self.datatype, &space, bytes) }
    }

    /// # Safety
    /// `bytes` hold a live element of `datatype` for each place in `memory`.
    unsafe fn write_from(
        &self,
        selection: &Selection,
        datatype: &Datatype,
        memory: &SpaceId,
        bytes: &[u8],
    ) -> Result<()> {
        self.space.select(selection)?;
        let (id, spaces) = (self.object().0.0, [memory.id.0, self.space.id.0]);
        // SAFETY: by this function's contract.
        checked(|| unsafe {
            H5Dwrite(id, datatype.0.0, spaces[0], spaces[1], H5P_DEFAULT, bytes.as_ptr().cast())
        })
        .map(drop)
    }
}
