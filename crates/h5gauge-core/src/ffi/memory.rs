//! Elements that the library has read, whose variable-length parts are pointers.

use std::ffi::{CStr, c_char};

use anyhow::{Context, Result};
use h5gauge_file::Datum;
use h5gauge_file::datatype::{Class, ReferenceKind, Type, little_endian};
use h5gauge_model::limits;
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::h5t::{H5Treclaim, hvl_t};

use super::{Datatype, SpaceId, locked};

/// What the library allocated for them is freed on drop.
pub(crate) struct Elements<'a> {
    pub(super) bytes: &'a mut Vec<u8>,
    pub(super) kind: &'a Type,
    pub(super) datatype: &'a Datatype,
    pub(super) space: &'a SpaceId,
}

/// What variable-length values take in the global heap.
#[derive(Default)]
pub(crate) struct HeapUse {
    pub(crate) object_bytes: u64,
    /// Collections that are pointed into, and that the library has not been seen to read.
    pub(crate) collections: Vec<u64>,
}

impl<'a> Elements<'a> {
    /// `kind` describes `datatype`, and `read` fills the buffer with all of `space` in that type.
    pub(super) fn read(
        bytes: &'a mut Vec<u8>,
        (kind, datatype): (&'a Type, &'a Datatype),
        space: &'a SpaceId,
        read: impl FnOnce(*mut u8) -> Result<i32>,
    ) -> Result<Self> {
        let length =
            space.extent().elements().and_then(|elements| elements.checked_mul(kind.bytes as u64));
        let length = length
            .filter(|length| *length <= limits::SELECTION_BYTES)
            .context("too much is selected at once")? as usize;
        // Null pointers are safe to follow and to free, whatever the read leaves undone.
        if kind.uses_heap() {
            bytes.clear();
        }
        bytes
            .try_reserve(length.saturating_sub(bytes.len()).max(1))
            .context("not enough memory for one selection")?;
        bytes.resize(length, 0);
        read(bytes.as_mut_ptr())?;
        Ok(Self { bytes, kind, datatype, space })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytes
    }

    /// The elements, until about `leaves` numbers or strings have been decoded.
    pub(crate) fn decode(&self, mut leaves: usize) -> Vec<Datum> {
        // SAFETY: the library filled these bytes with elements of this type.
        unsafe { decode_each(self.kind, self.bytes, &mut leaves) }
    }

    pub(crate) fn add_heap_use(&self, address_bytes: usize, found: &mut HeapUse) {
        // SAFETY: the library filled these bytes with elements of this type.
        unsafe { add_heap_use(self.kind, self.bytes, address_bytes, found) }
    }
}

impl Drop for Elements<'_> {
    fn drop(&mut self) {
        if self.kind.uses_heap() {
            // SAFETY: the buffer holds what the library read with this type and dataspace.
            locked(|| unsafe {
                H5Treclaim(
                    self.datatype.0.0,
                    self.space.id.0,
                    H5P_DEFAULT,
                    self.bytes.as_mut_ptr().cast(),
                )
            });
        }
    }
}

/// As [`Elements::decode`], for bytes from the file. `None` unless they mean the same in memory.
pub(crate) fn decode_plain(kind: &Type, elements: &[u8], mut leaves: usize) -> Option<Vec<Datum>> {
    // SAFETY: a type that does not use the heap has no pointer to follow.
    (!kind.uses_heap()).then(|| unsafe { decode_each(kind, elements, &mut leaves) })
}

/// What a variable-length element points to, or `None` for a null pointer or any other type.
///
/// # Safety
/// `element` was read by the library as one `kind`, and has not been reclaimed.
unsafe fn pointee<'a>(kind: &Type, element: &'a [u8]) -> Option<&'a [u8]> {
    // SAFETY: by this function's contract, and the element's length is checked.
    unsafe {
        match &kind.class {
            Class::String { variable: true, .. } if element.len() == size_of::<usize>() => {
                let text = element.as_ptr().cast::<*const c_char>().read_unaligned();
                (!text.is_null()).then(|| CStr::from_ptr(text).to_bytes())
            }
            Class::Sequence(base) if element.len() == size_of::<hvl_t>() => {
                let hvl_t { len, p } = element.as_ptr().cast::<hvl_t>().read_unaligned();
                (!p.is_null()).then(|| std::slice::from_raw_parts(p.cast(), len * base.bytes))
            }
            _ => None,
        }
    }
}

/// # Safety
/// As for `pointee`, for each element in `elements`.
unsafe fn decode_each(kind: &Type, elements: &[u8], leaves: &mut usize) -> Vec<Datum> {
    let mut decoded = Vec::new();
    for element in elements.chunks_exact(kind.bytes.max(1)) {
        if *leaves == 0 {
            decoded.push(Datum::more());
            break;
        }
        // SAFETY: members, items and pointees are elements of the types that they are decoded as.
        decoded.push(unsafe {
            match &kind.class {
                Class::Compound(members) => Datum::Record(
                    members
                        .iter()
                        .flat_map(|member| {
                            decode_each(&member.kind, member.within(element), leaves)
                        })
                        .collect(),
                ),
                Class::Array { base, .. } => Datum::List(decode_each(base, element, leaves)),
                Class::Complex(base) => Datum::Record(decode_each(base, element, leaves)),
                Class::Sequence(base) => Datum::List(decode_each(
                    base,
                    pointee(kind, element).unwrap_or_default(),
                    leaves,
                )),
                Class::String { variable: true, .. } => {
                    kind.decode_leaf(pointee(kind, element).unwrap_or_default())
                }
                _ => kind.decode_leaf(element),
            }
        });
        *leaves = leaves.saturating_sub(1);
    }
    decoded
}

/// # Safety
/// As for `pointee`, for each element in `elements`.
unsafe fn add_heap_use(kind: &Type, elements: &[u8], address_bytes: usize, found: &mut HeapUse) {
    // An object has a header of 16 bytes, and is padded to a multiple of 8.
    let object = |bytes: u64| 16 + bytes.next_multiple_of(8);
    for element in elements.chunks_exact(kind.bytes.max(1)).take_while(|_| kind.uses_heap()) {
        // SAFETY: members, items and pointees are elements of the types that they are walked as.
        unsafe {
            match (&kind.class, pointee(kind, element)) {
                (Class::Compound(members), _) => {
                    members.iter().for_each(|member| {
                        add_heap_use(&member.kind, member.within(element), address_bytes, found)
                    });
                }
                (Class::Array { base, .. }, _) => add_heap_use(base, element, address_bytes, found),
                (Class::Sequence(base), Some(items)) => {
                    found.object_bytes += object(
                        (items.len() / base.bytes.max(1)) as u64
                            * base.bytes_in_file(address_bytes),
                    );
                    add_heap_use(base, items, address_bytes, found);
                }
                (Class::String { .. }, Some(text)) => {
                    found.object_bytes += object(text.len() as u64)
                }
                (Class::Reference(ReferenceKind::Region), _) => {
                    found
                        .collections
                        .push(little_endian(&element[..address_bytes.min(element.len())]) as u64);
                }
                _ => {}
            }
        }
    }
}
