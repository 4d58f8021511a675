//! `h5repack`, in any release from 1.10 to 2.2.

use h5gauge_model::{Layout, quote, text};

use super::{Hazard, Output, Tools, unless};
use crate::datatype::Class;
use crate::{Attribute, Body, Description, FillValue, LinkTarget, Object, Type};

/// Near 64 KiB an attribute no longer fits in an object's header.
const LARGEST_ATTRIBUTE: u64 = 60_000;
const SMALLEST_DATASET: u64 = 1024;
/// It copies a name into a buffer of this size.
const LONGEST_PATH: usize = 255;
/// It writes every chunk, stored or not. That matters from this size...
const UNSTORED_BYTES: u64 = 1 << 30;
/// ...and this many times the file's.
const UNSTORED_RATIO: u64 = 100;

impl Tools {
    /// The command that gives new chunks to the dataset at `address`.
    pub fn h5repack_to_chunks(
        &self,
        address: u64,
        chunk: &[u64],
        output: &Output<'_>,
    ) -> Result<String, Hazard> {
        unless(&self.to_copying).and(unless(&self.to_rechunking))?;
        let object = self.object(address)?;
        let path = &object.path;
        if object.dataset().is_none_or(|dataset| dataset.nominal_bytes() < SMALLEST_DATASET) {
            return Err(Hazard::Small(path.to_string()));
        }
        if self.has_several_names(address) {
            return Err(Hazard::SeveralNames(path.to_string()));
        }
        // It splits its list of objects at commas, and has no way to escape one.
        if path.0.contains(&b',') || path.0.len() > LONGEST_PATH {
            return Err(Hazard::Unnameable(path.to_string()));
        }
        let layout = [&path.0, format!(":CHUNK={}", text::shape(chunk)).as_bytes()].concat();
        Ok(format!("h5repack -l {} {}", quote::shell(&layout), self.files(output)))
    }

    fn files(&self, output: &Output<'_>) -> String {
        format!(
            "{} {}",
            quote::shell_path(&self.input),
            quote::shell_path(output.beside(&self.input))
        )
    }

    /// Whether more than one path of hard links leads to the object.
    fn has_several_names(&self, mut address: u64) -> bool {
        loop {
            match self.parents.get(&address).map(Vec::as_slice) {
                None => return false,
                Some([parent]) if address != self.file.root().address => address = *parent,
                Some(_) => return true,
            }
        }
    }
}

pub(super) fn hazard_to_copying(file: &Description) -> Option<Hazard> {
    let container = &file.container;
    let of_file = [
        (container.writer.is_some(), Hazard::OpenForWriting),
        (container.superblock.addressing.base > 0, Hazard::UserBlock),
        (container.shares_messages, Hazard::SharedMessages),
    ];
    let hazard = of_file.into_iter().find_map(|(holds, hazard)| holds.then_some(hazard));
    hazard.or_else(|| file.objects.iter().find_map(hazard_in))
}

/// Told to change one dataset, it reads and writes all of them.
pub(super) fn hazard_to_rechunking(file: &Description) -> Option<Hazard> {
    let nominal_bytes =
        file.datasets().map(|(_, it)| it.nominal_bytes()).fold(0, u64::saturating_add);
    let most = UNSTORED_BYTES.max(UNSTORED_RATIO.saturating_mul(file.container.bytes));
    (nominal_bytes > most).then_some(Hazard::MostlyUnstored { nominal_bytes })
}

fn hazard_in(object: &Object) -> Option<Hazard> {
    let at = || object.path.to_string();
    if object.header.has_comment {
        return Some(Hazard::Comment(at()));
    }
    let own = match &object.body {
        Body::Group(links) => links
            .iter()
            .find(|link| matches!(link.target, LinkTarget::UserDefined(_)))
            .map(|link| Hazard::UnusualLink(object.path.join(&link.name).to_string())),
        Body::Datatype(_) if !object.attributes.is_empty() => {
            Some(Hazard::TypeWithAttributes(at()))
        }
        Body::Datatype(datatype) => hazard_of_type(datatype, at),
        Body::Dataset(dataset) => {
            let creation = &dataset.creation;
            let has_fill = !matches!(creation.fill.value, FillValue::Undefined | FillValue::Zeros);
            if let Some(filter) = creation.filters.iter().find(|filter| !filter.is_universal()) {
                Some(Hazard::Filter { object: at(), filter: filter.name() })
            } else if creation.layout == Layout::Virtual || creation.is_external() {
                Some(Hazard::DataElsewhere(at()))
            } else if has_fill && dataset.datatype.uses_heap() {
                Some(Hazard::HeapFill(at()))
            } else if object.header.layout_version > Some(4) {
                Some(Hazard::NewerFormat(at()))
            } else {
                hazard_of_type(&dataset.datatype, at)
            }
        }
    };
    own.or_else(|| object.attributes.iter().find_map(|it| hazard_of_attribute(object, it)))
}

fn hazard_of_attribute(object: &Object, attribute: &Attribute) -> Option<Hazard> {
    let at = || format!("{}@{}", object.path, attribute.name);
    let elements = attribute.space.elements().unwrap_or(u64::MAX);
    if elements.saturating_mul(attribute.datatype.bytes_in_file(8)) > LARGEST_ATTRIBUTE {
        return Some(Hazard::LargeAttribute(object.path.to_string()));
    }
    // It has code of its own for the two attributes that tie dimension scales to their datasets.
    let ties_a_scale = object.dataset().is_some()
        && (attribute.name == *"DIMENSION_LIST" || attribute.name == *"REFERENCE_LIST");
    hazard_of_type(&attribute.datatype, at).filter(|_| !ties_a_scale)
}

fn hazard_of_type(datatype: &Type, at: impl Fn() -> String) -> Option<Hazard> {
    let is_unusual = |part: &Type| match part.class {
        Class::Integer { .. } | Class::Float { .. } => part.number().is_none(),
        Class::Time | Class::Complex(_) => true,
        _ => false,
    };
    if datatype.holds_references() {
        Some(Hazard::References(at()))
    } else {
        datatype.any(&is_unusual).then(|| Hazard::UnusualType(at()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{self, dataset, group};
    use crate::{Filter, filter};

    const FREE: Output<'_> = Output { word: "rechunked", is_taken: &|_| false };

    fn rechunk(file: &Description) -> Result<String, Hazard> {
        Tools::new(file.clone(), b"a b.h5").h5repack_to_chunks(1, &[2, 3], &FREE)
    }

    #[test]
    fn a_plain_file_gets_a_command_whose_output_is_new() {
        let file = testing::file([group("/", 0, &[("img", 1)]), dataset("/img", 1)]);
        assert_eq!(
            rechunk(&file).unwrap(),
            "h5repack -l '/img:CHUNK=2x3' 'a b.h5' 'a b.rechunked.h5'"
        );
        let taken = Output { is_taken: &|path| path == b"x.y/rechunked.rechunked.nc", ..FREE };
        assert_eq!(taken.beside(b"x.y/rechunked.nc"), b"x.y/rechunked.rechunked-2.nc");
        assert_eq!(FREE.beside(b"x.y/.data"), b"x.y/.data.rechunked");
    }

    #[test]
    fn a_neighbours_filter_withholds_the_command() {
        let mut mask = dataset("/mask", 2);
        let Body::Dataset(it) = &mut mask.body else { unreachable!() };
        let lzf = Filter {
            id: filter::LZF,
            stored_name: String::new(),
            optional: true,
            parameters: Vec::new(),
        };
        it.creation.filters.push(lzf);
        let file =
            testing::file([group("/", 0, &[("img", 1), ("mask", 2)]), dataset("/img", 1), mask]);
        assert_eq!(
            rechunk(&file),
            Err(Hazard::Filter { object: "/mask".into(), filter: "lzf".into() })
        );
    }

    #[test]
    fn a_second_name_of_the_dataset_or_of_a_group_above_it_withholds_the_command() {
        for (on_root, in_group) in [
            (&[("g", 2), ("x", 1)][..], &[("img", 1)][..]),
            (&[("g", 2), ("h", 2)], &[("img", 1)]),
            (&[("g", 2)], &[("img", 1), ("up", 0)]),
        ] {
            let file = testing::file([
                group("/", 0, on_root),
                group("/g", 2, in_group),
                dataset("/g/img", 1),
            ]);
            assert_eq!(rechunk(&file), Err(Hazard::SeveralNames("/g/img".into())));
        }
    }
}
