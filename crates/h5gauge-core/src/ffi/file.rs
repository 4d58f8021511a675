//! Files, always through the tracing driver.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;
use std::rc::Rc;

use anyhow::{Context, Result};
use h5gauge_file::Format;
use hdf5::globals::{H5P_FILE_ACCESS, H5P_FILE_CREATE, H5P_GROUP_CREATE};
use hdf5_sys::h5ac::H5AC_cache_config_t;
use hdf5_sys::h5c::{H5C_cache_decr_mode, H5C_cache_flash_incr_mode, H5C_cache_incr_mode};
use hdf5_sys::h5f::*;
use hdf5_sys::h5g::H5Gcreate2;
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5l::H5Ldelete;
use hdf5_sys::h5p::*;

use super::driver::{self, Backing};
use super::{Id, Object, c_name, checked, filters, plain};
use crate::source::{ByteSource, Draft};

/// H5F_RFIC_UNUSUAL_NUM_UNUSED_NUMERIC_BITS
const ALLOW_NARROW_NUMBERS: u64 = 0x1;
/// The most that the library accepts.
const LARGEST_METADATA_CACHE: usize = 128 << 20;

unsafe extern "C" {
    fn H5Pset_relax_file_integrity_checks(access: hid_t, flags: u64) -> i32;
}

pub(crate) struct File {
    pub(super) id: Id,
}

/// Whether the library joins reads that lie near each other.
#[derive(Clone, Copy)]
pub(crate) enum Merging {
    AsByDefault,
    /// As under h5py's driver for file-like objects.
    Never,
}

/// How a generated file hands out space, if it does so as a file on disk does.
#[derive(Clone, Copy)]
pub(crate) struct Allocation {
    pub(crate) meta_block_bytes: Option<u64>,
    pub(crate) page_bytes: Option<u64>,
}

/// What belongs to the file as a whole.
pub(crate) struct FileSizes {
    pub(crate) user_block: u64,
    pub(crate) superblock: u64,
    /// With the structures that track it.
    pub(crate) free_space: u64,
    pub(crate) shared_messages: u64,
    /// The widths of an address and of a length.
    pub(crate) address_bytes: usize,
    pub(crate) length_bytes: usize,
    pub(crate) page_bytes: Option<u64>,
}

/// A creation property list for objects that record no times, so that fixtures are reproducible.
pub(super) fn timeless(class: impl FnOnce() -> hid_t) -> Result<Id> {
    let list = Id::own(plain!(H5Pcreate(class())))?;
    plain!(H5Pset_obj_track_times(list.0, 0_u8))?;
    Ok(list)
}

/// Older releases wrote nbit types that use few of their bits, which newer ones take for damage.
pub(super) fn allow_narrow_numbers(access: &Id) -> Result<()> {
    plain!(H5Pset_relax_file_integrity_checks(access.0, ALLOW_NARROW_NUMBERS)).map(drop)
}

pub(super) fn bound(format: Format) -> H5F_libver_t {
    match format {
        Format::Earliest => H5F_libver_t::H5F_LIBVER_EARLIEST,
        Format::V108 => H5F_libver_t::H5F_LIBVER_V18,
        Format::V110 => H5F_libver_t::H5F_LIBVER_V110,
        Format::V112 => H5F_libver_t::H5F_LIBVER_V112,
        Format::V114 => H5F_libver_t::H5F_LIBVER_V114,
        Format::V200 => H5F_libver_t::H5F_LIBVER_V200,
    }
}

impl File {
    /// With `swmr`, as a reader beside a writer does.
    pub(crate) fn open(
        name: &Path,
        source: Rc<dyn ByteSource>,
        swmr: bool,
        merging: Merging,
    ) -> Result<Self> {
        filters::register();
        let (name, access) =
            (c_name(name.as_os_str().as_bytes())?, Id::own(plain!(H5Pcreate(*H5P_FILE_ACCESS)))?);
        allow_narrow_numbers(&access)?;
        let flags = if swmr { H5F_ACC_RDONLY | H5F_ACC_SWMR_READ } else { H5F_ACC_RDONLY };
        // SAFETY: the name ends in NUL.
        let open = || unsafe { H5Fopen(name.as_ptr(), flags, access.0) };
        let backing = match merging {
            Merging::AsByDefault => Backing::ReadOnly(source),
            Merging::Never => Backing::Unmerged(source),
        };
        Ok(Self { id: driver::open_with(&access, backing, open)? })
    }

    /// Makes a file in memory, lets `fill` write to it, and returns its bytes.
    pub(crate) fn generate(
        format: [Format; 2],
        allocation: Option<Allocation>,
        fill: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Vec<u8>> {
        filters::register();
        let [low, high] = format.map(bound);
        let (creation, access) =
            (timeless(|| *H5P_FILE_CREATE)?, Id::own(plain!(H5Pcreate(*H5P_FILE_ACCESS)))?);
        plain!(H5Pset_libver_bounds(access.0, low, high))?;
        if let Some(bytes) = allocation.and_then(|it| it.meta_block_bytes) {
            plain!(H5Pset_meta_block_size(access.0, bytes))?;
        }
        if let Some(bytes) = allocation.and_then(|it| it.page_bytes) {
            let strategy = H5F_fspace_strategy_t::H5F_FSPACE_STRATEGY_PAGE;
            plain!(H5Pset_file_space_strategy(creation.0, strategy, 0_u8, 1_u64))?;
            plain!(H5Pset_file_space_page_size(creation.0, bytes))?;
        }
        let draft = Rc::<Draft>::default();
        let backing = Backing::Draft { draft: draft.clone(), as_on_disk: allocation.is_some() };
        // SAFETY: the name ends in NUL.
        let create =
            || unsafe { H5Fcreate(c"fixture".as_ptr(), H5F_ACC_TRUNC, creation.0, access.0) };
        let file = Self { id: driver::open_with(&access, backing, create)? };
        fill(&file)?;
        drop(file);
        // The driver lets go of the draft when the library has flushed and closed the file.
        Rc::into_inner(draft).map(Draft::into_bytes).context("the fixture could not be closed")
    }

    pub(crate) fn create_group(&self, path: &str) -> Result<Object> {
        let (path, creation) = (c_name(path.as_bytes())?, timeless(|| *H5P_GROUP_CREATE)?);
        // SAFETY: the path ends in NUL.
        Id::own(checked(|| unsafe {
            H5Gcreate2(self.id.0, path.as_ptr(), H5P_DEFAULT, creation.0, H5P_DEFAULT)
        }))
        .map(Object)
    }

    pub(crate) fn delete(&self, path: &str) -> Result<()> {
        let path = c_name(path.as_bytes())?;
        // SAFETY: the path ends in NUL.
        checked(|| unsafe { H5Ldelete(self.id.0, path.as_ptr(), H5P_DEFAULT) }).map(drop)
    }

    pub(crate) fn sizes(&self) -> Result<FileSizes> {
        let creation = Id::own(plain!(H5Fget_create_plist(self.id.0)))?;
        let (mut info, mut user_block, mut address_bytes, mut length_bytes) =
            (H5F_info2_t::default(), 0, 0, 0);
        // SAFETY: each call writes to the values that it is given.
        unsafe {
            checked(|| H5Fget_info2(self.id.0, &mut info))?;
            checked(|| H5Pget_userblock(creation.0, &mut user_block))?;
            checked(|| H5Pget_sizes(creation.0, &mut address_bytes, &mut length_bytes))?;
        }
        let sum = |parts: &[u64]| parts.iter().fold(0_u64, |sum, part| sum.saturating_add(*part));
        Ok(FileSizes {
            user_block,
            superblock: sum(&[info.super_.super_size, info.super_.super_ext_size]),
            free_space: sum(&[info.free.meta_size, info.free.tot_space]),
            shared_messages: sum(&[
                info.sohm.hdr_size,
                info.sohm.msgs_info.index_size,
                info.sohm.msgs_info.heap_size,
            ]),
            address_bytes,
            length_bytes,
            page_bytes: self.page_bytes()?,
        })
    }

    /// `None` unless the file is paged.
    pub(crate) fn page_bytes(&self) -> Result<Option<u64>> {
        let creation = Id::own(plain!(H5Fget_create_plist(self.id.0)))?;
        let (mut strategy, mut page_bytes) = (0_i32, 0);
        // SAFETY: each call writes to the values that it is given, and skips a null pointer.
        unsafe {
            let strategy = (&raw mut strategy).cast();
            checked(|| H5Pget_file_space_strategy(creation.0, strategy, null_mut(), null_mut()))?;
            checked(|| H5Pget_file_space_page_size(creation.0, &mut page_bytes))?;
        }
        Ok((strategy == H5F_fspace_strategy_t::H5F_FSPACE_STRATEGY_PAGE as i32)
            .then_some(page_bytes))
    }

    /// Fixes the size of the metadata cache. Left alone it grows to hundreds of megabytes in
    /// memory during a scan, which visits nothing twice.
    pub(crate) fn limit_metadata_cache(&self, bytes: usize) -> Result<()> {
        let bytes = bytes.min(LARGEST_METADATA_CACHE);
        // SAFETY: zeros are valid for every field, and the library fills in the structure that we pass back.
        unsafe {
            let mut config = H5AC_cache_config_t { version: 1, ..std::mem::zeroed() };
            checked(|| H5Fget_mdc_config(self.id.0, &mut config))?;
            (config.set_initial_size, config.initial_size, config.min_size, config.max_size) =
                (1, bytes, bytes, bytes);
            config.incr_mode = H5C_cache_incr_mode::H5C_incr__off;
            config.flash_incr_mode = H5C_cache_flash_incr_mode::H5C_flash_incr__off;
            config.decr_mode = H5C_cache_decr_mode::H5C_decr__off;
            checked(|| H5Fset_mdc_config(self.id.0, &config)).map(drop)
        }
    }
}
