//! The flags that describe some reads.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use h5gauge_engine::{Language, Question, Subject, Weighted};
use h5gauge_model::text::{self, parse_size};
use h5gauge_model::{CacheOverrides, PatternText, Reader, Reopen};

use super::Reporting;

#[derive(Clone)]
pub(crate) struct Dims(pub(crate) Vec<u64>);

pub(crate) fn dims(text: &str) -> Result<Dims> {
    let lengths = text
        .trim_matches(['(', ')', '[', ']', ' ', ','])
        .split(['x', ','])
        .map(|length| length.trim().parse());
    lengths
        .collect::<Result<_, _>>()
        .map(Dims)
        .map_err(|_| anyhow::anyhow!("write the lengths as in 60x30x9 or 60,30,9"))
}

/// A pattern, with an optional `@WEIGHT`.
pub(crate) fn weighted(pattern: &str, reopen: Option<Reopen>) -> Result<Weighted> {
    let (line, weight) = pattern.rsplit_once('@').unwrap_or((pattern, "1"));
    let Some(weight) = weight.trim().parse().ok().filter(|weight| (1e-9..1e9).contains(weight))
    else {
        bail!(
            "`{}` is not a weight: give a number above 0, as in frames@3",
            text::printable(weight)
        );
    };
    Ok(Weighted { text: PatternText::from_line(line, reopen), weight })
}

/// As h5py, xarray, h5dump and JSON print it.
fn means_no_filter(name: &str) -> bool {
    ["", "none", "null", "false", "no", "off"].contains(&name.trim().to_lowercase().as_str())
}

/// A package stands for the library that its wheel carries, as it does for `check`.
fn reader() -> impl TypedValueParser<Value = Reader> {
    const PACKAGES: [(&str, Reader); 2] =
        [("h5py", Reader::Hdf5V20), ("netcdf4", Reader::NetcdfV410)];
    let names = Reader::KNOWN.iter().map(|it| it.name()).chain(PACKAGES.map(|it| it.0));
    PossibleValuesParser::new(names).try_map(|typed| {
        let name = typed.to_lowercase();
        PACKAGES.iter().find(|it| it.0 == name).map_or_else(|| name.parse(), |it| Ok(it.1))
    })
}

fn reopen(what: String) -> Reopen {
    if what == "file" { Reopen::File } else { Reopen::Dataset }
}

/// Which reads of which dataset, under which cache.
#[derive(Args)]
pub(crate) struct Reading {
    /// An HDF5 or netCDF-4 file
    pub(crate) file: Option<PathBuf>,
    /// A dataset's path in it
    pub(crate) dataset: Option<OsString>,
    /// In place of a file and a pattern: a trace from `h5gauge record`
    #[arg(long, conflicts_with_all = ["file", "select", "loops", "pattern", "reopen", "shape"])]
    pub(crate) trace: Option<PathBuf>,
    /// Use the model alone: it reads no data, needs no filter, and suits a file of any size
    #[arg(long)]
    predict: bool,
    /// Work through every read, or refuse if that takes more steps than this [default: extrapolate long reads]
    #[arg(long, value_name = "STEPS")]
    max_work: Option<u64>,
    /// What the program reads with, for the code given and the cost of a call [default: what the trace or the file suggests]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = PossibleValuesParser::new(Language::ALL.iter().map(|it| it.name())).try_map(|name| name.to_lowercase().parse::<Language>()))]
    language: Option<Language>,

    #[command(flatten)]
    patterns: Patterns,
    #[command(flatten)]
    pub(crate) cache: Cache,

    /// The array's shape, such as 60x30x9x717
    #[arg(long, value_parser = dims, conflicts_with = "file", requires = "dtype", help_heading = "With no file")]
    shape: Option<Dims>,
    /// Its chunk shape. Without it the array is contiguous
    #[arg(long, value_name = "SHAPE", value_parser = dims, requires = "shape", help_heading = "With no file")]
    chunks: Option<Dims>,
    /// Its type, as NumPy names it: float32, '<u2', bool
    #[arg(long, value_name = "TYPE", requires = "shape", help_heading = "With no file")]
    dtype: Option<String>,
    /// Its filter, such as gzip. Only whether there is one matters
    #[arg(long, value_name = "NAME", requires = "shape", help_heading = "With no file")]
    filter: Option<String>,
}

#[derive(Args)]
pub(crate) struct Patterns {
    /// What each read selects, as a NumPy index: 'i,j:j+10,:' or '[1,5,7],:'
    #[arg(long, value_name = "INDEX", allow_hyphen_values = true, help_heading = "Pattern")]
    select: Option<String>,
    /// A loop around it, outermost first: i=0:60, i=0:60:4, i=3,1,2 or 'i=shuffle(0:60,seed=7)'
    #[arg(long = "for", value_name = "LOOP", help_heading = "Pattern")]
    loops: Vec<String>,
    /// rows, columns, frames, time-series, tiles[:HxW], or 'INDEX for LOOP...'. `advise` takes several, each with an optional @WEIGHT
    #[arg(long, allow_hyphen_values = true, help_heading = "Pattern")]
    pattern: Vec<String>,
    /// Close and open this again between reads
    #[arg(long, value_parser = PossibleValuesParser::new(["dataset", "file"]).map(reopen), help_heading = "Pattern")]
    reopen: Option<Reopen>,
}

#[derive(Args)]
pub(crate) struct Cache {
    /// The library whose defaults and behaviour apply; netcdf-4.9 is 4.9.0, and h5py is 3.16 [default: hdf5-2.3]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = reader(), help_heading = "Cache")]
    pub(crate) reader: Option<Reader>,
    /// Slots in the cache's hash table
    #[arg(long, value_name = "N", help_heading = "Cache")]
    nslots: Option<u64>,
    /// Bytes in the cache, such as 16384 or 16KiB
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Cache")]
    nbytes: Option<u64>,
    /// How far eviction prefers fully read chunks, from 0 to 1
    #[arg(long, value_name = "X", help_heading = "Cache")]
    w0: Option<f64>,
}

impl Cache {
    pub(crate) fn overrides(&self) -> Result<CacheOverrides> {
        let overrides = CacheOverrides { nslots: self.nslots, nbytes: self.nbytes, w0: self.w0 };
        overrides.check().map(|()| overrides)
    }
}

impl Patterns {
    pub(crate) fn are_given(&self) -> bool {
        self.select.is_some()
            || !self.pattern.is_empty()
            || !self.loops.is_empty()
            || self.reopen.is_some()
    }

    pub(crate) fn weighted(&self) -> Result<Vec<Weighted>> {
        ensure!(
            self.select.is_some() || self.loops.is_empty(),
            "--for needs --select, the index that uses its variable"
        );
        let selected = self.select.clone().map(|select| PatternText {
            select,
            loops: self.loops.clone(),
            reopen: self.reopen,
        });
        let mut patterns = Vec::from_iter(selected.map(|text| Weighted { text, weight: 1.0 }));
        for pattern in &self.pattern {
            patterns.push(weighted(pattern, self.reopen)?);
        }
        ensure!(
            !patterns.is_empty(),
            "say what is read, as in --select 'i,:' --for i=0:60, or --pattern rows"
        );
        Ok(patterns)
    }
}

impl Reading {
    pub(crate) fn has_reads(&self) -> bool {
        self.trace.is_some() || self.patterns.are_given()
    }

    pub(crate) fn question(&self, reporting: &Reporting) -> Result<Question> {
        let subject = match (&self.trace, &self.file, &self.dataset, &self.shape) {
            (Some(trace), ..) => Subject::Trace(trace.into()),
            (_, Some(file), Some(dataset), _) => Subject::File {
                file: file.into(),
                dataset: dataset.clone(),
                patterns: self.patterns.weighted()?,
            },
            (_, Some(_), None, _) => {
                bail!("name a dataset after the file; `h5gauge storage` lists them")
            }
            (_, None, _, Some(shape)) => Subject::Imagined {
                shape: shape.0.clone(),
                chunks: self.chunks.clone().map(|chunks| chunks.0),
                dtype: self.dtype.clone().unwrap_or_default(),
                filter: self.filter.clone().filter(|name| !means_no_filter(name)),
                patterns: self.patterns.weighted()?,
            },
            (_, None, _, None) => bail!(
                "name a file and a dataset, or give --trace, or describe an array with --shape, --chunks and --dtype"
            ),
        };
        let pictures = reporting.format.has_pictures();
        Ok(Question {
            subject,
            reader: self.cache.reader,
            overrides: self.cache.overrides()?,
            predict: self.predict,
            max_work: self.max_work,
            language: self.language,
            pictures,
        })
    }
}
