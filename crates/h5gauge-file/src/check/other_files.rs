//! Datasets in other files that a reader meets in this one: behind external links, and as sources.

use std::collections::HashMap;

use super::suspect::Suspect;
use super::{Elsewhere, Examined, Lead, attributes, filters, format, types};
use crate::observed::Outcomes;
use crate::{Body, Description, Link, LinkTarget, Name, Object};

pub(super) fn suspects(file: &Examined, readers: &[&str]) -> Vec<Suspect> {
    let linked = as_one_file(file);
    let mut suspects = format::suspects(&linked, None);
    suspects.extend(types::suspects(&linked, &linked.by_address(), &HashMap::new()));
    // A snippet would write to a file that has not been checked.
    let without_snippet = |it: Suspect| Suspect {
        remedy: "Check that file, and mend the attribute there.".into(),
        ..it
    };
    suspects.extend(attributes::judge(&linked, readers).0.into_iter().map(without_snippet));
    for (object, dataset) in linked.datasets() {
        suspects.extend(filters::of_pipeline(&object.path, dataset, 0));
        suspects.extend(object.attribute("DIMENSION_LIST").map(|_| {
            let outcomes = Outcomes::of("external link to a dataset with scales");
            let (what, remedy) =
                ("A dataset with scales", "Copy the dataset and its scales into this file.");
            Suspect::new("dataset-lost", outcomes, what, remedy).at(&object.path)
        }));
    }
    for (path, elsewhere) in &file.elsewhere {
        if let Elsewhere::Sources(sources) = elsewhere {
            suspects.extend(format::of_sources(path, sources));
            let datasets = sources.iter().filter_map(Object::dataset);
            suspects.extend(datasets.flat_map(|dataset| filters::of_pipeline(path, dataset, 0)));
        }
    }
    for suspect in &mut suspects {
        suspect.what += ", in the file that holds the data,";
    }
    suspects
}

/// The datasets that external links lead to, under the paths of those links.
fn as_one_file(file: &Examined) -> Description {
    let mut objects = Vec::from_iter(file.leads.iter().filter_map(|(path, lead)| match lead {
        Lead::Dataset(object) => Some(Object { path: path.clone(), ..(**object).clone() }),
        _ => None,
    }));
    objects.sort_by(|a, b| a.path.cmp(&b.path));
    let mut links = Vec::new();
    for (object, address) in objects.iter_mut().zip(1..) {
        object.address = address;
        let (name, target) = (object.path.clone(), LinkTarget::Hard(address));
        links.push(Link { name, creation_order: None, target });
    }
    let (header, attributes) = Default::default();
    let root =
        Object { path: Name::root(), address: 0, header, attributes, body: Body::Group(links) };
    objects.insert(0, root);
    Description { container: Default::default(), objects }
}
