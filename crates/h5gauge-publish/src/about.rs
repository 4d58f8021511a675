//! The files that maintainers edit: `about.toml` and `site.toml`.

use h5gauge_study::{Blame, Problem, check_unique, check_version};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::charts::Declared;
use crate::citations::DeclaredCitation;
use crate::fields::{Date, StatedSha256, Text, Url};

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
    /// The column that the table shows beside each case. The first that is charted, unless given.
    pub(crate) main_column: Option<String>,
    /// The work that this study replicates.
    pub(crate) replicates: Option<Replicated>,
    #[serde(default, skip_serializing)]
    pub(crate) citations: Vec<DeclaredCitation>,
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
    /// The SHA-256 of the original's CSV. Publishing stops unless this study's CSV has it too.
    pub(crate) csv_sha256: Option<StatedSha256>,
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

    /// Fails if the study claims to equal a CSV with another hash.
    pub(crate) fn check_claim(&self, csv_sha256: &str) -> Result<(), Problem> {
        let claimed = self.replicates.as_ref().and_then(|original| original.csv_sha256.as_ref());
        let message = format!(
            "the study claims to equal this CSV, and its own has the SHA-256 {csv_sha256}. Restore its cases and columns, or remove `csv_sha256`"
        );
        Problem::unless(claimed.is_none_or(|it| it.0 == csv_sha256), "csv_sha256", message)
            .at("replicates")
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
    /// A folder of Markdown pages to put on the site, as a path from the workspace's root.
    pub(crate) manual: Option<Text>,
    /// The page of the manual that opens the site's index, up to its first subheading.
    pub(crate) introduction: Option<Text>,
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
