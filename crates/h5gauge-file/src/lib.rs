//! What a file holds, what each reader makes of it, and the findings.
//!
//! Pure: no HDF5 and no I/O. The core crate fills in a [`Description`], and all else here follows from it.
#![doc(hidden)]
#![forbid(unsafe_code)]

pub mod attrs;
pub mod check;
pub mod cloud;
pub mod cmip7;
mod convention;
pub mod datatype;
mod description;
mod element;
mod fetching;
pub mod filter;
mod format;
pub mod global_heap;
pub mod header;
mod name;
mod netcdf;
mod number;
pub mod observed;
mod raw;
pub mod rewrite;
pub mod storage;
mod superblock;
#[cfg(test)]
mod testing;
pub mod tools;
mod unreadable;
mod value;
mod writer;

pub use convention::Convention;
pub use datatype::{Type, TypeKind};
pub use description::{
    Attribute, Body, Container, Creation, Dataset, Dataspace, Description, Fill, FillValue, Link,
    LinkTarget, Object, RawFile, VirtualSource,
};
pub use element::Element;
pub use fetching::{Fetched, Fetching, Unfetched};
pub use filter::{Filter, filter_name};
pub use format::Format;
pub use name::Name;
pub use netcdf::NETCDF_RENAMED;
pub use number::{Number, NumberKind};
pub use raw::{Addressing, ReadAt};
pub use superblock::Superblock;
pub use unreadable::{Foreign, Unreadable};
pub use value::Datum;
pub use writer::{Process, Writer};

/// A text that the released structures keep as a `String`, and that JSON gives as `null` when empty.
mod null_if_empty {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<S: Serializer>(text: &str, out: S) -> Result<S::Ok, S::Error> {
        Some(text).filter(|text| !text.is_empty()).serialize(out)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
        Option::deserialize(input).map(Option::unwrap_or_default)
    }
}
