//! Turns a file into a plain description, from which all findings follow.

use anyhow::Result;
use h5gauge_file::{
    Attribute, Body, Container, Creation, Dataset, Description, Name, Object, ReadAt,
};

use crate::attrs::Shortcut;
use crate::ffi::{self, Datatype, Kind};
use crate::open::Opened;
use crate::source::Parsed;
use crate::walk::{Found, walk};
use crate::{Origin, blame};

/// Enough of a value to fill the width that reports give it, and to see what a snippet would do to it.
pub const VALUE_LEAVES: usize = 64;
/// Room for the line with which a program signs its user block.
const SIGNATURE_BYTES: u64 = 128;

/// Decodes about `leaves` numbers or strings of each attribute's value.
pub fn describe(origin: &Origin, leaves: usize) -> Result<Description> {
    let opened = origin.open()?;
    let container =
        container(&opened).map_err(|error| blame::for_reading(&opened.medium, None, error))?;
    let (mut objects, mut shortcut) = (Vec::new(), Shortcut::new(&opened.medium));
    walk(&opened, |found| {
        objects.push(object(found, leaves, &mut shortcut)?);
        Ok(())
    })?;
    Ok(Description { container, objects })
}

pub(crate) fn container(Opened { file, medium }: &Opened) -> Result<Container> {
    let (bytes, sizes) = (Parsed(&*medium.source), file.sizes()?);
    let signature_bytes = medium.superblock.addressing.base.min(SIGNATURE_BYTES) as usize;
    Ok(Container {
        bytes: bytes.length(),
        superblock: medium.superblock.clone(),
        user_block_start: bytes.bytes_at(0, signature_bytes).unwrap_or_default(),
        page_bytes: sizes.page_bytes,
        shares_messages: sizes.shared_messages > 0,
        writer: medium.writer.clone(),
    })
}

pub(crate) fn object(found: Found, leaves: usize, shortcut: &mut Shortcut<'_>) -> Result<Object> {
    let Found { path, address, kind, object, links, .. } = found;
    let names = object.attribute_names()?;
    let (header, at_hand) = shortcut.attributes(&object, address, leaves);
    let (mut at_hand, mut attributes) =
        (at_hand.into_iter().peekable(), Vec::with_capacity(names.len()));
    for (name, creation_order) in names {
        let known = at_hand.next_if(|it| it.name == name);
        let attribute = known.map_or_else(|| attribute(&object, name, leaves), Ok)?;
        attributes.push(Attribute { creation_order, ..attribute });
    }
    let body = match kind {
        Kind::Group => Body::Group(links),
        Kind::Datatype => Body::Datatype(Datatype::committed(&object)?.describe()?),
        Kind::Dataset => {
            let dataset = ffi::Dataset::of(object)?;
            let (datatype, space) = (dataset.datatype().clone(), dataset.space().clone());
            // Copying the creation properties is the dearest step.
            let creation = if header.is_plain_dataset {
                Creation::contiguous()
            } else {
                dataset.creation()?
            };
            Body::Dataset(Box::new(Dataset { datatype, space, creation }))
        }
    };
    Ok(Object { path, address, header, attributes, body })
}

fn attribute(object: &ffi::Object, name: Name, leaves: usize) -> Result<Attribute> {
    let attribute = object.attribute(&name)?;
    let (datatype, space) = (attribute.datatype().clone(), attribute.space().clone());
    let elements = attribute.read(&mut Vec::new()).ok().map(|elements| elements.decode(leaves));
    let value = elements.and_then(|elements| space.nest(elements));
    let datatype_version = attribute.datatype_version()?;
    Ok(Attribute { name, creation_order: None, datatype, datatype_version, space, value })
}

#[cfg(test)]
mod tests {
    use h5gauge_study::attrs::probes;

    use super::*;

    /// Holds all that is taken from headers to what the library says, and counts those attributes.
    fn agreeing(origin: &Origin) -> usize {
        let Ok(opened) = origin.open() else { return 0 };
        let (mut shortcut, mut count) = (Shortcut::new(&opened.medium), 0);
        let compare = |Found { object, address, .. }| {
            for leaves in [2, VALUE_LEAVES] {
                for ours in shortcut.attributes(&object, address, leaves).1 {
                    let theirs = attribute(&object, ours.name.clone(), leaves)?;
                    assert_eq!(format!("{ours:?}"), format!("{theirs:?}"));
                    count += usize::from(leaves == VALUE_LEAVES);
                }
            }
            if shortcut.attributes(&object, address, 0).0.is_plain_dataset {
                let theirs = ffi::Dataset::of(object)?.creation()?;
                assert_eq!(format!("{:?}", Creation::contiguous()), format!("{theirs:?}"));
            }
            Ok(())
        };
        walk(&opened, compare).unwrap();
        count
    }

    #[test]
    fn headers_say_what_the_library_says_of_each_probe() {
        let probes = probes();
        let images = probes.iter().map(|it| crate::attrs::generate(it, &it.plan().unwrap()));
        let count: usize = images.map(|image| agreeing(&Origin::image(image.unwrap().0))).sum();
        assert!(count > probes.len() / 2);
    }

    #[test]
    #[ignore = "`cargo xtask test` runs this when H5GAUGE_CORPUS is set"]
    fn headers_say_what_the_library_says_of_public_files() {
        let files = std::fs::read_dir(std::env::var_os("H5GAUGE_CORPUS").unwrap()).unwrap();
        let count: usize = files.map(|file| agreeing(&Origin::Path(file.unwrap().path()))).sum();
        assert!(count > 1000);
    }
}
