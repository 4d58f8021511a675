//! A trace from `h5gauge record`: its reads, its writes, its file-like objects and its totals.
#![cfg_attr(fuzzing, no_main)]

use anyhow::Result;
use h5gauge_model::writes::{self, Outline, Script};
use h5gauge_model::{Config, Rules, Workload};
use h5gauge_record::{FileObject, History, Trace, Usage, compact};
use xtask_fuzz::MOST_STEPS;

xtask_fuzz::target!(try_all);

fn try_all(bytes: &[u8]) {
    let Ok(trace) = Trace::parse(bytes) else { return };
    let reads = |trace: &Trace| Vec::from_iter(trace.datasets.iter().map(Workload::selections));
    assert_eq!(reads(&Trace::parse(&compact(bytes).unwrap()).unwrap()), reads(&trace));
    for recorded in &trace.datasets {
        let rules = recorded.rules().unwrap_or(Rules::Classic);
        let config = Config { rules, cache: recorded.cache() };
        let _ = xtask_fuzz::predict(&recorded.model(), recorded, &config);
    }
    for history in History::parse(bytes).unwrap() {
        let _ = try_writes(&history);
    }
    FileObject::parse(bytes).unwrap();
    let _ = Usage::parse(bytes).unwrap().map(|usage| usage.hdf5_seconds());
}

fn try_writes(history: &History) -> Result<()> {
    let (dataset, outline) = (history.model(), Outline::of(history)?);
    if outline.steps(dataset.geometry.chunk()) <= MOST_STEPS && history.writes() <= MOST_STEPS {
        let rules = history.about.rules().unwrap_or(Rules::Classic);
        writes::predict(&dataset, history, rules, &mut Vec::new())?;
    }
    Ok(())
}
