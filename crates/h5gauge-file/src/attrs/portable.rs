//! An attribute's values, split into pieces that every reader shows.

use h5gauge_model::text;

use super::snippet::Withheld;
use crate::datatype::{Class, Member, ReferenceKind, reference_to};
use crate::{Attribute, Datum, Description, Type, TypeKind};

/// Stands in a piece's Python for what h5py read. No name can hold it.
pub(super) const VALUE: &str = "\0";

/// One attribute to write.
pub(super) struct Piece {
    /// What follows the old name. Empty for the piece that takes its place.
    pub(super) suffix: String,
    pub(super) python: String,
    pub(super) bytes: u64,
}

pub(super) fn pieces(file: &Description, attribute: &Attribute) -> Result<Vec<Piece>, Withheld> {
    let Some(dims) = &attribute.space.dims else {
        return Ok(vec![Piece { suffix: String::new(), python: "\"\"".into(), bytes: 0 }]);
    };
    let whole = Part { suffix: String::new(), python: VALUE.into(), dims: dims.clone() };
    let datatype = &attribute.datatype;
    attribute.value.as_ref().ok_or(Withheld::NoExactForm)?;
    match &datatype.class {
        Class::String { variable: true, .. } => {
            whole_texts(attribute).ok_or(Withheld::NoExactForm)?;
            Ok(whole.flat(16))
        }
        Class::Reference(ReferenceKind::Object) => whole.paths(file, attribute),
        Class::Sequence(base) => whole.rows(attribute, base),
        _ => whole.split(datatype),
    }
}

/// Some of the attribute's values, as h5py gives them.
struct Part {
    suffix: String,
    python: String,
    dims: Vec<u64>,
}

impl Part {
    fn split(self, datatype: &Type) -> Result<Vec<Piece>, Withheld> {
        let bytes = datatype.bytes as u64;
        match (&datatype.class, datatype.kind()) {
            (_, TypeKind::Integer | TypeKind::Float | TypeKind::FixedString) => {
                Ok(self.flat(bytes))
            }
            (_, TypeKind::LongDouble) => Err(Withheld::WouldRound),
            (_, TypeKind::Float16) => Ok(self.converted("f4").flat(4)),
            (_, TypeKind::SpacePaddedString) => Ok(self.converted("S").flat(bytes)),
            (Class::Bitfield { .. }, _) if [1, 2, 4, 8].contains(&bytes) => {
                Ok(self.converted(&format!("u{bytes}")).flat(bytes))
            }
            (Class::Enum { base, members }, _) => self.numbered(base, members),
            // h5py cannot read opaque data that has a tag.
            (Class::Opaque { tag }, _) if tag.is_empty() => {
                let python = format!("np.frombuffer({}.tobytes(), \"u1\")", self.python);
                Ok(Self { python, dims: [self.dims, vec![bytes]].concat(), ..self }.flat(1))
            }
            (Class::Array { dims, base }, _) if !matches!(base.class, Class::Array { .. }) => {
                Self { dims: [&self.dims[..], dims].concat(), ..self }.split(base)
            }
            (Class::Complex(base), _) => self.real_and_imaginary(base),
            (Class::Compound(members), _) => match complex_parts(members) {
                Some(base) => self.real_and_imaginary(base),
                None => self.members(members),
            },
            _ => Err(Withheld::NoExactForm),
        }
    }

    fn converted(self, dtype: &str) -> Self {
        Self { python: format!("np.array({}.tolist(), \"{dtype}\")", self.python), ..self }
    }

    fn inner(&self, suffix: &str, access: &str) -> Self {
        Self {
            suffix: format!("{}_{suffix}", self.suffix),
            python: format!("{}{access}", self.python),
            dims: self.dims.clone(),
        }
    }

    fn beside(&self, suffix: &str, python: String) -> Piece {
        Piece {
            suffix: format!("{}_{suffix}", self.suffix),
            bytes: 8 * python.len() as u64,
            python,
        }
    }

    /// As one list, with the shape beside it if it had two axes or more.
    fn flat(self, element_bytes: u64) -> Vec<Piece> {
        let bytes =
            self.dims.iter().fold(element_bytes, |bytes, length| bytes.saturating_mul(*length));
        if self.dims.len() < 2 {
            return vec![Piece { suffix: self.suffix, python: self.python, bytes }];
        }
        let shape = self.beside("shape", format!("[{}]", text::joined(&self.dims, ", ")));
        vec![
            Piece { suffix: self.suffix, python: format!("np.ravel({})", self.python), bytes },
            shape,
        ]
    }

    fn real_and_imaginary(self, base: &Type) -> Result<Vec<Piece>, Withheld> {
        if base.kind() != TypeKind::Float {
            return Err(Withheld::NoExactForm);
        }
        let bytes = base.bytes as u64;
        let both = [("real", ".real"), ("imag", ".imag")];
        Ok(both
            .iter()
            .flat_map(|(suffix, access)| self.inner(suffix, access).flat(bytes))
            .collect())
    }

    fn members(self, members: &[Member]) -> Result<Vec<Piece>, Withheld> {
        let mut pieces = Vec::new();
        for Member { name, kind, .. } in members {
            if name.contains('\u{fffd}') {
                return Err(Withheld::NoExactForm);
            }
            pieces
                .extend(self.inner(name, &format!("[{}]", text::python_string(name))).split(kind)?);
        }
        Ok(pieces)
    }

    /// An enum as its numbers, with its names beside them unless it is h5py's boolean.
    fn numbered(self, base: &Type, members: &[(String, Vec<u8>)]) -> Result<Vec<Piece>, Withheld> {
        let number = base.number().ok_or(Withheld::NoExactForm)?;
        let meanings =
            members.iter().map(|(name, value)| format!("{name}={}", base.decode_leaf(value)));
        let meanings = text::joined(meanings, ", ");
        let is_boolean = meanings == "FALSE=0, TRUE=1";
        let names = (!is_boolean).then(|| self.beside("names", text::python_string(&meanings)));
        let mut pieces = self.converted(&number.to_string()[1..]).flat(number.bytes as u64);
        pieces.extend(names);
        Ok(pieces)
    }

    /// References as the paths of their objects, if each leads to one whose path is text.
    fn paths(self, file: &Description, attribute: &Attribute) -> Result<Vec<Piece>, Withheld> {
        let has_a_path = |leaf: &&Datum| {
            let named = file.objects.iter().filter(|object| object.path.as_utf8().is_some());
            named
                .map(|object| Datum::Word(reference_to(object.address.into())))
                .any(|it| it == **leaf)
        };
        let leaves = attribute.value.as_ref().map(Datum::leaves).unwrap_or_default();
        if leaves.is_empty() || !leaves.iter().all(has_a_path) {
            return Err(Withheld::NoExactForm);
        }
        let python = match self.dims.len() {
            0 => format!("f[{VALUE}].name"),
            _ => format!("[f[each].name for each in {VALUE}.flat]"),
        };
        let shape = (self.dims.len() > 1)
            .then(|| self.beside("shape", format!("[{}]", text::joined(&self.dims, ", "))));
        let bytes = 16 * leaves.len() as u64;
        Ok([Piece { suffix: self.suffix, python, bytes }].into_iter().chain(shape).collect())
    }

    /// Sequences of numbers end to end, with their lengths beside them.
    fn rows(self, attribute: &Attribute, base: &Type) -> Result<Vec<Piece>, Withheld> {
        let leaves = attribute.value.as_ref().map(Datum::leaves).unwrap_or_default();
        // h5py gives big-endian sequences with their bytes swapped.
        let is_plain = matches!(base.kind(), TypeKind::Integer | TypeKind::Float)
            && base.number().is_some_and(|number| !number.big_endian);
        if !is_plain
            || self.dims.len() > 1
            || leaves.is_empty()
            || leaves.iter().any(|leaf| leaf.as_f64().is_none())
        {
            return Err(Withheld::NoExactForm);
        }
        let bytes = (leaves.len() * base.bytes) as u64;
        if self.dims.is_empty() {
            return Ok(vec![Piece { suffix: self.suffix, python: self.python, bytes }]);
        }
        let lengths = self.beside("lengths", format!("[len(row) for row in {VALUE}]"));
        let python = format!("np.concatenate(list({VALUE}))");
        Ok(vec![Piece { suffix: self.suffix, python, bytes }, lengths])
    }
}

/// h5py writes a complex number as a compound of `r` and `i`, and reads such a compound as one.
pub(super) fn complex_parts(members: &[Member]) -> Option<&Type> {
    let [real, imaginary] = members else { return None };
    let is_complex = (real.name.as_str(), imaginary.name.as_str()) == ("r", "i")
        && real.kind == imaginary.kind
        && matches!(real.kind.class, Class::Float { .. });
    is_complex.then_some(&real.kind)
}

/// Numbers that NumPy has, alone or in one array or one record of them.
pub(super) fn holds_plain_numbers(datatype: &Type) -> bool {
    match &datatype.class {
        Class::Array { base, .. } => base.number().is_some(),
        Class::Compound(members) => {
            complex_parts(members).is_none() && members.iter().all(|it| it.kind.number().is_some())
        }
        _ => datatype.number().is_some(),
    }
}

/// The attribute's strings, if all have been read and all are UTF-8.
pub(super) fn whole_texts(attribute: &Attribute) -> Option<Vec<&String>> {
    let leaves = attribute.value.as_ref()?.leaves().into_iter();
    leaves
        .map(|leaf| match leaf {
            Datum::Text(text) if !text.contains('\u{fffd}') => Some(text),
            _ => None,
        })
        .collect()
}
