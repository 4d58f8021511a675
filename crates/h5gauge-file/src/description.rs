//! All that a file holds, short of its datasets' values, as plain data.

use std::collections::HashMap;

use h5gauge_model::{Layout, text};

use crate::header::Header;
use crate::{Datum, Filter, Name, Superblock, Type, Writer};

#[derive(Clone, Debug)]
pub struct Description {
    pub container: Container,
    /// Each object once, under the first name that a walk meets: the root first, then depth first in
    /// byte order of names.
    pub objects: Vec<Object>,
}

/// What belongs to the file as a whole.
#[derive(Clone, Debug, Default)]
pub struct Container {
    pub bytes: u64,
    pub superblock: Superblock,
    /// How the user block starts, which is where MATLAB and Julia sign their files.
    pub user_block_start: Vec<u8>,
    /// Set if space is handed out in pages.
    pub page_bytes: Option<u64>,
    /// Like messages are stored once, in a table of the file's.
    pub shares_messages: bool,
    pub writer: Option<Writer>,
}

#[derive(Clone, Debug)]
pub struct Object {
    pub path: Name,
    pub address: u64,
    pub header: Header,
    /// In byte order of names.
    pub attributes: Vec<Attribute>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub enum Body {
    /// Its links, in byte order of names.
    Group(Vec<Link>),
    Dataset(Box<Dataset>),
    /// A committed type.
    Datatype(Type),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub name: Name,
    /// Set if the group tracks it.
    pub creation_order: Option<u64>,
    pub target: LinkTarget,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LinkTarget {
    /// The address of an object.
    Hard(u64),
    Soft(Name),
    External {
        file: Name,
        path: Name,
    },
    /// A class of link that some program has registered for itself.
    UserDefined(i32),
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    /// Set if the object tracks it.
    pub creation_order: Option<u64>,
    pub datatype: Type,
    /// The version of the type's message. Known for types with parts, since only theirs varies.
    pub datatype_version: Option<u8>,
    pub space: Dataspace,
    /// `None` if there is none, or if the library cannot read it. A long one is cut short.
    pub value: Option<Datum>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dataspace {
    /// Empty for a scalar dataspace, and `None` for a null one.
    pub dims: Option<Vec<u64>>,
    /// `None` along an unlimited axis.
    pub max_dims: Vec<Option<u64>>,
}

#[derive(Clone, Debug)]
pub struct Dataset {
    pub datatype: Type,
    pub space: Dataspace,
    pub creation: Creation,
}

/// How a dataset was created.
#[derive(Clone, Debug)]
pub struct Creation {
    pub layout: Layout,
    pub chunks: Option<Vec<u64>>,
    pub filters: Vec<Filter>,
    /// Partial edge chunks skip the filters.
    pub unfiltered_edges: bool,
    pub fill: Fill,
    /// Where the data lies, if not in this file.
    pub raw_files: Vec<RawFile>,
    pub sources: Vec<VirtualSource>,
}

#[derive(Clone, Debug, Default)]
pub struct Fill {
    pub value: FillValue,
    /// Storage is left as it is found, and what was never written reads as anything.
    pub never_written: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum FillValue {
    Undefined,
    #[default]
    Zeros,
    Set(Datum),
    /// Set, with variable-length parts that the library cannot safely hand out.
    SetInHeap,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RawFile {
    pub name: Name,
    pub offset: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VirtualSource {
    /// `.` is the file itself.
    pub file: Name,
    pub dataset: Name,
}

impl Description {
    pub fn root(&self) -> &Object {
        &self.objects[0]
    }

    pub fn datasets(&self) -> impl Iterator<Item = (&Object, &Dataset)> {
        self.objects.iter().filter_map(|object| Some((object, object.dataset()?)))
    }

    pub(crate) fn by_address(&self) -> HashMap<u64, &Object> {
        self.objects.iter().map(|object| (object.address, object)).collect()
    }

    /// Each attribute, with the object that has it.
    pub fn attributes(&self) -> impl Iterator<Item = (&Object, &Attribute)> {
        self.objects.iter().flat_map(|object| object.attributes.iter().map(move |it| (object, it)))
    }

    /// Each link, with the group that has it.
    pub fn links(&self) -> impl Iterator<Item = (&Object, &Link)> {
        self.objects.iter().flat_map(|group| group.links().iter().map(move |link| (group, link)))
    }
}

impl Object {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        let found =
            self.attributes.binary_search_by(|it| it.name.0.as_slice().cmp(name.as_bytes()));
        found.ok().map(|position| &self.attributes[position])
    }

    /// The value of an attribute that is one string.
    pub fn text(&self, name: &str) -> Option<&str> {
        match self.attribute(name)?.value.as_ref()?.leaves()[..] {
            [Datum::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn links(&self) -> &[Link] {
        if let Body::Group(links) = &self.body { links } else { &[] }
    }

    pub fn has_link(&self, name: &str) -> bool {
        self.links().iter().any(|link| link.name == *name)
    }

    pub fn dataset(&self) -> Option<&Dataset> {
        if let Body::Dataset(dataset) = &self.body { Some(dataset) } else { None }
    }

    /// What the rules on attributes call it. netCDF reads a dataset's attributes sooner than a group's.
    pub(crate) fn kind_of_holder(&self) -> &'static str {
        if self.dataset().is_some() { "dataset" } else { "group" }
    }

    pub fn is_dimension_scale(&self) -> bool {
        self.text("CLASS") == Some("DIMENSION_SCALE")
    }
}

impl Creation {
    pub fn contiguous() -> Self {
        Self {
            layout: Layout::Contiguous,
            chunks: None,
            filters: Vec::new(),
            unfiltered_edges: false,
            fill: Fill::default(),
            raw_files: Vec::new(),
            sources: Vec::new(),
        }
    }

    pub fn is_external(&self) -> bool {
        !self.raw_files.is_empty()
    }
}

impl Dataspace {
    /// The lengths of the axes. Scalar and null dataspaces have none.
    pub fn shape(&self) -> &[u64] {
        self.dims.as_deref().unwrap_or_default()
    }

    /// `None` past 2^64, which a sparse array may be.
    pub fn elements(&self) -> Option<u64> {
        match &self.dims {
            Some(dims) if !dims.contains(&0) => {
                dims.iter().try_fold(1_u64, |total, length| total.checked_mul(*length))
            }
            _ => Some(0),
        }
    }

    /// Folds a flat list of elements into one list for each axis. A null dataspace has no value.
    pub fn nest(&self, mut elements: Vec<Datum>) -> Option<Datum> {
        let Some((_, inner)) = self.dims.as_ref()?.split_first() else { return elements.pop() };
        for length in inner.iter().rev() {
            let rows = elements.chunks((*length).max(1) as usize);
            elements = rows.map(|row| Datum::List(row.to_vec())).collect();
        }
        Some(Datum::List(elements))
    }

    /// As h5dump writes it.
    pub fn notation(&self) -> String {
        let limit = |max: &Option<u64>| max.map_or("H5S_UNLIMITED".into(), |max| max.to_string());
        match self.dims.as_deref() {
            None => "NULL".into(),
            Some([]) => "SCALAR".into(),
            Some(dims) => format!(
                "SIMPLE {{ ( {} ) / ( {} ) }}",
                text::joined(dims, ", "),
                text::joined(self.max_dims.iter().map(limit), ", ")
            ),
        }
    }
}

impl Dataset {
    /// Elements times the size of one in memory, at most 2^64 - 1.
    pub fn nominal_bytes(&self) -> u64 {
        self.space.elements().unwrap_or(u64::MAX).saturating_mul(self.datatype.bytes as u64)
    }
}
