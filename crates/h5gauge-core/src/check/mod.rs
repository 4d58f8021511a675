//! Finds out what a check needs, beyond a file's description and its storage.

mod decode;
mod elsewhere;
mod indexes;

use anyhow::Result;
pub use decode::{Share, decode};
use h5gauge_file::check::Examined;
use h5gauge_file::{LinkTarget, Object};
pub use indexes::packing;

use crate::{Origin, VALUE_LEAVES, describe, storage};

/// With `packing`, also the order of chunks and indexes, which takes one more listing of them all.
pub fn examine(origin: &Origin, name: &str, packing: bool) -> Result<Examined> {
    let description = describe(origin, VALUE_LEAVES)?;
    let (storage, rewrites) = storage::account(origin, name, None, None)?;
    let mut file = Examined {
        storage,
        rewrites,
        packing: packing.then(|| indexes::packing(origin, &description)).transpose()?,
        listing: None,
        description,
        leads: Default::default(),
        elsewhere: Vec::new(),
        unused_filters: Default::default(),
    };
    if file.description.objects.iter().any(needs_a_closer_look) {
        let opened = origin.open()?;
        file.leads = elsewhere::leads(&opened, &file.description)?;
        file.elsewhere = elsewhere::sources(&opened, &file.description);
        file.unused_filters = indexes::unused_filters(&opened, &file.description)?;
    }
    Ok(file)
}

fn needs_a_closer_look(object: &Object) -> bool {
    object.links().iter().any(|link| !matches!(link.target, LinkTarget::Hard(_)))
        || object.dataset().map(|dataset| &dataset.creation).is_some_and(|it| {
            it.is_external()
                || !it.sources.is_empty()
                || it.filters.iter().any(|it| !it.is_universal())
        })
}
