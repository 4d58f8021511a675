//! Dimension scales that netCDF cannot take for its dimensions.

use std::collections::HashMap;

use super::suspect::Suspect;
use crate::datatype::reference_to;
use crate::observed::Outcomes;
use crate::{Dataset, Datum, Description, Object};

/// A rule, the subject of its sentence, and the remedy.
type Fault = (&'static str, &'static str, &'static str);

const ONE_AXIS: &str = "Give a scale exactly one axis.";
const SAME_LENGTH: &str = "Make each scale as long as the axes that it is attached to.";

pub(super) fn suspects(file: &Description) -> Vec<Suspect> {
    let scales = file.datasets().filter(|(object, _)| object.is_dimension_scale());
    let scales: HashMap<_, _> = scales.map(|it| (reference_to(it.0.address.into()), it)).collect();
    // With this attribute, netCDF goes by its own numbers for dimensions.
    let unnumbered = file.datasets().filter(|it| it.0.attribute("_Netcdf4Coordinates").is_none());
    let judge = |(object, dataset): (&Object, &Dataset)| {
        let (rule, what, remedy) = match dataset.space.shape().len() {
            _ if !object.is_dimension_scale() => of_attached(object, dataset, &scales)?,
            0 => ("scale with no axis", "A scalar that is marked as a dimension scale", ONE_AXIS),
            1 => return None,
            _ => ("scale with two axes", "A dimension scale with several axes", ONE_AXIS),
        };
        Some(Suspect::new("dataset-lost", Outcomes::of(rule), what, remedy).at(&object.path))
    };
    unnumbered.filter_map(judge).collect()
}

fn of_attached(
    object: &Object,
    dataset: &Dataset,
    scales: &HashMap<String, (&Object, &Dataset)>,
) -> Option<Fault> {
    let Some(Datum::List(axes)) = &object.attribute("DIMENSION_LIST")?.value else { return None };
    // netCDF takes an axis's last scale, and looks for none unless the first axis has one.
    let attached: Vec<_> = axes.iter().map(|axis| axis.leaves().pop()).collect();
    attached.first().copied().flatten()?;
    let of_axis = |(reference, length): (&Option<&Datum>, &u64)| {
        let Some(reference) = reference else {
            return Some((
                "scale on the first axis only",
                "A dataset with scales on only some axes",
                "Attach a scale to each axis, or to none.",
            ));
        };
        let Some((scale, values)) = scales.get(&reference.to_string()) else {
            return Some((
                "scale that is gone",
                "A dataset whose scale was deleted, or left behind in another file,",
                "Delete the attribute DIMENSION_LIST, and then attach scales anew.",
            ));
        };
        let is_fixed = values.space.max_dims.first().is_some_and(Option::is_some);
        match values.space.shape().first()? {
            _ if !is_in_sight(scale, object) => Some((
                "scale out of sight",
                "A dataset whose scale is in neither its own group nor one above it",
                "Move the scale to the dataset's group, or to one above it.",
            )),
            own if is_fixed && own > length => {
                Some(("scale too long", "A dataset that is shorter than its scale", SAME_LENGTH))
            }
            own if is_fixed && own < length => {
                Some(("scale too short", "A dataset that is longer than its scale", SAME_LENGTH))
            }
            _ => None,
        }
    };
    let faults = attached.iter().zip(dataset.space.shape()).filter_map(of_axis);
    faults.max_by_key(|fault| Outcomes::of(fault.0).0.into_iter().max())
}

fn is_in_sight(scale: &Object, dataset: &Object) -> bool {
    let folder = |object: &'_ Object| {
        let mut parts: Vec<Vec<u8>> = object.path.parts().map(Into::into).collect();
        parts.pop();
        parts
    };
    folder(dataset).starts_with(&folder(scale))
}
