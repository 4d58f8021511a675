//! The meaning of an element's bytes.

use super::{Bits, Class, FloatFields, Padding, ReferenceKind, Type};
use crate::Datum;

pub fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().take(16).rev().fold(0, |number, byte| number << 8 | u128::from(*byte))
}

/// How a reference to the object at `address` reads.
pub fn reference_to(address: u128) -> String {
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
    /// The value of an element that has no parts. For a variable-length string, `bytes` is its text.
    pub fn decode_leaf(&self, bytes: &[u8]) -> Datum {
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
