//! Datasets and committed types of a type that some reader cannot take.

use std::collections::{HashMap, HashSet};

use super::Examined;
use super::suspect::Suspect;
use crate::datatype::{Class, is_foreign_tag};
use crate::observed::Outcomes;
use crate::{Body, Dataset, LinkTarget, Object, Type, TypeKind, netcdf};

pub(super) fn suspects(file: &Examined, objects: &HashMap<u64, &Object>) -> Vec<Suspect> {
    let stored: HashMap<_, _> =
        file.datasets().map(|it| (it.0.address, it.2.stored_bytes)).collect();
    let (mut committed, mut suspects) = (HashSet::new(), Vec::new());
    for object in in_netcdfs_order(file.description.root(), objects) {
        let namer = Namer { committed: &committed, has_checksum: object.header.version > 1 };
        match &object.body {
            Body::Dataset(dataset) if !netcdf::is_bare_dimension(object) => {
                let bytes = stored.get(&object.address).copied().unwrap_or(0);
                let suspect = of_dataset(dataset, bytes, &namer);
                suspects.extend(suspect.map(|it| it.at(&object.path).holding(bytes)));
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

fn of_dataset(dataset: &Dataset, stored_bytes: u64, namer: &Namer<'_>) -> Option<Suspect> {
    let Some(dims) = &dataset.space.dims else {
        let (what, remedy) = ("A dataset with a null dataspace", "Give it an axis of length 0.");
        return Some(Suspect::new("dataset-lost", Outcomes::of("null dataset"), what, remedy));
    };
    let variant = match namer.leaf(&dataset.datatype) {
        "integer" | "float" => return None,
        "fixed-string" | "space-padded-string" if dims.is_empty() => ", scalar",
        "fixed-string" | "space-padded-string" if stored_bytes == 0 => ", unwritten",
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
        let what = format!("{subject} ({})", worst.replace('-', " "));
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
        TypeKind::Complex => "Write the real and imaginary parts as two datasets.",
        TypeKind::FixedString | TypeKind::SpacePaddedString => "Write variable-length strings.",
        TypeKind::Enum | TypeKind::Bitfield => "Write plain integers.",
        TypeKind::Compound | TypeKind::MixedCompound => {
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
