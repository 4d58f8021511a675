//! A `[[citations]]` entry of `about.toml`.

use h5gauge_study::{Blame, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Author, Bibliography, Citation};
use crate::fields::{Date, Doi, Text, Url};

/// A work. Without a `title`, it is the entry of references.bib whose key is `id`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeclaredCitation {
    pub(crate) id: String,
    title: Option<Text>,
    /// Each as "Family, Given", or as it should be shown.
    #[serde(default)]
    authors: Vec<Text>,
    year: Option<u16>,
    /// The journal, book or publisher.
    venue: Option<Text>,
    /// Bare, or as a URL.
    doi: Option<Doi>,
    /// That of the DOI, unless given.
    url: Option<Url>,
    accessed: Option<Date>,
    /// The work that this citation is carried from.
    via: Option<Text>,
}

impl DeclaredCitation {
    /// What is given here goes before what the bibliography says.
    pub(crate) fn resolve(&self, bibliography: &Bibliography) -> Result<Citation, Problem> {
        let known = match &self.title {
            None => bibliography.get(&self.id).at("id")?.ok_or_else(|| {
                Problem::new("id", format!("{} Or add a `title`", bibliography.lacks(&self.id)))
            })?,
            Some(title) => Citation {
                id: self.id.clone(),
                title: title.clone(),
                url: None,
                accessed: None,
                via: None,
                authors: Vec::new(),
                year: None,
                doi: None,
                venue: None,
            },
        };
        let authors: Vec<_> = self.authors.iter().map(|name| Author::typed(&name.0)).collect();
        Ok(Citation {
            url: self.url.clone().or(self.doi.as_ref().map(Doi::url)).or(known.url),
            accessed: self.accessed.clone().or(known.accessed),
            via: self.via.clone(),
            authors: if authors.is_empty() { known.authors } else { authors },
            year: self.year.or(known.year),
            doi: self.doi.clone().or(known.doi),
            venue: self.venue.clone().or(known.venue),
            ..known
        })
    }
}
