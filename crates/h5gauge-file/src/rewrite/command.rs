//! `h5gauge repack`, as a line to paste.

use std::fmt;

use h5gauge_model::{quote, text, url};

use crate::Name;
use crate::tools::Output;

#[derive(Clone)]
pub struct Command(Vec<String>);

impl Command {
    /// With no flags. The copy goes beside the input, under a name that is not taken. A URL is
    /// downloaded first.
    pub fn new(input: &[u8], is_taken: &dyn Fn(&[u8]) -> bool) -> Self {
        if url::is_url(input) {
            let plain = url::file_name(&String::from_utf8_lossy(input)).into_bytes();
            let local = match is_taken(&plain) {
                true => Output { word: "downloaded", is_taken }.beside(&plain),
                false => plain,
            };
            let (from, to) = (quote::shell_path(input), quote::shell_path(&local));
            let mut command = Self::new(&local, is_taken);
            command.0.insert(0, format!("curl -fLg -o {to} {from} &&"));
            return command;
        }
        let output = Output { word: "repacked", is_taken }.beside(input);
        Self(vec!["h5gauge repack".into(), quote::shell_path(input), quote::shell_path(output)])
    }

    /// `words` need no quoting.
    pub fn with(mut self, words: &str) -> Self {
        self.0.push(words.into());
        self
    }

    pub fn chunks(self, dataset: &Name, shape: &[u64]) -> Self {
        self.setting("--chunks", Some(dataset), &text::shape(shape))
    }

    /// For one dataset, or for all.
    pub fn filter(self, dataset: Option<&Name>, filter: &str) -> Self {
        self.setting("--filter", dataset, filter)
    }

    pub fn pattern(self, dataset: &Name, pattern: &str) -> Self {
        self.setting("--pattern", Some(dataset), pattern)
    }

    fn setting(self, flag: &str, dataset: Option<&Name>, value: &str) -> Self {
        // Each side is quoted alone, since the `=` between them needs none.
        let name = dataset.map(|name| format!("{}=", quote::shell(&name.0))).unwrap_or_default();
        self.with(&format!("{flag} {name}{}", quote::quoted(value)))
    }
}

impl fmt::Display for Command {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.join(" "))
    }
}
