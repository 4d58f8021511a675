//! The files that maintainers edit: `about.toml` and `site.toml`.

use h5gauge_study::{Blame, Problem, check_unique, check_version};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::charts::Declared;

/// A day, quoted or bare.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(with = "String", extend("format" = "date"))]
pub(crate) struct Date(pub(crate) String);

impl TryFrom<toml::Value> for Date {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
        let text = value.as_datetime().map_or(text, ToString::to_string);
        match text.parse::<jiff::civil::Date>() {
            Ok(date) if date.to_string() == text => Ok(Self(text)),
            _ => Err(format!(
                "`{text}` is not a date on the calendar: write year-month-day, as in 2026-10-17"
            )),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", extend("pattern" = "^\\s*https?://"))]
pub(crate) struct Url(pub(crate) String);

impl TryFrom<String> for Url {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let url = text.trim();
        let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"));
        match rest {
            Some(rest)
                if rest.starts_with(|c: char| c.is_alphanumeric() || c == '[')
                    && !rest.contains(|c: char| c.is_whitespace() || c.is_control()) =>
            {
                Ok(Self(url.into()))
            }
            _ => Err(format!(
                "{url:?} is not an http(s) URL: start it with https://, and write a space as %20"
            )),
        }
    }
}

/// Prose, without the stray spaces around it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(crate) struct Text(pub(crate) String);

impl TryFrom<String> for Text {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() {
            Err("this is empty: write something, or remove it")
        } else {
            Ok(Self(text.trim().into()))
        }
    }
}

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
