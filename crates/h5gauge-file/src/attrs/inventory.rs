//! A file's attributes, with what their verdicts depend on.

use std::collections::HashSet;

use serde::Serialize;
use strum::IntoStaticStr;

use crate::{Body, Datum, Description, Type, TypeKind};

/// Where else in the file a type is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Naming {
    Anonymous,
    /// It is committed, or equals a type that is.
    Committed,
    /// It equals the type of a dataset.
    LikeDataset,
}

/// What is known of one attribute.
#[derive(Clone, Debug)]
pub struct Facts {
    pub object: String,
    pub name: String,
    pub type_class: &'static str,
    pub kind: TypeKind,
    pub naming: Naming,
    /// The bytes in one element, in memory.
    pub type_bytes: usize,
    /// In h5dump's notation, like `dataspace`.
    pub datatype: String,
    pub dataspace: String,
    /// Empty for a scalar dataspace, and `None` for a null one.
    pub dims: Option<Vec<u64>>,
    /// `None` if there is none, or if the library cannot read it. A long one is cut short.
    pub value: Option<Datum>,
    pub on_dimension_scale: bool,
}

#[derive(Debug, Default)]
pub struct Inventory {
    /// The path of each group and dataset, and whether it is a dataset.
    pub objects: Vec<(String, bool)>,
    pub attributes: Vec<Facts>,
}

impl Inventory {
    /// The attributes are in the order of [`Description::attributes`].
    #[doc(hidden)]
    pub fn of(file: &Description) -> Self {
        let nameable =
            |datatype: &Type| datatype.kind().needs_a_name().then(|| datatype.as_native());
        let (mut committed, mut of_datasets) = (HashSet::new(), HashSet::new());
        let mut objects = Vec::new();
        for object in &file.objects {
            match &object.body {
                Body::Datatype(datatype) => committed.extend(nameable(datatype)),
                Body::Group(_) => objects.push((object.path.to_string(), false)),
                Body::Dataset(dataset) => {
                    objects.push((object.path.to_string(), true));
                    of_datasets.extend(nameable(&dataset.datatype));
                }
            }
        }
        let naming = |datatype: &Type| match nameable(datatype) {
            Some(native) if committed.contains(&native) => Naming::Committed,
            Some(native) if of_datasets.contains(&native) => Naming::LikeDataset,
            _ => Naming::Anonymous,
        };
        let attributes = file.attributes().map(|(object, attribute)| Facts {
            object: object.path.to_string(),
            name: attribute.name.to_string(),
            type_class: attribute.datatype.class_name(),
            kind: attribute.datatype.kind(),
            naming: naming(&attribute.datatype),
            type_bytes: attribute.datatype.bytes,
            datatype: attribute.datatype.notation(),
            dataspace: attribute.space.notation(),
            dims: attribute.space.dims.clone(),
            value: attribute.value.clone(),
            on_dimension_scale: object.is_dimension_scale(),
        });
        Self { objects, attributes: attributes.collect() }
    }
}
