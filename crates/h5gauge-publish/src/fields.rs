//! The kinds of value in the files that maintainers edit, each checked as it is read.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

/// Without the address of a resolver.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(crate) struct Doi(pub(crate) String);

impl TryFrom<String> for Doi {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let text = text.trim();
        let (before, doi) = text.split_at(text.find("10.").unwrap_or(0));
        let before = before.trim_end().to_lowercase();
        let doi = match &*before {
            "" | "doi:" | "doi" => doi.into(),
            _ if before.ends_with("doi.org/") => percent_decode_str(doi).decode_utf8_lossy(),
            _ => "".into(),
        };
        let is_whole = doi.split_once('/').is_some_and(|(prefix, suffix)| {
            let is_number = prefix.chars().all(|c| c.is_ascii_digit() || c == '.');
            let is_one_word = !suffix.contains(|c: char| c.is_whitespace() || c.is_control());
            prefix.starts_with("10.") && is_number && !suffix.is_empty() && is_one_word
        });
        if is_whole {
            Ok(Self(doi.into()))
        } else {
            Err(format!(
                "{text:?} is not a DOI: write it as 10.1000/xyz, or as https://doi.org/10.1000/xyz"
            ))
        }
    }
}

impl Doi {
    pub(crate) fn url(&self) -> Url {
        const RESERVED: &AsciiSet =
            &CONTROLS.add(b'"').add(b'#').add(b'%').add(b'<').add(b'>').add(b'?');
        Url(format!("https://doi.org/{}", utf8_percent_encode(&self.0, RESERVED)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", extend("pattern" = "^\\s*(sha256:)?[0-9a-fA-F]{64}\\s*$"))]
pub(crate) struct StatedSha256(pub(crate) String);

impl TryFrom<String> for StatedSha256 {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digits = text.trim().trim_start_matches("sha256:").to_lowercase();
        let is_whole = digits.len() == 64 && digits.chars().all(|c| c.is_ascii_hexdigit());
        is_whole
            .then_some(Self(digits))
            .ok_or("this is not a SHA-256: give all 64 digits, as sha256sum prints them")
    }
}
