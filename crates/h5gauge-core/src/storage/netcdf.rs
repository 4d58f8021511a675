//! netCDF variables that are stored shorter than their dimensions.
//!
//! An unlimited dimension is as long as the longest variable on it, and netCDF shows the others
//! padded to that length with fill values.

use std::collections::HashMap;

use anyhow::Result;
use h5gauge_file::Datum;
use h5gauge_file::datatype::reference_to;
use h5gauge_file::storage::DatasetStorage;

use crate::ffi::Dataset;

/// The variables that can grow: each one's position among the datasets, and for each axis the
/// reference to its dimension, as the value decodes.
#[derive(Default)]
pub(super) struct Dimensions(Vec<(usize, Vec<Option<String>>)>);

impl Dimensions {
    pub(super) fn note(&mut self, dataset: &Dataset, address: u64, position: usize) -> Result<()> {
        if !dataset.space().max_dims.contains(&None) {
            return Ok(());
        }
        let names = dataset.object().attribute_names()?;
        let value = |wanted: &str| -> Option<Vec<Datum>> {
            let (name, _) = names.iter().find(|(name, _)| name == wanted)?;
            let attribute = dataset.object().attribute(name).ok()?;
            attribute.read(&mut Vec::new()).ok().map(|values| values.decode(1000))
        };
        let text = |name| {
            value(name)
                .and_then(|values| values.first().map(ToString::to_string))
                .unwrap_or_default()
        };
        let mut scales: Vec<Option<String>> = match value("DIMENSION_LIST") {
            Some(axes) => {
                axes.iter().map(|axis| axis.leaves().first().map(ToString::to_string)).collect()
            }
            // A coordinate variable is its own dimension.
            None if text("CLASS").contains("DIMENSION_SCALE")
                && !text("NAME").contains("but not a netCDF variable") =>
            {
                vec![Some(reference_to(address.into()))]
            }
            None => return Ok(()),
        };
        scales
            .iter_mut()
            .zip(&dataset.space().max_dims)
            .filter(|(_, max)| max.is_some())
            .for_each(|(scale, _)| *scale = None);
        self.0.push((position, scales));
        Ok(())
    }

    pub(super) fn mark_short_variables(self, datasets: &mut [DatasetStorage]) {
        let mut lengths: HashMap<&String, u64> = HashMap::new();
        for (position, scales) in &self.0 {
            for (scale, length) in scales.iter().zip(datasets[*position].shape.iter().flatten()) {
                if let Some(scale) = scale {
                    lengths
                        .entry(scale)
                        .and_modify(|longest| *longest = (*length).max(*longest))
                        .or_insert(*length);
                }
            }
        }
        for (position, scales) in &self.0 {
            let dataset = &mut datasets[*position];
            let mut shown = dataset.shape.clone().unwrap_or_default();
            for (length, scale) in shown.iter_mut().zip(scales) {
                *length = scale.as_ref().map_or(*length, |scale| lengths[scale]);
            }
            dataset.netcdf_shape =
                Some(shown).filter(|shown| Some(shown) != dataset.shape.as_ref());
        }
    }
}
