//! Integer arithmetic over loop variables, with Python's rules for `//` and `%`.

use std::ops::Range;

use crate::limits;

/// What is wrong, and which bytes of the source to put a caret under.
#[derive(Debug)]
pub(super) struct Mistake {
    pub(super) at: Range<usize>,
    pub(super) message: String,
}

impl Mistake {
    pub(super) fn new(at: Range<usize>, message: impl Into<String>) -> Self {
        Self { at, message: message.into() }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    FloorDivide,
    Modulo,
}

#[derive(Clone, Debug)]
pub(super) enum Expression {
    Number(i64),
    /// A loop's variable, by the loop's depth.
    Variable(usize),
    Binary(Operator, Box<[Expression; 2]>),
}

impl Expression {
    /// `None` on overflow or a division by zero.
    #[inline]
    pub(super) fn value(&self, variables: &[i64]) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Variable(depth) => Some(variables[*depth]),
            Self::Binary(operator, sides) => Self::combine(*operator, sides, variables),
        }
    }

    fn combine(operator: Operator, sides: &[Self; 2], variables: &[i64]) -> Option<i64> {
        let (left, right) = (sides[0].value(variables)?, sides[1].value(variables)?);
        let rounds_down = || left % right != 0 && (left < 0) != (right < 0);
        match operator {
            Operator::Add => left.checked_add(right),
            Operator::Subtract => left.checked_sub(right),
            Operator::Multiply => left.checked_mul(right),
            Operator::FloorDivide => {
                left.checked_div(right).map(|quotient| quotient - i64::from(rounds_down()))
            }
            Operator::Modulo => {
                left.checked_rem(right).map(|rest| if rounds_down() { rest + right } else { rest })
            }
        }
    }

    pub(super) fn uses(&self, variable: usize) -> bool {
        match self {
            Self::Number(_) => false,
            Self::Variable(depth) => *depth == variable,
            Self::Binary(_, sides) => sides.iter().any(|side| side.uses(variable)),
        }
    }

    /// Whether it may come back to a value as the variable rises.
    pub(super) fn wanders_with(&self, variable: usize) -> bool {
        match self {
            Self::Binary(Operator::Modulo, _) => self.uses(variable),
            Self::Binary(_, sides) => {
                sides.iter().all(|side| side.uses(variable))
                    || sides.iter().any(|side| side.wanders_with(variable))
            }
            _ => false,
        }
    }

    pub(super) fn innermost_variable(&self) -> Option<usize> {
        match self {
            Self::Number(_) => None,
            Self::Variable(depth) => Some(*depth),
            Self::Binary(_, sides) => {
                sides[0].innermost_variable().max(sides[1].innermost_variable())
            }
        }
    }
}

pub(super) const ARITHMETIC_FAILS: &str = "this divides by zero or overflows";

pub(super) struct Parser<'a> {
    source: &'a str,
    /// `None` where no variable may stand.
    variables: Option<&'a [&'a str]>,
    /// The end of the last token taken.
    pub(super) end: usize,
    terms: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(source: &'a str, variables: &'a [&'a str]) -> Self {
        Self { variables: Some(variables), ..Self::of_constants(source) }
    }

    pub(super) fn of_constants(source: &'a str) -> Self {
        Self { source, variables: None, end: 0, terms: 0 }
    }

    pub(super) fn rest(&self) -> &'a str {
        self.source[self.end..].trim_start()
    }

    /// Where the next token starts.
    pub(super) fn start(&self) -> usize {
        self.source.len() - self.rest().len()
    }

    pub(super) fn take(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        if found {
            self.end = self.start() + token.len();
        }
        found
    }

    /// Takes a name or a number.
    pub(super) fn word(&mut self) -> &'a str {
        let rest = self.rest();
        let word =
            &rest[..rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len())];
        self.end = self.start() + word.len();
        word
    }

    pub(super) fn expected(&self, what: &str) -> Mistake {
        let next = self.rest().chars().next().map_or(0, char::len_utf8);
        Mistake::new(self.start()..self.start() + next, format!("expected {what}"))
    }

    pub(super) fn expression(&mut self) -> Result<Expression, Mistake> {
        self.terms = 0;
        self.sum()
    }

    fn sum(&mut self) -> Result<Expression, Mistake> {
        self.chain(&[("+", Operator::Add), ("-", Operator::Subtract)], Self::product)
    }

    fn product(&mut self) -> Result<Expression, Mistake> {
        let operators =
            [("*", Operator::Multiply), ("//", Operator::FloorDivide), ("%", Operator::Modulo)];
        let product = self.chain(&operators, Self::factor)?;
        if self.rest().starts_with('/') {
            return Err(self.expected("`//`: indices are whole numbers"));
        }
        Ok(product)
    }

    fn chain(
        &mut self,
        operators: &[(&str, Operator)],
        operand: fn(&mut Self) -> Result<Expression, Mistake>,
    ) -> Result<Expression, Mistake> {
        let mut left = operand(self)?;
        while let Some((_, operator)) = operators.iter().find(|(token, _)| self.take(token)) {
            left = Expression::Binary(*operator, Box::new([left, operand(self)?]));
        }
        Ok(left)
    }

    fn factor(&mut self) -> Result<Expression, Mistake> {
        self.terms += 1;
        if self.terms > limits::EXPRESSION_TERMS {
            return Err(self.expected(&format!(
                "at most {} terms in one expression",
                limits::EXPRESSION_TERMS
            )));
        }
        if self.take("-") {
            return Ok(Expression::Binary(
                Operator::Subtract,
                Box::new([Expression::Number(0), self.factor()?]),
            ));
        }
        if self.take("(") {
            let inner = self.sum()?;
            return if self.take(")") { Ok(inner) } else { Err(self.expected("`)`")) };
        }
        let (start, word) = (self.start(), self.word());
        let mistake = |message: String| Mistake::new(start..start + word.len(), message);
        if word.is_empty() {
            Err(self.expected("a number or a loop variable"))
        } else if word.starts_with(|c: char| c.is_ascii_digit()) {
            let number = word.replace('_', "").parse();
            number
                .map(Expression::Number)
                .map_err(|_| mistake(format!("`{word}` is not a whole number below 2^63")))
        } else {
            let depth = self.variables.and_then(|names| names.iter().position(|it| *it == word));
            depth.map(Expression::Variable).ok_or_else(|| mistake(self.without_value(word)))
        }
    }

    fn without_value(&self, word: &str) -> String {
        match self.variables {
            None => format!("a loop's values are numbers, as in `i=0:60`, and `{word}` is not one"),
            Some([]) => format!("`{word}` has no value: give it a loop, such as `{word}=0:10`"),
            Some(names) => format!("`{word}` has no value: the loops give {}", names.join(", ")),
        }
    }
}
