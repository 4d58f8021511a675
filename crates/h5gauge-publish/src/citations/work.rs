//! A cited work, as it is published.

use h5gauge_model::text;
use schemars::JsonSchema;
use serde::Serialize;

use crate::fields::{Date, Doi, Text, Url};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Citation {
    pub(crate) id: String,
    pub(crate) title: Text,
    /// Null if the work has neither an address nor a DOI.
    pub(crate) url: Option<Url>,
    pub(crate) accessed: Option<Date>,
    /// The work that this citation is carried from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) via: Option<Text>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<String>")]
    pub(crate) authors: Vec<Author>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) year: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) doi: Option<Doi>,
    /// The journal, book or publisher.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) venue: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(into = "String")]
pub(crate) enum Author {
    Person {
        given: String,
        family: String,
        suffix: String,
    },
    /// An organisation, or a name whose parts are not known.
    Named(String),
    /// Those whom the list leaves out.
    Others,
}

impl Author {
    /// Only "Family, Given" says which part is which.
    pub(super) fn typed(name: &str) -> Self {
        match name.split(',').map(str::trim).collect::<Vec<_>>()[..] {
            ["others" | "et al."] => Self::Others,
            [family, given] if !given.is_empty() && !["Inc.", "Ltd.", "LLC"].contains(&given) => {
                Self::Person { given: given.into(), family: family.into(), suffix: String::new() }
            }
            _ => Self::Named(name.into()),
        }
    }
}

impl From<Author> for String {
    fn from(author: Author) -> Self {
        match author {
            Author::Person { given, family, suffix } => {
                text::joined([given, family, suffix], " ").trim().into()
            }
            Author::Named(name) => name,
            Author::Others => "et al.".into(),
        }
    }
}
