//! Lists a file's attributes, with what the verdicts depend on.

use std::collections::HashSet;

use anyhow::Result;
use h5gauge_model::text;
use h5gauge_study::attrs::{Datum, Facts, Inventory, Naming};

use crate::Origin;
use crate::ffi::{Attribute, Dataset, Datatype, Kind, Space};
use crate::types::Type;
use crate::walk::walk;

/// Decodes about `leaves` numbers or strings of each value.
pub fn inventory(origin: &Origin, leaves: usize) -> Result<Inventory> {
    let mut inventory = Inventory::default();
    let (mut committed, mut of_datasets) = (HashSet::new(), HashSet::new());
    // The attributes whose verdict depends on the other types in the file.
    let mut nameable: Vec<(usize, Type)> = Vec::new();
    let native = |datatype: &Datatype| datatype.native().and_then(|native| native.describe()).ok();
    let mut buffer = Vec::new();

    walk(&origin.open()?, |found| {
        let (object, first) = (found.name(), inventory.attributes.len());
        for name in found.object.attribute_names()? {
            let attribute = found.object.attribute(&name)?;
            if attribute.kind.kind().needs_a_name() {
                nameable.extend(
                    native(&attribute.datatype).map(|native| (inventory.attributes.len(), native)),
                );
            }
            inventory.attributes.push(facts(
                &object,
                name.to_string_lossy().into(),
                &attribute,
                leaves,
                &mut buffer,
            ));
        }
        let own = &mut inventory.attributes[first..];
        let is_scale = own.iter().any(|facts| {
            facts.name == "CLASS" && facts.value == Some(Datum::Text("DIMENSION_SCALE".into()))
        });
        own.iter_mut().for_each(|facts| facts.on_dimension_scale = is_scale);

        match found.kind {
            Kind::Datatype => committed.extend(native(&Datatype::committed(&found.object)?)),
            Kind::Group => inventory.objects.push((object, false)),
            Kind::Dataset => {
                inventory.objects.push((object, true));
                let datatype = Dataset::type_of(&found.object)?;
                if datatype.describe()?.kind().needs_a_name() {
                    of_datasets.extend(native(&datatype));
                }
            }
        }
        Ok(())
    })?;
    for (position, native) in nameable {
        inventory.attributes[position].naming =
            match (committed.contains(&native), of_datasets.contains(&native)) {
                (true, _) => Naming::Committed,
                (false, true) => Naming::LikeDataset,
                (false, false) => Naming::Anonymous,
            };
    }
    Ok(inventory)
}

fn facts(
    object: &str,
    name: String,
    attribute: &Attribute,
    leaves: usize,
    buffer: &mut Vec<u8>,
) -> Facts {
    let dims = attribute.space.dims.clone();
    let elements = attribute.read(buffer).ok().map(|elements| elements.decode(leaves));
    Facts {
        object: object.into(),
        name,
        type_class: attribute.kind.class_name(),
        kind: attribute.kind.kind(),
        naming: Naming::Anonymous,
        type_bytes: attribute.kind.bytes,
        datatype: attribute.kind.notation(),
        dataspace: notation(&attribute.space),
        value: dims.as_deref().zip(elements).and_then(|(dims, elements)| nest(dims, elements)),
        dims,
        on_dimension_scale: false,
    }
}

/// Folds a flat list of elements into one list for each axis.
fn nest(dims: &[u64], mut elements: Vec<Datum>) -> Option<Datum> {
    let Some((_, inner)) = dims.split_first() else { return elements.pop() };
    for length in inner.iter().rev() {
        elements = elements
            .chunks((*length).max(1) as usize)
            .map(|row| Datum::List(row.to_vec()))
            .collect();
    }
    Some(Datum::List(elements))
}

/// As h5dump writes it.
fn notation(space: &Space) -> String {
    match space.dims.as_deref() {
        None => "NULL".into(),
        Some([]) => "SCALAR".into(),
        Some(dims) => {
            let max_dims = space
                .max_dims
                .iter()
                .map(|max| max.map_or("H5S_UNLIMITED".into(), |max| max.to_string()));
            format!(
                "SIMPLE {{ ( {} ) / ( {} ) }}",
                text::joined(dims, ", "),
                text::joined(max_dims, ", ")
            )
        }
    }
}
