//! Turns a file into a plain description, from which all findings follow.

use anyhow::Result;
use h5gauge_file::{Attribute, Body, Container, Creation, Description, Name, Object, ReadAt};

use crate::ffi::{self, Datatype, Kind};
use crate::header_attributes::Shortcut;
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
            // Copying the creation properties is the dearest step.
            let creation = if header.is_plain_dataset {
                Creation::contiguous()
            } else {
                dataset.creation()?
            };
            Body::Dataset(Box::new(dataset.describe(creation)))
        }
    };
    Ok(Object { path, address, header, attributes, body })
}

pub(crate) fn attribute(object: &ffi::Object, name: Name, leaves: usize) -> Result<Attribute> {
    let attribute = object.attribute(&name)?;
    let (datatype, space) = (attribute.datatype().clone(), attribute.space().clone());
    let elements = attribute.read(&mut Vec::new()).ok().map(|elements| elements.decode(leaves));
    let value = elements.and_then(|elements| space.nest(elements));
    let datatype_version = attribute.datatype_version()?;
    Ok(Attribute { name, creation_order: None, datatype, datatype_version, space, value })
}
