//! A trait of a file that may trouble a reader, and the words for what it does.

use h5gauge_model::text;

use crate::observed::{KNOWN_READERS, Outcome, Outcomes};
use crate::rewrite::Command;

pub(super) struct Suspect {
    pub(super) finding: String,
    pub(super) outcomes: Outcomes,
    pub(super) object: Option<String>,
    pub(super) attribute: Option<String>,
    pub(super) bytes: Option<u64>,
    /// The subject of a sentence.
    pub(super) what: String,
    pub(super) remedy: String,
    /// A filter that PyTables has of its own.
    pub(super) is_in_pytables: bool,
}

impl Suspect {
    pub(super) fn new(
        finding: &str,
        outcomes: Outcomes,
        what: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self {
            finding: finding.into(),
            outcomes,
            object: None,
            attribute: None,
            bytes: None,
            what: what.into(),
            remedy: remedy.into(),
            is_in_pytables: false,
        }
    }

    pub(super) fn at(self, object: &impl ToString) -> Self {
        Self { object: Some(object.to_string()), ..self }
    }

    /// Puts a command of our own before whatever else its remedy has to paste.
    pub(super) fn mended_by(mut self, command: Option<Command>) -> Self {
        let words = self.remedy.find('\n').unwrap_or(self.remedy.len());
        command
            .into_iter()
            .for_each(|command| self.remedy.insert_str(words, &format!("\n{command}")));
        self
    }

    pub(super) fn holding(self, bytes: u64) -> Self {
        Self { bytes: Some(bytes), ..self }
    }
}

/// The sentence on what befalls each of these readers, worst first.
pub(super) fn effects(what: &str, losses: &[(&str, Outcome)]) -> String {
    let phrases = [
        (Outcome::Crashed, "crashes", ""),
        (Outcome::Refused, "keeps", " from opening the file"),
        (Outcome::Error, "raises an error in", ""),
        (Outcome::NoNumpyType, "has no NumPy type in", ""),
        (Outcome::WrongValues, "reads as other values, with no error, in", ""),
        (Outcome::LeftOut, "is silently left out by", ""),
    ];
    let clauses = phrases.into_iter().filter_map(|(outcome, before, after)| {
        let readers: Vec<_> = losses.iter().filter(|it| it.1 == outcome).map(|it| it.0).collect();
        (!readers.is_empty()).then(|| format!("{before} {}{after}", reader_names(&readers)))
    });
    format!("{what} {}.", text::joined(clauses, ", and "))
}

/// `h5py, HDF5 and netcdf-4.9`: a family's name stands for all of its releases.
pub fn reader_names(readers: &[impl AsRef<str>]) -> String {
    let has = |name: &str| readers.iter().any(|reader| reader.as_ref() == name);
    let is_whole = |start| KNOWN_READERS.into_iter().filter(|it| it.starts_with(start)).all(has);
    let mut names: Vec<&str> = readers.iter().map(AsRef::as_ref).collect();
    for (start, family) in [("hdf5-", "HDF5"), ("netcdf-", "netCDF")] {
        if is_whole(start) {
            names.iter_mut().filter(|name| name.starts_with(start)).for_each(|it| *it = family);
        }
    }
    names.dedup();
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}
