//! Groups, datasets and committed types, and the links between them.

use std::ffi::{CStr, c_char, c_uint, c_void};
use std::mem::transmute;

use anyhow::Result;
use h5gauge_file::{Link, LinkTarget, Name};
use hdf5_sys::h5::{H5_ih_info_t, H5_index_t, H5_iter_order_t};
use hdf5_sys::h5g::{H5G_info_t, H5Gget_create_plist, H5Gget_info};
use hdf5_sys::h5i::{H5I_type_t, H5Iget_type, hid_t};
use hdf5_sys::h5l::{H5L_info2_t, H5Lget_val, H5Literate2};
use hdf5_sys::h5o::*;
use hdf5_sys::h5p::{H5P_CRT_ORDER_TRACKED, H5P_DEFAULT, H5Pget_link_creation_order};

use super::{File, Id, ask, c_name, checked, plain};
use crate::progress;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Group,
    Dataset,
    Datatype,
}

pub(crate) struct Object(pub(super) Id);

pub(crate) struct Identity {
    /// The number of the open file that holds the object.
    pub(crate) file: u64,
    pub(crate) address: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ObjectSizes {
    pub(crate) header: u64,
    /// Attributes may lie outside the header, in dense storage.
    pub(crate) may_have_dense_attributes: bool,
    /// A group whose names lie in one heap.
    pub(crate) is_old_group: bool,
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

const HARD_LINK: i32 = 0;
const SOFT_LINK: i32 = 1;
const EXTERNAL_LINK: i32 = 64;

const ATTRIBUTE_MESSAGE: u64 = 1 << 0x0c;
const SYMBOL_TABLE_MESSAGE: u64 = 1 << 0x11;
const ATTRIBUTE_INFO_MESSAGE: u64 = 1 << 0x15;

/// A native token is the object's address, little-endian, padded with zeros.
fn address_of(token: [u8; 16]) -> u64 {
    u128::from_le_bytes(token) as u64
}

impl Object {
    /// `start` is a file, or an object in one.
    pub(super) fn open(start: &Id, path: &[u8]) -> Result<Self> {
        let path = c_name(path)?;
        // SAFETY: the path ends in NUL.
        Id::own(checked(|| unsafe { H5Oopen(start.0, path.as_ptr(), H5P_DEFAULT) })).map(Self)
    }

    pub(crate) fn at_path(file: &File, path: &[u8]) -> Result<Self> {
        Self::open(&file.id, path)
    }

    /// The object that a link of this group leads to.
    pub(crate) fn child(&self, name: &Name) -> Result<Self> {
        Self::open(&self.0, &name.0)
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

    pub(crate) fn identity(&self) -> Result<Identity> {
        // SAFETY: zeros are valid for every field, and a token is 16 plain bytes.
        unsafe {
            let mut info: H5O_info2_t = std::mem::zeroed();
            checked(|| H5Oget_info3(self.0.0, &mut info, H5O_INFO_BASIC))?;
            Ok(Identity {
                file: info.fileno,
                address: address_of(transmute::<H5O_token_t, [u8; 16]>(info.token)),
            })
        }
    }

    /// With `structures`, the library also walks the object's indexes and heaps to size them.
    pub(crate) fn sizes(&self, structures: bool) -> Result<ObjectSizes> {
        let fields = H5O_NATIVE_INFO_HDR | if structures { H5O_NATIVE_INFO_META_SIZE } else { 0 };
        let info = self.native_info(fields)?;
        let present = info.header.mesg.present;
        Ok(ObjectSizes {
            header: info.header.space.total,
            may_have_dense_attributes: present & ATTRIBUTE_INFO_MESSAGE != 0
                && present & ATTRIBUTE_MESSAGE == 0,
            is_old_group: present & SYMBOL_TABLE_MESSAGE != 0,
            index: info.object.index_size,
            heap: info.object.heap_size,
            dense_attributes: info.attributes.index_size.saturating_add(info.attributes.heap_size),
        })
    }

    pub(super) fn tracks_order_of_attributes(&self) -> Result<bool> {
        let info = self.native_info(H5O_NATIVE_INFO_HDR)?;
        Ok(info.header.flags & H5O_HDR_ATTR_CRT_ORDER_TRACKED != 0)
    }

    fn native_info(&self, fields: c_uint) -> Result<NativeInfo> {
        let mut info = NativeInfo::default();
        // SAFETY: `NativeInfo` has the layout of the structure that the library writes.
        checked(|| unsafe { H5Oget_native_info(self.0.0, (&raw mut info).cast(), fields) })?;
        Ok(info)
    }

    /// A group's links, in no particular order. More than `at_most` is an error.
    pub(crate) fn links(&self, at_most: usize) -> Result<Vec<Link>> {
        self.links_by(H5_index_t::H5_INDEX_NAME, H5_iter_order_t::H5_ITER_NATIVE, at_most)
    }

    /// h5py counts them first, and then takes them in order of creation if that is tracked.
    pub(crate) fn links_as_h5py_lists(&self, at_most: usize) -> Result<Vec<Link>> {
        let (creation, mut order) = (Id::own(plain!(H5Gget_create_plist(self.0.0)))?, 0);
        // SAFETY: zeros are valid for every field, and each call writes to the value that it is given.
        let count = unsafe {
            let mut info: H5G_info_t = std::mem::zeroed();
            checked(|| H5Gget_info(self.0.0, &mut info))?;
            checked(|| H5Pget_link_creation_order(creation.0, &mut order))?;
            info.nlinks
        };
        let index = match order & H5P_CRT_ORDER_TRACKED {
            _ if count == 0 => return Ok(Vec::new()),
            0 => H5_index_t::H5_INDEX_NAME,
            _ => H5_index_t::H5_INDEX_CRT_ORDER,
        };
        self.links_by(index, H5_iter_order_t::H5_ITER_INC, at_most)
    }

    fn links_by(
        &self,
        index: H5_index_t,
        order: H5_iter_order_t,
        at_most: usize,
    ) -> Result<Vec<Link>> {
        struct Listing {
            links: Vec<Listed>,
            at_most: usize,
        }

        unsafe extern "C" fn add(
            _: hid_t,
            name: *const c_char,
            link: *const H5L_info2_t,
            listing: *mut c_void,
        ) -> i32 {
            progress::beat();
            // SAFETY: the library passes a name, a link and our own pointer. The link's class is read
            // as an integer because user-defined ones are missing from the enum. Its union starts with
            // an address or a size, both of 8 bytes.
            unsafe {
                let listing = &mut *listing.cast::<Listing>();
                listing.links.push(Listed {
                    name: Name(CStr::from_ptr(name).to_bytes().into()),
                    creation_order: ((*link).corder_valid != 0).then(|| (*link).corder as u64),
                    class: (&raw const (*link).type_).cast::<i32>().read(),
                    address_or_size: (&raw const (*link).u).cast::<[u8; 8]>().read(),
                });
                if listing.links.len() < listing.at_most { 0 } else { -1 }
            }
        }
        let mut listing = Listing { links: Vec::new(), at_most };
        // SAFETY: `listing` outlives the iteration.
        checked(|| unsafe {
            H5Literate2(
                self.0.0,
                index,
                order,
                std::ptr::null_mut(),
                Some(add),
                (&raw mut listing).cast(),
            )
        })?;
        listing.links.into_iter().map(|listed| self.resolve(listed)).collect()
    }

    fn resolve(
        &self,
        Listed { name, creation_order, class, address_or_size }: Listed,
    ) -> Result<Link> {
        let value = || {
            let (name, mut value) =
                (c_name(&name.0)?, vec![0_u8; u64::from_ne_bytes(address_or_size) as usize]);
            // SAFETY: the name ends in NUL, and the buffer is as long as we say.
            checked(|| unsafe {
                H5Lget_val(
                    self.0.0,
                    name.as_ptr(),
                    value.as_mut_ptr().cast(),
                    value.len(),
                    H5P_DEFAULT,
                )
            })?;
            anyhow::Ok(value)
        };
        let string = |strings: &[u8], nth| {
            Name(strings.split(|byte| *byte == 0).nth(nth).unwrap_or_default().into())
        };
        let target = match class {
            HARD_LINK => LinkTarget::Hard(u64::from_le_bytes(address_or_size)),
            SOFT_LINK => LinkTarget::Soft(string(&value()?, 0)),
            EXTERNAL_LINK => {
                // A byte of flags comes first.
                let strings = value()?.get(1..).unwrap_or_default().to_vec();
                LinkTarget::External { file: string(&strings, 0), path: string(&strings, 1) }
            }
            other => LinkTarget::UserDefined(other),
        };
        Ok(Link { name, creation_order, target })
    }
}

/// A link as the library lists it.
struct Listed {
    name: Name,
    creation_order: Option<u64>,
    class: i32,
    /// A hard link's address, or the size of any other's value.
    address_or_size: [u8; 8],
}
