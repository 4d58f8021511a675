//! One fixture for each rule: every kind of type at every rank. `cargo xtask interop` shows them to the readers.

use h5gauge_file::attrs::NETCDF_RESERVED;
use serde::Serialize;

use super::encoding::default_format;
use super::{Datum, Encoding, Fold, Host, Seen, Sharing};
use crate::fixture::Format;

/// A fixture on disk, and what a reader should find in it.
#[derive(Debug, Serialize)]
pub struct WrittenProbe {
    pub id: String,
    pub file: String,
    pub sha256: String,
    pub rule: String,
    pub object: String,
    pub name: String,
    /// The values, flattened.
    pub values: Vec<Datum>,
    /// An enum's names, in the order of their values.
    pub members: Vec<String>,
    /// The bytes in one number, if the values are numbers.
    pub number_bytes: Option<usize>,
    /// The linked library's version, and what it read.
    pub linked: (String, Seen),
}

pub fn probes() -> Vec<Encoding> {
    let text = |text: &str| Datum::Text(text.into());
    let pair = |a: Datum| Datum::List(vec![a.clone(), a]);
    let plain = [
        ("<i4", Datum::Integer(7)),
        (">u8", Datum::Integer(7)),
        ("<f8", Datum::Float(1.5)),
        (">f4", Datum::Float(1.5)),
        ("<f2", Datum::Float(1.5)),
        ("long-double", Datum::Float(1.5)),
        ("complex", pair(Datum::Float(1.5))),
        ("string", text("metre")),
        ("null-padded-string", text("metre")),
        ("space-padded-string", text("metre")),
        ("variable-string", text("metre")),
        ("bitfield", Datum::Integer(7)),
        ("reference", text("/")),
    ];
    let nameable = [
        ("<f8", Some(Fold::Compound), pair(Datum::Float(1.5))),
        ("<f8", Some(Fold::Vlen), pair(Datum::Float(1.5))),
        ("enum", None, text("on")),
        ("opaque", None, text("metre")),
    ];
    let mut types: Vec<_> =
        plain.into_iter().map(|(base, value)| (base, None, None, value)).collect();
    types.push(("bool", None, None, Datum::Bool(true)));
    types.push(("<f8", Some(Fold::Array), None, pair(Datum::Float(1.5))));
    types.push(("string", Some(Fold::Compound), None, pair(text("metre"))));
    for shared in
        [None, Some(Sharing::Committed), Some(Sharing::CommittedCopy), Some(Sharing::Dataset)]
    {
        types.extend(nameable.clone().map(|(base, fold, value)| (base, fold, shared, value)));
    }

    let mut probes = Vec::new();
    for (base, encoding, shared, one) in types {
        let list = |length| Datum::List(vec![one.clone(); length]);
        let ranks = [
            ("null", None),
            ("scalar", Some(one.clone())),
            ("1", Some(list(1))),
            ("3", Some(list(3))),
            ("1x3", Some(Datum::List(vec![list(3)]))),
        ];
        for (rank, value) in ranks {
            let words = [
                Some(base.to_owned()),
                encoding.map(|fold| format!("{fold:?}")),
                shared.map(|how| format!("{how:?}")),
                Some(rank.into()),
            ];
            probes.push(Encoding {
                id: words.into_iter().flatten().collect::<Vec<_>>().join(" ").to_lowercase(),
                base: Some(base.into()),
                encoding,
                members: (base == "enum").then(|| vec!["off".into(), "on".into()]),
                shared,
                format: if base == "complex" {
                    [Format::V108, Format::V200]
                } else {
                    default_format()
                },
                ..plain_probe("attribute", value)
            });
        }
    }
    for base in ["<i4", "<f8", "string", "variable-string"] {
        let empty = plain_probe("attribute", Some(Datum::List(Vec::new())));
        probes.push(Encoding { id: format!("{base} 0"), base: Some(base.into()), ..empty });
    }
    let empty_matrix = Datum::List(vec![Datum::List(Vec::new())]);
    probes.push(Encoding { id: "<f8 1x0".into(), ..plain_probe("attribute", Some(empty_matrix)) });
    probes.extend(
        NETCDF_RESERVED
            .map(|name| Encoding { on: Host::Group, ..plain_probe(name, Some(text("metre"))) }),
    );
    probes
}

fn plain_probe(name: &str, value: Option<Datum>) -> Encoding {
    Encoding {
        id: format!("named {name}"),
        name: name.into(),
        on: Host::Dataset,
        value,
        base: None,
        encoding: None,
        members: None,
        shared: None,
        format: default_format(),
        predict: false,
    }
}
