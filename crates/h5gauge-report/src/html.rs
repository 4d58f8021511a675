//! The look that reports and the site share, and a report as a page.

use anyhow::Result;
use h5gauge_model::text;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};
use serde_json::json;

use crate::document::Document;

pub const TEMPLATES: [(&str, &str); 3] = [
    ("base.html", include_str!("../theme/templates/base.html")),
    ("parts.html", include_str!("../theme/templates/parts.html")),
    ("chart.html", include_str!("../theme/templates/chart.html")),
];
pub const STYLE: &str = include_str!("../theme/static/site.css");
pub const SCRIPT: &str = include_str!("../theme/static/site.js");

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

/// An environment in which a misspelt name is an error.
pub fn strict_environment(trim_blocks: bool) -> Result<Environment<'static>> {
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
    environment.set_debug(true);
    environment.add_filter("shortened", |words: &str, width: usize| {
        text::shortened(words, width).into_owned()
    });
    Ok(environment)
}

/// What a template prints for a value that is spelled out as `text`. Slashes are left readable.
pub fn printed(value: &Value, text: String) -> String {
    match value {
        _ if value.is_none() => String::new(),
        _ if value.is_safe() => text,
        _ => escape(&text),
    }
}

/// One page that needs no other file.
pub fn to_html(command: &str, documents: &[Document]) -> Result<String> {
    let mut environment = strict_environment(true)?;
    environment
        .set_formatter(|out, _, value| Ok(out.write_str(&printed(value, value.to_string()))?));
    TEMPLATES.into_iter().try_for_each(|(name, source)| environment.add_template(name, source))?;
    let context =
        json!({ "command": command, "documents": documents, "style": STYLE, "script": SCRIPT });
    // Not part of the site's theme, so that changing it changes no published hash.
    let page = include_str!("../theme/report.html");
    Ok(environment.render_named_str("report.html", page, Value::from(Serde(&context)))?)
}
