//! The charts that a study declares, drawn from its rows.

mod declared;
mod rows;

pub(crate) use declared::Declared;
pub(crate) use h5gauge_report::charts::piece_map;
#[doc(inline)]
pub use h5gauge_report::charts::{
    Axis, Bar, Figure, Series, bars, byte_map, heat_map, lines, timeline,
};
pub(crate) use rows::{Rows, is_bytes, shown};
