//! What commit 8630809 released, held for good. Add to these tests, and change none of them.
//!
//! That release wrote `workspace`, `reports.jsonl`, and the trace and the settings in `files`.

mod api;
#[allow(dead_code, reason = "each test binary uses a part")]
#[path = "../command/common.rs"]
mod common;
mod reports;
mod stored;

use std::path::Path;

use crate::common::Scratch;

fn copy_of(folder: &str) -> Scratch {
    Scratch::copy_of(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(folder))
}
