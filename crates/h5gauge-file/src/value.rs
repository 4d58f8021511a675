//! The value of an attribute, as typed in `study.toml` or as read from a file.

use h5gauge_model::text;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, try_from = "toml::Value")]
pub enum Datum {
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(String),
    /// What has no literal of its own: the name of an enum member, opaque bytes, a reference.
    Word(String),
    List(Vec<Datum>),
    Record(Vec<Datum>),
}

impl TryFrom<toml::Value> for Datum {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        Ok(match value {
            toml::Value::Boolean(truth) => Self::Bool(truth),
            toml::Value::Integer(number) => Self::Integer(number.into()),
            toml::Value::Float(number) => Self::Float(number),
            toml::Value::String(text) => Self::Text(text),
            toml::Value::Array(items) => {
                Self::List(items.into_iter().map(Self::try_from).collect::<Result<_, _>>()?)
            }
            _ => return Err("a value is a number, a string, a boolean, or a list of them"),
        })
    }
}

impl Datum {
    /// Stands for the rest of a value that is cut short.
    #[doc(hidden)]
    pub fn more() -> Self {
        Self::Word("…".into())
    }

    /// The values that are not lists or records, in order.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::List(items) | Self::Record(items) => {
                items.iter().flat_map(Self::leaves).collect()
            }
            leaf => vec![leaf],
        }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Integer(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }
}

impl std::fmt::Display for Datum {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bool(truth) => write!(out, "{truth}"),
            Self::Integer(number) => write!(out, "{number}"),
            Self::Float(number) => write!(out, "{number:?}"),
            Self::Text(text) => write!(out, "\"{text}\""),
            Self::Word(word) => out.write_str(word),
            Self::List(items) => write!(out, "[{}]", text::joined(items, ", ")),
            Self::Record(items) => write!(out, "{{{}}}", text::joined(items, ", ")),
        }
    }
}
