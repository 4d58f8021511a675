//! The open-for-writing mark, and formats that older libraries do not know.

use h5gauge_model::text::sentence;

use super::suspect::Suspect;
use crate::observed::Outcomes;
use crate::rewrite::Command;
use crate::{Description, Name, Object, Writer};

/// The first version of the layout message, and of the type message, that only HDF5 2.0 reads.
const OF_2_0: u8 = 5;
const WRITE_OLDER: &str = "Write the file with an upper bound on its format, as with libver=(\"earliest\", \"v110\") in h5py.";

pub(super) fn of_writer(writer: &Writer) -> Suspect {
    let rule =
        if writer.allows_swmr_readers() { "open for SWMR writing" } else { "open for writing" };
    let what = format!("{} That", sentence(&writer.state()));
    Suspect::new("open-for-write", Outcomes::of(rule), what, sentence(writer.remedy()))
}

/// The sources of the virtual dataset at `path`.
pub(super) fn of_sources(path: &Name, sources: &[Object]) -> Option<Suspect> {
    sources.iter().any(|source| source.header.layout_version >= Some(OF_2_0)).then(|| {
        let what = "A virtual dataset with a source in the format of HDF5 2.0";
        let outcomes = Outcomes::of("virtual with a source of 2.0");
        Suspect::new("format-too-new", outcomes, what, WRITE_OLDER).at(path)
    })
}

/// `repack` is the command that would rewrite this file.
pub(super) fn suspects(file: &Description, repack: Option<&Command>) -> Vec<Suspect> {
    let mut suspects = Vec::from_iter(file.container.writer.as_ref().map(of_writer));
    let is_new = |version: Option<u8>| version >= Some(OF_2_0);
    let too_new = |object: &Object, rule: &str, what: &str| {
        let what = format!("{what} in the format of HDF5 2.0");
        Suspect::new("format-too-new", Outcomes::of(rule), what, WRITE_OLDER).at(&object.path)
    };
    for object in &file.objects {
        // A rewrite gives it an older layout, and keeps its type as it is.
        let command = || repack.cloned().filter(|_| !is_new(object.header.datatype_version));
        if is_new(object.header.layout_version) {
            suspects.push(too_new(object, "layout of 2.0", "A chunk index").mended_by(command()));
        } else if object.header.mapping_version > Some(0) {
            suspects
                .push(too_new(object, "virtual of 2.0", "A virtual dataset").mended_by(command()));
        } else if is_new(object.header.datatype_version) {
            suspects.push(too_new(object, "type of 2.0", "A type"));
        }
        for attribute in object.attributes.iter().filter(|it| is_new(it.datatype_version)) {
            let rule = format!("{}'s attribute with a type of 2.0", object.kind_of_holder());
            let suspect = too_new(object, &rule, "An attribute's type");
            suspects.push(Suspect { attribute: Some(attribute.name.to_string()), ..suspect });
        }
    }
    suspects
}
