//! The libraries that measure, and the machine that they run on.

use h5gauge_study::fixture::Format;
use h5gauge_study::{Host, Library, Locked};

use crate::ffi;

/// An installed crate has no `Cargo.lock` to read, so the list is kept here.
pub(crate) fn locked() -> Vec<Locked> {
    let parse = |line: &str| {
        let mut words = line.split(' ').map(str::to_owned);
        Some(Locked { name: words.next()?, version: words.next()?, checksum: words.next()? })
    };
    include_str!("locked.txt").lines().filter_map(parse).collect()
}

pub(crate) fn library(format_bounds: Option<[Format; 2]>) -> Library {
    let (hdf5, zlib) = ffi::versions();
    let binding = locked().into_iter().find(|library| library.name == "hdf5-metno");
    let binding =
        binding.map(|binding| format!("{} {}", binding.name, binding.version)).unwrap_or_default();
    Library { hdf5, zlib, binding, driver: "h5gauge tracing driver".into(), format_bounds }
}

pub(crate) fn host() -> Host {
    let system = match std::env::consts::OS {
        "linux" => "Linux",
        "macos" => "Darwin",
        other => other,
    };
    Host {
        rustc: env!("H5GAUGE_RUSTC").into(),
        system: system.into(),
        machine: std::env::consts::ARCH.into(),
    }
}

#[cfg(test)]
mod tests {
    use h5gauge_model::Reader;

    use super::*;
    use crate::hdf5_version;

    #[test]
    fn the_list_of_libraries_equals_the_lock_file() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
        let lock = folder
            .ancestors()
            .find_map(|folder| std::fs::read_to_string(folder.join("Cargo.lock")).ok())
            .unwrap();
        let pinned = |library: &Locked| {
            let entry = lock
                .split("[[package]]")
                .find(|entry| entry.contains(&format!("name = \"{}\"", library.name)))
                .unwrap();
            let value = |key: &str| {
                entry.split(&format!("{key} = \"")).nth(1).unwrap().split('"').next().unwrap()
            };
            format!("{} {} {}\n", library.name, value("version"), value("checksum"))
        };
        let expected: String = locked().iter().map(pinned).collect();
        assert!(
            include_str!("locked.txt") == expected,
            "put these lines in src/studies/locked.txt:\n{expected}"
        );
    }

    #[test]
    fn the_linked_reader_is_the_linked_library() {
        assert!(
            format!("hdf5-{}", hdf5_version()).starts_with(&format!("{}.", Reader::LINKED.name()))
        );
    }
}
