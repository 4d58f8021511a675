//! The part of a file that openPMD speaks of.

pub(crate) const DEFAULT_BASE_PATH: &str = "/data/%T/";
/// The attributes that the standard defines on the root group.
const ON_ROOT: [&str; 14] = [
    "author",
    "basePath",
    "comment",
    "date",
    "iterationEncoding",
    "iterationFormat",
    "machine",
    "meshesPath",
    "openPMD",
    "openPMDextension",
    "particlesPath",
    "software",
    "softwareDependencies",
    "softwareVersion",
];

pub(crate) fn parts(path: &str) -> Vec<&str> {
    path.split('/').filter(|part| !matches!(*part, "" | ".")).collect()
}

/// Whether `path` is `home`, in which `%T` stands for any iteration, or lies under it.
pub(crate) fn lies_in(home: &[&str], path: &[&str]) -> bool {
    path.len() >= home.len()
        && home.iter().zip(path).all(|(wanted, part)| wanted.contains("%T") || wanted == part)
}

/// The standard speaks of its own root attributes and of what lies under `basePath`. The rest is free.
pub(crate) fn is_in_scope(base_path: Option<&str>, object: &str, name: &str) -> bool {
    (object == "/" && ON_ROOT.contains(&name))
        || lies_in(&parts(base_path.unwrap_or(DEFAULT_BASE_PATH)), &parts(object))
}
