//! What is safe on each file. A trace can name thousands of datasets in one.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use h5gauge_core::reads::Target;
use h5gauge_core::{Origin, VALUE_LEAVES, describe};
use h5gauge_file::filter::SCALE_OFFSET;
use h5gauge_file::rewrite::Holding;
use h5gauge_file::tools::{Hazard, Tools};
use h5gauge_file::{Description, Filter, Writer};

use crate::case::Case;
use crate::snippets::Place;

struct File {
    tools: Tools,
    /// What would make `h5gauge repack` refuse it.
    uncopyable: Option<Hazard>,
}

#[derive(Default)]
pub(super) struct LookedOver(HashMap<PathBuf, Result<File, Hazard>>);

impl LookedOver {
    pub(super) fn place<'a>(&'a mut self, case: &'a Case) -> Place<'a> {
        let (tools, hazard_to_rewriting) = match &case.target {
            None => (Err(Hazard::NoFile), None),
            Some(target) => {
                match self.0.entry(case.file.clone()).or_insert_with(|| look_over(&case.file)) {
                    Ok(File { tools, uncopyable }) => (
                        Ok((&*tools, target.address())),
                        uncopyable.clone().or_else(|| hazard_to_changing(tools, target)),
                    ),
                    Err(hazard) => (Err(hazard.clone()), None),
                }
            }
        };
        let writer = case.target.as_ref().and_then(Target::writer);
        Place {
            file: &case.file,
            dataset: &case.dataset,
            swmr: writer.is_some_and(Writer::allows_swmr_readers),
            is_filtered: case.model.filtered,
            libraries: &case.libraries,
            tools,
            hazard_to_rewriting,
        }
    }
}

fn look_over(path: &Path) -> Result<File, Hazard> {
    let origin = Origin::Path(path.into());
    let description = describe(&origin, VALUE_LEAVES).map_err(|_| Hazard::Undescribed)?;
    let uncopyable = hazard_to_copying(&origin, &description);
    Ok(File { tools: Tools::new(description, path.as_os_str().as_bytes()), uncopyable })
}

fn hazard_to_copying(origin: &Origin, file: &Description) -> Option<Hazard> {
    if file.container.writer.is_some() {
        return Some(Hazard::OpenForWriting);
    }
    let of_links = file.links().filter_map(|(group, link)| {
        Some((link.obstacle_to_copying()?, group.path.join(&link.name)))
    });
    let indirect = file.datasets().filter(|(_, dataset)| dataset.datatype.is_indirect());
    let of_datasets = indirect.filter_map(|(object, dataset)| {
        let is_unusual = !dataset.creation.filters.iter().all(Filter::is_universal);
        let open = || Target::open(origin, OsStr::from_bytes(&object.path.0)).ok();
        let missing_filter = is_unusual.then(open).flatten().and_then(|it| it.missing_filter());
        let holding =
            Holding { stored_bytes: dataset.nominal_bytes(), missing_filter, ..Holding::default() };
        Some((dataset.obstacle_to_copying(&holding)?, object.path.clone()))
    });
    let (reason, path) = of_links.chain(of_datasets).next()?;
    Some(Hazard::Unchangeable(format!("{path} cannot be copied: {reason}")))
}

/// What would keep `h5gauge repack` from giving the dataset new chunks.
fn hazard_to_changing(tools: &Tools, target: &Target) -> Option<Hazard> {
    let dataset = tools.dataset(target.address())?;
    let holding = Holding { missing_filter: target.missing_filter(), ..Holding::default() };
    let rounding = || "in new chunks, scaleoffset would round its values anew".into();
    let obstacle = dataset.obstacle_to_changing(&holding);
    obstacle.or_else(|| dataset.has_filter(SCALE_OFFSET).then(rounding)).map(Hazard::Unchangeable)
}
