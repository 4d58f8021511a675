//! Attributes taken straight from their object's header.
//!
//! The library finds each attribute by a search of the header, so many on one object take quadratic time.
//! Here it only interprets each type and dataspace once. Whatever this declines is left to it.

use std::collections::HashMap;
use std::rc::Rc;

use h5gauge_file::datatype::{Class, little_endian};
use h5gauge_file::global_heap::{Collection, HeapId};
use h5gauge_file::header::{AttributeMessage, Header};
use h5gauge_file::{Attribute, Dataspace, Datum, Name, Type};

use crate::ffi::{Object, decode_plain};
use crate::medium::Medium;
use crate::source::Parsed;

/// A string's length comes before its place in the heap.
const LENGTH_BYTES: usize = 4;
const INDEX_BYTES: usize = 4;

struct Form {
    datatype: Type,
    datatype_version: Option<u8>,
    space: Dataspace,
}

/// For one file.
pub(crate) struct Shortcut<'a> {
    medium: &'a Medium,
    forms: HashMap<Vec<u8>, Rc<Form>>,
    latest: Option<Collection>,
}

impl<'a> Shortcut<'a> {
    pub(crate) fn new(medium: &'a Medium) -> Self {
        Self { medium, forms: HashMap::new(), latest: None }
    }

    /// The object's header, and some of its attributes by name, with about `leaves` of each value.
    pub(crate) fn attributes(
        &mut self,
        object: &Object,
        address: u64,
        leaves: usize,
    ) -> (Header, Vec<Attribute>) {
        let mut found = Vec::new();
        let header = self.each(object, address, |this, message, form| {
            found.extend(this.elements(form, message.data, leaves).map(|elements| Attribute {
                name: Name(message.name.into()),
                creation_order: None,
                datatype: form.datatype.clone(),
                datatype_version: form.datatype_version,
                space: form.space.clone(),
                value: form.space.nest(elements),
            }));
        });
        found.sort_by(|one, other| one.name.cmp(&other.name));
        (header, found)
    }

    /// Adds the collections that attributes point into, and gives, sorted, the names that this accounts for.
    pub(crate) fn add_collections(
        &mut self,
        object: &Object,
        address: u64,
        collections: &mut Vec<u64>,
    ) -> Vec<Name> {
        let mut names = Vec::new();
        self.each(object, address, |this, message, form| {
            let note = |collection, _: &[u8]| collections.extend(collection);
            if !form.datatype.uses_heap() || this.strings(form, message.data, note).is_some() {
                names.push(Name(message.name.into()));
            }
        });
        names.sort_unstable();
        names
    }

    fn each(
        &mut self,
        object: &Object,
        address: u64,
        mut visit: impl FnMut(&mut Self, &AttributeMessage<'_>, &Form),
    ) -> Header {
        let Medium { source, superblock, .. } = self.medium;
        let mut show = |message: AttributeMessage<'_>| {
            if let Some(form) = self.form(object, &message) {
                visit(self, &message, &form);
            }
        };
        // The library has just read this header, so only a writer can have made it unreadable.
        Header::read_with_attributes(&Parsed(&**source), superblock.addressing, address, &mut show)
            .unwrap_or_default()
    }

    fn form(&mut self, object: &Object, message: &AttributeMessage<'_>) -> Option<Rc<Form>> {
        let key = message.form.concat();
        if let Some(form) = self.forms.get(&key) {
            return Some(form.clone());
        }
        let opened = object.attribute(&Name(message.name.into())).ok()?;
        let form = Rc::new(Form {
            datatype: opened.datatype().clone(),
            datatype_version: opened.datatype_version().ok()?,
            space: opened.space().clone(),
        });
        self.forms.insert(key, form.clone());
        Some(form)
    }

    fn elements(&mut self, form: &Form, data: &[u8], leaves: usize) -> Option<Vec<Datum>> {
        let datatype = &form.datatype;
        if !datatype.uses_heap() {
            return decode_plain(datatype, form.stored(data, datatype.bytes)?, leaves);
        }
        let mut elements = Vec::new();
        self.strings(form, data, |_, text| match elements.len() {
            taken if taken < leaves => elements.push(datatype.decode_leaf(text)),
            taken if taken == leaves => elements.push(Datum::more()),
            _ => {}
        })?;
        Some(elements)
    }

    /// Shows each variable-length string, with its collection. `None` for other types, and for damage.
    fn strings(
        &mut self,
        form: &Form,
        data: &[u8],
        mut show: impl FnMut(Option<u64>, &[u8]),
    ) -> Option<()> {
        let Class::String { variable: true, .. } = form.datatype.class else { return None };
        let (file, addressing) = (Parsed(&*self.medium.source), self.medium.superblock.addressing);
        let element_bytes = LENGTH_BYTES + addressing.address_bytes + INDEX_BYTES;
        for element in form.stored(data, element_bytes)?.chunks_exact(element_bytes) {
            let (length, id) = element.split_at(LENGTH_BYTES);
            let id = HeapId::read(id, addressing)?;
            if id.collection == 0 {
                show(None, &[]);
                continue;
            }
            if self.latest.as_ref().is_none_or(|it| it.address != id.collection) {
                self.latest = Collection::read(&file, addressing, id.collection);
            }
            let text = self.latest.as_ref()?.object(id.index);
            show(Some(id.collection), text.filter(|it| it.len() as u128 == little_endian(length))?);
        }
        Some(())
    }
}

impl Form {
    /// The data without its padding.
    fn stored<'a>(&self, data: &'a [u8], element_bytes: usize) -> Option<&'a [u8]> {
        data.get(..self.space.elements()?.checked_mul(element_bytes as u64)? as usize)
    }
}
