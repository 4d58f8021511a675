//! Files that people type, and errors that point into them.

use std::fmt::Display;
use std::ops::Range;

use anyhow::{Result, anyhow};
use h5gauge_model::text;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

/// A typed file's text, with LF line ends and no byte-order mark.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// What errors call the file.
    pub name: String,
    pub text: String,
}

/// What is wrong with a TOML file, and the keys and array positions that lead to it.
#[derive(Debug)]
pub struct Problem {
    keys: Vec<String>,
    message: String,
}

impl Problem {
    pub fn new(key: impl Display, message: impl Display) -> Self {
        Self { keys: vec![key.to_string()], message: message.to_string() }
    }

    /// Fails with this problem unless `holds`.
    pub fn unless(holds: bool, key: &str, message: impl Display) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::new(key, message)) }
    }
}

/// Says under which key an error lies.
pub trait Blame<T> {
    fn at(self, key: impl Display) -> Result<T, Problem>;
}

impl<T> Blame<T> for Result<T, Problem> {
    fn at(self, key: impl Display) -> Self {
        self.map_err(|mut problem| {
            problem.keys.insert(0, key.to_string());
            problem
        })
    }
}

impl<T> Blame<T> for Result<T> {
    fn at(self, key: impl Display) -> Result<T, Problem> {
        self.map_err(|error| Problem::new(key, format!("{error:#}")))
    }
}

/// Valid input whose result is not the one that it says to expect. The exit status is 1, not 2.
#[derive(Debug)]
pub struct CheckFailed(pub String);

impl Display for CheckFailed {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for CheckFailed {}

impl Source {
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.into(), text: text.trim_start_matches('\u{feff}').replace("\r\n", "\n") }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            self.error_at(
                span.clone(),
                &format!("{}{}", error.message(), self.lookalike_at(span.start)),
            )
        })
    }

    /// Names a character on the line of an error that looks right and is not.
    fn lookalike_at(&self, offset: usize) -> &'static str {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line = self.text.split('\n').nth(before.matches('\n').count()).unwrap_or_default();
        let lookalikes: [(&[char], &str); 3] = [
            (&['\r'], ". Its lines end in a bare CR: save it with LF or CRLF"),
            (&['\u{a0}', '\u{200b}'], ". This line has a no-break or zero-width space: retype it"),
            (
                &['“', '”', '‘', '’'],
                ". This line has curly quotes, which TOML does not take for quotes",
            ),
        ];
        lookalikes
            .iter()
            .find(|(characters, _)| line.contains(*characters))
            .map_or("", |found| found.1)
    }

    /// The problem as an error that shows its line, or the nearest line that exists.
    pub fn locate(&self, problem: Problem) -> anyhow::Error {
        let mut span = 0..0;
        if let Ok(root) = DeTable::parse(&self.text) {
            let root = DeValue::Table(root.into_inner());
            let mut value = &root;
            for key in &problem.keys {
                let by_position = || key.parse::<usize>().ok().and_then(|nth| value.get(nth));
                let Some(inner) = value.get(key.as_str()).or_else(by_position) else { break };
                (span, value) = (inner.span(), inner.get_ref());
            }
        }
        self.error_at(span, &problem.message)
    }

    pub fn error_at(&self, span: Range<usize>, message: &str) -> anyhow::Error {
        let start = self.text.floor_char_boundary(span.start);
        let line_end =
            self.text[start..].find('\n').map_or(self.text.len(), |length| start + length);
        let span = start..self.text.floor_char_boundary(span.end.clamp(start, line_end));
        let line = self.text[..start].matches('\n').count() + 1;
        anyhow!("{}:{line}: {message}\n{}", self.name, text::underlined(&self.text, span))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_problem_is_shown_on_its_line() {
        let source =
            Source::new("study.toml", "\u{feff}[[cases]]\r\nid = 'a'\r\n[[cases]]\r\nid = 'a'\r\n");
        let problem =
            Problem::unless(false, "id", "duplicate id `a`").at(1).at("cases").unwrap_err();
        let error = source.locate(problem).to_string();
        assert!(error.starts_with("study.toml:4: duplicate id `a`"), "{error}");
        assert!(error.contains("4 | id = 'a'\n  |      ^^^"), "{error}");
    }
}
