//! The list of kinds. A new kind is a module with a spec, observations and a table, named here.

use anyhow::{Context, Result};
use h5gauge_report::charts::Tone;
use schemars::{Schema, schema_for};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::fixture::Format;
use crate::{
    CheckFailed, Problem, RawTrace, Results, Source, attrs, check_version, opens, reads, remote,
    storage, writes,
};

type SchemaOf = fn() -> Schema;

/// The kinds of the first release.
pub const KINDS: [(&str, SchemaOf); 3] = [KNOWN_KINDS[0], KNOWN_KINDS[1], KNOWN_KINDS[2]];

/// Each kind's name, and the schema of its `study.toml`.
#[doc(hidden)]
pub const KNOWN_KINDS: [(&str, SchemaOf); 6] = [
    ("reads", || schema_for!(reads::Spec)),
    ("storage", || schema_for!(storage::Spec)),
    ("attributes", || schema_for!(attrs::Spec)),
    ("opens", || schema_for!(opens::Spec)),
    ("writes", || schema_for!(writes::Spec)),
    ("remote", || schema_for!(remote::Spec)),
];

/// A `study.toml` that has been checked.
#[derive(Debug)]
pub enum Spec {
    Reads(Box<reads::Spec>),
    Storage(storage::Spec),
    Attributes(attrs::Spec),
    #[doc(hidden)]
    Opens(opens::Spec),
    #[doc(hidden)]
    Writes(Box<writes::Spec>),
    #[doc(hidden)]
    Remote(Box<remote::Spec>),
}

impl Spec {
    pub fn parse(source: &Source) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
            kind: String,
        }
        let header: Header = source.parse()?;
        check_version(header.version).map_err(|problem| source.locate(problem))?;
        let spec = match header.kind.as_str() {
            "reads" => Self::Reads(source.parse()?),
            "storage" => Self::Storage(source.parse()?),
            "attributes" => Self::Attributes(source.parse()?),
            "opens" => Self::Opens(source.parse()?),
            "writes" => Self::Writes(source.parse()?),
            "remote" => Self::Remote(source.parse()?),
            other => {
                let kinds = KNOWN_KINDS.map(|kind| kind.0).join(", ");
                return Err(source.locate(Problem::new(
                    "kind",
                    format!("unknown kind `{other}`: choose from {kinds}"),
                )));
            }
        };
        let checked = match &spec {
            Self::Reads(spec) => spec.check(),
            Self::Storage(spec) => storage::check_files(&spec.cases),
            Self::Attributes(spec) => spec.check(),
            Self::Opens(spec) => storage::check_files(&spec.cases),
            Self::Writes(spec) => spec.check(),
            Self::Remote(spec) => spec.check(),
        };
        checked.map(|()| spec).map_err(|problem| source.locate(problem))
    }

    pub fn format_bounds(&self) -> Option<[Format; 2]> {
        let bounds: Vec<_> = match self {
            Self::Reads(spec) => spec
                .cases
                .iter()
                .filter_map(|case| spec.fixture_of(case))
                .map(|array| array.format)
                .collect(),
            Self::Storage(storage::Spec { cases, .. }) | Self::Opens(opens::Spec { cases, .. }) => {
                cases
                    .iter()
                    .filter_map(|case| case.fixture.as_ref())
                    .map(|array| array.format)
                    .collect()
            }
            Self::Attributes(spec) => spec.cases.iter().map(|case| case.format).collect(),
            Self::Writes(_) => vec![writes::FORMAT],
            Self::Remote(spec) => {
                spec.files.values().filter_map(|file| Some(file.fixture.as_ref()?.format)).collect()
            }
        };
        bounds.into_iter().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// How this kind's words are coloured in a matrix.
    #[doc(hidden)]
    pub fn tones(&self) -> fn(&str) -> Tone {
        match self {
            Self::Attributes(_) => attrs::tone_of,
            Self::Opens(_) => opens::tone_of,
            Self::Reads(_) | Self::Storage(_) | Self::Writes(_) | Self::Remote(_) => {
                |_| Tone::Neutral
            }
        }
    }

    /// A second implementation, in Python, if it can repeat any of this study's cases.
    #[doc(hidden)]
    pub fn replication_script(&self) -> Option<&'static str> {
        let Self::Reads(spec) = self else { return None };
        spec.replication_script()
    }

    /// Turns observations into a table, and fails if a case did not give the count it expects.
    pub fn tabulate(&self, source: &Source, raw: &RawTrace) -> Result<Results> {
        fn observations<T: DeserializeOwned>(raw: &RawTrace) -> Result<T> {
            T::deserialize(&raw.observations).context("the raw trace is not of this kind of study")
        }
        let unexpected = |problem| CheckFailed(source.locate(problem).to_string());
        match self {
            Self::Reads(spec) => {
                let observations = observations(raw)?;
                spec.check_expectations(&observations).map_err(unexpected)?;
                Ok(reads::tabulate(spec, &observations))
            }
            Self::Storage(_) => Ok(storage::tabulate(&observations::<Vec<_>>(raw)?)),
            Self::Attributes(_) => Ok(attrs::tabulate(&observations(raw)?)),
            Self::Opens(_) => Ok(opens::tabulate(&observations(raw)?)),
            Self::Writes(spec) => {
                let runs: Vec<_> = observations(raw)?;
                spec.check_expectations(&runs).map_err(unexpected)?;
                Ok(writes::tabulate(&runs))
            }
            Self::Remote(spec) => {
                let runs: Vec<_> = observations(raw)?;
                spec.check_expectations(&runs).map_err(unexpected)?;
                Ok(remote::tabulate(&runs))
            }
        }
    }
}
