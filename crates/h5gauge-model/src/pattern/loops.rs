//! Loops: `i=0:60:2`, `i in range(60)`, `i=3,1,2` and `i=shuffle(0:60,seed=7)`.

use super::expression::{ARITHMETIC_FAILS, Mistake, Parser};

#[derive(Debug)]
enum Values {
    Range { start: i64, step: i64, len: u64 },
    List(Vec<i64>),
}

/// A loop that runs at least once.
#[derive(Debug)]
pub(super) struct Loop {
    pub(super) name: String,
    values: Values,
    shuffle_seed: Option<u64>,
}

impl Loop {
    pub(super) fn parse(source: &str, outer: &[Self]) -> Result<Self, Mistake> {
        let mut parser = Parser::of_constants(source);
        let (start, name) = (parser.start(), parser.word());
        let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_');
        if !is_name || !(parser.take("=") || parser.take("in ")) {
            return Err(Mistake::new(
                start..parser.end,
                "a loop is a name, `=` and its values, as in `i=0:60`",
            ));
        }
        if outer.iter().any(|each| each.name == name) {
            return Err(Mistake::new(
                start..start + name.len(),
                format!("two loops are named `{name}`"),
            ));
        }
        let shuffled = parser.take("shuffle(");
        let values = parse_values(&mut parser)?;
        let mut shuffle_seed = None;
        if shuffled {
            parser.take(",");
            if !(parser.take("seed") && parser.take("=")) {
                return Err(parser.expected("a seed, as in `shuffle(0:60,seed=7)`"));
            }
            shuffle_seed = Some(constant(&mut parser)? as u64);
            if !parser.take(")") {
                return Err(parser.expected("`)`"));
            }
        }
        if !parser.rest().is_empty() {
            return Err(parser.expected("the end of the loop"));
        }
        Ok(Self { name: name.into(), values, shuffle_seed })
    }

    /// Its values rise or fall by equal steps.
    pub(super) fn is_range(&self) -> bool {
        self.shuffle_seed.is_none() && matches!(self.values, Values::Range { .. })
    }

    pub(super) fn is_shuffled(&self) -> bool {
        self.shuffle_seed.is_some()
    }

    #[inline]
    pub(super) fn len(&self) -> u64 {
        match &self.values {
            Values::Range { len, .. } => *len,
            Values::List(list) => list.len() as u64,
        }
    }

    #[inline]
    pub(super) fn value(&self, turn: u64) -> i64 {
        let nth = self.shuffle_seed.map_or(turn, |seed| permute(turn, self.len(), seed));
        match &self.values {
            Values::Range { start, step, .. } => start.wrapping_add(step.wrapping_mul(nth as i64)),
            Values::List(list) => list[nth as usize],
        }
    }
}

fn constant(parser: &mut Parser<'_>) -> Result<i64, Mistake> {
    let start = parser.start();
    parser.expression()?.value(&[]).ok_or_else(|| Mistake::new(start..parser.end, ARITHMETIC_FAILS))
}

fn parse_values(parser: &mut Parser<'_>) -> Result<Values, Mistake> {
    let from = parser.start();
    let (start, stop, step) = if parser.take("range(") {
        pythons_range(parser)?
    } else {
        let start = constant(parser)?;
        if !parser.take(":") {
            let mut list = vec![start];
            while parser.take(",") && !parser.rest().starts_with("seed") {
                list.push(constant(parser)?);
            }
            return Ok(Values::List(list));
        }
        (start, constant(parser)?, if parser.take(":") { constant(parser)? } else { 1 })
    };
    if step == 0 || stop == start || (stop > start) != (step > 0) {
        return Err(Mistake::new(
            from..parser.end,
            "this range is empty: write start:stop, or start:stop:-1 to count down",
        ));
    }
    Ok(Values::Range { start, step, len: stop.abs_diff(start).div_ceil(step.unsigned_abs()) })
}

/// The start, stop and step of what follows `range(`.
fn pythons_range(parser: &mut Parser<'_>) -> Result<(i64, i64, i64), Mistake> {
    let mut range = (0, constant(parser)?, 1);
    if parser.take(",") {
        range = (range.1, constant(parser)?, if parser.take(",") { constant(parser)? } else { 1 });
    }
    if parser.take(")") { Ok(range) } else { Err(parser.expected("`)`")) }
}

/// SplitMix64's output function. Published results depend on it, so it must never change.
pub fn mix(number: u64) -> u64 {
    let z = number.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// A seeded permutation of `0..len` that needs no memory: a Feistel network over the next even
/// power of two, applied until the result is in range.
fn permute(mut number: u64, len: u64, seed: u64) -> u64 {
    let half = (u64::BITS - (len - 1).leading_zeros()).div_ceil(2).max(1);
    let mask = (1 << half) - 1;
    let key = mix(seed);
    loop {
        let (mut left, mut right) = (number >> half, number & mask);
        for round in 0..4 {
            (left, right) = (right, left ^ (mix(key ^ right ^ (round << 60)) & mask));
        }
        number = left << half | right;
        if number < len {
            return number;
        }
    }
}
