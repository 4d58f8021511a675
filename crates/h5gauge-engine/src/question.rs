//! A question about reads.

use std::ffi::{OsStr, OsString};

use h5gauge_model::{CacheOverrides, PatternText, Reader};
use serde::{Deserialize, Serialize};

use crate::language::Language;

#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    pub subject: Subject,
    pub reader: Option<Reader>,
    pub overrides: CacheOverrides,
    pub predict: bool,
    /// With a limit, all is worked out whole or refused. Without one, long reads are extrapolated.
    pub max_work: Option<u64>,
    pub language: Option<Language>,
    pub pictures: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Subject {
    File {
        file: OsString,
        dataset: OsString,
        patterns: Vec<Weighted>,
    },
    Imagined {
        shape: Vec<u64>,
        chunks: Option<Vec<u64>>,
        dtype: String,
        filter: Option<String>,
        patterns: Vec<Weighted>,
    },
    Trace(OsString),
}

impl Subject {
    pub fn path(&self) -> Option<&OsStr> {
        match self {
            Self::File { file: path, .. } | Self::Trace(path) => Some(path),
            Self::Imagined { .. } => None,
        }
    }

    pub fn patterns(&self) -> &[Weighted] {
        match self {
            Self::File { patterns, .. } | Self::Imagined { patterns, .. } => patterns,
            Self::Trace(_) => &[],
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Weighted {
    pub text: PatternText,
    pub weight: f64,
}
