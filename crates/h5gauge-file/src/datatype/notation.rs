//! A datatype in h5dump's notation.

use h5gauge_model::text;

use super::{Class, Type};

impl Type {
    /// As h5dump writes it, on one line.
    pub fn notation(&self) -> String {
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
}
