//! Datatypes: made for fixtures, and described as a [`Type`].

use std::ffi::{c_char, c_uint};

use anyhow::{Result, bail, ensure};
use h5gauge_file::datatype::{Class, FloatFields, Member, Padding, ReferenceKind};
use h5gauge_file::{Number, NumberKind, Type};
use h5gauge_model::limits::RANK;
use hdf5::globals as builtin;
use hdf5_sys::h5::H5free_memory;
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::h5t::*;

use super::file::timeless;
use super::{File, Id, Object, ask, c_name, checked, locked, plain, text};

/// No program is known to nest types deeper.
const DEEPEST: usize = 32;

unsafe extern "C" {
    // The sys crate declares enums for these, and a damaged file can give values outside them.
    #[link_name = "H5Tget_strpad"]
    fn string_padding(id: hid_t) -> i32;
    #[link_name = "H5Tget_cset"]
    fn character_set(id: hid_t) -> i32;
    fn H5Tcomplex_create(base: hid_t) -> hid_t;
}

pub(crate) struct Datatype(pub(super) Id);

fn copy(of: impl FnOnce() -> hid_t) -> Result<Datatype> {
    Id::own(plain!(H5Tcopy(of()))).map(Datatype)
}

impl Datatype {
    /// The version of the message that the type is stored as.
    pub(super) fn version(&self) -> Result<u8> {
        let mut bytes = 0;
        // SAFETY: a null buffer asks for the length alone.
        checked(|| unsafe { H5Tencode(self.0.0, std::ptr::null_mut(), &mut bytes) })?;
        let mut encoded = vec![0_u8; bytes];
        // SAFETY: the buffer is as long as we say.
        checked(|| unsafe { H5Tencode(self.0.0, encoded.as_mut_ptr().cast(), &mut bytes) })?;
        // Two bytes of the encoding's own come before the message.
        Ok(encoded.get(2).map_or(0, |class_and_version| class_and_version >> 4))
    }

    pub(crate) fn number(number: Number) -> Result<Self> {
        let made = copy(|| match (number.kind, number.bytes) {
            (NumberKind::Float, 8) => *builtin::H5T_IEEE_F64LE,
            (NumberKind::Float, _) => *builtin::H5T_IEEE_F32LE,
            (_, 1) => *builtin::H5T_STD_I8LE,
            (_, 2) => *builtin::H5T_STD_I16LE,
            (_, 4) => *builtin::H5T_STD_I32LE,
            _ => *builtin::H5T_STD_I64LE,
        })?;
        if number.kind == NumberKind::Unsigned {
            plain!(H5Tset_sign(made.0.0, H5T_sign_t::H5T_SGN_NONE))?;
        }
        if number.kind == NumberKind::Float && number.bytes == 2 {
            plain!(H5Tset_fields(made.0.0, 15_usize, 10_usize, 5_usize, 0_usize, 10_usize))?;
            plain!(H5Tset_size(made.0.0, 2_usize))?;
            plain!(H5Tset_ebias(made.0.0, 15_usize))?;
        }
        if number.big_endian {
            plain!(H5Tset_order(made.0.0, H5T_order_t::H5T_ORDER_BE))?;
        }
        Ok(made)
    }

    /// x86's 80-bit float in 16 bytes. It is spelled out so that every machine writes the same file.
    pub(crate) fn long_double() -> Result<Self> {
        let made = copy(|| *builtin::H5T_IEEE_F64LE)?;
        plain!(H5Tset_size(made.0.0, 16_usize))?;
        plain!(H5Tset_precision(made.0.0, 80_usize))?;
        plain!(H5Tset_fields(made.0.0, 79_usize, 64_usize, 15_usize, 0_usize, 64_usize))?;
        plain!(H5Tset_ebias(made.0.0, 16383_usize))?;
        plain!(H5Tset_norm(made.0.0, H5T_norm_t::H5T_NORM_NONE))?;
        Ok(made)
    }

    /// `bytes` is `None` for a variable length.
    pub(crate) fn string(bytes: Option<usize>, padding: Padding, utf8: bool) -> Result<Self> {
        let made = copy(|| *builtin::H5T_C_S1)?;
        let paddings =
            [H5T_str_t::H5T_STR_NULLTERM, H5T_str_t::H5T_STR_NULLPAD, H5T_str_t::H5T_STR_SPACEPAD];
        plain!(H5Tset_size(made.0.0, bytes.unwrap_or(H5T_VARIABLE)))?;
        plain!(H5Tset_strpad(made.0.0, paddings[padding as usize]))?;
        plain!(H5Tset_cset(
            made.0.0,
            if utf8 { H5T_cset_t::H5T_CSET_UTF8 } else { H5T_cset_t::H5T_CSET_ASCII }
        ))?;
        Ok(made)
    }

    pub(crate) fn bitfield() -> Result<Self> {
        copy(|| *builtin::H5T_STD_B8LE)
    }

    pub(crate) fn object_reference() -> Result<Self> {
        copy(|| *builtin::H5T_STD_REF_OBJ)
    }

    pub(crate) fn opaque(bytes: usize) -> Result<Self> {
        Id::own(plain!(H5Tcreate(H5T_class_t::H5T_OPAQUE, bytes))).map(Self)
    }

    /// One byte, with the members numbered from 0.
    pub(crate) fn enumeration(members: &[String]) -> Result<Self> {
        let made = Id::own(plain!(H5Tenum_create(*builtin::H5T_STD_I8LE)))?;
        for (value, name) in (0_u8..).zip(members) {
            let name = c_name(name.as_bytes())?;
            // SAFETY: the name ends in NUL, and the value is as large as the base type.
            checked(|| unsafe {
                H5Tenum_insert(made.0, name.as_ptr(), (&raw const value).cast())
            })?;
        }
        Ok(Self(made))
    }

    pub(crate) fn complex_of(&self) -> Result<Self> {
        Id::own(plain!(H5Tcomplex_create(self.0.0))).map(Self)
    }

    pub(crate) fn sequence_of(&self) -> Result<Self> {
        Id::own(plain!(H5Tvlen_create(self.0.0))).map(Self)
    }

    pub(crate) fn array_of(&self, length: u64) -> Result<Self> {
        // SAFETY: one length for a rank of one.
        Id::own(checked(|| unsafe { H5Tarray_create2(self.0.0, 1, &length) })).map(Self)
    }

    pub(crate) fn compound_of(&self, members: &[String]) -> Result<Self> {
        let made =
            Id::own(plain!(H5Tcreate(H5T_class_t::H5T_COMPOUND, self.bytes() * members.len())))?;
        for (nth, name) in members.iter().enumerate() {
            let name = c_name(name.as_bytes())?;
            // SAFETY: the name ends in NUL.
            checked(|| unsafe { H5Tinsert(made.0, name.as_ptr(), nth * self.bytes(), self.0.0) })?;
        }
        Ok(Self(made))
    }

    pub(crate) fn duplicate(&self) -> Result<Self> {
        copy(|| self.0.0)
    }

    pub(crate) fn commit(&self, file: &File, path: &str) -> Result<()> {
        let (path, creation) =
            (c_name(path.as_bytes())?, timeless(|| *builtin::H5P_DATATYPE_CREATE)?);
        // SAFETY: the path ends in NUL.
        checked(|| unsafe {
            H5Tcommit2(file.id.0, path.as_ptr(), self.0.0, H5P_DEFAULT, creation.0, H5P_DEFAULT)
        })
        .map(drop)
    }

    pub(crate) fn committed(object: &Object) -> Result<Self> {
        copy(|| object.0.0)
    }

    /// In memory.
    pub(crate) fn bytes(&self) -> usize {
        ask!(H5Tget_size(self.0.0))
    }

    pub(crate) fn describe(&self) -> Result<Type> {
        locked(|| self.describe_at(0))
    }

    fn describe_at(&self, depth: usize) -> Result<Type> {
        use H5T_class_t::*;
        ensure!(depth < DEEPEST, "a datatype is nested more than {DEEPEST} deep");
        let (id, bytes) = (self.0.0, self.bytes());
        let inner = |id: Result<hid_t>| Self(Id::own(id)?).describe_at(depth + 1);
        let base = || inner(plain!(H5Tget_super(id))).map(Box::new);
        let big_endian = || ask!(H5Tget_order(id)) == H5T_order_t::H5T_ORDER_BE;
        let bits = || anyhow::Ok((plain!(H5Tget_offset(id))? as usize, ask!(H5Tget_precision(id))));
        let members = || plain!(H5Tget_nmembers(id)).map(|count| 0..count as c_uint);
        let class = match ask!(H5Tget_class(id)) {
            H5T_INTEGER => Class::Integer {
                signed: ask!(H5Tget_sign(id)) == H5T_sign_t::H5T_SGN_2,
                big_endian: big_endian(),
                bits: bits()?,
            },
            H5T_FLOAT => Class::Float { big_endian: big_endian(), fields: self.float_fields()? },
            H5T_TIME => Class::Time,
            H5T_STRING => Class::String {
                variable: plain!(H5Tis_variable_str(id))? > 0,
                padding: [Padding::NullTerminated, Padding::Nulls, Padding::Spaces]
                    .get(ask!(string_padding(id)) as usize)
                    .copied()
                    .unwrap_or(Padding::Nulls),
                utf8: ask!(character_set(id)) == 1,
            },
            H5T_BITFIELD => Class::Bitfield { big_endian: big_endian() },
            H5T_OPAQUE => Class::Opaque { tag: owned_text(ask!(H5Tget_tag(id))) },
            H5T_COMPOUND => {
                let member = |nth| {
                    Ok(Member {
                        name: owned_text(ask!(H5Tget_member_name(id, nth))),
                        offset: ask!(H5Tget_member_offset(id, nth)),
                        kind: inner(plain!(H5Tget_member_type(id, nth)))?,
                    })
                };
                Class::Compound(members()?.map(member).collect::<Result<_>>()?)
            }
            H5T_REFERENCE if ask!(H5Tequal(id, *builtin::H5T_STD_REF_OBJ)) > 0 => {
                Class::Reference(ReferenceKind::Object)
            }
            H5T_REFERENCE if ask!(H5Tequal(id, *builtin::H5T_STD_REF_DSETREG)) > 0 => {
                Class::Reference(ReferenceKind::Region)
            }
            H5T_REFERENCE => Class::Reference(ReferenceKind::Any),
            H5T_ENUM => {
                let base = base()?;
                ensure!(
                    bytes <= 16 && base.bytes == bytes,
                    "an enum's values are {bytes} bytes long"
                );
                let member = |nth| {
                    let mut value = vec![0_u8; bytes];
                    // SAFETY: the buffer is as large as the type.
                    checked(|| unsafe { H5Tget_member_value(id, nth, value.as_mut_ptr().cast()) })?;
                    Ok((owned_text(ask!(H5Tget_member_name(id, nth))), value))
                };
                Class::Enum { base, members: members()?.map(member).collect::<Result<_>>()? }
            }
            H5T_VLEN => Class::Sequence(base()?),
            H5T_ARRAY => {
                let mut dims = [0; RANK];
                // SAFETY: the array has room for the highest rank.
                let rank = checked(|| unsafe { H5Tget_array_dims2(id, dims.as_mut_ptr()) })?;
                Class::Array { dims: dims[..rank as usize].to_vec(), base: base()? }
            }
            H5T_COMPLEX => Class::Complex(base()?),
            H5T_NO_CLASS | H5T_NCLASSES => bail!("a datatype has no class"),
        };
        Ok(Type { bytes, class })
    }

    fn float_fields(&self) -> Result<FloatFields> {
        let [mut sign, mut exponent_at, mut exponent_bits, mut mantissa_at, mut mantissa_bits] =
            [0; 5];
        // SAFETY: five valid integers to write to.
        checked(|| unsafe {
            H5Tget_fields(
                self.0.0,
                &mut sign,
                &mut exponent_at,
                &mut exponent_bits,
                &mut mantissa_at,
                &mut mantissa_bits,
            )
        })?;
        Ok(FloatFields {
            sign,
            exponent: (exponent_at, exponent_bits),
            mantissa: (mantissa_at, mantissa_bits),
            bias: ask!(H5Tget_ebias(self.0.0)),
            implied_one: ask!(H5Tget_norm(self.0.0)) == H5T_norm_t::H5T_NORM_IMPLIED,
        })
    }
}

/// Copies and frees a string that the library has just allocated for us.
fn owned_text(pointer: *mut c_char) -> String {
    // SAFETY: such a string is null or ends in NUL, and is ours to free.
    locked(|| unsafe {
        let copy = text(pointer);
        H5free_memory(pointer.cast());
        copy
    })
}
