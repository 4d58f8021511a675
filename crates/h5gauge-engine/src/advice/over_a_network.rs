//! The fixes for a recorded program's file-like objects.

use h5gauge_model::Evidence;

use crate::fix::{Change, Fix};
use crate::language::Language;
use crate::program::Program;
use crate::remote::{Lines, RemoteReport};

/// A fix must save as long as so many requests take.
const LEAST_REQUESTS: f64 = 2.0;

/// They are priced at the reports' network, in place of the time that the program spent waiting.
/// The code of each is for the dearest object that it helps.
pub(super) fn fixes(program: Option<&Program>, reports: &[RemoteReport]) -> Vec<Fix> {
    let Some(first) = reports.first() else { return Vec::new() };
    let best = |it: &RemoteReport| it.costs.advice.recommended.cost.seconds;
    let now =
        |it: &RemoteReport| if it.is_tuned_already() { best(it) } else { it.asked.cost.seconds };
    let waited: f64 = reports.iter().filter_map(|it| it.waiting).map(|it| it.seconds).sum();
    let besides = program.map_or(0.0, |it| (it.hdf5_seconds - waited).max(0.0));
    let total = besides + reports.iter().map(now).sum::<f64>();
    let fix = |change, saved, code| Fix {
        code: Some(code),
        language: Some(Language::H5py),
        ..Fix::saving(change, saved, total, Evidence::Inferred)
    };

    let mut fixes = Vec::new();
    let untuned = || reports.iter().filter(|it| it.gains_on(&it.asked) && !it.is_tuned_already());
    if let Some(lead) = untuned().next() {
        let advised = lead.costs.advice.recommended;
        let code = format!("remote = fs.open(url, {})", Lines::arguments(&advised.settings));
        let saved = untuned().map(|it| now(it) - best(it)).sum();
        let memory_bytes = advised.cost.memory_bytes;
        fixes.push(Fix { memory_bytes, ..fix(Change::RemoteCache(advised.settings), saved, code) });
    }
    let scattered = || reports.iter().filter_map(|it| Some((it, it.gathered.as_ref()?)));
    if let Some((_, lead)) = scattered().next() {
        let saved = scattered().map(|(it, gathered)| now(it) - gathered.seconds).sum();
        fixes.push(fix(Change::GatherMetadata, saved, lead.command.clone()));
    }
    fixes.retain(|fix| fix.seconds_saved >= LEAST_REQUESTS * first.costs.network.latency_seconds);
    fixes
}
