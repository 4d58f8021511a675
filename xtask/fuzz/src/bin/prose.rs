//! BibTeX with its TeX, and an article: merge markers, a template and Markdown.
#![cfg_attr(fuzzing, no_main)]

use h5gauge_publish::fuzzing;
use h5gauge_study::Source;
use xtask_fuzz::STUDY;

xtask_fuzz::target!(try_all);

fn try_all(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    fuzzing::bibliography(text);
    if let Ok(html) = STUDY.article(&Source::new("analysis.md", text)) {
        for markup in ["<script", "<img", "<iframe", "href=\"javascript:"] {
            assert!(!html.to_lowercase().contains(markup), "{html}");
        }
    }
}
