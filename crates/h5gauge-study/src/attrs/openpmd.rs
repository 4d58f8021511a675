//! The openPMD convention's demands on `unitDimension`, `unitSI` and strings.

use std::collections::{HashMap, HashSet};

use h5gauge_model::text;

use super::findings::{AS_FLOAT64, Advice};
use super::{Datum, Facts, Inventory, Severity, TypeKind};

/// Length, mass, time, current, temperature, amount of substance, luminous intensity.
const BASE_UNITS: [&str; 7] = ["m", "kg", "s", "A", "K", "mol", "cd"];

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

fn advice(
    finding: &'static str,
    message: &str,
    remedy: &'static str,
    python: &'static str,
) -> Advice {
    Advice { finding, severity: Severity::Nonconforming, message: message.into(), remedy, python }
}

fn unit_dimension(message: &str, python: &'static str) -> Advice {
    let remedy = "Write 7 float64 in a simple dataspace: the powers of m, kg, s, A, K, mol and cd.";
    advice("openpmd-unit-dimension", message, remedy, python)
}

fn unit_si(message: &str, python: &'static str) -> Advice {
    advice(
        "openpmd-unit-si",
        message,
        "Write one float64: the factor that turns the values into SI units.",
        python,
    )
}

const NEW_UNIT_DIMENSION: &str =
    "attrs[name] = np.array([0, 0, 0, 0, 0, 0, 0], \"f8\")  # fill in the powers";
const NEW_UNIT_SI: &str = "attrs[name] = np.float64(1)  # fill in the factor";

pub(super) fn check(facts: &Facts) -> Option<Advice> {
    let is_float64 = |dims: &[u64]| {
        facts.kind == TypeKind::Float
            && facts.type_bytes == 8
            && facts.dims.as_deref() == Some(dims)
    };
    match facts.name.as_str() {
        "unitDimension" if !is_float64(&[7]) => {
            let convert = "attrs[name] = np.array(attrs[name].tolist(), \"f8\").ravel()";
            let python = if unit(facts).is_some() { convert } else { NEW_UNIT_DIMENSION };
            Some(unit_dimension(
                "openPMD wants unitDimension as 7 float64, and this is something else.",
                python,
            ))
        }
        "unitSI" if !is_float64(&[]) => {
            let is_number = facts.value.as_ref().is_some_and(|value| value.as_f64().is_some());
            Some(unit_si(
                "openPMD wants unitSI as one float64, and this is something else.",
                if is_number { AS_FLOAT64 } else { NEW_UNIT_SI },
            ))
        }
        _ if facts.kind == TypeKind::VariableString => Some(advice(
            "openpmd-string",
            "openPMD wants fixed-length strings, and this one has a variable length.",
            "Write a fixed-length string.",
            "attrs[name] = np.char.encode(np.array(attrs[name], \"U\"))",
        )),
        _ => None,
    }
}

/// The records of an openPMD 1 file that lack `unitDimension`, and the components that lack `unitSI`.
pub(super) fn missing(inventory: &Inventory) -> Vec<(&str, &'static str, Advice)> {
    let parts = |path: &str| {
        path.split('/')
            .filter(|part| !matches!(*part, "" | "."))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let base = parts(root_text(inventory, "basePath").unwrap_or("/data/%T/"));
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
            let inside = home
                .iter()
                .zip(&path)
                .all(|(wanted, part)| wanted.contains("%T") || wanted == part);
            path.len()
                .checked_sub(home.len() + depth)
                .filter(|_| inside && !path.iter().any(|part| part == "particlePatches"))
        });
        let has = |name| names.get(object.as_str()).is_some_and(|names| names.contains(name));
        if below_record == Some(0) && !has("unitDimension") {
            missing.push((
                object.as_str(),
                "unitDimension",
                unit_dimension("An openPMD record has no unitDimension.", NEW_UNIT_DIMENSION),
            ));
        }
        // A constant component is a group with a `value`.
        if matches!(below_record, Some(0 | 1)) && (*is_dataset || has("value")) && !has("unitSI") {
            missing.push((
                object.as_str(),
                "unitSI",
                unit_si("An openPMD component has no unitSI.", NEW_UNIT_SI),
            ));
        }
    }
    missing
}
