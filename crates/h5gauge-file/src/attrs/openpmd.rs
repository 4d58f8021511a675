//! The openPMD convention's demands on `unitDimension`, `unitSI` and strings.

use std::collections::{HashMap, HashSet};

use h5gauge_model::text;

use super::findings::Advice;
use super::snippet::Aim;
use super::{Facts, Inventory, Severity};
use crate::convention::openpmd::{DEFAULT_BASE_PATH, is_in_scope, lies_in, parts};
use crate::{Datum, TypeKind};

/// Length, mass, time, current, temperature, amount of substance, luminous intensity.
const BASE_UNITS: [&str; 7] = ["m", "kg", "s", "A", "K", "mol", "cd"];

pub(super) fn base_path(inventory: &Inventory) -> Option<&str> {
    root_text(inventory, "basePath")
}

fn root_text<'a>(inventory: &'a Inventory, name: &str) -> Option<&'a str> {
    let facts = inventory
        .attributes
        .iter()
        .take_while(|facts| facts.object == "/")
        .find(|facts| facts.name == name)?;
    match facts.value.as_ref()?.leaves()[..] {
        [Datum::Text(text)] => Some(text),
        _ => Some(""),
    }
}

pub(super) fn version(inventory: &Inventory) -> Option<String> {
    root_text(inventory, "openPMD").map(Into::into)
}

/// A `unitDimension` of seven numbers as a unit, such as `m^-3 s A`.
pub(super) fn unit(facts: &Facts) -> Option<String> {
    let value = facts.value.as_ref().filter(|_| facts.name == "unitDimension")?;
    let powers: Vec<f64> = value.leaves().into_iter().map(Datum::as_f64).collect::<Option<_>>()?;
    let factors = BASE_UNITS.iter().zip(&powers).filter(|(_, power)| **power != 0.0);
    let unit = text::joined(
        factors.map(
            |(unit, power)| {
                if *power == 1.0 { unit.to_string() } else { format!("{unit}^{power}") }
            },
        ),
        " ",
    );
    (powers.len() == BASE_UNITS.len()).then(|| if unit.is_empty() { "1".into() } else { unit })
}

fn advice(finding: &'static str, message: &str, remedy: &'static str, aim: Option<Aim>) -> Advice {
    Advice { finding, severity: Severity::Nonconforming, message: message.into(), remedy, aim }
}

fn unit_dimension(message: &str, aim: Option<Aim>) -> Advice {
    let remedy = "Write 7 float64 in a simple dataspace: the powers of m, kg, s, A, K, mol and cd.";
    advice("openpmd-unit-dimension", message, remedy, aim)
}

fn unit_si(message: &str, aim: Option<Aim>) -> Advice {
    let remedy = "Write one float64: the factor that turns the values into SI units.";
    advice("openpmd-unit-si", message, remedy, aim)
}

pub(super) fn check(base_path: Option<&str>, facts: &Facts) -> Option<Advice> {
    let is_float64 = |dims: &[u64]| {
        facts.kind == TypeKind::Float
            && facts.type_bytes == 8
            && facts.dims.as_deref() == Some(dims)
    };
    match facts.name.as_str() {
        name if !is_in_scope(base_path, &facts.object, name) => None,
        "unitDimension" if !is_float64(&[7]) => Some(unit_dimension(
            "openPMD wants unitDimension as 7 float64, and this is something else.",
            Some(Aim::Float64(7)),
        )),
        "unitSI" if !is_float64(&[]) => Some(unit_si(
            "openPMD wants unitSI as one float64, and this is something else.",
            Some(Aim::Float64(1)),
        )),
        _ if facts.kind == TypeKind::VariableString => Some(advice(
            "openpmd-string",
            "openPMD wants fixed-length strings, and this one has a variable length.",
            "Write a fixed-length string.",
            Some(Aim::FixedString),
        )),
        _ => None,
    }
}

/// The records of an openPMD 1 file that lack `unitDimension`, and the components that lack `unitSI`.
pub(super) fn missing(inventory: &Inventory) -> Vec<(&str, &'static str, Advice)> {
    let base = parts(base_path(inventory).unwrap_or(DEFAULT_BASE_PATH));
    // A mesh lies directly under its path; a particle record lies under its species.
    let homes = [("meshesPath", 1), ("particlesPath", 2)];
    let homes = homes.map(|(name, depth)| {
        root_text(inventory, name).map(|path| ([base.clone(), parts(path)].concat(), depth))
    });

    let mut names: HashMap<&str, HashSet<&str>> = HashMap::new();
    for facts in &inventory.attributes {
        names.entry(&facts.object).or_default().insert(&facts.name);
    }
    let mut missing = Vec::new();
    for (object, is_dataset) in &inventory.objects {
        let path = parts(object);
        let below_record = homes.iter().flatten().find_map(|(home, depth)| {
            path.len()
                .checked_sub(home.len() + depth)
                .filter(|_| lies_in(home, &path) && !path.contains(&"particlePatches"))
        });
        let has = |name| names.get(object.as_str()).is_some_and(|names| names.contains(name));
        if below_record == Some(0) && !has("unitDimension") {
            missing.push((
                object.as_str(),
                "unitDimension",
                unit_dimension("An openPMD record has no unitDimension.", None),
            ));
        }
        // A constant component is a group with a `value`.
        if matches!(below_record, Some(0 | 1)) && (*is_dataset || has("value")) && !has("unitSI") {
            missing.push((
                object.as_str(),
                "unitSI",
                unit_si("An openPMD component has no unitSI.", None),
            ));
        }
    }
    missing
}
