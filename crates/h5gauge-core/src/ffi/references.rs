//! The references in elements that have been read, however deep: found, moved and compared.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char};
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use h5gauge_file::datatype::{Class, ReferenceKind, Type, little_endian};
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::h5r::*;
use hdf5_sys::h5s::H5Sencode2;
use hdf5_sys::h5t::hvl_t;
use xxhash_rust::xxh3::Xxh3;

use super::{Elements, File, Id, Object, SpaceId, checked, locked};

/// Inside the superblock's signature, so that no object or heap can ever lie there.
const NOWHERE: u8 = 1;

/// Where a reference leads.
pub(crate) enum Lead {
    Null,
    /// To an address, at which there may be no object.
    To(u64),
    /// Into a heap that is gone, or to a dataset that is.
    Nowhere,
    /// One of HDF5 1.12's that leads to another file, or to nothing. No such one can be made here.
    Away,
}

/// What a reference picks out of its object.
enum Part {
    Whole,
    Region(SpaceId),
    Attribute(CString),
}

enum Leaf<'a> {
    Bytes(&'a [u8]),
    /// Of what follows. `None` for a null string.
    Length(Option<usize>),
    Reference(Reference<'a>),
}

/// One that the library has read, and that has not been reclaimed.
struct Reference<'a> {
    kind: ReferenceKind,
    bytes: &'a mut [u8],
}

impl Elements<'_> {
    pub(crate) fn each_lead(&mut self, file: &File, mut each: impl FnMut(Lead)) -> Result<()> {
        self.each_reference(|reference| reference.follow(file).map(|(lead, _)| each(lead)))
    }

    /// Makes each reference lead to where its object has `moved` in the file `to`.
    pub(crate) fn retarget(
        &mut self,
        (from, to): (&File, &File),
        moved: &HashMap<u64, u64>,
    ) -> Result<()> {
        self.each_reference(|mut reference| match reference.follow(from)? {
            (Lead::Null, _) => Ok(()),
            (Lead::To(address), part) if moved.contains_key(&address) => {
                reference.point_at(to, moved[&address], &part)
            }
            _ => reference.point_nowhere(),
        })
    }

    /// A hash of the values, in which a reference counts as what `identify` makes of its object.
    pub(crate) fn digest(
        &mut self,
        file: &File,
        identify: &dyn Fn(u64) -> Option<u64>,
    ) -> Result<u128> {
        let mut hash = Xxh3::new();
        self.each_leaf(&mut |leaf| {
            match leaf {
                Leaf::Bytes(bytes) => hash.update(bytes),
                Leaf::Length(length) => hash.update(&length.unwrap_or(usize::MAX).to_le_bytes()),
                Leaf::Reference(reference) => match reference.follow(file)? {
                    (Lead::Null, _) => hash.update(b"null"),
                    (Lead::To(address), part) if let Some(object) = identify(address) => {
                        hash.update(&object.to_le_bytes());
                        match part {
                            Part::Whole => {}
                            Part::Region(space) => hash.update(&space.selection_alone()?),
                            Part::Attribute(name) => hash.update(name.as_bytes_with_nul()),
                        }
                    }
                    _ => hash.update(b"nowhere"),
                },
            }
            Ok(())
        })?;
        Ok(hash.digest128())
    }

    fn each_reference(&mut self, mut each: impl FnMut(Reference<'_>) -> Result<()>) -> Result<()> {
        if !self.kind.holds_references() {
            return Ok(());
        }
        self.each_leaf(&mut |leaf| if let Leaf::Reference(it) = leaf { each(it) } else { Ok(()) })
    }

    fn each_leaf(&mut self, visit: &mut dyn FnMut(Leaf<'_>) -> Result<()>) -> Result<()> {
        // SAFETY: the library filled these bytes with elements of this type.
        unsafe { each_leaf(self.kind, self.bytes, visit) }
    }
}

/// # Safety
/// `elements` were read by the library as `kind`, and have not been reclaimed.
unsafe fn each_leaf(
    kind: &Type,
    elements: &mut [u8],
    visit: &mut dyn FnMut(Leaf<'_>) -> Result<()>,
) -> Result<()> {
    // The gaps in a record are no part of its value, and the library may leave anything in them.
    if !kind.is_indirect() && !kind.any(&|part| matches!(part.class, Class::Compound(_))) {
        return visit(Leaf::Bytes(elements));
    }
    for element in elements.chunks_exact_mut(kind.bytes.max(1)) {
        // SAFETY: members, items and pointees are elements of the types that they are walked as,
        // each pointee belongs to its element alone, and the lengths of pointers are checked.
        unsafe {
            match &kind.class {
                Class::Compound(members) => {
                    for member in members {
                        let place = member.offset..member.offset + member.kind.bytes;
                        let value = element.get_mut(place).context("a member is misplaced")?;
                        each_leaf(&member.kind, value, visit)?;
                    }
                }
                Class::Array { base, .. } => each_leaf(base, element, visit)?,
                Class::Sequence(base) if element.len() == size_of::<hvl_t>() => {
                    let hvl_t { len, p } = element.as_ptr().cast::<hvl_t>().read_unaligned();
                    visit(Leaf::Length(Some(len)))?;
                    if !p.is_null() {
                        let items = std::slice::from_raw_parts_mut(p.cast(), len * base.bytes);
                        each_leaf(base, items, visit)?;
                    }
                }
                Class::String { .. } if element.len() == size_of::<usize>() => {
                    let text = element.as_ptr().cast::<*const c_char>().read_unaligned();
                    let text = (!text.is_null()).then(|| CStr::from_ptr(text).to_bytes());
                    visit(Leaf::Length(text.map(<[u8]>::len)))?;
                    visit(Leaf::Bytes(text.unwrap_or_default()))?;
                }
                Class::Reference(kind) => {
                    visit(Leaf::Reference(Reference { kind: *kind, bytes: element }))?
                }
                _ => visit(Leaf::Bytes(element))?,
            }
        }
    }
    Ok(())
}

impl Reference<'_> {
    fn follow(&self, file: &File) -> Result<(Lead, Part)> {
        if self.bytes.iter().all(|byte| *byte == 0) {
            return Ok((Lead::Null, Part::Whole));
        }
        Ok(match self.kind {
            ReferenceKind::Object => (Lead::To(little_endian(self.bytes) as u64), Part::Whole),
            ReferenceKind::Region => {
                self.follow_region(file).unwrap_or((Lead::Nowhere, Part::Whole))
            }
            ReferenceKind::Any => self.follow_any(file).unwrap_or((Lead::Away, Part::Whole)),
        })
    }

    fn follow_region(&self, file: &File) -> Result<(Lead, Part)> {
        let (kind, bytes) = (H5R_DATASET_REGION1, self.bytes.as_ptr().cast());
        // SAFETY: the bytes are a whole region reference.
        let (object, space) = unsafe {
            (
                Id::own(checked(|| H5Rdereference2(file.id.0, H5P_DEFAULT, kind, bytes)))?,
                Id::own(checked(|| H5Rget_region(file.id.0, kind, bytes)))?,
            )
        };
        Ok((Lead::To(Object(object).identity()?.address), Part::Region(SpaceId::adopt(space)?)))
    }

    fn follow_any(&self, file: &File) -> Result<(Lead, Part)> {
        let mut aligned = self.aligned()?;
        let reference = &raw mut aligned;
        // SAFETY: it is a live reference, and a name is given the room that it has asked for.
        unsafe {
            // One to another file knows that file's name, and would have the library open it.
            ensure!(file_name(reference)? == file.name()?, "it leads to another file");
            let object = Id::own(checked(|| H5Ropen_object(reference, H5P_DEFAULT, H5P_DEFAULT)))?;
            let part = match locked(|| H5Rget_type(reference)) {
                H5R_DATASET_REGION1 | H5R_DATASET_REGION2 => {
                    let space = checked(|| H5Ropen_region(reference, H5P_DEFAULT, H5P_DEFAULT));
                    Part::Region(SpaceId::adopt(Id::own(space)?)?)
                }
                H5R_ATTR => Part::Attribute(super::asked_text(|name, room| {
                    H5Rget_attr_name(reference, name, room)
                })?),
                _ => Part::Whole,
            };
            Ok((Lead::To(Object(object).identity()?.address), part))
        }
    }

    fn aligned(&self) -> Result<H5R_ref_t> {
        ensure!(self.bytes.len() == size_of::<H5R_ref_t>(), "a reference has an unknown size");
        // SAFETY: it is as long as the structure, which is plain bytes.
        Ok(unsafe { self.bytes.as_ptr().cast::<H5R_ref_t>().read_unaligned() })
    }

    fn point_at(&mut self, file: &File, address: u64, part: &Part) -> Result<()> {
        if self.kind == ReferenceKind::Object {
            self.bytes.copy_from_slice(&address.to_le_bytes());
            return Ok(());
        }
        let object = Object::at_address(file, address)?;
        let (at, itself) = (object.0.0, c".".as_ptr());
        if let (ReferenceKind::Region, Part::Region(space)) = (self.kind, part) {
            let bytes = self.bytes.as_mut_ptr().cast();
            // SAFETY: there is room for a region reference, and the name ends in NUL.
            let create =
                || unsafe { H5Rcreate(bytes, at, itself, H5R_DATASET_REGION1, space.id.0) };
            return checked(create).map(drop);
        }
        let (mut old, mut new) = (self.aligned()?, H5R_ref_t::default());
        // SAFETY: the names end in NUL. The new reference takes the place of the old, which is
        // destroyed here, and is reclaimed with the elements.
        unsafe {
            checked(|| match part {
                Part::Whole => H5Rcreate_object(at, itself, H5P_DEFAULT, &mut new),
                Part::Region(space) => {
                    H5Rcreate_region(at, itself, space.id.0, H5P_DEFAULT, &mut new)
                }
                Part::Attribute(name) => {
                    H5Rcreate_attr(at, itself, name.as_ptr(), H5P_DEFAULT, &mut new)
                }
            })?;
            self.bytes.as_mut_ptr().cast::<H5R_ref_t>().write_unaligned(new);
            checked(|| H5Rdestroy(&mut old)).map(drop)
        }
    }

    /// Its old address might be that of some other object in the new file.
    fn point_nowhere(&mut self) -> Result<()> {
        ensure!(self.kind != ReferenceKind::Any, "a reference leads out of the file");
        self.bytes.fill(0);
        self.bytes[0] = NOWHERE;
        Ok(())
    }
}

/// # Safety
/// `reference` is live.
unsafe fn file_name(reference: *mut H5R_ref_t) -> Result<CString> {
    // SAFETY: by this function's contract, and the name is given the room that it has asked for.
    super::asked_text(|name, room| unsafe { H5Rget_file_name(reference, name, room) })
}

impl File {
    fn name(&self) -> Result<CString> {
        // SAFETY: the name is given the room that it has asked for.
        super::asked_text(|name, room| unsafe { hdf5_sys::h5f::H5Fget_name(self.id.0, name, room) })
    }
}

impl SpaceId {
    /// As bytes. The extent is left out: its encoding goes by its dataset's format, and a virtual
    /// dataset takes it from whatever sources it finds.
    pub(super) fn selection_alone(&self) -> Result<Vec<u8>> {
        let mut length = 0;
        // SAFETY: a null buffer asks for the length alone.
        checked(|| unsafe { H5Sencode2(self.id.0, null_mut(), &mut length, H5P_DEFAULT) })?;
        let mut bytes = vec![0_u8; length];
        // SAFETY: the buffer is as long as we say.
        checked(|| unsafe {
            H5Sencode2(self.id.0, bytes.as_mut_ptr().cast(), &mut length, H5P_DEFAULT)
        })?;
        // Three bytes of preamble, and the length of the extent, come first.
        let extent_bytes = little_endian(&bytes[3..7]) as usize;
        Ok(bytes.split_off(7 + extent_bytes))
    }
}
