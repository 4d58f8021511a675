//! Datasets and committed types of a type that some reader cannot take.

use std::collections::{HashMap, HashSet};

use super::suspect::Suspect;
use crate::datatype::{Class, is_foreign_tag};
use crate::observed::Outcomes;
use crate::storage::DatasetStorage;
use crate::{Body, Dataset, Description, FillValue, LinkTarget, Object, Type, TypeKind, netcdf};

/// `stored` is by address, and lacks the datasets of other files.
pub(super) fn suspects(
    file: &Description,
    objects: &HashMap<u64, &Object>,
    stored: &HashMap<u64, &DatasetStorage>,
) -> Vec<Suspect> {
    let (mut committed, mut suspects) = (HashSet::new(), Vec::new());
    for object in in_netcdfs_order(file.root(), objects) {
        let namer = Namer { committed: &committed, has_checksum: object.header.version > 1 };
        match &object.body {
            Body::Dataset(dataset) if !netcdf::is_bare_dimension(object) => {
                let storage = stored.get(&object.address).copied();
                let bytes = storage.map(|it| it.stored_bytes);
                let gap = storage.and_then(|storage| of_gaps(dataset, storage));
                let found = of_dataset(dataset, bytes == Some(0), &namer).into_iter().chain(gap);
                suspects.extend(found.map(|it| Suspect { bytes, ..it.at(&object.path) }));
            }
            Body::Datatype(datatype) => {
                let rule = |name: &str| format!("committed {name}");
                let suspect = of_type(datatype, &namer, "A committed type", rule);
                suspects.extend(suspect.map(|it| it.at(&object.path)));
                committed.insert(datatype.as_native());
            }
            _ => {}
        }
    }
    suspects
}

/// netCDF knows a committed type only once it has met it. It reads a group's members in the order
/// of their creation if that is tracked, and the groups among them last.
fn in_netcdfs_order<'a>(root: &'a Object, objects: &HashMap<u64, &'a Object>) -> Vec<&'a Object> {
    let (mut groups, mut seen, mut order) = (vec![root], HashSet::from([root.address]), Vec::new());
    while let Some(group) = groups.pop() {
        let mut links: Vec<_> = group.links().iter().collect();
        links.sort_by_key(|link| link.creation_order);
        let members = links.into_iter().filter_map(|link| match link.target {
            LinkTarget::Hard(address) if seen.insert(address) => objects.get(&address).copied(),
            _ => None,
        });
        let (inner, leaves): (Vec<_>, _) =
            members.partition(|it| matches!(it.body, Body::Group(_)));
        order.extend(leaves);
        groups.extend(inner.into_iter().rev());
    }
    order
}

/// To fill a missing chunk with a variable-length value, some releases try to write it to the file.
fn of_gaps(dataset: &Dataset, storage: &DatasetStorage) -> Option<Suspect> {
    let has_fill = matches!(dataset.creation.fill.value, FillValue::Set(_) | FillValue::SetInHeap);
    let has_gaps = storage.chunk_count > 0 && storage.unwritten_bytes > 0;
    (has_fill && has_gaps && dataset.datatype.uses_heap()).then(|| {
        let outcomes = Outcomes::of("strings with a fill value, partly written");
        let what = "A variable-length dataset with a fill value and unwritten chunks";
        Suspect::new("dataset-lost", outcomes, what, "Write every element, or set no fill value.")
    })
}

fn of_dataset(dataset: &Dataset, is_unwritten: bool, namer: &Namer<'_>) -> Option<Suspect> {
    let Some(dims) = &dataset.space.dims else {
        let (what, remedy) = ("A dataset with a null dataspace", "Give it an axis of length 0.");
        return Some(Suspect::new("dataset-lost", Outcomes::of("null dataset"), what, remedy));
    };
    let variant = match namer.leaf(&dataset.datatype) {
        "integer" | "float" => return None,
        "fixed-string" | "space-padded-string" if dims.is_empty() => ", scalar",
        "fixed-string" | "space-padded-string" if is_unwritten => ", unwritten",
        _ if namer.is_committed(&dataset.datatype) => ", committed",
        _ => "",
    };
    of_type(&dataset.datatype, namer, "A dataset", |name| format!("dataset of {name}{variant}"))
}

/// A type fares as the worst of its parts, each taken as if it were the only one.
fn of_type(
    datatype: &Type,
    namer: &Namer<'_>,
    subject: &str,
    rule: impl Fn(&str) -> String,
) -> Option<Suspect> {
    let (own, mut parts) = (namer.leaf(datatype), Vec::new());
    gather_parts(datatype, &mut parts);
    let mut names = vec![own.to_owned()];
    for part in parts {
        let committed = if namer.is_committed(part) { "committed " } else { "" };
        names.push(match (own, namer.leaf(part)) {
            (_, "integer" | "float") => continue,
            (_, leaf @ "narrow integer") | ("array", leaf) => leaf.to_owned(),
            ("vlen", leaf) => format!("vlen of {committed}{leaf}"),
            (_, leaf) => format!("compound with {committed}{leaf}"),
        });
    }
    let judged: Vec<_> = names.iter().map(|name| (name, Outcomes::of(&rule(name)))).collect();
    let outcomes = judged.iter().fold(Outcomes::WHOLE, |all, it| all.worse(it.1));
    let harm = |it: &Outcomes| it.0.iter().map(|outcome| *outcome as u32).sum::<u32>();
    let (worst, _) = judged.iter().rev().max_by_key(|it| harm(&it.1))?;
    (outcomes != Outcomes::WHOLE).then(|| {
        let what = format!(
            "{subject} ({})",
            datatype.nickname().map_or(worst.replace('-', " "), Into::into)
        );
        Suspect::new("dataset-lost", outcomes, what, remedy(datatype, worst))
    })
}

fn gather_parts<'a>(datatype: &'a Type, parts: &mut Vec<&'a Type>) {
    let mut add = |part: &'a Type| {
        parts.push(part);
        gather_parts(part, parts);
    };
    match &datatype.class {
        Class::Compound(members) => members.iter().for_each(|member| add(&member.kind)),
        Class::Sequence(base) | Class::Array { base, .. } => add(base),
        _ => {}
    }
}

/// Names types as the fixtures do.
struct Namer<'a> {
    committed: &'a HashSet<Type>,
    /// Without one, newer libraries take a number with many unused bits for damage.
    has_checksum: bool,
}

impl Namer<'_> {
    fn is_committed(&self, datatype: &Type) -> bool {
        datatype.kind().needs_a_name() && self.committed.contains(&datatype.as_native())
    }

    fn leaf(&self, datatype: &Type) -> &'static str {
        let is_narrow =
            |used: usize| !self.has_checksum && datatype.bytes > 1 && 8 * datatype.bytes > 2 * used;
        match (&datatype.class, datatype.kind()) {
            (Class::Integer { bits, .. }, _) if is_narrow(bits.0 + bits.1) => "narrow integer",
            (Class::Float { fields, .. }, _) if is_narrow(fields.sign + 1) => "narrow integer",
            (Class::Integer { .. }, TypeKind::Other) if matches!(datatype.bytes, 1 | 2 | 4 | 8) => {
                "odd integer"
            }
            (Class::Opaque { tag }, _) if is_foreign_tag(tag) => "tagged opaque",
            (Class::String { variable: false, .. }, _) if datatype.bytes == 1 => "character",
            (_, TypeKind::MixedCompound) => "compound",
            (_, TypeKind::Other) => "of an unusual type",
            (_, kind) => kind.into(),
        }
    }
}

fn remedy(datatype: &Type, worst: &str) -> &'static str {
    match datatype.kind() {
        _ if worst == "narrow integer" => {
            "Newer libraries take a number with so many unused bits for damage, unless a program calls H5Pset_relax_file_integrity_checks. Write it in a plain type."
        }
        TypeKind::Float16 | TypeKind::LongDouble => "Write float32 or float64.",
        _ if datatype.nickname() == Some("complex") => {
            "Write the real and imaginary parts as two datasets."
        }
        TypeKind::FixedString | TypeKind::SpacePaddedString => "Write variable-length strings.",
        TypeKind::Enum | TypeKind::Bitfield => "Write plain integers.",
        _ if worst.ends_with("with fixed-string") => {
            "Write each member as a dataset of its own. netCDF keeps one character of such a string, or drops the dataset."
        }
        TypeKind::Compound | TypeKind::MixedCompound | TypeKind::Complex => {
            "Write each member as a dataset of its own."
        }
        TypeKind::Array => "Give the dataset more axes, in the array's base type.",
        TypeKind::Vlen => "Write the values as one array, with another of offsets.",
        TypeKind::Reference => "Write the paths of the objects as strings.",
        TypeKind::Integer | TypeKind::Float | TypeKind::VariableString => {
            "Commit only compound, enum, opaque and variable-length types."
        }
        TypeKind::Opaque | TypeKind::Other => "Write a plain number type, or its bytes as uint8.",
    }
}
