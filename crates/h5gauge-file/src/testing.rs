//! Small descriptions for tests.

use crate::datatype::{Class, Padding};
use crate::{
    Attribute, Body, Container, Creation, Dataset, Dataspace, Datum, Description, Link, LinkTarget,
    Object, Type,
};

pub(crate) fn file(objects: impl IntoIterator<Item = Object>) -> Description {
    Description { container: Container::default(), objects: objects.into_iter().collect() }
}

fn object(path: &str, address: u64, body: Body) -> Object {
    Object { path: path.into(), address, header: Default::default(), attributes: Vec::new(), body }
}

pub(crate) fn group(path: &str, address: u64, links: &[(&str, u64)]) -> Object {
    let link = |(name, address): &(&str, u64)| Link {
        name: (*name).into(),
        creation_order: None,
        target: LinkTarget::Hard(*address),
    };
    object(path, address, Body::Group(links.iter().map(link).collect()))
}

/// Contiguous, of 40x60 bytes.
pub(crate) fn dataset(path: &str, address: u64) -> Object {
    let dataset =
        Dataset { datatype: byte(), space: space(&[40, 60]), creation: Creation::contiguous() };
    object(path, address, Body::Dataset(dataset.into()))
}

pub(crate) fn byte() -> Type {
    Type { bytes: 1, class: Class::Integer { signed: true, big_endian: false, bits: (0, 8) } }
}

fn space(dims: &[u64]) -> Dataspace {
    Dataspace { dims: Some(dims.into()), max_dims: dims.iter().copied().map(Some).collect() }
}

impl Object {
    pub(crate) fn with(mut self, name: &str, datatype: Type, dims: &[u64], value: Datum) -> Self {
        let (space, value) = (space(dims), Some(value));
        self.attributes.push(Attribute {
            name: name.into(),
            creation_order: None,
            datatype,
            datatype_version: None,
            space,
            value,
        });
        self.attributes.sort_by(|a, b| a.name.cmp(&b.name));
        self
    }

    pub(crate) fn with_text(self, name: &str, text: &str) -> Self {
        let class = Class::String { variable: false, padding: Padding::Nulls, utf8: false };
        self.with(name, Type { bytes: text.len(), class }, &[], Datum::Text(text.into()))
    }

    /// As h5py stores `True`.
    pub(crate) fn with_boolean(self, name: &str, dims: &[u64]) -> Self {
        let members = vec![("FALSE".into(), vec![0]), ("TRUE".into(), vec![1])];
        let datatype = Type { bytes: 1, class: Class::Enum { base: byte().into(), members } };
        self.with(name, datatype, dims, Datum::Word("TRUE".into()))
    }
}
