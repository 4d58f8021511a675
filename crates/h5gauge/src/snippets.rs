//! Lines to paste. Each name is quoted for the language that it lands in.

use h5gauge_model::advice::{Action, Recommended};
use h5gauge_model::text::{self, python_string};
use h5gauge_model::{CacheSettings, PatternText};
use h5gauge_study::quoted;
use serde::{Deserialize, Serialize};

use crate::inquiry::AdviceReport;

/// A shape is worth a rewrite of the file if it saves at least this share of the cost.
const WORTHWHILE_SAVING: f64 = 0.2;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Snippets {
    pub(crate) h5py: Option<String>,
    pub(crate) netcdf4: Option<String>,
    pub(crate) c: Option<String>,
    pub(crate) rust: Option<String>,
    /// In Python.
    pub(crate) block_loop: Option<String>,
    pub(crate) h5repack: Option<String>,
    pub(crate) nccopy: Option<String>,
}

/// A path as a shell word that no program can take for a flag.
pub(crate) fn path_word(path: &str) -> String {
    quoted(&format!("{}{path}", if path.starts_with('-') { "./" } else { "" }))
}

fn netcdf_name(dataset: &str) -> String {
    dataset.trim_start_matches('/').replace(h5gauge_study::storage::NETCDF_RENAMED, "")
}

fn c_string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

impl Snippets {
    pub(crate) fn of(report: &AdviceReport) -> Self {
        let (file, dataset) = (
            report.about.file.as_deref().unwrap_or("FILE"),
            report.about.dataset.as_deref().unwrap_or("DATASET"),
        );
        let change =
            report.recommended.as_ref().filter(|recommended| recommended.action != Action::None);
        let mut snippets = change
            .map(|recommended| Self::for_cache(file, dataset, recommended))
            .unwrap_or_default();
        snippets.block_loop = report.block_loop.as_ref().map(|blocks| python_loop(&blocks.pattern));

        let current_cost =
            report.shapes.current_shape.as_ref().map_or(f64::INFINITY, |current| current.cost);
        if let Some(best) = report
            .shapes
            .chunk_shapes
            .first()
            .filter(|best| best.cost <= current_cost * (1.0 - WORTHWHILE_SAVING))
        {
            let layout = format!("{dataset}:CHUNK={}", text::shape(&best.chunk_shape));
            // h5repack splits its list of objects at commas, and has no way to escape one.
            snippets.h5repack = (!dataset.contains(',')).then(|| {
                format!("h5repack -l {} {} rechunked.h5", quoted(&layout), path_word(file))
            });
            let variable = netcdf_name(dataset);
            let chunking = format!("{variable}:{}", text::joined(&best.chunk_shape, ","));
            // Nor has nccopy for a colon.
            snippets.nccopy = (!variable.contains(':')).then(|| {
                format!("nccopy -M 0 -c {} {} rechunked.nc", quoted(&chunking), path_word(file))
            });
        }
        snippets
    }

    fn for_cache(file: &str, dataset: &str, recommended: &Recommended) -> Self {
        let CacheSettings { nslots, nbytes, w0 } = recommended.cache;
        let keep = |comment: &str| {
            if recommended.keep_open {
                format!("  {comment} open it once, outside the loop")
            } else {
                String::new()
            }
        };
        let (python_file, python_dataset) = (python_string(file), python_string(dataset));
        let variable = python_string(&netcdf_name(dataset));
        Self {
            h5py: Some(format!(
                "f = h5py.File({python_file}, \"r\", rdcc_nbytes={nbytes}, rdcc_nslots={nslots}, rdcc_w0={w0:?})\ndset = f[{python_dataset}]{}",
                keep("#")
            )),
            netcdf4: Some(format!(
                "nc = netCDF4.Dataset({python_file})\nvar = nc[{variable}]{}\nvar.set_var_chunk_cache(size={nbytes}, nelems={nslots}, preemption={w0:?})",
                keep("#")
            )),
            c: Some(format!(
                "hid_t dapl = H5Pcreate(H5P_DATASET_ACCESS);\nH5Pset_chunk_cache(dapl, {nslots}, {nbytes}, {w0:?});\nhid_t dset = H5Dopen2(file, {}, dapl);{}",
                c_string(dataset),
                keep("//")
            )),
            rust: Some(format!(
                "let file = hdf5::File::with_options()\n    .with_fapl(|list| list.chunk_cache({nslots}, {nbytes}, {w0:?}))\n    .open({file:?})?;\nlet dset = file.dataset({dataset:?})?;{}",
                keep("//")
            )),
            ..Self::default()
        }
    }
}

/// The loops are ranges, as `block_loop` writes them.
fn python_loop(pattern: &PatternText) -> String {
    let heads = pattern
        .loops
        .iter()
        .map(|each| format!("for {}):", each.replace('=', " in range(").replace(':', ", ")));
    let lines = heads.chain([format!("block = dset[{}]", pattern.select.replace(',', ", "))]);
    text::joined(
        lines.enumerate().map(|(depth, line)| format!("{}{line}", "    ".repeat(depth))),
        "\n",
    )
}
