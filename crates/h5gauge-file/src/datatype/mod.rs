//! A datatype as plain data.

mod decode;
mod kind;
mod notation;

pub use decode::{little_endian, reference_to};
pub use kind::TypeKind;
pub(crate) use kind::is_foreign_tag;

use crate::{Number, NumberKind};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// In memory.
    pub bytes: usize,
    pub class: Class,
}

/// Where a field starts, and how many bits it has.
type Bits = (usize, usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Class {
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
pub struct FloatFields {
    pub sign: usize,
    pub exponent: Bits,
    pub mantissa: Bits,
    pub bias: usize,
    pub implied_one: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Padding {
    NullTerminated,
    Nulls,
    Spaces,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReferenceKind {
    Object,
    Region,
    /// The kind that HDF5 1.12 added.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub name: String,
    pub offset: usize,
    pub kind: Type,
}

impl Member {
    pub fn within<'a>(&self, record: &'a [u8]) -> &'a [u8] {
        record.get(self.offset..self.offset.saturating_add(self.kind.bytes)).unwrap_or_default()
    }
}

impl Type {
    pub fn class_name(&self) -> &'static str {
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

    /// Whether `test` holds for this type, or for one that it is made of.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match &self.class {
                Class::Compound(members) => members.iter().any(|member| member.kind.any(test)),
                Class::Enum { base, .. }
                | Class::Sequence(base)
                | Class::Array { base, .. }
                | Class::Complex(base) => base.any(test),
                _ => false,
            }
    }

    pub fn holds_references(&self) -> bool {
        self.any(&|part| matches!(part.class, Class::Reference(_)))
    }

    pub fn uses_heap(&self) -> bool {
        self.any(&|part| {
            matches!(
                part.class,
                Class::String { variable: true, .. }
                    | Class::Sequence(_)
                    | Class::Reference(ReferenceKind::Region | ReferenceKind::Any)
            )
        })
    }

    /// A variable-length value is stored as a length, a heap address and an index.
    pub fn bytes_in_file(&self, address_bytes: usize) -> u64 {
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
    pub fn number(&self) -> Option<Number> {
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

    pub fn short_name(&self) -> String {
        match (self.number(), &self.class) {
            (Some(number), _) => number.to_string(),
            (_, Class::String { variable: true, .. }) => "str".into(),
            (_, Class::String { .. }) => format!("S{}", self.bytes),
            _ => self.class_name().into(),
        }
    }
}
