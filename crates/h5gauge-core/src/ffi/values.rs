//! Elements to write. They are laid out by their type, so the library follows no pointer but our own.

use std::ffi::CString;

use anyhow::{Context, Result, bail, ensure};
use h5gauge_file::datatype::Class;
use h5gauge_file::{Dataspace, Type};

use super::c_name;

/// One step of a value, in the order of its type.
pub(crate) enum Leaf {
    /// A part of fixed size.
    Bytes(Vec<u8>),
    /// A variable-length string.
    Text(String),
    /// A sequence, whose items follow.
    Length(usize),
}

pub(crate) struct Values {
    datatype: Type,
    bytes: Vec<u8>,
    _pointees: Pointees,
}

/// What the pointers in some values lead to.
#[derive(Default)]
struct Pointees {
    strings: Vec<CString>,
    sequences: Vec<Vec<u8>>,
}

impl Values {
    /// Elements of a type that holds no pointer.
    pub(crate) fn plain(datatype: Type, bytes: Vec<u8>) -> Result<Self> {
        ensure!(!datatype.uses_heap(), "variable-length values cannot be given as bytes");
        Ok(Self { datatype, bytes, _pointees: Pointees::default() })
    }

    pub(crate) fn of_leaves(
        datatype: Type,
        leaves: impl IntoIterator<Item = Leaf>,
    ) -> Result<Self> {
        let (mut leaves, mut bytes, mut pointees) =
            (leaves.into_iter().peekable(), Vec::new(), Pointees::default());
        while leaves.peek().is_some() {
            bytes.extend(pointees.element(&datatype, &mut leaves)?);
        }
        Ok(Self { datatype, bytes, _pointees: pointees })
    }

    /// The buffer, if it is one element of `datatype` for each place in `space`.
    pub(super) fn buffer_for(&self, datatype: &Type, space: &Dataspace) -> Result<*const u8> {
        ensure!(self.datatype == *datatype, "the values are of another type");
        let wanted =
            space.elements().and_then(|elements| elements.checked_mul(datatype.bytes as u64));
        ensure!(wanted == Some(self.bytes.len() as u64), "the values do not fill the dataspace");
        Ok(self.bytes.as_ptr())
    }
}

impl Pointees {
    fn element(
        &mut self,
        datatype: &Type,
        leaves: &mut dyn Iterator<Item = Leaf>,
    ) -> Result<Vec<u8>> {
        let bytes = match &datatype.class {
            Class::Compound(members) => {
                let mut record = vec![0; datatype.bytes];
                for member in members {
                    let value = self.element(&member.kind, leaves)?;
                    let place = record.get_mut(member.offset..member.offset + value.len());
                    place.context("a member lies outside its record")?.copy_from_slice(&value);
                }
                record
            }
            Class::Array { dims, base } => {
                self.several(base, dims.iter().product::<u64>() as usize, leaves)?
            }
            Class::Complex(base) => self.several(base, 2, leaves)?,
            class => match (class, leaves.next()) {
                (Class::String { variable: true, .. }, Some(Leaf::Text(text))) => {
                    let text = self.strings.push_mut(c_name(text.as_bytes())?);
                    text.as_ptr().expose_provenance().to_ne_bytes().into()
                }
                (Class::Sequence(base), Some(Leaf::Length(length))) => {
                    let items = self.several(base, length, leaves)?;
                    let pointer = self.sequences.push_mut(items).as_ptr().expose_provenance();
                    [length.to_ne_bytes(), pointer.to_ne_bytes()].concat()
                }
                (_, Some(Leaf::Bytes(bytes))) if !datatype.uses_heap() => bytes,
                _ => bail!("the values do not fit their type"),
            },
        };
        ensure!(bytes.len() == datatype.bytes, "a value is not the size of its type");
        Ok(bytes)
    }

    fn several(
        &mut self,
        base: &Type,
        count: usize,
        leaves: &mut dyn Iterator<Item = Leaf>,
    ) -> Result<Vec<u8>> {
        Ok((0..count).map(|_| self.element(base, leaves)).collect::<Result<Vec<_>>>()?.concat())
    }
}

#[cfg(test)]
mod tests {
    use h5gauge_file::datatype::Padding;

    use super::*;

    fn text() -> Type {
        Type {
            bytes: 8,
            class: Class::String { variable: true, padding: Padding::Nulls, utf8: true },
        }
    }

    #[test]
    fn no_bytes_can_pass_for_a_pointer() {
        let sequence = Type { bytes: 16, class: Class::Sequence(text().into()) };
        assert!(Values::plain(text(), vec![1; 8]).is_err());
        assert!(Values::of_leaves(text(), [Leaf::Bytes(vec![1; 8])]).is_err());
        assert!(
            Values::of_leaves(sequence.clone(), [Leaf::Length(2), Leaf::Text("one".into())])
                .is_err()
        );
        assert!(Values::of_leaves(sequence, [Leaf::Length(1), Leaf::Text("one".into())]).is_ok());

        let opaque = Type { bytes: 8, class: Class::Opaque { tag: String::new() } };
        let (values, scalar) = (
            Values::plain(opaque.clone(), vec![1; 8]).unwrap(),
            Dataspace { dims: Some(Vec::new()), max_dims: Vec::new() },
        );
        assert!(
            values.buffer_for(&opaque, &scalar).is_ok()
                && values.buffer_for(&text(), &scalar).is_err()
        );
    }
}
