//! netCDF's call that sets a variable's cache.

use std::collections::HashSet;

use super::{Hazard, Tools, unless};
use crate::attrs::{self, Verdict};
use crate::{Datum, Description, LinkTarget, Object, TypeKind, netcdf};

impl Tools {
    /// The name by which netCDF opens the dataset at `address`, if setting its cache is safe.
    pub fn netcdf_variable(&self, address: u64) -> Result<String, Hazard> {
        let object = self.object(address)?;
        let path = object.path.to_string();
        // netCDF reopens the variable by its visible name, which is the dimension's.
        if netcdf::is_renamed(&object.path) {
            return Err(Hazard::RenamedVariable(path.replace(netcdf::NETCDF_RENAMED, "")));
        }
        if netcdf::is_bare_dimension(object) || str::from_utf8(&self.input).is_err() {
            return Err(Hazard::Unnameable(path));
        }
        let mut filters = object.dataset().into_iter().flat_map(|it| &it.creation.filters);
        if let Some(filter) = filters.find(|filter| !self.is_netcdf && !filter.is_universal()) {
            return Err(Hazard::NetcdfMayNotOpen(format!(
                "the filter {} of {path}",
                filter.name()
            )));
        }
        unless(&self.to_netcdf)?;
        Ok(path.trim_start_matches('/').into())
    }
}

/// The first thing in the file that netCDF is not known to open.
pub(super) fn hazard_to_opening(file: &Description, is_netcdf: bool) -> Option<Hazard> {
    if file.container.writer.is_some() {
        return Some(Hazard::OpenForWriting);
    }
    let mut linked = HashSet::from([file.root().address]);
    let odd_link = file.links().find(|(_, link)| {
        !matches!(link.target, LinkTarget::Hard(address) if linked.insert(address))
            || !netcdf::can_name(&link.name.0)
    });
    let odd_dataset = || {
        file.datasets().find(|(object, dataset)| {
            use TypeKind::{Float, Integer, VariableString};
            let is_plain = matches!(dataset.datatype.kind(), Integer | Float | VariableString);
            let is_too_large = dataset.space.elements().is_none();
            !(is_plain || is_netcdf)
                || dataset.space.dims.is_none()
                || is_too_large
                || lacks_some_scales(object)
        })
    };
    let odd_attribute = || {
        let mut judged = attrs::Inventory::of(file).attributes.into_iter();
        judged.find(|facts| facts.verdicts().contains(&Verdict::Fails))
    };
    odd_link
        .map(|(group, link)| format!("the link {}", group.path.join(&link.name)))
        .or_else(|| odd_dataset().map(|(object, _)| format!("the dataset {}", object.path)))
        .or_else(|| odd_attribute().map(|it| format!("the attribute {}@{}", it.object, it.name)))
        .map(Hazard::NetcdfMayNotOpen)
}

fn lacks_some_scales(object: &Object) -> bool {
    let axes = object.attribute("DIMENSION_LIST").and_then(|it| it.value.as_ref());
    matches!(axes, Some(Datum::List(axes)) if axes.iter().any(|scales| scales.leaves().is_empty()))
}
