//! Groups, datasets and committed types, and the hard links between them.

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;

use anyhow::Result;
use hdf5_sys::h5::{H5_ih_info_t, H5_index_t, H5_iter_order_t};
use hdf5_sys::h5i::{H5I_type_t, H5Iget_type, hid_t};
use hdf5_sys::h5l::{H5L_info2_t, H5Literate2};
use hdf5_sys::h5o::*;
use hdf5_sys::h5p::H5P_DEFAULT;

use super::{File, Id, ask, c_name, checked};
use crate::progress;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Group,
    Dataset,
    Datatype,
}

pub(crate) struct Object(pub(super) Id);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ObjectSizes {
    pub(crate) header: u64,
    /// Attributes may lie outside the header, in dense storage.
    pub(crate) may_have_dense_attributes: bool,
    /// The rest is known only if it was asked for.
    pub(crate) index: u64,
    pub(crate) heap: u64,
    pub(crate) dense_attributes: u64,
}

/// `H5O_native_info_t`, whose fields the sys crate keeps private.
#[repr(C)]
#[derive(Default)]
struct NativeInfo {
    header: H5O_hdr_info_t,
    object: H5_ih_info_t,
    attributes: H5_ih_info_t,
}

const _: () = assert!(size_of::<NativeInfo>() == size_of::<H5O_native_info_t>());

const ATTRIBUTE_MESSAGE: u64 = 1 << 0x0c;
const ATTRIBUTE_INFO_MESSAGE: u64 = 1 << 0x15;

/// A native token is the object's address, little-endian, padded with zeros.
fn address_of(token: [u8; 16]) -> u64 {
    u128::from_le_bytes(token) as u64
}

impl Object {
    pub(crate) fn at_path(file: &File, path: &[u8]) -> Result<Self> {
        let path = c_name(path)?;
        // SAFETY: the path ends in NUL.
        Id::own(checked(|| unsafe { H5Oopen(file.id.0, path.as_ptr(), H5P_DEFAULT) })).map(Self)
    }

    pub(crate) fn at_address(file: &File, address: u64) -> Result<Self> {
        // SAFETY: a token is 16 plain bytes.
        Id::own(checked(|| unsafe {
            H5Oopen_by_token(
                file.id.0,
                transmute::<[u8; 16], H5O_token_t>(u128::from(address).to_le_bytes()),
            )
        }))
        .map(Self)
    }

    pub(crate) fn kind(&self) -> Kind {
        match ask!(H5Iget_type(self.0.0)) {
            H5I_type_t::H5I_GROUP => Kind::Group,
            H5I_type_t::H5I_DATASET => Kind::Dataset,
            _ => Kind::Datatype,
        }
    }

    /// The number of the open file that holds the object, and its address there.
    pub(crate) fn identity(&self) -> Result<(u64, u64)> {
        // SAFETY: zeros are valid for every field, and a token is 16 plain bytes.
        unsafe {
            let mut info: H5O_info2_t = std::mem::zeroed();
            checked(|| H5Oget_info3(self.0.0, &mut info, H5O_INFO_BASIC))?;
            Ok((info.fileno, address_of(transmute::<H5O_token_t, [u8; 16]>(info.token))))
        }
    }

    /// With `structures`, the library also walks the object's indexes and heaps to size them.
    pub(crate) fn sizes(&self, structures: bool) -> Result<ObjectSizes> {
        let mut info = NativeInfo::default();
        let fields = H5O_NATIVE_INFO_HDR | if structures { H5O_NATIVE_INFO_META_SIZE } else { 0 };
        // SAFETY: `NativeInfo` has the layout of the structure that the library writes.
        checked(|| unsafe { H5Oget_native_info(self.0.0, (&raw mut info).cast(), fields) })?;
        let present = info.header.mesg.present;
        Ok(ObjectSizes {
            header: info.header.space.total,
            may_have_dense_attributes: present & ATTRIBUTE_INFO_MESSAGE != 0
                && present & ATTRIBUTE_MESSAGE == 0,
            index: info.object.index_size,
            heap: info.object.heap_size,
            dense_attributes: info.attributes.index_size.saturating_add(info.attributes.heap_size),
        })
    }

    /// A group's hard links, as names and addresses in no particular order.
    pub(crate) fn hard_links(&self, at_most: usize) -> Result<Vec<(Vec<u8>, u64)>> {
        struct Found(Vec<(Vec<u8>, u64)>, usize);

        unsafe extern "C" fn add(
            _: hid_t,
            name: *const c_char,
            link: *const H5L_info2_t,
            found: *mut c_void,
        ) -> i32 {
            // SAFETY: the library passes a name, a link and our own pointer. The link's type is read
            // as an integer because user-defined types are missing from the enum; 0 is a hard link,
            // whose union holds a token.
            unsafe {
                let Found(links, left) = &mut *found.cast();
                if (&raw const (*link).type_).cast::<i32>().read() == 0 {
                    links.push((
                        CStr::from_ptr(name).to_bytes().into(),
                        address_of((&raw const (*link).u).cast::<[u8; 16]>().read()),
                    ));
                }
                progress::beat();
                *left = left.saturating_sub(1);
                if *left == 0 { -1 } else { 0 }
            }
        }
        let mut found = Found(Vec::new(), at_most);
        let (index, order) = (H5_index_t::H5_INDEX_NAME, H5_iter_order_t::H5_ITER_NATIVE);
        // SAFETY: `found` outlives the iteration.
        checked(|| unsafe {
            H5Literate2(
                self.0.0,
                index,
                order,
                std::ptr::null_mut(),
                Some(add),
                (&raw mut found).cast(),
            )
        })?;
        Ok(found.0)
    }
}
