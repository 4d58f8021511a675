//! Templates and assets: the built-in ones, and those in `site/` that override them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use h5gauge_model::text;
use h5gauge_report::charts::Figure;
use h5gauge_report::html::{self, escape};
use h5gauge_study::sha256;
use minijinja::value::Serde;
use minijinja::{Environment, Error, State, Value};

use crate::engine::{self, Guarded};
use crate::markers;
use crate::typed::read_typed;

/// Raised when the published formats change in a way that readers must know of.
const OUTPUT_FORMAT: u32 = 1;

const PAGES: [(&str, &str); 4] = [
    ("index.html", include_str!("../theme/templates/index.html")),
    ("manual.html", include_str!("../theme/templates/manual.html")),
    ("study.html", include_str!("../theme/templates/study.html")),
    ("trace.html", include_str!("../theme/templates/trace.html")),
];
const ASSETS: [(&str, &str); 2] = [("site.css", html::STYLE), ("site.js", html::SCRIPT)];

pub(crate) struct Theme {
    templates: BTreeMap<String, String>,
    assets: BTreeMap<String, Vec<u8>>,
    environment: Environment<'static>,
    /// Whether any template is the workspace's own, and so might run for ever.
    is_metered: bool,
}

impl Theme {
    fn built_in() -> Result<Self> {
        let mut environment = engine::strict_environment(true)?;
        for (name, to_html) in
            [("breakable", breakable as fn(&str) -> String), ("code_spans", code_spans)]
        {
            environment.add_filter(name, move |state: &State, words: &str| {
                engine::charge(state, words.len()).map(|()| Value::from_safe_string(to_html(words)))
            });
        }
        environment.set_formatter(|out, state, value| {
            Ok(out.write_str(&html::printed(value, engine::spelled_out(state, value)?))?)
        });
        let mut templates = BTreeMap::new();
        for (name, source) in html::TEMPLATES.iter().chain(&PAGES) {
            environment.add_template_owned(name.to_string(), source.to_string())?;
            templates.insert(name.to_string(), source.to_string());
        }
        let assets =
            ASSETS.iter().map(|(name, source)| (name.to_string(), source.as_bytes().to_vec()));
        Ok(Self { templates, assets: assets.collect(), environment, is_metered: false })
    }

    pub(crate) fn load(root: &Path) -> Result<Self> {
        let mut theme = Self::built_in()?;
        for name in files_in(&root.join("site/templates"))? {
            let source = read_typed(root, &format!("site/templates/{name}"))?;
            let guarded = Guarded::new(&source)?.text;
            engine::on_a_deep_stack(|| {
                theme.environment.add_template_owned(name.clone(), guarded).map_err(template_error)
            })?;
            theme.templates.insert(name, source.text);
            theme.is_metered = true;
        }
        for name in files_in(&root.join("site/static"))? {
            let path = format!("site/static/{name}");
            let bytes =
                std::fs::read(root.join(&path)).with_context(|| format!("cannot read {path}"))?;
            markers::check(&path, &bytes)?;
            theme.assets.insert(name, bytes);
        }
        Ok(theme)
    }

    pub(crate) fn render(&self, template: &str, context: serde_json::Value) -> Result<String> {
        let mut environment = self.environment.clone();
        environment.set_fuel(self.is_metered.then(|| engine::fuel_for(&context)));
        environment
            .get_template(template)
            .and_then(|template| template.render(Value::from(Serde(&context))))
            .map_err(template_error)
    }

    pub(crate) fn draw(&self, figure: &Figure) -> Result<String> {
        Ok(self.render("chart.html", serde_json::json!({ "figure": figure }))?.trim().to_owned())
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

/// As HTML, a camelCase name that may wrap between its words, so that a wide table fits.
pub(crate) fn breakable(name: &str) -> String {
    let mark = |c: char| format!("{}{c}", if c.is_ascii_uppercase() { "<wbr>" } else { "" });
    escape(name).chars().map(mark).collect()
}

/// As HTML, plain text in which a pair of backticks marks code.
fn code_spans(words: &str) -> String {
    let (mut html, mut rest) = (String::new(), words);
    while let [before, code, after] = rest.splitn(3, '`').collect::<Vec<_>>()[..] {
        html += &format!("{}<code>{}</code>", escape(before), escape(code));
        rest = after;
    }
    html + &escape(rest)
}

fn template_error(error: Error) -> anyhow::Error {
    let (cause, error) = (engine::cause(&error), engine::innermost(&error));
    anyhow!(
        "site/templates/{}:{}: {cause}. Correct the template, or remove it to use the built-in one",
        error.name().unwrap_or_default(),
        error.line().unwrap_or(1)
    )
}

/// The files under an optional folder, less hidden files and editors' backups.
fn files_in(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    if !folder.is_dir() {
        return Ok(names);
    }
    let visible = |entry: &walkdir::DirEntry| {
        entry.file_name().to_str().is_none_or(|name| !name.starts_with('.') && !name.ends_with('~'))
    };
    for entry in walkdir::WalkDir::new(folder).min_depth(1).into_iter().filter_entry(visible) {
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
