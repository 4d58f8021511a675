//! NumPy basic indexing: integers, slices, `...` and `None`; and one list of indices, as h5py takes it.

use std::ops::Range;

use super::expression::{ARITHMETIC_FAILS, Expression, Mistake, Parser};
use crate::Span;

#[derive(Clone, Debug)]
enum Form {
    One(Expression),
    /// Start, stop and step.
    Slice([Option<Expression>; 3]),
    List(Vec<Expression>),
}

/// What is selected along one axis.
#[derive(Clone, Debug)]
pub(super) struct Index {
    form: Form,
    at: Range<usize>,
}

/// Reads a comma-separated index, and fills it out to `rank` axes.
pub(super) fn parse(source: &str, variables: &[&str], rank: usize) -> Result<Vec<Index>, Mistake> {
    let mut parser = Parser::new(source, variables);
    let mut indices = Vec::new();
    let mut ellipsis = None;
    loop {
        let start = parser.start();
        if parser.take("...") || parser.take("()") {
            if ellipsis.replace(indices.len()).is_some() {
                return Err(Mistake::new(start..parser.end, "an index can hold only one `...`"));
            }
        } else if !parser.take("None") {
            let form = parse_form(&mut parser)?;
            if indices.len() == rank {
                return Err(Mistake::new(
                    start..parser.end,
                    format!("too many indices: the dataset's rank is {rank}"),
                ));
            }
            if matches!(form, Form::List(_)) && indices.iter().any(Index::is_list) {
                return Err(Mistake::new(
                    start..parser.end,
                    "an index can hold only one list: for the other, use a loop such as `j=1,5`",
                ));
            }
            indices.push(Index { form, at: start..parser.end });
        }
        if !parser.take(",") || parser.rest().is_empty() {
            break;
        }
    }

    if !parser.rest().is_empty() {
        return Err(parser.expected("`,`, `:` or an operator"));
    }
    let whole = Index { form: Form::Slice([None, None, None]), at: 0..0 };
    let gap = ellipsis.unwrap_or(indices.len());
    indices.splice(gap..gap, vec![whole; rank - indices.len()]);
    Ok(indices)
}

fn parse_form(parser: &mut Parser<'_>) -> Result<Form, Mistake> {
    if parser.take("[") {
        return parse_list(parser);
    }
    let part = |parser: &mut Parser<'_>| {
        let absent = parser.rest().is_empty() || parser.rest().starts_with([':', ',']);
        if absent { Ok(None) } else { parser.expression().map(Some) }
    };
    let start = part(parser)?;
    if !parser.take(":") {
        return start
            .map(Form::One)
            .ok_or_else(|| parser.expected("an index, such as `0`, `i` or `:`"));
    }
    let stop = part(parser)?;
    let step = if parser.take(":") { part(parser)? } else { None };
    Ok(Form::Slice([start, stop, step]))
}

fn parse_list(parser: &mut Parser<'_>) -> Result<Form, Mistake> {
    let mut list = vec![parser.expression()?];
    while parser.take(",") && !parser.rest().starts_with(']') {
        list.push(parser.expression()?);
    }
    match parser.take("]") {
        true => Ok(Form::List(list)),
        false => Err(parser.expected(
            "`,` or `]`. A list holds single indices; write the index itself without brackets",
        )),
    }
}

impl Index {
    pub(super) fn is_list(&self) -> bool {
        matches!(self.form, Form::List(_))
    }

    pub(super) fn wanders_with(&self, variable: usize) -> bool {
        match &self.form {
            Form::One(expression) => expression.wanders_with(variable),
            Form::Slice(parts) => parts.iter().flatten().any(|part| part.wanders_with(variable)),
            Form::List(list) => list.iter().any(|entry| entry.uses(variable)),
        }
    }

    pub(super) fn innermost_variable(&self) -> Option<usize> {
        match &self.form {
            Form::One(expression) => expression.innermost_variable(),
            Form::Slice(parts) => {
                parts.iter().flatten().filter_map(Expression::innermost_variable).max()
            }
            Form::List(list) => list.iter().filter_map(Expression::innermost_variable).max(),
        }
    }

    /// For a list, the range that holds it.
    #[inline]
    pub(super) fn span(&self, values: &[i64], length: u64) -> Result<Span, Mistake> {
        match &self.form {
            Form::One(index) => Ok(Span::range(self.position(index, values, length)?, 1)),
            Form::Slice(parts) => self.slice(parts, values, length as i64),
            Form::List(_) => {
                let spans = self.spans(values, length)?;
                let (first, last) = (spans[0].start, spans[spans.len() - 1].last());
                Ok(Span::range(first, last - first + 1))
            }
        }
    }

    /// In rising order. As in the library, neighbours join, and so do indices that are evenly spaced.
    pub(super) fn spans(&self, values: &[i64], length: u64) -> Result<Vec<Span>, Mistake> {
        let Form::List(list) = &self.form else { return Ok(vec![self.span(values, length)?]) };
        let positions = list.iter().map(|index| self.position(index, values, length));
        let mut positions = positions.collect::<Result<Vec<_>, _>>()?;
        positions.sort_unstable();
        positions.dedup();
        if let [first, second, ..] = positions[..]
            && positions.windows(2).all(|pair| pair[1] - pair[0] == second - first)
        {
            return Ok(vec![Span::new(first, second - first, positions.len() as u64, 1)]);
        }
        let runs = positions.chunk_by(|a, b| a + 1 == *b);
        Ok(runs.map(|run| Span::range(run[0], run.len() as u64)).collect())
    }

    #[inline]
    fn position(&self, index: &Expression, values: &[i64], length: u64) -> Result<u64, Mistake> {
        let (index, length) = (self.value(index, values)?, length as i64);
        let position = if index < 0 { index + length } else { index };
        if !(0..length).contains(&position) {
            return Err(
                self.mistake(format!("index {index} is outside an axis of length {length}"))
            );
        }
        Ok(position as u64)
    }

    /// HDF5 reads forwards only, so a negative step selects the same elements in rising order.
    fn slice(
        &self,
        parts: &[Option<Expression>; 3],
        values: &[i64],
        length: i64,
    ) -> Result<Span, Mistake> {
        let part =
            |nth: usize| parts[nth].as_ref().map(|part| self.value(part, values)).transpose();
        let step = part(2)?.unwrap_or(1);
        if step == 0 {
            return Err(self.mistake("a slice's step cannot be 0".into()));
        }
        let (lowest, highest) = if step > 0 { (0, length) } else { (-1, length - 1) };
        let clamp =
            |bound: i64| if bound < 0 { bound + length } else { bound }.clamp(lowest, highest);
        let (first, end) = if step > 0 { (lowest, highest) } else { (highest, lowest) };
        let (first, end) = (part(0)?.map_or(first, clamp), part(1)?.map_or(end, clamp));

        let stride = step.unsigned_abs();
        let count = (((end - first) * step.signum()).max(0) as u64).div_ceil(stride);
        if count == 0 {
            return Ok(Span::range(0, 0));
        }
        let start = if step > 0 { first as u64 } else { first as u64 - (count - 1) * stride };
        Ok(Span::new(start, stride, count, 1))
    }

    #[inline]
    fn value(&self, expression: &Expression, values: &[i64]) -> Result<i64, Mistake> {
        expression.value(values).ok_or_else(|| self.mistake(ARITHMETIC_FAILS.into()))
    }

    #[cold]
    fn mistake(&self, message: String) -> Mistake {
        Mistake::new(self.at.clone(), message)
    }
}

/// The mistake of copying an index with its brackets, which here would make a list.
pub(super) fn in_brackets(select: &str) -> Option<Mistake> {
    let inner = select.trim().strip_prefix('[')?.strip_suffix(']')?;
    let is_index = inner.contains(':') && !inner.contains(['[', ']']);
    is_index.then(|| Mistake::new(0..select.len(), format!("leave out the brackets: `{inner}`")))
}
