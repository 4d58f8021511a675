//! A plan, with what the report is to say of how it came about.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use h5gauge_file::rewrite::Plan;
use h5gauge_model::advice::Trap;

use super::report::Rule;

#[derive(Default)]
pub(super) struct Draft {
    pub(super) plan: Plan,
    /// How many times cheaper the given reads of a dataset get.
    pub(super) gains: HashMap<u64, f64>,
    /// Why a flag for all was not applied to a dataset.
    pub(super) left: BTreeMap<u64, String>,
    /// The datasets that get new chunks for each rule of the profile.
    pub(super) mended: BTreeMap<Rule, BTreeSet<u64>>,
    /// The traps that such chunks open.
    pub(super) traps: BTreeMap<u64, Trap>,
    /// The datasets that `--chunks` leaves too small for a bucket.
    pub(super) too_small: Vec<u64>,
    /// About the most that new pages add to the file.
    pub(super) padding_bytes: u64,
}
