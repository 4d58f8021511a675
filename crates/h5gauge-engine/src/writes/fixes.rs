//! Ranks the fixes for one dataset's writes, and joins them for a whole program.

use anyhow::Result;
use h5gauge_model::price::gain;
use h5gauge_model::writes::{Adviser, Explanation, Prices};
use h5gauge_model::{Abridge, Pattern};

use super::WriteAdviceOptions;
use super::answer::{WriteFix, WritesReport};
use super::place::Place;
use crate::fix::{DatasetName, rank_by};
use crate::language::Language;
use crate::program::Program;
use crate::tariff::share_of_gzip;

/// Lines are given for so many more datasets.
const MOST_BATCHES: usize = 8;

pub(super) fn prices(language: Language, filters: &[String]) -> Prices {
    let steps = filters.iter().flat_map(|recipe| recipe.split('+'));
    let names = steps.filter_map(|step| step.split(':').next());
    let microseconds = match language {
        Language::C | Language::Rust => 3.0,
        Language::H5py => 25.0,
        Language::Netcdf4 | Language::Xarray | Language::Dask => 60.0,
    };
    Prices { call: 1e-6 * microseconds, filter: names.map(share_of_gzip).sum(), pace: 1.0 }
}

fn rank(fixes: &mut Vec<WriteFix>) {
    rank_by(fixes, |it| it.priced.fix as u8, |it| &mut it.priced.gain);
}

/// A chunk shape is weighed by the `recorded` reads of the dataset, and by those of the options.
pub(super) fn of(
    place: &Place<'_>,
    explanation: &Explanation,
    prices: Prices,
    options: &WriteAdviceOptions,
    recorded: &[&dyn Abridge],
) -> Result<Vec<WriteFix>> {
    let shape = place.writing.dataset.geometry.shape();
    let patterns = options.later.iter().map(|it| Ok((Pattern::new(&it.text, shape)?, it.weight)));
    let patterns = patterns.collect::<Result<Vec<_>>>()?;
    let asked = patterns.iter().map(|(pattern, times)| (pattern as &dyn Abridge, *times));
    let later: Vec<_> =
        asked.chain(recorded.iter().map(|reads| (*reads as &dyn Abridge, 1.0))).collect();
    let adviser = Adviser {
        writing: *place.writing,
        prices,
        max_memory: options.max_cache,
        max_chunk: options.max_chunk,
        later: &later,
    };
    let mut fixes = Vec::new();
    for priced in adviser.fixes(explanation)? {
        let parts = place.code(&priced.plan);
        let (code, parts) = (parts.as_ref().map(|it| it.join("\n")), parts.unwrap_or_default());
        fixes.push(WriteFix {
            priced,
            language: place.language,
            code,
            parts,
            datasets: Vec::new(),
        });
    }
    rank(&mut fixes);
    Ok(fixes)
}

/// Like fixes are joined, and each gain is on the program's writes and reads together.
pub(super) fn joined(reports: &[WritesReport], program: Option<&Program>) -> Vec<WriteFix> {
    let reading = program.map_or(0.0, |it| it.read_seconds + it.selection_seconds);
    let total = reading + reports.iter().map(|report| report.seconds).sum::<f64>();
    let mut all: Vec<_> =
        reports.iter().flat_map(|it| it.fixes.iter().flatten().map(move |fix| (it, fix))).collect();
    all.sort_by(|a, b| b.1.priced.seconds_saved.total_cmp(&a.1.priced.seconds_saved));
    let mut fixes = Vec::new();
    while let Some(&(_, first)) = all.first() {
        let alike: Vec<_> =
            all.extract_if(.., |(_, it)| it.priced.fix == first.priced.fix).collect();
        let name = |(report, _): &(&WritesReport, _)| DatasetName {
            file: report.about.file.clone().unwrap_or_default(),
            dataset: report.about.dataset.clone().unwrap_or_default(),
        };
        let mut fix = WriteFix { datasets: alike.iter().map(name).collect(), ..first.clone() };
        add_other_batches(&mut fix, &alike);
        let saved: f64 = alike.iter().map(|(_, it)| it.priced.seconds_saved).sum();
        (fix.priced.seconds_saved, fix.priced.gain) =
            (saved, gain(total, (total - saved).max(0.0)));
        fixes.push(fix);
    }
    rank(&mut fixes);
    fixes
}

/// A logger writes several datasets in one loop, and gains little until each is batched.
fn add_other_batches(fix: &mut WriteFix, alike: &[(&WritesReport, &WriteFix)]) {
    let (Some(code), [.., class, _], Some(_)) =
        (&mut fix.code, &fix.parts[..], &fix.priced.plan.blocks)
    else {
        return;
    };
    let (mut class, file) = (class, &alike[0].0.about.file);
    for (_, other) in alike[1..].iter().filter(|it| it.0.about.file == *file).take(MOST_BATCHES) {
        let ([its_class, usage], Some(_)) = (&other.parts[..], &other.priced.plan.blocks) else {
            continue;
        };
        if std::mem::replace(&mut class, its_class) != its_class {
            *code += &format!("\n{its_class}");
        }
        *code += &format!("\n{usage}");
    }
}
