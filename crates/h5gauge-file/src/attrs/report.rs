//! The attribute report of one file.

use h5gauge_model::{Evidence, text};
use serde::{Deserialize, Serialize};

use super::findings::{Advice, Collector, portability};
use super::snippet::Mender;
use super::{Facts, Finding, FindingGroup, Inventory, KNOWN_READERS, Verdict, Verdicts, openpmd};
use crate::{Description, Name};

const VALUE_WIDTH: usize = 200;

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
    /// Judges attributes for `readers`, or for all readers if that is empty. An inventory says too
    /// little to show that a snippet is safe, so the findings have none.
    pub fn new(file: String, inventory: Inventory, readers: &[String]) -> Self {
        Self::judge(file, inventory, &[], readers, |_, advice| advice.without_snippet())
    }

    /// As `new`, with a snippet for each finding that can have one.
    #[doc(hidden)]
    pub fn of(file: String, description: &Description, readers: &[String]) -> Self {
        let (mut mender, attributes) =
            (Mender::new(description), Vec::from_iter(description.attributes()));
        let names: Vec<_> = attributes.iter().map(|(_, attribute)| &attribute.name).collect();
        Self::judge(file, Inventory::of(description), &names, readers, |nth, advice| {
            let ((object, attribute), aim) = (attributes[nth], advice.aim);
            let mut finding = advice.without_snippet();
            match aim.map(|aim| mender.snippet(object, attribute, aim)) {
                Some(Ok(snippet)) => finding.snippet = snippet,
                Some(Err(withheld)) => finding.remedy = withheld.explain(&finding.remedy),
                None => {}
            }
            finding
        })
    }

    /// `names` are the attributes' names as stored, if known. `conclude` turns advice on the nth into a finding.
    fn judge(
        file: String,
        inventory: Inventory,
        names: &[&Name],
        readers: &[String],
        mut conclude: impl FnMut(usize, Advice) -> Finding,
    ) -> Self {
        let chosen = |reader: &str| readers.is_empty() || readers.iter().any(|name| name == reader);
        let open_pmd = openpmd::version(&inventory);
        let base_path = openpmd::base_path(&inventory).map(str::to_owned);
        let mut collector = Collector::default();
        for (object, name, finding) in absent(&inventory) {
            collector.add(object, name, &finding);
        }
        let judge = |(nth, facts): (usize, Facts)| {
            let name = names.get(nth).map_or(facts.name.as_bytes(), |name| &name.0);
            let verdicts = facts.verdicts_if_named(name);
            let readers = Verdicts(std::array::from_fn(|nth| {
                chosen(KNOWN_READERS[nth]).then_some(verdicts[nth])
            }));
            let advice = [
                portability(&facts, name, &readers),
                open_pmd.as_ref().and_then(|_| openpmd::check(base_path.as_deref(), &facts)),
            ];
            let findings: Vec<_> =
                advice.into_iter().flatten().map(|it| conclude(nth, it)).collect();
            findings.iter().for_each(|finding| collector.add(&facts.object, &facts.name, finding));
            Attribute {
                findings,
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
        let attributes = inventory.attributes.into_iter().enumerate().map(judge).collect();
        let readers =
            KNOWN_READERS.into_iter().filter(|reader| chosen(reader)).map(Into::into).collect();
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

    /// The attributes that no chosen reader is known to lose, and some has not been observed on.
    #[doc(hidden)]
    pub fn unknown(&self) -> usize {
        let is_open = |verdicts: &Verdicts| {
            verdicts.values().any(|it| it == Verdict::Unknown)
                && !verdicts.values().any(Verdict::loses_it)
        };
        self.attributes.iter().filter(|attribute| is_open(&attribute.readers)).count()
    }
}

/// The attributes that the file's convention requires and that it lacks, by object and name.
pub(crate) fn absent(inventory: &Inventory) -> Vec<(&str, &'static str, Finding)> {
    let is_required = openpmd::version(inventory).is_some_and(|version| version.starts_with("1."));
    let missing = if is_required { openpmd::missing(inventory) } else { Vec::new() };
    missing.into_iter().map(|(object, name, it)| (object, name, it.without_snippet())).collect()
}
