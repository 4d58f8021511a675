//! Filters as users write them: `shuffle+gzip:4`.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use h5gauge_model::text::{joined, printable};
use serde::{Deserialize, Serialize};

use crate::Filter;
use crate::filter::{BLOSC, FLETCHER32, GZIP, LZF, SHUFFLE, ZSTD};

/// The compressors in our blosc, with its numbers for them.
const BLOSC_CODECS: [(&str, u32); 5] =
    [("blosclz", 0), ("lz4", 1), ("lz4hc", 2), ("zlib", 4), ("zstd", 5)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Shuffle,
    Gzip(u32),
    Zstd(u32),
    Lzf,
    Blosc { codec: (&'static str, u32), level: u32 },
    Fletcher32,
}

/// The steps in the order of writing. All are lossless.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Recipe(pub Vec<Step>);

impl Step {
    fn of(filter: &Filter) -> Option<Self> {
        let parameter = |nth: usize| filter.parameters.get(nth).copied();
        Some(match filter.id {
            SHUFFLE => Self::Shuffle,
            GZIP => Self::Gzip(parameter(0)?),
            ZSTD => Self::Zstd(parameter(0)?),
            LZF => Self::Lzf,
            // A recipe has no word for blosc's own shuffle.
            BLOSC if parameter(5)? == 0 => {
                let codec = BLOSC_CODECS.into_iter().find(|it| Some(it.1) == parameter(6))?;
                Self::Blosc { codec, level: parameter(4)? }
            }
            FLETCHER32 => Self::Fletcher32,
            _ => return None,
        })
    }

    fn filter(self, element_bytes: usize) -> Filter {
        let width = element_bytes as u32;
        let (id, parameters) = match self {
            Self::Shuffle => (SHUFFLE, vec![width]),
            Self::Gzip(level) => (GZIP, vec![level]),
            Self::Zstd(level) => (ZSTD, vec![level]),
            Self::Lzf => (LZF, Vec::new()),
            Self::Blosc { codec, level } => (BLOSC, vec![0, 0, width, 0, level, 0, codec.1]),
            Self::Fletcher32 => (FLETCHER32, Vec::new()),
        };
        Filter { id, stored_name: String::new(), optional: id != FLETCHER32, parameters }
    }
}

impl Recipe {
    /// `None` if no recipe gives these filters.
    pub fn of(filters: &[Filter]) -> Option<Self> {
        filters.iter().map(Step::of).collect::<Option<_>>().map(Self)
    }

    /// Filters in a recipe's words, or else by their names.
    pub fn words_for(filters: &[Filter]) -> String {
        let names = || joined(filters.iter().map(Filter::name), "+");
        Self::of(filters).map_or_else(names, |recipe| recipe.to_string())
    }

    pub fn filters(&self, element_bytes: usize) -> Vec<Filter> {
        self.0.iter().map(|step| step.filter(element_bytes)).collect()
    }

    /// With fletcher32 at its end, if that is among `filters`.
    pub fn with_checksum_of(mut self, filters: &[Filter]) -> Self {
        self.0.extend(filters.iter().any(|it| it.id == FLETCHER32).then_some(Step::Fletcher32));
        self
    }

    /// Whether the C library needs a plugin to read it.
    pub fn needs_plugin(&self) -> bool {
        self.who_needs_a_plugin().is_some()
    }

    pub fn who_needs_a_plugin(&self) -> Option<&'static str> {
        if self.0.iter().any(|step| matches!(step, Step::Zstd(_) | Step::Blosc { .. })) {
            Some("h5py and the HDF5 library")
        } else {
            self.0.contains(&Step::Lzf).then_some("all but h5py")
        }
    }
}

impl FromStr for Step {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let level = |given: &[&str], range: RangeInclusive<u32>, default| match given {
            [] => Ok(default),
            _ => given.join(":").parse().ok().filter(|it| range.contains(it)).with_context(|| {
                let (least, most) = range.clone().into_inner();
                format!("`{}` needs a level from {least} to {most}", printable(text))
            }),
        };
        // h5repack writes these in capitals, and netCDF has other names for gzip.
        Ok(match &text.trim().to_lowercase().split(':').collect::<Vec<_>>()[..] {
            ["shuffle"] => Self::Shuffle,
            ["fletcher32"] => Self::Fletcher32,
            ["lzf"] => Self::Lzf,
            ["gzip" | "deflate" | "zlib", rest @ ..] => Self::Gzip(level(rest, 0..=9, 4)?),
            ["zstd", rest @ ..] => Self::Zstd(level(rest, 1..=22, 3)?),
            ["blosc", rest @ ..] => {
                let named = BLOSC_CODECS.into_iter().find(|it| rest.first() == Some(&it.0));
                let level = level(&rest[usize::from(named.is_some())..], 1..=9, 5)?;
                Self::Blosc { codec: named.unwrap_or(BLOSC_CODECS[1]), level }
            }
            _ => bail!(
                "`{}` is not a filter: write none, auto, or steps joined by +, from shuffle, gzip:LEVEL, zstd:LEVEL, lzf, blosc:CODEC:LEVEL and fletcher32",
                printable(text)
            ),
        })
    }
}

impl FromStr for Recipe {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("none") {
            return Ok(Self::default());
        }
        let steps: Vec<Step> = text.split('+').map(str::parse).collect::<Result<_>>()?;
        let count = |test: fn(&Step) -> bool| steps.iter().filter(|step| test(step)).count();
        let (shuffles, sums) =
            (count(|step| *step == Step::Shuffle), count(|step| *step == Step::Fletcher32));
        ensure!(
            shuffles <= 1 && sums <= 1 && steps.len() - shuffles - sums <= 1,
            "give one compressor at most, and no step twice"
        );
        ensure!(
            shuffles == 0 || steps[0] == Step::Shuffle,
            "shuffle helps only before the other steps: write it first"
        );
        Ok(Self(steps))
    }
}

impl TryFrom<String> for Recipe {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Recipe> for String {
    fn from(recipe: Recipe) -> Self {
        recipe.to_string()
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shuffle => write!(out, "shuffle"),
            Self::Gzip(level) => write!(out, "gzip:{level}"),
            Self::Zstd(level) => write!(out, "zstd:{level}"),
            Self::Lzf => write!(out, "lzf"),
            Self::Blosc { codec, level } => write!(out, "blosc:{}:{level}", codec.0),
            Self::Fletcher32 => write!(out, "fletcher32"),
        }
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { out.write_str("none") } else { out.write_str(&joined(&self.0, "+")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recipe_comes_back_from_its_words_and_from_its_filters() {
        for words in ["none", "shuffle+gzip:4+fletcher32", "zstd:3", "lzf", "blosc:zstd:9"] {
            let recipe: Recipe = words.parse().unwrap();
            assert_eq!(Recipe::words_for(&recipe.filters(4)), words);
        }
        assert_eq!("blosc".parse::<Recipe>().unwrap().to_string(), "blosc:lz4:5");
    }

    #[test]
    fn what_is_no_recipe_is_refused() {
        for words in [
            "",
            "gzip:10",
            "gzip:4:4",
            "zfp",
            "gzip+lzf",
            "shuffle+shuffle",
            "gzip+shuffle",
            "none+lzf",
        ] {
            assert!(words.parse::<Recipe>().is_err(), "{words}");
        }
    }
}
