//! The files that maintainers edit: `about.toml` and `site.toml`.

use h5gauge_study::{Blame, Problem, check_unique, check_version};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::charts::Declared;
use crate::fields::{Date, Text, Url};

fn first_version() -> u32 {
    1
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "What a study says of itself")]
pub(crate) struct About {
    #[serde(default = "first_version")]
    version: u32,
    pub(crate) title: Text,
    pub(crate) summary: Text,
    pub(crate) published: Date,
    pub(crate) updated: Date,
    /// The SPDX id of the observations' licence.
    #[serde(alias = "licence")]
    pub(crate) license: Text,
    #[serde(alias = "licence_url")]
    pub(crate) license_url: Url,
    /// Where the study stands on the index page, lowest first.
    #[serde(default)]
    pub(crate) position: i32,
    pub(crate) method: Text,
    #[serde(default)]
    pub(crate) limits: Vec<Text>,
    /// Columns that the page's table shows besides those of the CSV.
    #[serde(default)]
    pub(crate) extra_columns: Vec<String>,
    /// The work that this study replicates.
    pub(crate) replicates: Option<Replicated>,
    #[serde(default)]
    pub(crate) citations: Vec<Citation>,
    /// The first opens the page.
    #[serde(default, skip_serializing)]
    pub(crate) charts: Vec<Declared>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Replicated {
    pub(crate) title: Text,
    pub(crate) creator: Text,
    pub(crate) url: Url,
    pub(crate) license: Text,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Citation {
    pub(crate) id: String,
    pub(crate) title: Text,
    pub(crate) url: Url,
    pub(crate) accessed: Date,
    /// The work that this citation is carried from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) via: Option<Text>,
}

impl About {
    pub(crate) fn check(&self) -> Result<(), Problem> {
        check_version(self.version)?;
        Problem::unless(
            self.updated >= self.published,
            "updated",
            "this is before `published`: correct one of the two",
        )?;
        check_unique(self.citations.iter().map(|citation| &citation.id)).at("citations")?;
        check_unique(self.charts.iter().map(|chart| &chart.id)).at("charts")
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "An h5gauge site")]
pub(crate) struct Site {
    #[serde(default = "first_version")]
    version: u32,
    pub(crate) title: Text,
    pub(crate) description: Text,
    /// Who is named in citations of the studies.
    pub(crate) creator: Text,
    /// Where `site/public` is served. With it come absolute links and a sitemap.
    pub(crate) base_url: Option<Url>,
    /// Where the study files can be cloned from.
    pub(crate) repository: Option<Url>,
    /// What the pages tell readers to put before `verify`. "h5gauge", unless given.
    pub(crate) command: Option<Text>,
}

impl Site {
    pub(crate) fn check(&self) -> Result<(), Problem> {
        check_version(self.version)
    }

    /// The URL of a path from the site's root, or the path itself while there is no base URL.
    pub(crate) fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base_url.as_ref().map_or("", |url| url.0.trim_end_matches('/')))
    }
}
