//! The conventions that communities lay over HDF5, known by their marks, and the attributes they own.

pub(crate) mod openpmd;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, IntoEnumIterator};

use crate::{Description, Object, netcdf};

/// The more particular come first: a NeXus or NWB file may be netCDF-4 too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumIter)]
pub enum Convention {
    #[strum(to_string = "MATLAB")]
    Matlab,
    #[strum(to_string = "JLD2")]
    Jld2,
    PyTables,
    AnnData,
    #[strum(to_string = "NWB")]
    Nwb,
    #[strum(to_string = "NeXus")]
    Nexus,
    #[strum(to_string = "ODIM")]
    Odim,
    #[strum(to_string = "CGNS")]
    Cgns,
    #[strum(to_string = "openPMD")]
    OpenPmd,
    #[strum(to_string = "netCDF-4")]
    Netcdf,
}

const ANNDATA_ATTRIBUTES: [&str; 11] = [
    "_index",
    "categories",
    "column-order",
    "encoding-type",
    "encoding-version",
    "h5sparse_format",
    "h5sparse_shape",
    "length",
    "na-value",
    "ordered",
    "shape",
];

impl Convention {
    /// Every convention whose marks the file has.
    pub fn all_of(file: &Description) -> Vec<Self> {
        Self::iter().filter(|convention| convention.marks(file)).collect()
    }

    fn marks(self, file: &Description) -> bool {
        let root = file.root();
        let on_root = |name| root.attribute(name).is_some();
        let anywhere = |name| file.objects.iter().any(|object| object.attribute(name).is_some());
        let signed = |words: &str| file.container.user_block_start.starts_with(words.as_bytes());
        match self {
            Self::Matlab => signed("MATLAB") || anywhere("MATLAB_class"),
            Self::Jld2 => signed("HDF5-based Julia Data Format") || signed("Julia data file"),
            Self::PyTables => on_root("PYTABLES_FORMAT_VERSION") || anywhere("pandas_type"),
            Self::AnnData => {
                anywhere("encoding-type")
                    || ["X", "obs", "var"].into_iter().all(|name| root.has_link(name))
            }
            Self::Nwb => on_root("nwb_version") || anywhere("neurodata_type"),
            Self::Nexus => on_root("NeXus_version") || anywhere("NX_class"),
            Self::Odim => root.text("Conventions").is_some_and(|it| it.starts_with("ODIM_H5")),
            Self::Cgns => root.has_link("CGNSLibraryVersion") || root.has_link(" hdf5version"),
            Self::OpenPmd => on_root("openPMD"),
            Self::Netcdf => {
                ["_NCProperties", "_nc3_strict", "_Netcdf4Dimid", "_Netcdf4Coordinates"]
                    .into_iter()
                    .any(anywhere)
                    || file.objects.iter().any(netcdf::is_bare_dimension)
            }
        }
    }

    /// Whether this convention's readers depend on the attribute's name and type.
    pub(crate) fn owns(self, file: &Description, object: &Object, name: &str) -> bool {
        match self {
            // Their readers take every attribute as part of the data, or follow schemas that are
            // open to extension, so that no attribute can be told to be the user's own.
            Self::Matlab
            | Self::Jld2
            | Self::PyTables
            | Self::Nwb
            | Self::Nexus
            | Self::Odim
            | Self::Cgns => true,
            Self::AnnData => ANNDATA_ATTRIBUTES.contains(&name),
            Self::OpenPmd => {
                openpmd::is_in_scope(file.root().text("basePath"), &object.path.to_string(), name)
            }
            // netCDF reserves all that starts with an underscore. The others share their variable's type.
            Self::Netcdf => {
                name.starts_with('_')
                    || ["missing_value", "valid_min", "valid_max", "valid_range"].contains(&name)
            }
        }
    }
}

/// Whether the attribute belongs to HDF5's own specifications of images, tables and dimension scales.
pub(crate) fn belongs_to_hdf5(object: &Object, name: &str) -> bool {
    let class = object.text("CLASS").unwrap_or_default();
    match name {
        "DIMENSION_LIST" | "REFERENCE_LIST" | "DIMENSION_LABELS" => true,
        _ if !["IMAGE", "PALETTE", "TABLE", "DIMENSION_SCALE"].contains(&class) => false,
        _ => !name.contains(char::is_lowercase),
    }
}
