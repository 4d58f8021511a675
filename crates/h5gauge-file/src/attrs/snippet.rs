//! The h5py lines that mend one attribute. They keep its values and touch no other attribute; where
//! that cannot be shown, there are none.

use std::collections::HashSet;

use h5gauge_model::{quote, text};

use super::portable::{self, Piece};
use super::rules::NETCDF_RESERVED;
use crate::{Attribute, Convention, Datum, Description, Object, TypeKind, convention, netcdf};

/// Near 64 KiB an attribute no longer fits in an object's header, and h5py may drop the old one
/// before it finds that out.
const LARGEST_ATTRIBUTE: u64 = 60_000;

/// What to turn an attribute into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Aim {
    /// What every reader shows.
    Portable,
    /// This many float64 for openPMD, where 1 is a scalar.
    Float64(usize),
    FixedString,
}

/// Why there is no snippet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Withheld {
    Owned(Convention),
    OwnedByHdf5,
    OpenForWriting,
    OddName,
    WouldRound,
    TooLarge,
    NoExactForm,
}

impl Withheld {
    /// What to say in place of `remedy` and its snippet.
    pub(super) fn explain(self, remedy: &str) -> String {
        let owned = |owner: &dyn std::fmt::Display| {
            format!(
                "{owner} decides how this attribute is stored, and its readers rely on that, so no change is offered."
            )
        };
        let reason = match self {
            Self::Owned(convention) => return owned(&convention),
            Self::OwnedByHdf5 => return owned(&"HDF5's standard for images, tables and scales"),
            Self::OpenForWriting => "the file is open for writing, or marked as such",
            Self::OddName => "netCDF cannot take this name either, and would fail once it saw it",
            Self::WouldRound => "float64 may round these values",
            Self::TooLarge => "the new attribute might not fit in the object's header",
            Self::NoExactForm => "none is known to keep these values",
        };
        format!("{remedy} No snippet is given, since {reason}.")
    }
}

pub(super) struct Mender<'a> {
    file: &'a Description,
    conventions: Vec<Convention>,
    /// The names that earlier snippets create, by the address of their object.
    claimed: HashSet<(u64, String)>,
}

impl<'a> Mender<'a> {
    pub(super) fn new(file: &'a Description) -> Self {
        Self { file, conventions: Convention::all_of(file), claimed: HashSet::new() }
    }

    pub(super) fn snippet(
        &mut self,
        object: &Object,
        attribute: &Attribute,
        aim: Aim,
    ) -> Result<String, Withheld> {
        let name = attribute.name.to_string();
        self.check_allowed(object, &name, aim)?;
        if !netcdf::can_name(&attribute.name.0) {
            return Err(Withheld::OddName);
        }
        let pieces = match aim {
            Aim::Portable => portable::pieces(self.file, attribute)?,
            Aim::Float64(count) => vec![as_float64(attribute, count)?],
            Aim::FixedString => vec![as_fixed_string(attribute)?],
        };
        if pieces.iter().any(|piece| piece.bytes > LARGEST_ATTRIBUTE) {
            return Err(Withheld::TooLarge);
        }
        let head = format!(
            "attrs, name = f[{}].attrs, {}",
            quote::python(&object.path.0),
            quote::python(&attribute.name.0)
        );
        let renames = aim == Aim::Portable && NETCDF_RESERVED.contains(&name.as_str());
        let lines = match &pieces[..] {
            [only] if only.suffix.is_empty() && !renames => {
                vec![format!(
                    "attrs[name] = {}",
                    only.python.replace(portable::VALUE, "attrs[name]")
                )]
            }
            _ => self.several_writes(object, &name, renames, &pieces)?,
        };
        Ok(text::joined([head].into_iter().chain(lines), "\n"))
    }

    fn check_allowed(&self, object: &Object, name: &str, aim: Aim) -> Result<(), Withheld> {
        // The other aims are openPMD's own demands.
        let objects = |it: &Convention| aim == Aim::Portable || *it != Convention::OpenPmd;
        let owner = self
            .conventions
            .iter()
            .copied()
            .filter(objects)
            .find(|it| it.owns(self.file, object, name));
        // netCDF reads these whether or not it wrote the file.
        let owner = owner.or((name == "_FillValue").then_some(Convention::Netcdf));
        match owner {
            Some(owner) => Err(Withheld::Owned(owner)),
            None if convention::belongs_to_hdf5(object, name) => Err(Withheld::OwnedByHdf5),
            None if self.file.container.writer.is_some() => Err(Withheld::OpenForWriting),
            None => Ok(()),
        }
    }

    /// New attributes come first and the old one goes last, so that a failure loses nothing.
    fn several_writes(
        &mut self,
        object: &Object,
        name: &str,
        renames: bool,
        pieces: &[Piece],
    ) -> Result<Vec<String>, Withheld> {
        let (stem, stem_python) =
            if renames { (name.to_lowercase(), "name.lower()") } else { (name.into(), "name") };
        let (in_place, new): (Vec<_>, Vec<_>) =
            pieces.iter().partition(|piece| piece.suffix.is_empty() && !renames);
        let mut keys = Vec::new();
        for piece in &new {
            let suffix = self.claim(object, &stem, &piece.suffix)?;
            keys.push(match suffix.as_str() {
                "" => stem_python.to_owned(),
                _ => format!("{stem_python} + {}", text::python_string(&suffix)),
            });
        }
        // The check also stops a second run, and a run on another attribute, from overwriting anything.
        let free = keys.iter().map(|key| format!("{key} not in attrs"));
        let mut lines =
            vec![format!("assert {}", text::joined(free, " and ")), "value = attrs[name]".into()];
        let write = |key: &str, piece: &Piece| {
            format!("attrs[{key}] = {}", piece.python.replace(portable::VALUE, "value"))
        };
        lines.extend(keys.iter().zip(new).map(|(key, piece)| write(key, piece)));
        lines.push(in_place.first().map_or("del attrs[name]".into(), |piece| write("name", piece)));
        Ok(lines)
    }

    /// The suffix, numbered if need be, that makes a name which nothing on the object has or will have.
    fn claim(&mut self, object: &Object, stem: &str, suffix: &str) -> Result<String, Withheld> {
        for number in 1.. {
            let suffix = if number == 1 { suffix.into() } else { format!("{suffix}_{number}") };
            let name = format!("{stem}{suffix}");
            if !netcdf::can_name(name.as_bytes()) {
                break;
            }
            if object.attribute(&name).is_none() && self.claimed.insert((object.address, name)) {
                return Ok(suffix);
            }
        }
        Err(Withheld::OddName)
    }
}

fn as_float64(attribute: &Attribute, count: usize) -> Result<Piece, Withheld> {
    const EXACT_INTEGERS: u128 = 1 << f64::MANTISSA_DIGITS;
    let leaves = attribute.value.as_ref().map(Datum::leaves).unwrap_or_default();
    let datatype = &attribute.datatype;
    if leaves.len() != count
        || leaves.iter().any(|leaf| leaf.as_f64().is_none())
        || !portable::holds_plain_numbers(datatype)
    {
        let is_wide = datatype.any(&|part| part.kind() == TypeKind::LongDouble);
        return Err(if is_wide { Withheld::WouldRound } else { Withheld::NoExactForm });
    }
    if leaves
        .iter()
        .any(|leaf| matches!(leaf, Datum::Integer(it) if it.unsigned_abs() > EXACT_INTEGERS))
    {
        return Err(Withheld::WouldRound);
    }
    let shape = if count == 1 { "()".into() } else { count.to_string() };
    let python = format!("np.array({}.tolist(), \"f8\").reshape({shape})", portable::VALUE);
    Ok(Piece { suffix: String::new(), python, bytes: 8 * count as u64 })
}

fn as_fixed_string(attribute: &Attribute) -> Result<Piece, Withheld> {
    let texts = portable::whole_texts(attribute).ok_or(Withheld::NoExactForm)?;
    let longest = texts.iter().map(|text| text.len()).max().ok_or(Withheld::NoExactForm)?;
    let python = format!("np.char.encode(np.array({}, \"U\"))", portable::VALUE);
    Ok(Piece { suffix: String::new(), python, bytes: (longest * texts.len()) as u64 })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{self, group};

    fn snippet(root: Object, name: &str) -> Result<String, Withheld> {
        let file = testing::file([root]);
        Mender::new(&file).snippet(file.root(), file.root().attribute(name).unwrap(), Aim::Portable)
    }

    #[test]
    fn a_new_name_is_one_that_nothing_has() {
        let root = group("/", 0, &[]).with_text("NAME", "A").with_text("name", "precious");
        let expected = "attrs, name = f[\"/\"].attrs, \"NAME\"\n\
                        assert name.lower() + \"_2\" not in attrs\n\
                        value = attrs[name]\n\
                        attrs[name.lower() + \"_2\"] = value\n\
                        del attrs[name]";
        assert_eq!(snippet(root, "NAME").unwrap(), expected);
    }

    #[test]
    fn a_hidden_matrix_is_flattened_as_it_is_made_visible() {
        let lines = snippet(group("/", 0, &[]).with_boolean("mask", &[2, 2]), "mask").unwrap();
        assert!(lines.ends_with("attrs[name + \"_shape\"] = [2, 2]\nattrs[name] = np.ravel(np.array(value.tolist(), \"i1\"))"), "{lines}");
    }

    #[test]
    fn what_a_convention_owns_is_left_alone_and_what_it_does_not_is_mended() {
        let root = |mark| {
            group("/", 0, &[])
                .with_text(mark, "1")
                .with_boolean("ordered", &[])
                .with_boolean("mine", &[])
        };
        assert_eq!(
            snippet(root("PYTABLES_FORMAT_VERSION"), "mine"),
            Err(Withheld::Owned(Convention::PyTables))
        );
        assert_eq!(
            snippet(root("encoding-type"), "ordered"),
            Err(Withheld::Owned(Convention::AnnData))
        );
        assert!(
            snippet(root("encoding-type"), "mine").is_ok()
                && snippet(root("_NCProperties"), "ordered").is_ok()
        );
        let image = group("/", 0, &[]).with_text("CLASS", "IMAGE");
        assert_eq!(snippet(image, "CLASS"), Err(Withheld::OwnedByHdf5));
    }
}
