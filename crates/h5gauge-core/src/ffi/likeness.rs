//! What a copy must share with its original, beyond what a description says.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;

use anyhow::Result;
use h5gauge_file::Name;
use hdf5_sys::h5::{H5_index_t, H5_iter_order_t};
use hdf5_sys::h5a::H5Aget_create_plist;
use hdf5_sys::h5d::H5Dget_create_plist;
use hdf5_sys::h5g::H5Gget_create_plist;
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5l::{H5L_info2_t, H5Literate2};
use hdf5_sys::h5o::H5Oget_comment;
use hdf5_sys::h5p::*;
use hdf5_sys::h5t::{H5Tcommitted, H5Tequal, H5Tget_create_plist};

use super::attribute::Attribute;
use super::{
    Dataset, Datatype, Elements, Id, Kind, Object, SpaceId, asked_text, checked, creation, plain,
};
use crate::progress;

const UTF8: i32 = 1;

/// The flags that say whether creation order is tracked, and indexed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Tracking {
    pub(super) attributes: u32,
    pub(super) links: u32,
}

impl Tracking {
    pub(crate) fn orders_attributes(self) -> bool {
        self.attributes != 0
    }
}

impl Object {
    pub(super) fn creation_list(&self) -> Result<Id> {
        Id::own(match self.kind() {
            Kind::Group => plain!(H5Gget_create_plist(self.0.0)),
            Kind::Dataset => plain!(H5Dget_create_plist(self.0.0)),
            Kind::Datatype => plain!(H5Tget_create_plist(self.0.0)),
        })
    }

    pub(crate) fn tracking(&self) -> Result<Tracking> {
        let (list, mut tracking) = (self.creation_list()?, Tracking::default());
        // SAFETY: valid integers to write to.
        unsafe {
            checked(|| H5Pget_attr_creation_order(list.0, &mut tracking.attributes))?;
            if self.kind() == Kind::Group {
                checked(|| H5Pget_link_creation_order(list.0, &mut tracking.links))?;
            }
        }
        Ok(tracking)
    }

    /// Empty if there is none.
    pub(crate) fn comment(&self) -> Result<CString> {
        // SAFETY: the text is given the room that it has asked for.
        asked_text(|text, room| unsafe { H5Oget_comment(self.0.0, text, room) })
    }

    /// The links whose names are marked as UTF-8.
    pub(crate) fn utf8_links(&self) -> Result<BTreeSet<Name>> {
        unsafe extern "C" fn add(
            _: hid_t,
            name: *const c_char,
            link: *const H5L_info2_t,
            names: *mut c_void,
        ) -> i32 {
            progress::beat();
            // SAFETY: the library passes a name, a link and our own pointer. The character set is
            // read as an integer, since a damaged file can give values outside the enum.
            unsafe {
                if (&raw const (*link).cset).cast::<i32>().read() == UTF8 {
                    let name = Name(CStr::from_ptr(name).to_bytes().into());
                    (*names.cast::<BTreeSet<Name>>()).insert(name);
                }
            }
            0
        }
        let mut names = BTreeSet::<Name>::new();
        let (index, order) = (H5_index_t::H5_INDEX_NAME, H5_iter_order_t::H5_ITER_NATIVE);
        // SAFETY: `names` outlives the iteration.
        checked(|| unsafe {
            H5Literate2(self.0.0, index, order, null_mut(), Some(add), (&raw mut names).cast())
        })?;
        Ok(names)
    }

    /// For a committed type.
    pub(crate) fn into_datatype(self) -> Datatype {
        Datatype(self.0)
    }
}

impl Datatype {
    /// Where it is committed, if it is.
    pub(crate) fn address(&self) -> Result<Option<u64>> {
        if plain!(H5Tcommitted(self.0.0))? == 0 {
            return Ok(None);
        }
        Ok(Some(self.as_object()?.identity()?.address))
    }

    pub(crate) fn as_object(&self) -> Result<Object> {
        Object::open(&self.0, b".")
    }

    pub(crate) fn equals(&self, other: &Self) -> Result<bool> {
        // The library's test overlooks the padding and character set of a variable-length string.
        Ok(plain!(H5Tequal(self.0.0, other.0.0))? > 0 && self.describe()? == other.describe()?)
    }
}

impl Attribute {
    pub(crate) fn stored_type(&self) -> &Datatype {
        &self.datatype
    }

    pub(crate) fn has_utf8_name(&self) -> Result<bool> {
        let (list, mut set) = (Id::own(plain!(H5Aget_create_plist(self.id.0)))?, 0_i32);
        // SAFETY: the enum is read as an integer, since a damaged file can give values outside it.
        checked(|| unsafe { H5Pget_char_encoding(list.0, (&raw mut set).cast()) })?;
        Ok(set == UTF8)
    }
}

impl Dataset {
    pub(crate) fn stored_type(&self) -> &Datatype {
        &self.datatype
    }

    /// Shows the fill value, which must be `FillValue::Set`.
    pub(crate) fn with_fill<T>(&self, show: impl FnOnce(Elements<'_>) -> Result<T>) -> Result<T> {
        let list = self.object().creation_list()?;
        creation::with_fill(&list, (self.datatype(), &self.datatype), show)
    }

    /// For each source of a virtual dataset, what is taken from it and where that goes.
    pub(crate) fn mappings(&self, sources: usize) -> Result<Vec<[Vec<u8>; 2]>> {
        let list = self.object().creation_list()?;
        let selection = |space| SpaceId::adopt(Id::own(space)?)?.selection_alone();
        let mapping = |nth: usize| {
            Ok([
                selection(plain!(H5Pget_virtual_srcspace(list.0, nth)))?,
                selection(plain!(H5Pget_virtual_vspace(list.0, nth)))?,
            ])
        };
        (0..sources).map(mapping).collect()
    }
}
