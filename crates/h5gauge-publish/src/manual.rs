//! A folder of Markdown pages that the site carries beside its studies, if `site.toml` names one.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path};

use anyhow::{Context, Result};
use h5gauge_study::{Blame, Problem, Source, did_you_mean, quoted};
use pulldown_cmark::{Event, HeadingLevel, Options, Tag, TagEnd};
use serde::Serialize;

use crate::about::Site;
use crate::markdown;
use crate::typed::read_typed;

/// A page may write this where the address of the source belongs.
const REPOSITORY: &str = "<URL of this repository>";

#[derive(Default)]
pub(crate) struct Manual {
    /// Markdown by the file's name, less `.md`.
    pages: BTreeMap<String, String>,
    introduction: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Page {
    /// The file's name on the site.
    pub(crate) file: String,
    title: String,
    /// Without the heading that gives the title.
    body: String,
}

impl Manual {
    pub(crate) fn load(root: &Path, site: &Site, site_file: &Source) -> Result<Self> {
        let locate = |problem: Problem| site_file.locate(problem);
        let mut pages = BTreeMap::new();
        if let Some(folder) = &site.manual {
            for name in page_names(root, &folder.0).at("manual").map_err(locate)? {
                let mut text =
                    read_typed(root, &format!("{}/{name}.md", folder.0.trim_end_matches('/')))?
                        .text;
                if let Some(url) = &site.repository {
                    text = text.replace(REPOSITORY, &quoted(&url.0));
                }
                pages.insert(name, text);
            }
        }
        let introduction =
            site.introduction.as_ref().map(|it| it.0.trim_end_matches(".md").to_owned());
        if let Some(name) = introduction.as_ref().filter(|name| !pages.contains_key(*name)) {
            let offer = did_you_mean(name, pages.keys().map(String::as_str));
            let message = format!("the folder that `manual` names has no page `{name}`. {offer}");
            return Err(locate(Problem::new("introduction", message)));
        }
        Ok(Self { pages, introduction })
    }

    /// The introduction first, and the rest by name.
    pub(crate) fn pages(&self) -> Vec<Page> {
        let mut names: Vec<_> = self.pages.keys().collect();
        names.sort_by_key(|name| Some(*name) != self.introduction.as_ref());
        names.into_iter().map(|name| self.page(name, "", usize::MAX)).collect()
    }

    /// The introduction up to its first subheading, as the site's index shows it.
    pub(crate) fn introduction(&self) -> Option<Page> {
        Some(self.page(self.introduction.as_ref()?, "manual/", 0))
    }

    /// `folder` leads to the manual from where the page is shown.
    fn page(&self, name: &str, folder: &str, most_subheadings: usize) -> Page {
        let relink = |url: &str| {
            let (file, anchor) = url.split_at(url.find('#').unwrap_or(url.len()));
            let page = if file.is_empty() {
                name
            } else {
                file.trim_start_matches("./").strip_suffix(".md")?
            };
            self.pages.contains_key(page).then(|| format!("{folder}{page}.html{anchor}"))
        };
        let mut events = markdown::harmless_events(&self.pages[name], Options::empty(), relink);
        let heading_end = |events: &[Event<'_>]| {
            events.iter().position(|it| matches!(it, Event::End(TagEnd::Heading(_)))).unwrap_or(0)
        };
        let mut title = name.to_owned();
        if let [Event::Start(Tag::Heading { level: HeadingLevel::H1, .. }), ..] = events[..] {
            title = markdown::words(events.drain(..=heading_end(&events)).as_slice());
        }
        let headings =
            (0..events.len()).filter(|at| matches!(events[*at], Event::Start(Tag::Heading { .. })));
        let (headings, mut seen) = (headings.collect::<Vec<_>>(), HashMap::new());
        for &at in &headings {
            let anchor =
                anchor(&markdown::words(&events[at..at + heading_end(&events[at..])]), &mut seen);
            if let Event::Start(Tag::Heading { id, .. }) = &mut events[at] {
                *id = Some(anchor.into());
            }
        }
        events.truncate(headings.get(most_subheadings).copied().unwrap_or(events.len()));
        Page { file: format!("{name}.html"), title, body: markdown::to_html(&events) }
    }
}

fn page_names(root: &Path, folder: &str) -> Result<Vec<String>> {
    let is_inside = Path::new(folder)
        .components()
        .all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
    anyhow::ensure!(is_inside, "name a folder by its path from the workspace's root, without `..`");
    let entries = std::fs::read_dir(root.join(folder))
        .with_context(|| format!("cannot list `{folder}`: name a folder of Markdown pages"))?;
    let mut names = Vec::new();
    for entry in entries {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let Some(name) = file.strip_suffix(".md").filter(|_| !file.starts_with('.')) else {
            continue;
        };
        anyhow::ensure!(
            name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)),
            "{file:?} cannot be part of an address: rename it with letters, digits and hyphens"
        );
        names.push(name.into());
    }
    Ok(names)
}

/// A heading's anchor as GitHub makes it, so that one link serves in both places.
fn anchor(heading: &str, seen: &mut HashMap<String, usize>) -> String {
    let mut anchor = heading.to_lowercase().replace(' ', "-");
    anchor.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
    match *seen.entry(anchor.clone()).and_modify(|repeats| *repeats += 1).or_insert(0) {
        0 => anchor,
        repeats => format!("{anchor}-{repeats}"),
    }
}
