//! A datatype as plain data: its sizes, its names, and the meaning of its bytes.

use h5gauge_model::text;
use h5gauge_study::attrs::{Datum, TypeKind};
use h5gauge_study::fixture::{Number, NumberKind};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Type {
    /// In memory.
    pub(crate) bytes: usize,
    pub(crate) class: Class,
}

/// Where a field starts, and how many bits it has.
type Bits = (usize, usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Integer { signed: bool, big_endian: bool, bits: Bits },
    Float { big_endian: bool, fields: FloatFields },
    Time,
    String { variable: bool, padding: Padding, utf8: bool },
    Bitfield { big_endian: bool },
    Opaque { tag: String },
    Compound(Vec<Member>),
    Reference(ReferenceKind),
    Enum { base: Box<Type>, members: Vec<(String, Vec<u8>)> },
    Sequence(Box<Type>),
    Array { dims: Vec<u64>, base: Box<Type> },
    Complex(Box<Type>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FloatFields {
    pub(crate) sign: usize,
    pub(crate) exponent: Bits,
    pub(crate) mantissa: Bits,
    pub(crate) bias: usize,
    pub(crate) implied_one: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Padding {
    NullTerminated,
    Nulls,
    Spaces,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ReferenceKind {
    Object,
    Region,
    /// The kind that HDF5 1.12 added.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) offset: usize,
    pub(crate) kind: Type,
}

impl Member {
    pub(crate) fn within<'a>(&self, record: &'a [u8]) -> &'a [u8] {
        record.get(self.offset..self.offset.saturating_add(self.kind.bytes)).unwrap_or_default()
    }
}

pub(crate) fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().take(16).rev().fold(0, |number, byte| number << 8 | u128::from(*byte))
}

/// How a reference to the object at `address` reads.
pub(crate) fn reference_to(address: u128) -> String {
    format!("object at {address}")
}

fn field(bytes: &[u8], big_endian: bool, (at, bits): Bits) -> u128 {
    let whole = if big_endian {
        bytes.iter().fold(0, |number, byte| number << 8 | u128::from(*byte))
    } else {
        little_endian(bytes)
    };
    whole.unbounded_shr(at as u32) & 1_u128.unbounded_shl(bits as u32).wrapping_sub(1)
}

impl Type {
    pub(crate) fn class_name(&self) -> &'static str {
        match self.class {
            Class::Integer { .. } => "integer",
            Class::Float { .. } => "float",
            Class::Time => "time",
            Class::String { .. } => "string",
            Class::Bitfield { .. } => "bitfield",
            Class::Opaque { .. } => "opaque",
            Class::Compound(_) => "compound",
            Class::Reference(_) => "reference",
            Class::Enum { .. } => "enum",
            Class::Sequence(_) => "vlen",
            Class::Array { .. } => "array",
            Class::Complex(_) => "complex",
        }
    }

    pub(crate) fn uses_heap(&self) -> bool {
        match &self.class {
            Class::String { variable, .. } => *variable,
            Class::Sequence(_) | Class::Reference(ReferenceKind::Region | ReferenceKind::Any) => {
                true
            }
            Class::Compound(members) => members.iter().any(|member| member.kind.uses_heap()),
            Class::Array { base, .. } => base.uses_heap(),
            _ => false,
        }
    }

    /// A variable-length value is stored as a length, a heap address and an index.
    pub(crate) fn bytes_in_file(&self, address_bytes: usize) -> u64 {
        match &self.class {
            Class::String { variable: true, .. } | Class::Sequence(_) => {
                4 + address_bytes as u64 + 4
            }
            Class::Array { dims, base } => {
                dims.iter().fold(base.bytes_in_file(address_bytes), |bytes, length| {
                    bytes.saturating_mul(*length)
                })
            }
            Class::Compound(members) => members.iter().fold(self.bytes as u64, |bytes, member| {
                bytes
                    .saturating_add(member.kind.bytes_in_file(address_bytes))
                    .saturating_sub(member.kind.bytes as u64)
            }),
            _ => self.bytes as u64,
        }
    }

    /// The type as NumPy knows it, if it is a whole-byte integer or an IEEE float.
    pub(crate) fn number(&self) -> Option<Number> {
        let (kind, big_endian) = match (&self.class, self.bytes) {
            (Class::Integer { signed, big_endian, bits }, 1 | 2 | 4 | 8)
                if *bits == (0, 8 * self.bytes) =>
            {
                (if *signed { NumberKind::Signed } else { NumberKind::Unsigned }, big_endian)
            }
            (Class::Float { big_endian, fields }, bytes)
                if [(2, 10), (4, 23), (8, 52)].contains(&(bytes, fields.mantissa.1)) =>
            {
                (NumberKind::Float, big_endian)
            }
            _ => return None,
        };
        Some(Number { kind, bytes: self.bytes, big_endian: *big_endian })
    }

    pub(crate) fn short_name(&self) -> String {
        match (self.number(), &self.class) {
            (Some(number), _) => number.to_string(),
            (_, Class::String { variable: true, .. }) => "str".into(),
            (_, Class::String { .. }) => format!("S{}", self.bytes),
            _ => self.class_name().into(),
        }
    }

    pub(crate) fn kind(&self) -> TypeKind {
        let is_plain = |kind: &Self| matches!(kind.kind(), TypeKind::Integer | TypeKind::Float);
        match (&self.class, self.number()) {
            (Class::Integer { .. }, Some(_)) => TypeKind::Integer,
            (Class::Float { .. }, Some(Number { bytes: 2, .. })) => TypeKind::Float16,
            (Class::Float { .. }, Some(_)) => TypeKind::Float,
            (Class::Float { fields, .. }, None) if fields.mantissa.1 == 64 => TypeKind::LongDouble,
            (Class::Complex(_), _) => TypeKind::Complex,
            (Class::String { variable: true, .. }, _) => TypeKind::VariableString,
            (Class::String { padding: Padding::Spaces, .. }, _) => TypeKind::SpacePaddedString,
            (Class::String { .. }, _) => TypeKind::FixedString,
            (Class::Bitfield { .. }, _) => TypeKind::Bitfield,
            (Class::Opaque { .. }, _) => TypeKind::Opaque,
            (Class::Reference(ReferenceKind::Object | ReferenceKind::Region), _) => {
                TypeKind::Reference
            }
            (Class::Enum { .. }, _) => TypeKind::Enum,
            (Class::Compound(members), _)
                if members.iter().all(|member| is_plain(&member.kind)) =>
            {
                TypeKind::Compound
            }
            (Class::Compound(_), _) => TypeKind::MixedCompound,
            (Class::Array { .. }, _) => TypeKind::Array,
            (Class::Sequence(_), _) => TypeKind::Vlen,
            _ => TypeKind::Other,
        }
    }

    /// As h5dump writes it, on one line.
    pub(crate) fn notation(&self) -> String {
        let bits = 8 * self.bytes;
        let suffix = |big_endian: bool| if big_endian { "BE" } else { "LE" };
        let order = |big_endian: bool| if big_endian { "big-endian" } else { "little-endian" };
        if let Some(number) = self.number() {
            return format!(
                "H5T_{}{bits}{}",
                ["STD_I", "STD_U", "IEEE_F"][number.kind as usize],
                suffix(number.big_endian)
            );
        }
        match &self.class {
            Class::Integer { signed, big_endian, bits: (_, precision) } => {
                format!(
                    "{bits}-bit {}{} integer {precision}-bit precision",
                    order(*big_endian),
                    if *signed { "" } else { " unsigned" }
                )
            }
            Class::Float { big_endian, fields } => {
                format!(
                    "{bits}-bit {} floating-point {}-bit precision",
                    order(*big_endian),
                    1 + fields.exponent.1 + fields.mantissa.1
                )
            }
            Class::Time => "H5T_TIME".into(),
            Class::String { variable, padding, utf8 } => format!(
                "H5T_STRING {{ STRSIZE {}; STRPAD H5T_STR_{}; CSET H5T_CSET_{}; CTYPE H5T_C_S1; }}",
                if *variable { "H5T_VARIABLE".into() } else { self.bytes.to_string() },
                ["NULLTERM", "NULLPAD", "SPACEPAD"][*padding as usize],
                if *utf8 { "UTF8" } else { "ASCII" }
            ),
            Class::Bitfield { big_endian } => format!("H5T_STD_B{bits}{}", suffix(*big_endian)),
            Class::Opaque { tag } => format!("H5T_OPAQUE {{ OPAQUE_TAG \"{tag}\"; }}"),
            Class::Compound(members) => {
                let members = members
                    .iter()
                    .map(|member| format!("{} \"{}\";", member.kind.notation(), member.name));
                format!("H5T_COMPOUND {{ {} }}", text::joined(members, " "))
            }
            Class::Reference(kind) => format!(
                "H5T_REFERENCE {{ H5T_STD_REF{} }}",
                ["_OBJECT", "_DSETREG", ""][*kind as usize]
            ),
            Class::Enum { base, members } => {
                let members = members
                    .iter()
                    .map(|(name, value)| format!("\"{name}\" {};", base.decode_leaf(value)));
                format!("H5T_ENUM {{ {}; {} }}", base.notation(), text::joined(members, " "))
            }
            Class::Sequence(base) => format!("H5T_VLEN {{ {} }}", base.notation()),
            Class::Array { dims, base } => {
                format!("H5T_ARRAY {{ [{}] {} }}", text::joined(dims, "]["), base.notation())
            }
            Class::Complex(base) if base.number().is_some() => {
                base.notation().replace("H5T_", "H5T_COMPLEX_")
            }
            Class::Complex(base) => format!("H5T_COMPLEX {{ {} }}", base.notation()),
        }
    }

    /// The value of an element that has no parts. For a variable-length string, `bytes` is its text.
    pub(crate) fn decode_leaf(&self, bytes: &[u8]) -> Datum {
        match &self.class {
            Class::Integer { signed, big_endian, bits } if self.bytes <= 8 => {
                let unused = 128_u32.saturating_sub(bits.1 as u32);
                let raised = field(bytes, *big_endian, *bits).unbounded_shl(unused);
                Datum::Integer(if *signed {
                    (raised as i128).unbounded_shr(unused)
                } else {
                    raised.unbounded_shr(unused) as i128
                })
            }
            Class::Bitfield { big_endian } if self.bytes <= 8 => {
                Datum::Integer(field(bytes, *big_endian, (0, 64)) as i128)
            }
            Class::Float { big_endian, fields } if self.bytes <= 16 => {
                Datum::Float(fields.value(bytes, *big_endian))
            }
            Class::String { padding, variable, .. } => {
                let end = bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len());
                let text = String::from_utf8_lossy(&bytes[..end]);
                Datum::Text(
                    if *padding == Padding::Spaces && !variable {
                        text.trim_end_matches(' ')
                    } else {
                        &text
                    }
                    .into(),
                )
            }
            Class::Enum { base, members } => {
                let member = members.iter().find(|(_, value)| value == bytes);
                member
                    .map_or_else(|| base.decode_leaf(bytes), |(name, _)| Datum::Word(name.clone()))
            }
            Class::Reference(ReferenceKind::Object) => {
                Datum::Word(reference_to(little_endian(bytes)))
            }
            Class::Reference(_) => Datum::Word("reference".into()),
            _ => Datum::Word(format!("0x{}", hex::encode(&bytes[..bytes.len().min(256)]))),
        }
    }
}

impl FloatFields {
    /// The nearest f64. The linked library has no float16, so no conversion of its own would do.
    fn value(&self, bytes: &[u8], big_endian: bool) -> f64 {
        let (exponent, mantissa) =
            (field(bytes, big_endian, self.exponent), field(bytes, big_endian, self.mantissa));
        let fraction_bits = self.mantissa.1.min(127) as i32 - i32::from(!self.implied_one);
        let one = 1_u128.unbounded_shl(fraction_bits as u32);
        let magnitude = if exponent == 1_u128.unbounded_shl(self.exponent.1 as u32).wrapping_sub(1)
        {
            if mantissa & one.wrapping_sub(1) == 0 { f64::INFINITY } else { f64::NAN }
        } else {
            let significand =
                if self.implied_one && exponent > 0 { mantissa | one } else { mantissa };
            let power = (exponent.max(1) as i64).saturating_sub(self.bias as i64).clamp(-2000, 2000)
                as i32
                - fraction_bits;
            // In two halves, since 2^power alone may be out of range when the product is not.
            significand as f64 * 2_f64.powi(power / 2) * 2_f64.powi(power - power / 2)
        };
        if field(bytes, big_endian, (self.sign, 1)) == 1 { -magnitude } else { magnitude }
    }
}
