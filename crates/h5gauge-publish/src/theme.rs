//! Templates and assets: the built-in ones, and those in `site/` that override them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use h5gauge_model::text;
use h5gauge_study::sha256;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};
use serde::Serialize;

use crate::workspace::read_source;

/// Raised when the published formats change in a way that readers must know of.
const OUTPUT_FORMAT: u32 = 1;
/// Ends a template that would run for ever.
const FUEL: u64 = 200_000_000;

macro_rules! embed {
    ($folder:literal: $($name:literal),*) => { &[$(($name, include_str!(concat!("../theme/", $folder, "/", $name)))),*] };
}
const TEMPLATES: &[(&str, &str)] = embed!("templates": "base.html", "parts.html", "chart.html", "index.html", "study.html", "trace.html");
const ASSETS: &[(&str, &str)] = embed!("static": "site.css", "site.js");

pub(crate) struct Theme {
    templates: BTreeMap<String, String>,
    assets: BTreeMap<String, Vec<u8>>,
    environment: Environment<'static>,
}

/// `text` as it must be written in HTML or XML, in an element or in a quoted attribute.
pub fn escape(text: &str) -> String {
    let spaced = text.split(['\n', '\t']).map(text::printable).collect::<Vec<_>>().join("\n");
    spaced
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

/// An environment in which a misspelt name is an error, and nothing runs for ever.
pub(crate) fn strict_environment(trim_blocks: bool) -> Result<Environment<'static>> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(trim_blocks)
            .lstrip_blocks(trim_blocks)
            .keep_trailing_newline(true)
            .build()?,
    );
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.set_fuel(Some(FUEL));
    environment.set_debug(true);
    environment.add_filter("shortened", |words: &str, width: usize| {
        text::shortened(words, width).into_owned()
    });
    Ok(environment)
}

impl Theme {
    pub(crate) fn built_in(extra: &[(&str, &str)]) -> Result<Self> {
        let templates = TEMPLATES
            .iter()
            .chain(extra)
            .map(|(name, source)| (name.to_string(), source.to_string()));
        let assets =
            ASSETS.iter().map(|(name, source)| (name.to_string(), source.as_bytes().to_vec()));
        Self::of(templates.collect(), assets.collect())
    }

    pub(crate) fn load(root: &Path) -> Result<Self> {
        let Self { mut templates, mut assets, .. } = Self::built_in(&[])?;
        for name in files_in(&root.join("site/templates"))? {
            let path = format!("site/templates/{name}");
            templates.insert(name, read_source(&root.join(&path), &path)?.text);
        }
        for name in files_in(&root.join("site/static"))? {
            let path = format!("site/static/{name}");
            assets.insert(
                name,
                std::fs::read(root.join(&path)).with_context(|| format!("cannot read {path}"))?,
            );
        }
        Self::of(templates, assets)
    }

    fn of(templates: BTreeMap<String, String>, assets: BTreeMap<String, Vec<u8>>) -> Result<Self> {
        let mut environment = strict_environment(true)?;
        environment.add_filter("breakable", breakable);
        // Everything is escaped, whatever the template's name, and slashes are left readable.
        environment.set_formatter(|out, _, value| {
            let written = if value.is_none() { String::new() } else { value.to_string() };
            Ok(out.write_str(&if value.is_safe() { written } else { escape(&written) })?)
        });
        for (name, source) in &templates {
            environment.add_template_owned(name.clone(), source.clone()).map_err(template_error)?;
        }
        Ok(Self { templates, assets, environment })
    }

    pub(crate) fn render(&self, template: &str, context: impl Serialize) -> Result<String> {
        self.environment
            .get_template(template)
            .and_then(|template| template.render(Value::from(Serde(&context))))
            .map_err(template_error)
    }

    /// By path from the site's root.
    pub(crate) fn assets(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.assets.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()))
    }

    /// The file behind `generatorSha256`. No line of Rust is in it, so a refactoring leaves it alone.
    pub(crate) fn fingerprint(&self) -> String {
        let templates = self
            .templates
            .iter()
            .map(|(name, source)| format!("{}  templates/{name}\n", sha256(source)));
        let assets =
            self.assets.iter().map(|(name, bytes)| format!("{}  static/{name}\n", sha256(bytes)));
        format!(
            "h5gauge output format {OUTPUT_FORMAT}\n{}",
            templates.chain(assets).collect::<String>()
        )
    }
}

/// A camelCase name that may wrap between its words, so that a wide table fits.
fn breakable(name: &str) -> Value {
    let letters = escape(name);
    let marked = letters
        .chars()
        .map(|c| format!("{}{c}", if c.is_ascii_uppercase() { "<wbr>" } else { "" }));
    Value::from_safe_string(marked.collect())
}

fn template_error(error: minijinja::Error) -> anyhow::Error {
    let cause = error
        .detail()
        .map_or_else(|| error.kind().to_string(), |detail| format!("{}: {detail}", error.kind()));
    anyhow!(
        "site/templates/{}:{}: {cause}. Correct the template, or remove it to use the built-in one",
        error.name().unwrap_or_default(),
        error.line().unwrap_or(1)
    )
}

/// The files under an optional folder, less hidden files and editors' backups.
fn files_in(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    let visible = |entry: &walkdir::DirEntry| {
        entry.file_name().to_str().is_none_or(|name| !name.starts_with('.') && !name.ends_with('~'))
    };
    for entry in walkdir::WalkDir::new(folder)
        .min_depth(1)
        .into_iter()
        .filter_entry(visible)
        .take_while(|_| folder.is_dir())
    {
        let entry = entry?;
        let name = entry.path().strip_prefix(folder)?.to_string_lossy();
        let plain = text::printable(&name) == name && !name.contains(['\\', '\u{fffd}']);
        ensure!(
            plain && !entry.path_is_symlink(),
            "{:?} is a link or has an odd name: copy the file in under a plain one",
            entry.path()
        );
        names.extend(entry.file_type().is_file().then(|| name.into_owned()));
    }
    Ok(names)
}
