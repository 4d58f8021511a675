//! How to cite a study so that others can tell what was cited.

use h5gauge_study::sha256;

use super::tex::escaped;

const REVISION_DIGITS: usize = 10;

/// A short hash of what a study claims.
pub(crate) fn revision(claims: &serde_json::Value) -> String {
    sha256(claims.to_string())[..REVISION_DIGITS].into()
}

pub(crate) struct OwnCitation<'a> {
    pub(crate) slug: &'a str,
    pub(crate) creator: &'a str,
    pub(crate) title: &'a str,
    pub(crate) site: &'a str,
    pub(crate) year: &'a str,
    pub(crate) updated: &'a str,
    pub(crate) revision: &'a str,
    pub(crate) csv_sha256: &'a str,
    pub(crate) url: Option<&'a str>,
}

impl OwnCitation<'_> {
    pub(crate) fn bibtex(&self) -> String {
        let Self { slug, year, updated, revision, csv_sha256, .. } = self;
        let [creator, title, site] = [self.creator, self.title, self.site].map(escaped);
        let url = self.url.map(|url| url.replace('{', "%7B").replace('}', "%7D"));
        let url = url.map(|url| format!("  url = {{{url}}},\n")).unwrap_or_default();
        format!(
            "@misc{{{slug}-{revision},
  author = {{{{{creator}}}}},
  title = {{{{{title}}}}},
  year = {{{year}}},
  howpublished = {{Data set, {site}}},
{url}  version = {{{revision}}},
  note = {{Revision {revision} of {updated}. SHA-256 of the CSV: {csv_sha256}}}
}}"
        )
    }
}
