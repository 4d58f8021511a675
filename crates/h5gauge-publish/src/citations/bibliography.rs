//! `research/references.bib`. Only what is cited is interpreted, so a whole library may be pasted in.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, anyhow};
use biblatex::{Field, RawBibliography, RawChunk};
use h5gauge_model::{limits, text};
use h5gauge_study::{Source, did_you_mean};

use super::{Citation, tex};
use crate::fields::{Date, Doi, Text, Url};
use crate::markers;
use crate::typed::read_source_up_to;

pub(crate) const REFERENCES: &str = "research/references.bib";
/// The first of these that an entry has says where it appeared.
const VENUES: [&str; 7] =
    ["journal", "journaltitle", "booktitle", "institution", "school", "publisher", "organization"];

/// A file that cannot be read is an error only to a study that needs it.
pub(crate) struct Bibliography(Result<Entries, String>);

struct Entries {
    source: Source,
    by_key: BTreeMap<String, Vec<Entry>>,
}

struct Entry {
    at: Range<usize>,
    fields: BTreeMap<String, Value>,
}

/// A field's TeX with `@string`s spelled out, or why they cannot be.
struct Value {
    at: Range<usize>,
    tex: Result<String, String>,
}

impl Bibliography {
    pub(crate) fn load(root: &Path) -> Self {
        let read = || {
            if root.join(REFERENCES).symlink_metadata().is_err() {
                return Ok(Source::new(REFERENCES, ""));
            }
            read_source_up_to(&root.join(REFERENCES), REFERENCES, limits::BIBLIOGRAPHY_BYTES)
        };
        Self::of(read())
    }

    pub(crate) fn of(source: Result<Source>) -> Self {
        let parse = |source: Source| {
            markers::check(REFERENCES, source.text.as_bytes())?;
            // With bare carriage returns for line ends, one comment would swallow the file.
            Entries::parse(Source::new(REFERENCES, &source.text.replace('\r', "\n")))
        };
        Self(source.and_then(parse).map_err(|error| format!("{error:#}")))
    }

    /// Why the file cannot be read.
    pub(crate) fn flaw(&self) -> Option<&str> {
        self.0.as_ref().err().map(String::as_str)
    }

    pub(crate) fn get(&self, key: &str) -> Result<Option<Citation>> {
        let entries = self.0.as_ref().map_err(|flaw| anyhow!("{flaw}"))?;
        match entries.by_key.get(key).map(Vec::as_slice) {
            Some([entry]) => entries.citation(key, entry).map(Some),
            Some([_, second, ..]) => {
                let message = format!("two entries have the key `{key}`: remove or rename one");
                Err(entries.source.error_at(second.at.clone(), &message))
            }
            _ => Ok(None),
        }
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|entries| entries.by_key.keys().map(String::as_str))
    }

    pub(super) fn lacks(&self, key: &str) -> String {
        format!("{REFERENCES} has no entry `{key}`. {}", did_you_mean(key, self.keys()))
    }
}

impl Entries {
    fn parse(source: Source) -> Result<Self> {
        let raw = RawBibliography::parse(&source.text).map_err(|error| {
            let message = format!("{}: check this entry's braces, quotes and commas", error.kind);
            // An unclosed brace shows only at the end, so the last entry that opens a line is blamed.
            let is_at_end = error.span.start >= source.text.trim_end().len();
            let last = source.text.rfind("\n@").map_or(0, |at| at + 1);
            source.error_at(if is_at_end { last..source.text.len() } else { error.span }, &message)
        })?;
        let (mut strings, mut room) = (BTreeMap::new(), 2 * limits::BIBLIOGRAPHY_BYTES as usize);
        for string in &raw.abbreviations {
            if let Ok(tex) = spelled_out(&string.value.v, &strings, &mut room) {
                strings.insert(string.key.v.to_lowercase(), tex);
            }
        }
        let mut by_key: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
        for entry in &raw.entries {
            let fields = entry.v.fields.iter().map(|field| {
                let tex = spelled_out(&field.value.v, &strings, &mut room);
                (field.key.v.to_lowercase(), Value { at: field.value.span.clone(), tex })
            });
            let parsed = Entry { at: entry.v.key.span.clone(), fields: fields.collect() };
            by_key.entry(entry.v.key.v.into()).or_default().push(parsed);
        }
        Ok(Self { source, by_key })
    }

    /// The first of the fields that is not blank, in the entry or else in its `crossref`.
    fn field<T>(
        &self,
        entry: &Entry,
        names: &[&str],
        read: impl Fn(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        let parent =
            entry.fields.get("crossref").and_then(|key| self.by_key.get(key.tex.as_ref().ok()?));
        let entries = [Some(entry), parent.and_then(|entries| entries.first())];
        let values = entries.into_iter().flatten().flat_map(|entry| {
            names.iter().filter_map(|name| Some((name, entry.fields.get(*name)?)))
        });
        let is_blank =
            |value: &Value| value.tex.as_ref().is_ok_and(|it| tex::verbatim(it).is_empty());
        let interpret = |(name, value): (_, &Value)| {
            let tex = value.tex.as_ref().map_err(|why| anyhow!("{why}"));
            tex.and_then(|tex| read(tex)).map_err(|error| {
                self.source.error_at(value.at.clone(), &format!("in `{name}`, {error}"))
            })
        };
        values.into_iter().find(|(_, value)| !is_blank(value)).map(interpret).transpose()
    }

    fn citation(&self, key: &str, entry: &Entry) -> Result<Citation> {
        let words = |tex: &str| Text::try_from(tex::plain(tex)?).map_err(anyhow::Error::msg);
        let verbatim = |names| self.field(entry, names, |tex| Ok(tex::verbatim(tex)));
        let title = self.field(entry, &["title"], words)?.ok_or_else(|| {
            self.source.error_at(entry.at.clone(), &format!("`{key}` has no title: add one"))
        })?;
        let venue = self.field(entry, &VENUES, words)?;
        let url = self.field(entry, &["url"], |tex| {
            let first = tex::verbatim(tex).split_whitespace().next().unwrap_or_default().to_owned();
            Url::try_from(first).map_err(anyhow::Error::msg)
        })?;
        let url = url.or(verbatim(&["howpublished", "note"])?.as_deref().and_then(url_in));
        let doi = self
            .field(entry, &["doi"], |tex| {
                Doi::try_from(tex::verbatim(tex)).map_err(anyhow::Error::msg)
            })?
            .or_else(|| Doi::try_from(url.clone()?.0).ok());
        // Google Scholar names a preprint in place of its journal, and arXiv in two fields of its own.
        let eprint = verbatim(&["archiveprefix", "eprinttype"])?.zip(verbatim(&["eprint"])?);
        let preprint = eprint.filter(|it| it.0.eq_ignore_ascii_case("arxiv")).map(|it| it.1);
        let preprint = preprint.or_else(|| Some(venue.as_ref()?.0.split_once("arXiv:")?.1.into()));
        let preprint = preprint.and_then(|id| url_in(&format!("https://arxiv.org/abs/{id}")));
        Ok(Citation {
            id: key.into(),
            title,
            url: url.or(doi.as_ref().map(Doi::url)).or(preprint),
            accessed: verbatim(&["urldate"])?
                .and_then(|day| Date::try_from(toml::Value::from(day)).ok()),
            via: None,
            authors: self.field(entry, &["author", "editor"], tex::names)?.unwrap_or_default(),
            year: verbatim(&["year", "date"])?.as_deref().and_then(year_in),
            doi,
            venue,
        })
    }
}

/// `room` is what all the file's fields may still come to, since a `@string` can double another.
fn spelled_out(
    field: &Field<'_>,
    strings: &BTreeMap<String, String>,
    room: &mut usize,
) -> Result<String, String> {
    let mut tex = String::new();
    for chunk in field {
        let part = match chunk.v {
            RawChunk::Normal(part) => part,
            RawChunk::Abbreviation(name) => strings
                .get(&name.to_lowercase())
                .ok_or_else(|| format!("no @string is named `{name}`: put the text in braces"))?,
        };
        *room = room.checked_sub(part.len()).ok_or_else(|| {
            let most = text::bytes(2 * limits::BIBLIOGRAPHY_BYTES);
            format!("the file's @strings come to over {most}: shorten them")
        })?;
        tex += part;
    }
    Ok(tex)
}

fn url_in(words: &str) -> Option<Url> {
    let word = words[words.find("http")?..].split_whitespace().next()?;
    Url::try_from(word.trim_end_matches(['.', ',', ';']).to_owned()).ok()
}

/// "in press" has none.
fn year_in(date: &str) -> Option<u16> {
    date.split(|c: char| !c.is_ascii_digit()).find(|digits| digits.len() == 4)?.parse().ok()
}
