//! The releases of HDF5 that changed its file format.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A release of HDF5 whose file format a file may use.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Earliest,
    V108,
    V110,
    V112,
    V114,
    V200,
}
