//! How netCDF-4 uses HDF5's names.

use crate::{Name, Object};

/// What netCDF puts before the name of a variable that shares it with a dimension.
pub const NETCDF_RENAMED: &str = "_nc4_non_coord_";
/// What netCDF and the dimension-scale interface write for their own use.
pub(crate) const BOOKKEEPING: [&str; 6] = [
    "DIMENSION_LIST",
    "REFERENCE_LIST",
    "_NCProperties",
    "_Netcdf4Coordinates",
    "_Netcdf4Dimid",
    "_nc3_strict",
];
/// NC_MAX_NAME
const LONGEST_NAME: usize = 256;

/// Whether netCDF can look this name up. It normalises the name that it is asked for, and no other.
pub(crate) fn can_name(name: &[u8]) -> bool {
    name.len() < LONGEST_NAME && str::from_utf8(name).is_ok_and(unicode_normalization::is_nfc)
}

pub(crate) fn is_renamed(path: &Name) -> bool {
    path.leaf().starts_with(NETCDF_RENAMED.as_bytes())
}

/// A dataset that stands for a dimension, and that netCDF does not show as a variable.
pub(crate) fn is_bare_dimension(object: &Object) -> bool {
    object.is_dimension_scale()
        && object.text("NAME").is_some_and(|name| name.contains("but not a netCDF variable"))
}
