//! The TOML that people type: `study.toml`, `about.toml`, `site.toml` and both kinds of settings.
#![cfg_attr(fuzzing, no_main)]

// The engine links HDF5, so its readers of settings are compiled here by themselves.
#[path = "../../../../crates/h5gauge-engine/src/check/settings.rs"]
mod check_settings;
#[path = "../../../../crates/h5gauge-engine/src/files.rs"]
mod files;
#[allow(dead_code)]
#[path = "../../../../crates/h5gauge-engine/src/settings.rs"]
mod settings;

use h5gauge_publish::fuzzing;
use h5gauge_study::{Source, Spec};
use xtask_fuzz::STUDY;

xtask_fuzz::target!(try_all);

fn try_all(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let source = Source::new("typed.toml", text);
    // What is not TOML fails alike for every reader.
    if source.parse::<toml::Table>().is_err() {
        return;
    }
    let _ = Spec::parse(&source).map(|spec| (spec.format_bounds(), spec.replication_script()));
    let _ = (STUDY.about(&source), fuzzing::site(&source));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let _ = (settings::read(file.path()), check_settings::read(file.path()));
}
