//! What listing a file, or reading from it, would cost the clients of an object store.

mod costs;

pub use costs::{ClientCost, Costs, Task, Traced, costs};
