//! Number types, as NumPy names them.

use std::str::FromStr;

use anyhow::{Result, bail};
use h5gauge_model::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    Signed,
    Unsigned,
    Float,
}

/// A number type in NumPy's notation, such as `<u4` or `>f8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub kind: NumberKind,
    pub bytes: usize,
    pub big_endian: bool,
}

impl FromStr for Number {
    type Err = anyhow::Error;

    /// Also reads `float32`, `uint8` and the like. Little-endian unless it says otherwise.
    fn from_str(name: &str) -> Result<Self> {
        use NumberKind::{Float, Signed, Unsigned};
        let bare = name.trim().trim_start_matches(['<', '>', '|']);
        let (word, digits) = bare.split_at(bare.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        let (kind, unit) = match word {
            "i" => (Signed, 1),
            "u" => (Unsigned, 1),
            "f" => (Float, 1),
            "int" => (Signed, 8),
            "uint" => (Unsigned, 8),
            "float" => (Float, 8),
            _ => (Float, 0),
        };
        let sizes = if kind == Float { &[2, 4, 8][..] } else { &[1, 2, 4, 8] };
        match sizes.iter().find(|bytes| unit > 0 && digits == (*bytes * unit).to_string()) {
            Some(bytes) => {
                Ok(Self { kind, bytes: *bytes, big_endian: name.trim().starts_with('>') })
            }
            None => bail!(
                "`{}` is not a number type: write it as NumPy does, as in <u4, >i2 or float32",
                text::printable(name)
            ),
        }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let order = match (self.bytes, self.big_endian) {
            (1, _) => '|',
            (_, true) => '>',
            (_, false) => '<',
        };
        write!(out, "{order}{}{}", ['i', 'u', 'f'][self.kind as usize], self.bytes)
    }
}

impl Number {
    /// Appends a value. Integers that are too large wrap around.
    pub fn encode(&self, integer: i128, float: f64, out: &mut Vec<u8>) {
        let bits = match (self.kind, self.bytes) {
            (NumberKind::Float, 2) => half::f16::from_f64(float).to_bits().into(),
            (NumberKind::Float, 4) => (float as f32).to_bits().into(),
            (NumberKind::Float, _) => float.to_bits(),
            _ => integer as u64,
        };
        if self.big_endian {
            out.extend(&bits.to_be_bytes()[8 - self.bytes..]);
        } else {
            out.extend(&bits.to_le_bytes()[..self.bytes]);
        }
    }
}
