//! The settings file that `advise --save` writes and `run` applies.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use h5gauge_model::{CacheOverrides, CacheSettings, limits, text};
use h5gauge_publish::read_source_up_to;
use h5gauge_record::Setting;
use h5gauge_report::source::{Blame, Problem};
use h5gauge_study::check_version;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SettingsFile {
    version: u32,
    #[serde(default)]
    datasets: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// From the folder of the settings file. Without it, the entry serves any file.
    file: Option<PathBuf>,
    dataset: String,
    nslots: u64,
    nbytes: Size,
    w0: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a count of bytes, or a size such as \"16MiB\"")]
pub(crate) enum Size {
    Bytes(u64),
    Text(String),
}

impl Size {
    pub(crate) fn bytes(&self) -> Result<u64> {
        match self {
            Self::Bytes(bytes) => Ok(*bytes),
            Self::Text(size) => text::parse_size(size),
        }
    }
}

pub fn read(path: &Path) -> Result<Vec<Setting>> {
    let source = read_source_up_to(path, &path.to_string_lossy(), limits::SETTINGS_BYTES)?;
    let parsed: SettingsFile = source.parse()?;
    let check = || {
        check_version(parsed.version)?;
        let (mut settings, mut seen) = (Vec::new(), HashSet::new());
        for (nth, entry) in parsed.datasets.iter().enumerate() {
            let setting = entry.check(path.parent().unwrap_or(path)).at(nth).at("datasets")?;
            let is_new = seen.insert((setting.file.clone(), setting.dataset.clone()));
            Problem::unless(is_new, "dataset", "this dataset has an entry already: keep one")
                .at(nth)
                .at("datasets")?;
            settings.push(setting);
        }
        Ok(settings)
    };
    check().map_err(|problem| source.locate(problem))
}

impl Entry {
    fn check(&self, folder: &Path) -> Result<Setting, Problem> {
        let nbytes = self.nbytes.bytes().at("nbytes")?;
        CacheOverrides { w0: Some(self.w0), ..Default::default() }.check().at("w0")?;
        CacheOverrides { nslots: Some(self.nslots), ..Default::default() }.check().at("nslots")?;
        // The recorder compares absolute paths, with links resolved.
        let file = self.file.as_ref().map(|file| folder.join(file)).map(|file| {
            file.canonicalize().or_else(|_| std::path::absolute(&file)).unwrap_or(file)
        });
        let dataset = format!("/{}", self.dataset.trim_start_matches('/'));
        Ok(Setting {
            file,
            dataset,
            cache: CacheSettings { nslots: self.nslots, nbytes, w0: self.w0 },
        })
    }
}

/// Fails unless saving to `path` would lose nothing but older settings.
pub fn check_destination(path: &Path) -> Result<()> {
    let replaceable = path.metadata().map_or(true, |facts| facts.is_file() && facts.len() == 0)
        || read(path).is_ok();
    ensure!(
        replaceable,
        "{} exists and is not a settings file, so it is left alone. Choose another name",
        path.display()
    );
    crate::files::staged(path).map(drop)
}

/// Of two settings for one dataset, the first is kept.
pub fn save(path: &Path, settings: Vec<Setting>) -> Result<()> {
    let (mut datasets, mut seen) = (Vec::new(), HashSet::new());
    for Setting { file, dataset, cache } in settings {
        if seen.insert((file.clone(), dataset.clone())) {
            datasets.push(Entry {
                file,
                dataset,
                nslots: cache.nslots,
                nbytes: Size::Bytes(cache.nbytes),
                w0: cache.w0,
            });
        }
    }
    let body = toml::to_string(&SettingsFile { version: 1, datasets })
        .context("cannot write the settings")?;
    let header =
        "# Chunk caches for `h5gauge run --settings`. Without `file`, an entry serves any file.\n";
    let whole = format!("{header}{body}");
    ensure!(
        whole.len() as u64 <= limits::SETTINGS_BYTES,
        "{}: the settings would be over {}, which `run` refuses. Record a run that reads fewer datasets",
        path.display(),
        text::bytes(limits::SETTINGS_BYTES)
    );
    crate::files::replace(path, whole.as_bytes())
}
