//! The language of access patterns: NumPy basic indexing inside nested loops.

mod expression;
mod index;
mod loops;
mod named;
mod nest;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use self::expression::Mistake;
use self::index::Index;
use self::loops::Loop;
pub use self::loops::mix;
use crate::{Flow, Reopen, Selection, Span, Step, Workload, text};

/// A pattern as it is typed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PatternText {
    /// An index such as `i,j:j+10,:`, or the name of a usual pattern.
    pub select: String,
    /// Outermost first, each such as `i=0:60`.
    #[serde(rename = "for")]
    pub loops: Vec<String>,
    pub reopen: Option<Reopen>,
}

impl PatternText {
    /// Reads the one-line form: `rows`, or `i,j,: for i=0:60 for j=0:30`.
    pub fn from_line(line: &str, reopen: Option<Reopen>) -> Self {
        let mut parts = line.split(" for ").map(|part| part.trim().to_owned());
        Self { select: parts.next().unwrap_or_default(), loops: parts.collect(), reopen }
    }
}

impl std::fmt::Display for PatternText {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.select)?;
        self.loops.iter().try_for_each(|each| write!(out, " for {each}"))
    }
}

/// A pattern bound to a shape. It is iterated, never expanded.
#[derive(Debug)]
pub struct Pattern {
    text: PatternText,
    shape: Vec<u64>,
    loops: Vec<Loop>,
    /// One for each axis.
    indices: Vec<Index>,
    /// For each loop, the axes that must be worked out again when it advances.
    axes_after: Vec<Vec<usize>>,
    /// The axis whose index is a list.
    list_axis: Option<usize>,
}

impl Pattern {
    pub fn new(text: &PatternText, shape: &[u64]) -> Result<Self> {
        let text = named::expand(text, shape)?;
        let mut loops: Vec<Loop> = Vec::new();
        for source in &text.loops {
            loops.push(
                Loop::parse(source, &loops).map_err(|mistake| point_at(source, &mistake, shape))?,
            );
        }
        let names: Vec<&str> = loops.iter().map(|each| each.name.as_str()).collect();
        let indices = index::parse(&text.select, &names, shape.len())
            .map_err(|mistake| index::in_brackets(&text.select).unwrap_or(mistake))
            .map_err(|mistake| named::misspelling(&text).unwrap_or(mistake))
            .map_err(|mistake| point_at(&text.select, &mistake, shape))?;
        let axes_after = (0..loops.len())
            .map(|level| {
                (0..shape.len())
                    .filter(|axis| indices[*axis].innermost_variable() >= Some(level))
                    .collect()
            })
            .collect();
        let list_axis = indices.iter().position(Index::is_list);
        let pattern = Self { text, shape: shape.into(), loops, indices, axes_after, list_axis };
        // Most mistakes show at an end of the loops. Find them now, not after a long run.
        pattern.sample(2)?;
        Ok(pattern)
    }

    /// The pattern with any name spelled out.
    pub fn text(&self) -> &PatternText {
        &self.text
    }

    #[inline]
    fn span(&self, axis: usize, values: &[i64]) -> Result<Span> {
        self.indices[axis]
            .span(values, self.shape[axis])
            .map_err(|mistake| self.locate(mistake, values))
    }

    #[cold]
    fn locate(&self, mut mistake: Mistake, values: &[i64]) -> anyhow::Error {
        if !values.is_empty() {
            let bindings =
                self.loops.iter().zip(values).map(|(each, value)| format!("{}={value}", each.name));
            mistake.message += &format!(" (at {})", text::joined(bindings, ", "));
        }
        point_at(&self.text.select, &mistake, &self.shape)
    }

    /// Whether a loop is a `shuffle`.
    #[doc(hidden)]
    pub fn is_shuffled(&self) -> bool {
        self.loops.iter().any(Loop::is_shuffled)
    }

    fn selection(&self, values: &[i64]) -> Result<Selection> {
        let spans = (0..self.shape.len()).map(|axis| self.span(axis, values));
        let slab = spans.collect::<Result<Vec<_>>>()?;
        let Some(axis) = self.list_axis else { return Ok(Selection::Slab(slab)) };
        let listed = self.indices[axis].spans(values, self.shape[axis]);
        let with = |span| [&slab[..axis], &[span], &slab[axis + 1..]].concat();
        Ok(match listed.map_err(|mistake| self.locate(mistake, values))?[..] {
            [only] => Selection::Slab(with(only)),
            ref several => Selection::Union(several.iter().copied().map(with).collect()),
        })
    }
}

fn point_at(source: &str, mistake: &Mistake, shape: &[u64]) -> anyhow::Error {
    let drawn = text::underlined(source, mistake.at.clone());
    anyhow!("{}\n{drawn}\nThe dataset's shape is {}.", mistake.message, text::coordinate(shape))
}

impl Workload for Pattern {
    fn selections(&self) -> u64 {
        self.loops.iter().map(Loop::len).fold(1, u64::saturating_mul)
    }

    fn replay(&self, visit: &mut dyn FnMut(Step<'_>) -> Result<Flow>) -> Result<()> {
        let mut turns = vec![0; self.loops.len()];
        let mut values: Vec<i64> = self.loops.iter().map(|each| each.value(0)).collect();
        let mut selection = self.selection(&values)?;
        while visit(Step::Read(&selection))? == Flow::Continue {
            let mut level = self.loops.len();
            loop {
                let Some(outer) = level.checked_sub(1) else { return Ok(()) };
                level = outer;
                let each = &self.loops[level];
                turns[level] = if turns[level] + 1 < each.len() { turns[level] + 1 } else { 0 };
                values[level] = each.value(turns[level]);
                if turns[level] > 0 {
                    break;
                }
            }
            if self.list_axis.is_some() {
                selection = self.selection(&values)?;
            } else if let Selection::Slab(spans) = &mut selection {
                for axis in &self.axes_after[level] {
                    spans[*axis] = self.span(*axis, &values)?;
                }
            }
            if let Some(reopen) = self.text.reopen
                && visit(Step::Reopen(reopen))? == Flow::Stop
            {
                break;
            }
        }
        Ok(())
    }

    /// The first and the last selection, and scattered ones between.
    fn sample(&self, wanted: u64) -> Result<Vec<Selection>> {
        let total = self.selections();
        let pick = |nth: u64| {
            let mut place = match nth {
                _ if total <= wanted || nth == 0 => nth,
                1 => total - 1,
                _ => mix(nth) % total,
            };
            let mut values = vec![0; self.loops.len()];
            for (value, each) in values.iter_mut().zip(&self.loops).rev() {
                (*value, place) = (each.value(place % each.len()), place / each.len());
            }
            self.selection(&values)
        };
        (0..wanted.min(total)).map(pick).collect()
    }
}
