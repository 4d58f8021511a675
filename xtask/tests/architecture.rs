//! The order of the crates, and of the modules in each, as `docs/architecture.md` gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cargo_metadata::{DependencyKind, MetadataCommand, Package};
use syn::visit::Visit;

/// A crate may use only those after it.
const ORDER: [&str; 9] = [
    "h5gauge",
    "h5gauge-engine",
    "h5gauge-core",
    "h5gauge-publish",
    "h5gauge-study",
    "h5gauge-record",
    "h5gauge-report",
    "h5gauge-file",
    "h5gauge-model",
];
/// The modules of the core that build fixtures and run studies.
const KNOW_OF_STUDIES: [&str; 3] = ["attrs/write.rs", "fixture.rs", "studies/"];

fn packages() -> Vec<Package> {
    MetadataCommand::new().no_deps().exec().unwrap().packages
}

/// Each source file's path under `src`, and its text.
fn sources(package: &Package) -> Vec<(String, String)> {
    let root = Path::new(&package.manifest_path).with_file_name("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        (
            path.strip_prefix(&root).unwrap().display().to_string(),
            std::fs::read_to_string(&path).unwrap(),
        )
    };
    files.filter(|path| path.extension().is_some_and(|ending| ending == "rs")).map(read).collect()
}

/// The paths that a file names outside its tests.
#[derive(Default)]
struct Paths(Vec<Vec<String>>);

impl Paths {
    fn of(source: &str) -> Vec<Vec<String>> {
        let mut paths = Self::default();
        paths.visit_file(&syn::parse_file(source).unwrap());
        paths.0
    }

    fn add_tree(&mut self, before: Vec<String>, tree: &syn::UseTree) {
        let then = |name: &syn::Ident| [before.clone(), vec![name.to_string()]].concat();
        match tree {
            syn::UseTree::Path(path) => self.add_tree(then(&path.ident), &path.tree),
            syn::UseTree::Name(name) => self.0.push(then(&name.ident)),
            syn::UseTree::Rename(rename) => self.0.push(then(&rename.ident)),
            syn::UseTree::Glob(_) => self.0.push(before),
            syn::UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.add_tree(before.clone(), tree))
            }
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            syn::visit::visit_item_mod(self, module);
        }
    }
}

/// The top-level modules that each one uses, be it by way of the crate's root.
fn imports(sources: &[(String, String)]) -> BTreeMap<String, BTreeSet<String>> {
    let module_of = |path: &str| path.split(['/', '.']).next().unwrap().to_owned();
    let is_root = |path: &str| ["lib.rs", "main.rs"].contains(&path);
    let root = &sources.iter().find(|(path, _)| is_root(path)).unwrap().1;
    let exported = Paths::of(root).into_iter().filter(|path| path.len() > 1);
    let mut homes: BTreeMap<_, _> =
        exported.map(|path| (path[path.len() - 1].clone(), path[0].clone())).collect();
    homes.extend(sources.iter().map(|(path, _)| (module_of(path), module_of(path))));

    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (path, source) in sources.iter().filter(|(path, _)| !is_root(path)) {
        let named =
            Paths::of(source).into_iter().filter(|path| path.len() > 1 && path[0] == "crate");
        let used = named.filter_map(|named| homes.get(&named[1]).cloned());
        imports
            .entry(module_of(path))
            .or_default()
            .extend(used.filter(|used| *used != module_of(path)));
    }
    imports
}

/// The modules that lie on a circle, or between two.
fn tangle(mut imports: BTreeMap<String, BTreeSet<String>>) -> BTreeMap<String, BTreeSet<String>> {
    loop {
        let before = imports.clone();
        imports.values_mut().for_each(|used| used.retain(|name| before.contains_key(name)));
        imports.retain(|name, used| {
            !used.is_empty() && before.values().any(|used| used.contains(name))
        });
        if imports == before {
            return imports;
        }
    }
}

#[test]
fn each_crate_uses_only_those_below_it_and_only_the_core_links_hdf5() {
    for package in packages().iter().filter(|package| !package.name.starts_with("xtask")) {
        let place = |name: &str| ORDER.iter().position(|known| *known == name);
        let own = place(&package.name).unwrap_or_else(|| panic!("give {} a place", package.name));
        for used in package.dependencies.iter().filter(|used| used.kind == DependencyKind::Normal) {
            assert!(
                place(&used.name).is_none_or(|place| place > own),
                "{} uses {}",
                package.name,
                used.name
            );
            assert!(
                !used.name.starts_with("hdf5") || package.name == "h5gauge-core",
                "{}",
                package.name
            );
        }
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let tangles = packages()
        .into_iter()
        .map(|package| (package.name.to_string(), tangle(imports(&sources(&package)))));
    let tangles: Vec<_> = tangles.filter(|(_, tangle)| !tangle.is_empty()).collect();
    assert!(tangles.is_empty(), "{tangles:?}");
}

#[test]
fn a_circle_is_seen_through_a_re_export() {
    let sources = [
        ("lib.rs", "mod a; mod b; mod c; pub use a::A;"),
        ("a.rs", "fn f() { crate::b::g() }"),
        ("b/mod.rs", "use crate::{A, c::C};"),
        ("c.rs", "mod tests { use crate::A; }"),
    ];
    let tangle = tangle(imports(&sources.map(|(path, text)| (path.into(), text.into()))));
    assert!(tangle.keys().eq(["a", "b"]), "{tangle:?}");
}

#[test]
fn in_the_core_only_fixtures_and_studies_know_of_studies() {
    let core = packages().into_iter().find(|package| package.name == "h5gauge-core").unwrap();
    for (path, source) in sources(&core) {
        let may_know = KNOW_OF_STUDIES.iter().any(|start| path.starts_with(start));
        assert!(may_know || !source.contains("h5gauge_study"), "{path}");
    }
}
