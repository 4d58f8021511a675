//! The fixes for a recorded program: those of its datasets, joined by kind, and those for metadata.

use std::collections::HashSet;
use std::mem::discriminant;

use h5gauge_core::Origin;
use h5gauge_core::reads::widest_group;
use h5gauge_model::Evidence;

use crate::answer::AdviceReport;
use crate::fix::{self, Change, DatasetName, Fix};
use crate::language::Language;
use crate::program::Program;
use crate::snippets::{open_with_h5py, repack_to_chunks, repack_to_index_groups};

/// A fix that saves less than this share of the run is left out.
const LEAST_SHARE: f64 = 0.005;

/// Each gain is on all the time that the program spends on HDF5.
pub(super) fn fixes(program: Option<&Program>, reports: &[AdviceReport]) -> Vec<Fix> {
    let costs = || reports.iter().filter_map(|report| Some(report.current.as_ref()?.seconds));
    let reopening: f64 = costs().map(|cost| cost.reopening).sum();
    let besides =
        program.map_or(0.0, |it| (it.metadata_seconds - reopening).max(0.0) + it.write_seconds);
    let total = besides + costs().map(|cost| cost.total()).sum::<f64>();

    let mut fixes = joined(reports, total);
    if let Some(program) = program {
        for own in for_metadata(program, reports, total) {
            match fixes.iter_mut().find(|fix| is_like(fix, &own)) {
                Some(fix) if fix.gain < own.gain => *fix = own,
                Some(_) => {}
                None => fixes.push(own),
            }
        }
        fixes.retain(|fix| fix.seconds_saved >= LEAST_SHARE * program.seconds.unwrap_or(0.0));
    }
    fix::rank(&mut fixes);
    fixes
}

fn is_like(one: &Fix, other: &Fix) -> bool {
    discriminant(&one.change) == discriminant(&other.change)
}

fn name_of(report: &AdviceReport) -> DatasetName {
    let (file, dataset) = &report.names;
    DatasetName { file: file.to_string_lossy().into(), dataset: dataset.to_string() }
}

fn joined(reports: &[AdviceReport], total: f64) -> Vec<Fix> {
    let mut all: Vec<_> =
        reports.iter().flat_map(|it| it.fixes.iter().map(move |fix| (it, fix))).collect();
    all.sort_by(|a, b| b.1.seconds_saved.total_cmp(&a.1.seconds_saved));
    let mut fixes = Vec::new();
    while let Some(&(lead, first)) = all.first() {
        let alike: Vec<_> = all.extract_if(.., |(_, fix)| is_like(fix, first)).collect();
        let saved = alike.iter().map(|(_, fix)| fix.seconds_saved).sum();
        let in_its_file = || alike.iter().filter(|(report, _)| report.names.0 == lead.names.0);
        // One command rewrites all of a file's datasets. A dataset may have several reports.
        let mut named = HashSet::new();
        let shapes = in_its_file().filter_map(|(report, fix)| match &fix.change {
            Change::Rechunk(rewrite) if fix.code.is_some() && named.insert(&report.names.1) => {
                Some((&report.names.1, &rewrite.chunk_shape[..]))
            }
            _ => None,
        });
        let shapes: Vec<_> = shapes.collect();
        fixes.push(Fix {
            memory_bytes: match first.language {
                // A task holds a block of one dataset.
                Some(Language::Dask) => first.memory_bytes,
                _ => in_its_file().map(|(_, fix)| fix.memory_bytes).sum(),
            },
            code: match shapes.len() > 1 && !lead.about.file_changed {
                true => Some(repack_to_chunks(&lead.names.0, &shapes)),
                false => first.code.clone(),
            },
            language: first.language,
            withheld: first.withheld.clone(),
            datasets: alike.iter().map(|(report, _)| name_of(report)).collect(),
            ..Fix::saving(first.change.clone(), saved, total, first.evidence)
        });
    }
    fixes
}

fn for_metadata(program: &Program, reports: &[AdviceReport], total: f64) -> Vec<Fix> {
    let mut fixes = Vec::new();
    if !program.spends_on_metadata() {
        return fixes;
    }
    let mut add = |change, share_left: f64, code| {
        let saved = program.metadata_seconds * (1.0 - share_left);
        fixes.push(Fix { code, ..Fix::saving(change, saved, total, Evidence::Inferred) });
    };
    if program.rereads_a_large_block() {
        let block = program.largest_metadata_read;
        let wide = program.files.iter().find_map(|file| {
            Some((file, widest_group(&Origin::Path(file.clone()), block / 2).ok()??))
        });
        if let Some((file, (group, links))) = wide {
            let change = Change::IndexGroup { group: group.to_string(), links };
            add(
                change,
                block as f64 / program.metadata_bytes as f64,
                Some(repack_to_index_groups(file)),
            );
        }
    }
    if program.opens_far_more_than_it_reads() {
        let code = reports.first().map(|report| open_with_h5py(&report.names.0, &report.names.1));
        add(Change::OpenLess, program.datasets_read as f64 / program.datasets_opened as f64, code);
    }
    let is_up_to_a_library = program.libraries.iter().any(|name| name == "anndata");
    if program.reopens_files() && !is_up_to_a_library {
        let files =
            (program.files.len() as u64 * program.processes) as f64 / program.file_opens as f64;
        let objects =
            program.datasets_opened as f64 / (program.object_opens + program.file_opens) as f64;
        add(Change::KeepOpen { cache: None }, files.max(objects), None);
    }
    fixes
}
