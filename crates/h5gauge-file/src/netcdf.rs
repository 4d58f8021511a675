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

/// Why netCDF cannot look a name up. It normalises the name that it is asked for, and no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum NameFault {
    #[strum(to_string = "not UTF-8")]
    NotUtf8,
    #[strum(to_string = "too long")]
    TooLong,
    #[strum(to_string = "not normalised")]
    NotNormalised,
}

impl NameFault {
    pub(crate) fn of(name: &[u8]) -> Option<Self> {
        match str::from_utf8(name) {
            Err(_) => Some(Self::NotUtf8),
            Ok(_) if name.len() >= LONGEST_NAME => Some(Self::TooLong),
            Ok(name) if name.is_ascii() || unicode_normalization::is_nfc(name) => None,
            Ok(_) => Some(Self::NotNormalised),
        }
    }

    pub(crate) fn subject(self) -> &'static str {
        match self {
            Self::NotUtf8 => "A name that is not UTF-8",
            Self::TooLong => "A name of 256 bytes or more",
            Self::NotNormalised => "A name that is not in Unicode's form NFC",
        }
    }

    pub(crate) fn remedy(self) -> &'static str {
        match self {
            Self::NotUtf8 => "Write the name in UTF-8.",
            Self::TooLong => "Use a shorter name.",
            Self::NotNormalised => {
                "Write the name as unicodedata.normalize(\"NFC\", name) gives it."
            }
        }
    }
}

pub(crate) fn can_name(name: &[u8]) -> bool {
    NameFault::of(name).is_none()
}

pub(crate) fn is_renamed(path: &Name) -> bool {
    path.leaf().starts_with(NETCDF_RENAMED.as_bytes())
}

/// A dataset that stands for a dimension, and that netCDF does not show as a variable.
pub(crate) fn is_bare_dimension(object: &Object) -> bool {
    object.is_dimension_scale()
        && object.text("NAME").is_some_and(|name| name.contains("but not a netCDF variable"))
}
