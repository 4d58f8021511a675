//! Whether some values would fit a narrower type, every one unchanged.

use crate::datatype::little_endian;
use crate::{Number, NumberKind};

/// What has been seen of some numbers.
#[derive(Clone, Copy, Debug)]
pub struct ValueRange {
    /// The least and the greatest, as long as all are whole.
    whole: Option<(i128, i128)>,
    fits_float32: bool,
}

impl Default for ValueRange {
    fn default() -> Self {
        Self { whole: Some((i128::MAX, i128::MIN)), fits_float32: true }
    }
}

impl ValueRange {
    pub fn of(number: Number, elements: &[u8]) -> Self {
        let each = elements.chunks_exact(number.bytes).map(|it| Self::of_one(number, it));
        each.fold(Self::default(), Self::with)
    }

    fn of_one(number: Number, element: &[u8]) -> Self {
        let (bits, unused) = (little_endian(element) as u64, 64 - 8 * number.bytes);
        let bits = if number.big_endian { bits.swap_bytes() >> unused } else { bits };
        let whole = |value| Self { whole: Some((value, value)), fits_float32: false };
        let value = match (number.kind, number.bytes) {
            (NumberKind::Unsigned, _) => return whole(bits.into()),
            (NumberKind::Signed, _) => return whole((((bits << unused) as i64) >> unused).into()),
            (NumberKind::Float, 2) => half::f16::from_bits(bits as u16).to_f64(),
            (NumberKind::Float, 4) => f32::from_bits(bits as u32).into(),
            (NumberKind::Float, _) => f64::from_bits(bits),
        };
        // By their bits, so that minus zero is no whole number.
        let survives = |back: f64| back.to_bits() == value.to_bits();
        let integer = value as i64;
        Self {
            whole: survives(integer as f64).then_some((integer.into(), integer.into())),
            fits_float32: survives((value as f32).into()),
        }
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            whole: self.whole.zip(other.whole).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))),
            fits_float32: self.fits_float32 && other.fits_float32,
        }
    }

    /// NumPy's name for the narrowest type that holds them all, and its bytes, if it beats `number`.
    pub fn narrower_than(self, number: Number) -> Option<(String, usize)> {
        let integer = |bytes: usize| {
            let ((least, most), span) = (self.whole?, 1_i128 << (8 * bytes));
            let sign = match least {
                0.. if most < span => "u",
                _ if least >= -span / 2 && most < span / 2 => "",
                _ => return None,
            };
            Some((format!("{sign}int{}", 8 * bytes), bytes))
        };
        let float = || self.fits_float32.then(|| ("float32".into(), 4));
        let narrowest = integer(1).or_else(|| integer(2)).or_else(float).or_else(|| integer(4));
        narrowest.filter(|(_, bytes)| *bytes < number.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn narrower(kind: &str, values: &[f64]) -> Option<String> {
        let (number, mut bytes) = (kind.parse::<Number>().unwrap(), Vec::new());
        values.iter().for_each(|value| number.encode(*value as i128, *value, &mut bytes));
        ValueRange::of(number, &bytes).narrower_than(number).map(|found| found.0)
    }

    #[test]
    fn a_type_is_named_only_if_it_keeps_every_value() {
        assert_eq!(narrower("<f8", &[0.0, 255.0]).unwrap(), "uint8");
        assert_eq!(narrower(">i8", &[-1.0, 128.0]).unwrap(), "int16");
        assert_eq!(narrower(">f8", &[0.5, -0.0, f64::INFINITY]).unwrap(), "float32");
        assert_eq!(narrower("<f8", &[0.1]), None);
        assert_eq!(narrower("<f4", &[1.0, f64::NAN]), None);
        assert_eq!(narrower("<u2", &[256.0]), None);
    }
}
