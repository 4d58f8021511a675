//! The attribute report of one file.

use h5gauge_model::{Evidence, text};
use serde::{Deserialize, Serialize};

use super::findings::{Collector, portability};
use super::{Datum, Finding, FindingGroup, Naming, READERS, TypeKind, Verdicts, openpmd};

const VALUE_WIDTH: usize = 200;

/// What the core crate reads of one attribute.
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

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attribute {
    pub object: String,
    pub name: String,
    pub type_class: String,
    pub space_class: String,
    pub dims: Option<Vec<u64>>,
    #[serde(rename = "type")]
    pub datatype: String,
    pub dataspace: String,
    pub value: Option<String>,
    /// An openPMD `unitDimension` as a unit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    pub readers: Verdicts,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub file: String,
    /// Of the verdicts: they follow rules drawn from other files, and no reader opened this one.
    pub evidence: Evidence,
    pub readers: Vec<String>,
    /// The version that the file declares.
    #[serde(rename = "openPMD")]
    pub open_pmd: Option<String>,
    /// Worst first.
    pub findings: Vec<FindingGroup>,
    pub attributes: Vec<Attribute>,
}

impl Report {
    /// Judges a file's attributes for `readers`, or for all readers if that is empty.
    pub fn new(file: String, inventory: Inventory, readers: &[String]) -> Self {
        let chosen = |reader: &str| readers.is_empty() || readers.iter().any(|name| name == reader);
        let open_pmd = openpmd::version(&inventory);
        let mut collector = Collector::default();
        if open_pmd.as_ref().is_some_and(|version| version.starts_with("1.")) {
            for (object, name, advice) in openpmd::missing(&inventory) {
                collector.add(object, name, advice);
            }
        }
        let judge = |facts: Facts| {
            let verdicts = facts.verdicts();
            let readers =
                Verdicts(std::array::from_fn(|nth| chosen(READERS[nth]).then_some(verdicts[nth])));
            let advice = [
                portability(&facts, &readers),
                open_pmd.as_ref().and_then(|_| openpmd::check(&facts)),
            ];
            let findings = advice
                .into_iter()
                .flatten()
                .map(|advice| collector.add(&facts.object, &facts.name, advice));
            Attribute {
                findings: findings.collect(),
                readers,
                unit: openpmd::unit(&facts),
                value: facts
                    .value
                    .as_ref()
                    .map(|value| text::shortened(&value.to_string(), VALUE_WIDTH).into_owned()),
                type_class: facts.type_class.into(),
                space_class: facts
                    .dims
                    .as_ref()
                    .map_or("null", |dims| if dims.is_empty() { "scalar" } else { "simple" })
                    .into(),
                object: facts.object,
                name: facts.name,
                dims: facts.dims,
                datatype: facts.datatype,
                dataspace: facts.dataspace,
            }
        };
        let attributes = inventory.attributes.into_iter().map(judge).collect();
        let readers = READERS.into_iter().filter(|reader| chosen(reader)).map(Into::into).collect();
        Self {
            file,
            evidence: Evidence::Predicted,
            readers,
            open_pmd,
            findings: collector.worst_first(),
            attributes,
        }
    }

    /// The attributes that a chosen reader hides or fails on.
    pub fn lost(&self) -> usize {
        self.attributes
            .iter()
            .filter(|attribute| attribute.readers.values().any(|verdict| verdict.loses_it()))
            .count()
    }
}
