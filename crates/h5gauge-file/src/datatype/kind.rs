//! The kinds of type that readers treat alike.

use serde::Serialize;
use strum::IntoStaticStr;

use super::{Class, Member, Padding, ReferenceKind, Type};
use crate::Number;

/// Types that readers treat alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum TypeKind {
    Integer,
    Float,
    Float16,
    LongDouble,
    Complex,
    FixedString,
    SpacePaddedString,
    VariableString,
    Bitfield,
    Opaque,
    Reference,
    Enum,
    /// Of numbers.
    Compound,
    /// With members that are not numbers.
    MixedCompound,
    Array,
    Vlen,
    Other,
}

impl TypeKind {
    /// netCDF shows these only if it knows the type by a name.
    pub fn needs_a_name(self) -> bool {
        matches!(
            self,
            Self::Compound | Self::MixedCompound | Self::Enum | Self::Opaque | Self::Vlen
        )
    }
}

/// Whether an opaque type's tag is one that h5py did not write, and so cannot read.
pub(crate) fn is_foreign_tag(tag: &str) -> bool {
    !tag.is_empty() && !tag.starts_with("NUMPY:") && tag != "PYTHON:OBJECT"
}

impl Type {
    pub fn kind(&self) -> TypeKind {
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

    /// What users call the types that h5py stores as an enum and as a compound.
    pub(crate) fn nickname(&self) -> Option<&'static str> {
        match &self.class {
            Class::Enum { members, .. } if members.iter().map(|it| &it.0).eq(["FALSE", "TRUE"]) => {
                Some("boolean")
            }
            Class::Compound(members) if members.iter().map(|it| &it.name).eq(["r", "i"]) => {
                Some("complex")
            }
            Class::Complex(_) => Some("complex"),
            _ => None,
        }
    }

    /// The type without its byte order and padding. netCDF compares types as a C program holds them.
    pub fn as_native(&self) -> Self {
        let native = |base: &Self| Box::new(base.as_native());
        let class = match &self.class {
            Class::Integer { signed, bits: (_, precision), .. } => {
                let bits = precision.next_power_of_two().max(8);
                Class::Integer { signed: *signed, big_endian: false, bits: (0, bits) }
            }
            Class::Float { fields, .. } => Class::Float { big_endian: false, fields: *fields },
            Class::Bitfield { .. } => Class::Bitfield { big_endian: false },
            Class::Compound(members) => {
                let packed = |it: &Member| Member {
                    name: it.name.clone(),
                    offset: 0,
                    kind: it.kind.as_native(),
                };
                Class::Compound(members.iter().map(packed).collect())
            }
            Class::Enum { base, members } => {
                let by_value = |(name, bytes): &(String, Vec<u8>)| {
                    (name.clone(), base.decode_leaf(bytes).to_string().into_bytes())
                };
                let mut members: Vec<_> = members.iter().map(by_value).collect();
                members.sort();
                Class::Enum { base: native(base), members }
            }
            Class::Sequence(base) => Class::Sequence(native(base)),
            Class::Array { dims, base } => Class::Array { dims: dims.clone(), base: native(base) },
            _ => return self.clone(),
        };
        Self { bytes: 0, class }
    }
}
