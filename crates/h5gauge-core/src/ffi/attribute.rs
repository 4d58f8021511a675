//! Attributes.

use std::ffi::{CStr, c_char, c_void};

use anyhow::Result;
use h5gauge_file::{Dataspace, Name, Type};
use hdf5_sys::h5::{H5_index_t, H5_iter_order_t};
use hdf5_sys::h5a::*;
use hdf5_sys::h5d::H5Dget_create_plist;
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5p::H5P_DEFAULT;

use super::{Datatype, Elements, Id, Kind, Object, SpaceId, Values, c_name, checked, plain};

pub(crate) struct Attribute {
    pub(super) id: Id,
    pub(super) datatype: Datatype,
    described: Type,
    pub(super) space: SpaceId,
}

impl Object {
    /// In byte order, each with its creation order if that is tracked.
    pub(crate) fn attribute_names(&self) -> Result<Vec<(Name, Option<u64>)>> {
        let mut names = self.attributes_as_stored()?;
        names.sort_unstable();
        Ok(names)
    }

    /// In the order of their creation if that is tracked, and else as they lie in the header.
    pub(crate) fn attributes_in_order(&self) -> Result<Vec<Name>> {
        let mut names = self.attributes_as_stored()?;
        names.sort_by_key(|(_, order)| *order);
        Ok(names.into_iter().map(|(name, _)| name).collect())
    }

    /// In the order of their creation if that is tracked, and else of their names.
    pub(crate) fn attributes_as_h5py_lists(&self) -> Result<Vec<Name>> {
        if self.kind() == Kind::Dataset {
            // h5py asks these for the order, and so fetches a fill value that lies in the heap.
            _ = Id::own(plain!(H5Dget_create_plist(self.0.0)));
        }
        let index = match self.tracks_order_of_attributes()? {
            true => H5_index_t::H5_INDEX_CRT_ORDER,
            false => H5_index_t::H5_INDEX_NAME,
        };
        let names = self.attributes_by(index, H5_iter_order_t::H5_ITER_INC)?;
        Ok(names.into_iter().map(|(name, _)| name).collect())
    }

    fn attributes_as_stored(&self) -> Result<Vec<(Name, Option<u64>)>> {
        self.attributes_by(H5_index_t::H5_INDEX_NAME, H5_iter_order_t::H5_ITER_NATIVE)
    }

    fn attributes_by(
        &self,
        index: H5_index_t,
        order: H5_iter_order_t,
    ) -> Result<Vec<(Name, Option<u64>)>> {
        unsafe extern "C" fn add(
            _: hid_t,
            name: *const c_char,
            info: *const H5A_info_t,
            names: *mut c_void,
        ) -> i32 {
            // SAFETY: the library passes a name that ends in NUL, its facts, and our own pointer.
            unsafe {
                let order = ((*info).corder_valid != 0).then(|| (*info).corder.into());
                let name = Name(CStr::from_ptr(name).to_bytes().into());
                (*names.cast::<Vec<(Name, Option<u64>)>>()).push((name, order));
            }
            0
        }
        let mut names: Vec<(Name, Option<u64>)> = Vec::new();
        // SAFETY: `names` outlives the iteration.
        checked(|| unsafe {
            H5Aiterate2(
                self.0.0,
                index,
                order,
                std::ptr::null_mut(),
                Some(add),
                (&raw mut names).cast(),
            )
        })?;
        Ok(names)
    }

    pub(crate) fn attribute(&self, name: &Name) -> Result<Attribute> {
        let name = c_name(&name.0)?;
        // SAFETY: the name ends in NUL.
        let id = Id::own(checked(|| unsafe { H5Aopen(self.0.0, name.as_ptr(), H5P_DEFAULT) }))?;
        let datatype = Datatype(Id::own(plain!(H5Aget_type(id.0)))?);
        let space = SpaceId::adopt(Id::own(plain!(H5Aget_space(id.0)))?)?;
        Ok(Attribute { id, described: datatype.describe()?, datatype, space })
    }

    pub(crate) fn write_attribute(
        &self,
        name: &str,
        datatype: &Datatype,
        space: &SpaceId,
        values: &Values,
    ) -> Result<()> {
        let buffer = values.buffer_for(&datatype.describe()?, space.extent())?;
        let name = c_name(name.as_bytes())?;
        // SAFETY: the name ends in NUL.
        let id = Id::own(checked(|| unsafe {
            H5Acreate2(self.0.0, name.as_ptr(), datatype.0.0, space.id.0, H5P_DEFAULT, H5P_DEFAULT)
        }))?;
        // SAFETY: the values are of this type, fill the dataspace, and own whatever they point to.
        checked(|| unsafe { H5Awrite(id.0, datatype.0.0, buffer.cast()) }).map(drop)
    }
}

impl Attribute {
    pub(crate) fn datatype(&self) -> &Type {
        &self.described
    }

    /// `None` for a type without parts.
    pub(crate) fn datatype_version(&self) -> Result<Option<u8>> {
        let has_parts = self.described.any(&|part| !std::ptr::eq(part, &self.described));
        has_parts.then(|| self.datatype.version()).transpose()
    }

    pub(crate) fn space(&self) -> &Dataspace {
        self.space.extent()
    }

    pub(crate) fn read<'a>(&'a self, buffer: &'a mut Vec<u8>) -> Result<Elements<'a>> {
        Elements::read(buffer, (&self.described, &self.datatype), &self.space, |buffer| {
            // SAFETY: the buffer has room for the whole dataspace in this type.
            checked(|| unsafe { H5Aread(self.id.0, self.datatype.0.0, buffer.cast()) })
        })
    }
}
