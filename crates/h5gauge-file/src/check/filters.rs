//! Filters that a reader lacks, and where to get them.

use super::Examined;
use super::suspect::Suspect;
use crate::filter::{BLOSC, LZF};
use crate::observed::Outcomes;
use crate::storage::DatasetStorage;
use crate::{Dataset, Filter, Name, Object};

/// The filters in hdf5plugin 7.1.
const IN_HDF5PLUGIN: [u32; 12] =
    [307, 32001, 32004, 32008, 32013, 32015, 32017, 32018, 32024, 32026, 32028, 32033];
const LZO: u32 = 305;
const VBZ: u32 = 32020;
/// lzo, bzip2, blosc and blosc2.
const IN_PYTABLES: [u32; 4] = [LZO, 307, BLOSC, 32026];

pub(super) fn suspects(file: &Examined) -> Vec<Suspect> {
    let of_dataset = |(object, dataset, storage): (&Object, &Dataset, &DatasetStorage)| {
        let unused = file.unused_filters.get(&object.address).copied().unwrap_or(0);
        let (suspects, bytes) = (of_pipeline(&object.path, dataset, unused), storage.stored_bytes);
        let command = || file.rewrites.for_dataset(&storage.path).map(|it| it.filter(None, "auto"));
        Vec::from_iter(suspects.into_iter().map(|it| it.holding(bytes).mended_by(command())))
    };
    file.datasets().flat_map(of_dataset).collect()
}

/// `unused` has a bit for each filter that no chunk went through.
pub(super) fn of_pipeline(path: &Name, dataset: &Dataset, unused: u32) -> Vec<Suspect> {
    let filters = dataset.creation.filters.iter().zip(0..);
    filters
        .filter_map(|(it, nth)| of_filter(path, it, unused.unbounded_shr(nth) & 1 == 0))
        .collect()
}

fn of_filter(path: &Name, filter: &Filter, is_used: bool) -> Option<Suspect> {
    if filter.is_universal() {
        return None;
    }
    let name = filter.full_name();
    let observed =
        crate::filter_name(filter.id).and_then(|_| Outcomes::observed(&format!("filter {name}")));
    let mut outcomes = observed.unwrap_or_else(|| Outcomes::of("filter of another kind"));
    if !is_used {
        outcomes = outcomes.better(Outcomes::of("filter that no chunk uses"));
    }
    let what = format!("The filter {name} (id {})", filter.id);
    let suspect = Suspect::new("needs-plugin", outcomes, what, remedy(filter.id)).at(path);
    Some(Suspect { is_in_pytables: IN_PYTABLES.contains(&filter.id), ..suspect })
}

fn remedy(id: u32) -> &'static str {
    match id {
        _ if IN_HDF5PLUGIN.contains(&id) => {
            "Write it with gzip, or have readers install the plugin. h5py then needs `import hdf5plugin`; netCDF and other programs need HDF5_PLUGIN_PATH set to hdf5plugin.PLUGIN_PATH.\npip install hdf5plugin"
        }
        LZF => {
            "Only h5py has lzf built in. Write it with gzip, or have other readers install the plugin, which Debian has.\napt install hdf5-plugin-lzf"
        }
        VBZ => {
            "Write it with gzip, or have readers install Nanopore's plugin. h5py then needs `import vbz_h5py_plugin`.\npip install vbz-h5py-plugin"
        }
        LZO => "Write it with gzip, or read it with a PyTables that was built with lzo.",
        _ => {
            "Write it with gzip, or get the plugin from whoever wrote the file, and set HDF5_PLUGIN_PATH to its folder."
        }
    }
}
