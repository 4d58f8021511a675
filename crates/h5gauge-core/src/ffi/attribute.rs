//! Attributes.

use std::ffi::{CStr, CString, c_char, c_void};

use anyhow::Result;
use hdf5_sys::h5::{H5_index_t, H5_iter_order_t};
use hdf5_sys::h5a::*;
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5p::H5P_DEFAULT;

use super::{Datatype, Elements, Id, Object, Space, Values, c_name, checked, plain};
use crate::types::Type;

pub(crate) struct Attribute {
    id: Id,
    pub(crate) datatype: Datatype,
    pub(crate) kind: Type,
    pub(crate) space: Space,
}

impl Object {
    /// In byte order.
    pub(crate) fn attribute_names(&self) -> Result<Vec<CString>> {
        unsafe extern "C" fn add(
            _: hid_t,
            name: *const c_char,
            _: *const H5A_info_t,
            names: *mut c_void,
        ) -> i32 {
            // SAFETY: the library passes a name that ends in NUL, and our own pointer.
            unsafe { (*names.cast::<Vec<CString>>()).push(CStr::from_ptr(name).into()) };
            0
        }
        let mut names: Vec<CString> = Vec::new();
        let (index, order) = (H5_index_t::H5_INDEX_NAME, H5_iter_order_t::H5_ITER_NATIVE);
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
        names.sort_unstable();
        Ok(names)
    }

    pub(crate) fn attribute(&self, name: &CStr) -> Result<Attribute> {
        // SAFETY: the name ends in NUL.
        let id = Id::own(checked(|| unsafe { H5Aopen(self.0.0, name.as_ptr(), H5P_DEFAULT) }))?;
        let datatype = Datatype(Id::own(plain!(H5Aget_type(id.0)))?);
        let space = Space::adopt(Id::own(plain!(H5Aget_space(id.0)))?)?;
        Ok(Attribute { id, kind: datatype.describe()?, datatype, space })
    }

    /// `values` were laid out for `datatype`.
    pub(crate) fn write_attribute(
        &self,
        name: &str,
        datatype: &Datatype,
        space: &Space,
        values: &Values,
    ) -> Result<()> {
        values.check_fills(space, datatype.bytes())?;
        let name = c_name(name.as_bytes())?;
        // SAFETY: the name ends in NUL.
        let id = Id::own(checked(|| unsafe {
            H5Acreate2(self.0.0, name.as_ptr(), datatype.0.0, space.id.0, H5P_DEFAULT, H5P_DEFAULT)
        }))?;
        // SAFETY: the values fill the dataspace, and own whatever they point to.
        checked(|| unsafe { H5Awrite(id.0, datatype.0.0, values.bytes.as_ptr().cast()) }).map(drop)
    }
}

impl Attribute {
    pub(crate) fn read<'a>(&'a self, buffer: &'a mut Vec<u8>) -> Result<Elements<'a>> {
        Elements::read(buffer, (&self.kind, &self.datatype), &self.space, |buffer| {
            // SAFETY: the buffer has room for the whole dataspace in this type.
            checked(|| unsafe { H5Aread(self.id.0, self.datatype.0.0, buffer.cast()) })
        })
    }
}
