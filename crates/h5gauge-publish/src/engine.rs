//! The template engine, kept within bounds of stack, memory and time whatever people type.

use std::fmt::Write;
use std::ops::Range;

use anyhow::{Context, Result};
use h5gauge_model::{limits, text};
use h5gauge_report::html;
use h5gauge_study::Source;
use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{Environment, Error, ErrorKind, State, Value};
use rayon::prelude::*;

/// The engine recurses over expressions and values. This is ample for the deepest that we let through.
const STACK_BYTES: usize = 32 << 20;
/// The built-in templates take about half of this for each value that they show.
const FUEL_PER_VALUE: u64 = 50;
/// Text is copied a few times on its way to a page, and escaping can make it six times as long.
const BYTES_PER_FUEL: usize = 8;
const MESSAGE_WIDTH: usize = 500;

/// An environment in which a misspelt name is an error, and a guarded template can check sizes.
pub(crate) fn strict_environment(trim_blocks: bool) -> Result<Environment<'static>> {
    let mut environment = html::strict_environment(trim_blocks)?;
    environment.add_function("_check_size", check_size);
    Ok(environment)
}

pub(crate) fn on_a_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread
            .context("cannot start a thread")?
            .join()
            .unwrap_or_else(|it| std::panic::resume_unwind(it))
    })
}

/// The results in the order of `items`, or the error of the first that failed. Each
/// thread has a deep stack.
pub(crate) fn in_parallel<'a, I: Sync, T: Send>(
    items: &'a [I],
    work: impl Fn(&'a I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let threads = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    let each = || items.par_iter().with_max_len(1).map(&work).collect::<Vec<_>>();
    threads.context("cannot start a thread")?.install(each).into_iter().collect()
}

/// The work that a template may do with this context. One fuel buys a step, or 64 bytes of memory.
pub(crate) fn fuel_for(context: &serde_json::Value) -> u64 {
    fn of(value: &serde_json::Value) -> u64 {
        FUEL_PER_VALUE
            + match value {
                serde_json::Value::Array(items) => items.iter().map(of).sum(),
                serde_json::Value::Object(entries) => entries.values().map(of).sum(),
                other => other.as_str().map_or(0, |text| text.len() as u64 / 2),
            }
    }
    limits::TEMPLATE_STEPS + of(context)
}

pub(crate) fn refusal(message: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.to_string())
}

/// Charges for text that our own code makes, which the engine cannot see.
pub(crate) fn charge(state: &State, bytes: usize) -> Result<(), Error> {
    state.consume_fuel(bytes.div_ceil(BYTES_PER_FUEL) as u64)
}

/// A value as text, paid for as it grows: a short expression can stand for a list of any length.
pub(crate) fn spelled_out(state: &State, value: &Value) -> Result<String, Error> {
    struct Metered<F>(F);
    impl<F: FnMut(&str) -> std::fmt::Result> Write for Metered<F> {
        fn write_str(&mut self, part: &str) -> std::fmt::Result {
            self.0(part)
        }
    }
    check_size(state, value)?;
    let mut text = String::new();
    let mut out = Metered(|part: &str| {
        charge(state, part.len()).map_err(|_| std::fmt::Error)?;
        text.write_str(part)
    });
    write!(out, "{value}").map_err(|_| Error::from(ErrorKind::OutOfFuel))?;
    Ok(text)
}

/// What went wrong, in a line.
pub(crate) fn cause(error: &Error) -> String {
    // An error in an included template, a block or a filter comes wrapped in others.
    let error = innermost(error);
    let message = match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => {
            "this takes too much work or memory: shorten the loop, the text or the list".into()
        }
        (ErrorKind::InvalidOperation, Some(detail)) => detail.to_owned(),
        (kind, detail) => format!("{kind}: {}", detail.unwrap_or("check the spelling")),
    };
    text::shortened(&message, MESSAGE_WIDTH).into_owned()
}

pub(crate) fn innermost(error: &Error) -> &Error {
    let inner = std::error::Error::source(error).and_then(|inner| inner.downcast_ref::<Error>());
    inner.filter(|inner| inner.line().is_some()).map_or(error, innermost)
}

/// A template that is safe to compile and run. Its lines are those of its source.
pub(crate) struct Guarded {
    pub(crate) text: String,
    /// What was added to the source.
    additions: Vec<Range<usize>>,
}

impl Guarded {
    /// Refuses an expression so long, or a chain of `elif` so deep, that the engine would run out of
    /// stack. Assignments can nest a value in itself without end, so each is followed by a check.
    pub(crate) fn new(source: &Source) -> Result<Self> {
        let mut guarded = Self { text: String::new(), additions: Vec::new() };
        let (mut tag, mut operators, mut branches, mut copied) = (Vec::new(), 0, 0, 0);
        // The engine will report a mistake in the syntax.
        for (token, span) in
            tokenize(&source.text, false, SyntaxConfig::default()).map_while(Result::ok)
        {
            let at = span.start_offset as usize;
            match token {
                Token::BlockStart | Token::VariableStart => (tag, operators) = (Vec::new(), 0),
                Token::BlockEnd => {
                    for variable in assigned(&tag) {
                        guarded.text += &source.text[std::mem::replace(&mut copied, at)..at];
                        guarded.add(&format!(" %}}{{% do _check_size({variable}) "));
                    }
                }
                token => {
                    operators += usize::from(deepens(&token));
                    branches += usize::from(matches!(token, Token::Ident("elif")));
                    tag.push(token);
                }
            }
            for (count, what) in
                [(operators, "operators in one expression"), (branches, "`elif`s in one file")]
            {
                if count > limits::TEMPLATE_OPERATORS {
                    let most = text::count(limits::TEMPLATE_OPERATORS as u64);
                    let message = format!("there are over {most} {what}: split it up");
                    return Err(source.error_at(at..span.end_offset as usize, &message));
                }
            }
        }
        guarded.text += &source.text[copied..];
        Ok(guarded)
    }

    fn add(&mut self, addition: &str) {
        self.additions.push(self.text.len()..self.text.len() + addition.len());
        self.text += addition;
    }

    /// Where in the source a place in the text lies.
    pub(crate) fn in_source(&self, offset: usize) -> usize {
        let before = |added: &Range<usize>| offset.clamp(added.start, added.end) - added.start;
        offset - self.additions.iter().map(before).sum::<usize>()
    }
}

/// Whether a token can add a level to an expression. The items of a list add none.
fn deepens(token: &Token<'_>) -> bool {
    use Token::*;
    match token {
        Ident(word) => ["and", "or", "not", "if", "in", "is"].contains(word),
        TemplateData(_) | Str(_) | String(_) | Int(_) | Int128(_) | Float(_) => false,
        Comma | Colon | Assign | BracketClose | ParenClose | BraceClose | VariableEnd => false,
        _ => true,
    }
}

/// The `a` and the `ns` of `set a, ns.total = …`.
fn assigned<'a>(tag: &[Token<'a>]) -> Vec<&'a str> {
    let [Token::Ident("set"), rest @ ..] = tag else { return Vec::new() };
    let end = rest.iter().position(|token| matches!(token, Token::Assign | Token::Pipe));
    let Some(end) = end.filter(|end| matches!(rest[*end], Token::Assign)) else {
        return Vec::new();
    };
    let variable = |target: &[Token<'a>]| match target {
        [Token::Ident(name), ..] => Some(*name),
        _ => None,
    };
    rest[..end]
        .split(|it| matches!(it, Token::Comma | Token::ParenOpen))
        .filter_map(variable)
        .collect()
}

/// Refuses a value that is too deep, and charges for one that is too large, to print or compare.
fn check_size(state: &State, value: &Value) -> Result<(), Error> {
    const VALUES_PER_FUEL: usize = 16;
    fn descend(state: &State, value: &Value, depth: usize, seen: &mut usize) -> Result<(), Error> {
        *seen += 1;
        state.consume_fuel(seen.is_multiple_of(VALUES_PER_FUEL).into())?;
        let Some(object) = value.as_object() else { return Ok(()) };
        if depth > limits::TEMPLATE_NESTING {
            let most = limits::TEMPLATE_NESTING;
            return Err(refusal(format!("this nests a value over {most} deep: keep it flatter")));
        }
        let items = object.try_iter().into_iter().flatten();
        state.consume_fuel((value.len().unwrap_or(0) / VALUES_PER_FUEL) as u64)?;
        let is_map = value.kind() == ValueKind::Map;
        for item in items {
            if is_map {
                descend(state, &value.get_item(&item).unwrap_or_default(), depth + 1, seen)?;
            }
            descend(state, &item, depth + 1, seen)?;
        }
        Ok(())
    }
    descend(state, value, 1, &mut 0)
}
