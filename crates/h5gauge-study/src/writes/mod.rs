//! Studies of writes: patterns written to a new array, with flushes and chunk-cache settings.

mod spec;
mod table;

pub use spec::{Case, FORMAT, Spec, Trial};
pub use table::Run;
pub(crate) use table::tabulate;
