//! What the findings of `attrs` mean for the file as a whole.

use super::suspect::Suspect;
use super::{Finding, Severity};
use crate::attrs::{self, Inventory, Verdict, outcomes_of_name};
use crate::netcdf::NameFault;
use crate::observed::{KNOWN_READERS, Outcome, Outcomes};
use crate::{Attribute, Description, Object};

/// The attributes that a reader may lose, and the warnings on others.
pub(super) fn judge(file: &Description, readers: &[&str]) -> (Vec<Suspect>, Vec<Finding>) {
    let readers: Vec<_> = readers.iter().map(ToString::to_string).collect();
    let report = attrs::Report::of(String::new(), file, &readers);
    let (mut suspects, mut warnings) = (Vec::new(), Vec::new());
    for (judged, (object, stored)) in report.attributes.iter().zip(file.attributes()) {
        let is_loss = |it: &&attrs::Finding| it.severity <= attrs::Severity::Hidden;
        let others = judged.findings.iter().filter(|it| !is_loss(it));
        warnings.extend(others.map(|finding| warning(&judged.object, &judged.name, finding)));

        let outcomes = outcomes(judged, object, stored);
        if outcomes != Outcomes::WHOLE {
            let loss = judged.findings.iter().find(is_loss);
            let finding = loss.map_or("unportable-type", |it| it.finding.as_str());
            let remedy = loss.map(remedy).unwrap_or_default();
            let suspect = Suspect::new(finding, outcomes, subject(finding, stored), remedy);
            let attribute = Some(judged.name.clone());
            suspects.push(Suspect { attribute, ..suspect.at(&judged.object) });
        }
    }
    if report.open_pmd.is_some() {
        let inventory = Inventory::of(file);
        let absent = attrs::absent(&inventory);
        warnings.extend(absent.iter().map(|(object, name, it)| warning(object, name, it)));
    }
    (suspects, warnings)
}

fn subject(finding: &str, attribute: &Attribute) -> String {
    let kind = attribute.datatype.nickname().unwrap_or(attribute.datatype.kind().into());
    let kind = kind.replace('-', " ");
    match (finding, NameFault::of(&attribute.name.0)) {
        ("unportable-name", Some(fault)) => fault.subject().into(),
        ("reserved-name", _) => "An attribute with a name that netCDF keeps for itself".into(),
        ("rank-2", _) => "An attribute with two or more axes".into(),
        ("null-dataspace", _) => format!("An attribute ({kind}) with no value"),
        _ => format!("An attribute of this type ({kind})"),
    }
}

/// `attrs` says that a reader fails on an attribute, and the fixtures of whole files say how badly.
fn outcomes(judged: &attrs::Attribute, object: &Object, stored: &Attribute) -> Outcomes {
    let failure = |nth: usize| {
        let holder = object.kind_of_holder();
        let as_matrix = (stored.space.shape().len() > 1)
            .then(|| Outcomes::of(&format!("{holder}'s attribute with two axes")));
        let traits = as_matrix.into_iter().chain(outcomes_of_name(&stored.name.0, holder));
        traits.map(|it| it.0[nth]).fold(Outcome::Error, Outcome::max)
    };
    let mut outcomes = Outcomes::WHOLE;
    for (reader, verdict) in judged.readers.iter() {
        let nth = KNOWN_READERS.iter().position(|known| *known == reader).unwrap_or_default();
        outcomes.0[nth] = match verdict {
            Verdict::Ok | Verdict::Changed => Outcome::Whole,
            Verdict::Unknown => Outcome::Unknown,
            Verdict::Hidden => Outcome::LeftOut,
            Verdict::Fails => failure(nth),
        };
    }
    outcomes
}

fn remedy(finding: &attrs::Finding) -> String {
    match finding.snippet.as_str() {
        "" => finding.remedy.clone(),
        snippet => format!("{} With h5py:\n{snippet}", finding.remedy),
    }
}

fn warning(object: &str, name: &str, it: &attrs::Finding) -> Finding {
    Finding {
        object: Some(object.into()),
        attribute: Some(name.into()),
        ..Finding::new(&it.finding, Severity::Warning, it.message.clone(), remedy(it))
    }
}
