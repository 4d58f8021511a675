//! A generated array: its description and its values. The core crate writes it to HDF5.

use anyhow::Result;
#[doc(inline)]
pub use h5gauge_file::{Format, Number, NumberKind};
use h5gauge_model::{
    Flow, Geometry, Pattern, PatternText, Selection, Step, Workload, limits, mix, text,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Blame, Problem};

/// The name of the array in every fixture.
pub const DATASET: &str = "data";

pub(crate) fn check_format(format: [Format; 2]) -> Result<(), Problem> {
    let ordered = format[0] <= format[1] && format[1] > Format::Earliest;
    Problem::unless(ordered, "format", "give the older format first, and v108 or later second")
}

/// How element `n`, counted in C order, gets its value. None uses the platform's maths library.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Values {
    /// `n`
    #[default]
    Ramp,
    /// 1
    Constant,
    /// `((n * 2654435761) >> 7) mod 251`
    Hashed,
    /// A slow wave between 0 and 1,000 with a little seeded noise, like a measured field.
    Smooth,
    /// Seeded: any bits for integers, and uniform from 0 to 1 for floats.
    Random,
}

impl Values {
    fn nth(self, n: u64, seed: u64) -> (u64, f64) {
        let random = || mix(mix(seed) ^ n);
        let fraction = || (random() >> 11) as f64 / (1_u64 << 53) as f64;
        let whole = |number: u64| (number, number as f64);
        match self {
            Self::Ramp => whole(n),
            Self::Constant => whole(1),
            Self::Hashed => whole((n.wrapping_mul(2_654_435_761) >> 7) % 251),
            Self::Smooth => {
                let phase = (n % 4001) as f64 / 4001.0;
                let level = 4000.0 * phase * (1.0 - phase) + fraction() / 4.0;
                (level as u64, level)
            }
            Self::Random => (random(), fraction()),
        }
    }
}

fn default_format() -> [Format; 2] {
    [Format::V110; 2]
}

/// A file with one array in it.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Array {
    pub shape: Vec<u64>,
    /// The chunk shape. Without it the array is contiguous.
    pub chunks: Option<Vec<u64>>,
    /// A number type such as "<u4" or ">f8", or "str" for variable-length strings.
    pub dtype: String,
    /// The gzip level, 0 to 9.
    pub gzip: Option<u8>,
    #[serde(default)]
    pub shuffle: bool,
    #[serde(default)]
    pub fletcher32: bool,
    /// Store partial edge chunks without the filters.
    #[serde(default)]
    pub unfiltered_edges: bool,
    #[serde(default)]
    pub values: Values,
    #[serde(default)]
    pub seed: u64,
    /// The oldest and the newest file format that may be used.
    #[serde(default = "default_format")]
    pub format: [Format; 2],
    /// The axes that can grow without limit.
    #[serde(default)]
    pub unlimited: Vec<usize>,
    /// Write only this pattern, such as "i,: for i=0:100:10". The rest reads as 0.
    pub written: Option<String>,
    /// Write a copy of the array first and delete it afterwards, which leaves dead space.
    #[serde(default)]
    pub deleted_copy: bool,
}

/// The bytes that a variable-length string takes in its chunk, and about what it takes in the heap.
const STRING_POINTER_BYTES: u64 = 16;
const STRING_BYTES: u64 = 128;

impl Array {
    pub fn is_filtered(&self) -> bool {
        self.gzip.is_some() || self.shuffle || self.fletcher32
    }

    /// `None` for strings.
    pub fn number(&self) -> Result<Option<Number>> {
        if self.dtype == "str" { Ok(None) } else { self.dtype.parse().map(Some) }
    }

    pub fn geometry(&self) -> Result<Geometry> {
        let element_bytes =
            self.number()?.map_or(STRING_POINTER_BYTES, |number| number.bytes as u64);
        match &self.chunks {
            Some(chunks) => Geometry::new(&self.shape, chunks, element_bytes),
            None => Geometry::unchunked(&self.shape, element_bytes),
        }
    }

    /// The filters besides gzip, by name.
    pub fn other_filters(&self) -> Vec<String> {
        let named = [(self.shuffle, "shuffle"), (self.fletcher32, "fletcher32")];
        named.into_iter().filter(|(on, _)| *on).map(|(_, name)| name.into()).collect()
    }

    /// Checks that the description makes sense, whatever its size.
    pub fn check(&self) -> Result<(), Problem> {
        self.number().at("dtype")?;
        let has_elements = !self.shape.is_empty() && !self.shape.contains(&0);
        Problem::unless(has_elements, "shape", "give one or more axes, each of length 1 or more")?;
        Geometry::unchunked(&self.shape, 8).at("shape")?;
        self.geometry().at("chunks")?;
        check_format(self.format)?;
        Problem::unless(
            self.gzip.is_none_or(|level| level <= 9),
            "gzip",
            "give a gzip level from 0 to 9",
        )?;
        let rank = self.shape.len();
        Problem::unless(
            self.unlimited.iter().all(|axis| *axis < rank),
            "unlimited",
            format!("the axes are 0 to {}", rank - 1),
        )?;
        match &self.chunks {
            Some(chunks) => {
                let fits = (0..rank)
                    .all(|axis| chunks[axis] <= self.shape[axis] || self.unlimited.contains(&axis));
                Problem::unless(
                    fits,
                    "chunks",
                    "a chunk is longer than its axis: shorten it, or list the axis in `unlimited`",
                )?;
            }
            None => {
                let plain = !self.is_filtered() && self.unlimited.is_empty();
                Problem::unless(
                    plain,
                    "shape",
                    "filters and unlimited axes need chunks: add `chunks`",
                )?;
            }
        }
        let edges_allowed =
            !self.unfiltered_edges || (self.is_filtered() && self.format[1] >= Format::V110);
        Problem::unless(
            edges_allowed,
            "unfiltered_edges",
            "this needs a filter, and format v110 or later",
        )?;
        self.written_pattern().at("written").map(drop)
    }

    /// Checks that the array is small enough to generate.
    pub fn check_size(&self) -> Result<(), Problem> {
        let geometry = self.geometry().at("shape")?;
        let scale = if self.dtype == "str" { STRING_BYTES / STRING_POINTER_BYTES } else { 1 };
        let bytes =
            geometry.chunk_bytes().saturating_mul(geometry.chunk_count()).saturating_mul(scale);
        let writes = self.written_pattern().at("written")?;
        let visits = h5gauge_model::estimate_visits(&geometry, &writes).at("written")?;
        let elements = writes.sample(1).at("written")?.iter().map(Selection::elements).sum::<u64>();
        let written =
            elements.saturating_mul(writes.selections()).saturating_mul(geometry.element_bytes());
        let message = format!(
            "a fixture holds at most {} in {} chunks: shrink it, or set `predict = true` on its cases",
            text::bytes(limits::FIXTURE_BYTES),
            text::count(limits::FIXTURE_CHUNKS)
        );
        let small = bytes.max(written) <= limits::FIXTURE_BYTES
            && geometry.chunk_count().max(visits) <= limits::FIXTURE_CHUNKS;
        Problem::unless(small, "shape", message)
    }

    pub fn written_pattern(&self) -> Result<Pattern> {
        Pattern::new(
            &PatternText::from_line(self.written.as_deref().unwrap_or("..."), None),
            &self.shape,
        )
    }

    /// Every element in C order and the file's byte order, with 0 where nothing is written.
    pub fn payload(&self, number: Number) -> Result<Vec<u8>> {
        let elements: u64 = self.shape.iter().product();
        let mut is_written = vec![self.written.is_none(); elements as usize];
        if self.written.is_some() {
            self.written_pattern()?.replay(&mut |step| {
                if let Step::Read(selection) = step {
                    each_element(&self.shape, selection, &mut |n| is_written[n as usize] = true);
                }
                Ok(Flow::Continue)
            })?;
        }
        let mut payload = Vec::with_capacity(elements as usize * number.bytes);
        for (n, written) in (0..).zip(is_written) {
            let (integer, float) = if written { self.values.nth(n, self.seed) } else { (0, 0.0) };
            number.encode(integer.into(), float, &mut payload);
        }
        Ok(payload)
    }

    /// Every element of an array of strings: log lines that gzip would shrink well if it saw them.
    pub fn strings(&self) -> Vec<String> {
        let line = |n| {
            format!(
                "reading {:020} was taken with the shutter open and the stage at rest",
                self.values.nth(n, self.seed).0
            )
        };
        (0..self.shape.iter().product()).map(line).collect()
    }
}

/// Calls `each` with the C-order number of every selected element, in the order a read returns them.
pub fn each_element(shape: &[u64], selection: &Selection, each: &mut dyn FnMut(u64)) {
    fn descend(shape: &[u64], spans: &[h5gauge_model::Span], base: u64, each: &mut dyn FnMut(u64)) {
        let Some((span, inner)) = spans.split_first() else { return each(base) };
        (0..span.elements()).for_each(|nth| {
            descend(&shape[1..], inner, base * shape[0] + span.position(nth), each)
        });
    }
    match selection {
        Selection::Slab(spans) => descend(shape, spans, 0, each),
        scattered => {
            let mut numbers = Vec::new();
            scattered
                .slabs()
                .iter()
                .for_each(|spans| descend(shape, spans, 0, &mut |n| numbers.push(n)));
            if matches!(scattered, Selection::Union(_)) {
                numbers.sort_unstable();
            }
            numbers.into_iter().for_each(each);
        }
    }
}

/// A file that a study names. An absolute path would be published, and found on no other machine.
pub(crate) fn check_relative(key: &str, path: &str) -> Result<(), Problem> {
    let relative = !path.is_empty() && std::path::Path::new(path).is_relative();
    Problem::unless(
        relative,
        key,
        "give a path from the study's folder, so that it holds on other machines",
    )
}
