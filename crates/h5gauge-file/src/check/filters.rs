//! Filters that a reader lacks, and where to get them.

use super::suspect::Suspect;
use super::{Elsewhere, Examined, Lead};
use crate::filter::{BLOSC, LZF};
use crate::observed::Outcomes;
use crate::{Filter, Name};

/// The filters in hdf5plugin 7.1.
const IN_HDF5PLUGIN: [u32; 12] =
    [307, 32001, 32004, 32008, 32013, 32015, 32017, 32018, 32024, 32026, 32028, 32033];
const LZO: u32 = 305;
const VBZ: u32 = 32020;
/// lzo, bzip2, blosc and blosc2.
const IN_PYTABLES: [u32; 4] = [LZO, 307, BLOSC, 32026];

pub(super) fn suspects(file: &Examined) -> Vec<Suspect> {
    let mut suspects = Vec::new();
    for (object, dataset, storage) in file.datasets() {
        let unused = file.unused_filters.get(&object.address).copied().unwrap_or(0);
        for (nth, filter) in dataset.creation.filters.iter().enumerate() {
            let is_used = unused.unbounded_shr(nth as u32) & 1 == 0;
            let suspect = of_filter(&object.path, filter, is_used, "");
            suspects.extend(suspect.map(|it| it.holding(storage.stored_bytes)));
        }
    }
    let mut linked: Vec<_> = file.leads.iter().collect();
    linked.sort_unstable_by_key(|(path, _)| *path);
    let linked = linked.into_iter().filter_map(|(path, lead)| match lead {
        Lead::Dataset(filters) => Some((path, filters)),
        _ => None,
    });
    let sources = file.elsewhere.iter().filter_map(|(path, it)| match it {
        Elsewhere::Filters(filters) => Some((path, filters)),
        _ => None,
    });
    for (path, filters) in linked.chain(sources) {
        let there = ", in the file that holds the data,";
        suspects.extend(filters.iter().filter_map(|filter| of_filter(path, filter, true, there)));
    }
    suspects
}

fn of_filter(path: &Name, filter: &Filter, is_used: bool, place: &str) -> Option<Suspect> {
    if filter.is_universal() {
        return None;
    }
    let codec = filter.blosc_codec().map(|codec| format!(" with {codec}")).unwrap_or_default();
    let known = crate::filter_name(filter.id);
    let observed = known.and_then(|name| Outcomes::observed(&format!("filter {name}{codec}")));
    let mut outcomes = observed.unwrap_or_else(|| Outcomes::of("filter of another kind"));
    if !is_used {
        outcomes = outcomes.better(Outcomes::of("filter that no chunk uses"));
    }
    let what =
        format!("Without a plugin, the filter {}{codec} (id {}){place}", filter.name(), filter.id);
    let suspect = Suspect::new("needs-plugin", outcomes, what, remedy(filter.id)).at(path);
    Some(Suspect { is_in_pytables: IN_PYTABLES.contains(&filter.id), ..suspect })
}

fn remedy(id: u32) -> &'static str {
    match id {
        _ if IN_HDF5PLUGIN.contains(&id) => {
            "Write it with gzip, or have readers install the plugin. Python then needs `import hdf5plugin`, and other programs need HDF5_PLUGIN_PATH set to hdf5plugin.PLUGIN_PATH.\npip install hdf5plugin"
        }
        LZF => {
            "Only h5py has lzf built in. Write it with gzip, or have other readers install the plugin, as on Debian:\napt install hdf5-plugin-lzf"
        }
        VBZ => {
            "Write it with gzip, or have readers install Nanopore's plugin. Python then needs `import vbz_h5py_plugin`.\npip install vbz-h5py-plugin"
        }
        LZO => "Write it with gzip, or read it with a PyTables that was built with lzo.",
        _ => {
            "Write it with gzip, or get the plugin from whoever wrote the file, and set HDF5_PLUGIN_PATH to its folder."
        }
    }
}
