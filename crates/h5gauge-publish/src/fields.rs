//! The kinds of value in the files that maintainers edit, each checked as it is read.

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
