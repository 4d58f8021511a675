//! The element of an array that exists only as a description, where its size is all that matters.

use std::str::FromStr;

use anyhow::{Result, bail};
use h5gauge_model::text;

use crate::Number;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    /// In NumPy's short notation.
    pub name: String,
    pub bytes: u64,
}

/// NumPy's other names and type characters, with the sizes that they have on 64-bit Linux.
const ALIASES: [(&[&str], &str); 16] = [
    (&["byte", "b"], "i1"),
    (&["ubyte", "B"], "u1"),
    (&["short", "h"], "i2"),
    (&["ushort", "H"], "u2"),
    (&["intc", "i"], "i4"),
    (&["uintc", "I"], "u4"),
    (&["int", "int_", "intp", "long", "longlong", "l", "q"], "i8"),
    (&["uint", "uintp", "ulong", "ulonglong", "L", "Q"], "u8"),
    (&["half", "e"], "f2"),
    (&["single", "f"], "f4"),
    (&["float", "float_", "double", "d"], "f8"),
    (&["longdouble", "float128", "g"], "f16"),
    (&["bool", "bool_", "?"], "b1"),
    (&["complex64", "csingle", "F"], "c8"),
    (&["complex", "complex_", "complex128", "cdouble", "D"], "c16"),
    (&["complex256", "clongdouble", "G"], "c32"),
];

impl FromStr for Element {
    type Err = anyhow::Error;

    /// Reads a type as NumPy takes it or prints it: `float`, `np.uint8`, `dtype('<c8')`, `S12`.
    fn from_str(typed: &str) -> Result<Self> {
        let name = typed.trim().trim_start_matches("numpy.").trim_start_matches("np.");
        let name = name.trim_start_matches("dtype(").trim_matches(['\'', '"', ')']);
        let (order, bare) = (
            if name.starts_with('>') { ">" } else { "<" },
            name.trim_start_matches(['<', '>', '|', '=']),
        );
        let code = ALIASES.iter().find(|(names, _)| names.contains(&bare)).map_or(bare, |it| it.1);
        if let Ok(number) = format!("{order}{code}").parse::<Number>() {
            return Ok(Self { name: number.to_string(), bytes: number.bytes as u64 });
        }
        let digits = code.get(1..).and_then(|digits| digits.parse::<u32>().ok());
        let (order, bytes) = match (code.chars().next(), digits) {
            (Some('b'), Some(1)) => ("|", 1),
            (Some('S' | 'V'), Some(bytes @ 1..)) => ("|", bytes),
            (Some('c'), Some(bytes @ (8 | 16 | 32))) | (Some('f'), Some(bytes @ 16)) => {
                (order, bytes)
            }
            _ if ["datetime64", "timedelta64", "M8", "m8"]
                .iter()
                .any(|it| code.starts_with(it)) =>
            {
                return "i8".parse();
            }
            _ => bail!(
                "`{}` is not a type of fixed size: write it as NumPy does, as in float32, '>i2', bool or complex64. For a record of N bytes, write VN",
                text::printable(typed)
            ),
        };
        Ok(Self { name: format!("{order}{code}"), bytes: bytes.into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each pair is `np.dtype(name).str` and its `itemsize`.
    #[test]
    fn numpys_names_have_numpys_sizes() {
        for (typed, name, bytes) in [
            ("float", "<f8", 8),
            ("int", "<i8", 8),
            ("bool", "|b1", 1),
            ("complex64", "<c8", 8),
            ("complex", "<c16", 16),
            (">f", ">f4", 4),
            ("np.uint8", "|u1", 1),
            ("dtype('>i2')", ">i2", 2),
            ("=f4", "<f4", 4),
            ("S12", "|S12", 12),
            ("longdouble", "<f16", 16),
        ] {
            assert_eq!(typed.parse::<Element>().unwrap(), Element { name: name.into(), bytes });
        }
        for typed in ["", "object", "S0", "f3", "é"] {
            assert!(typed.parse::<Element>().is_err(), "{typed}");
        }
    }
}
