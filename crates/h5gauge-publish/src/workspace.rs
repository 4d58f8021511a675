//! Everything that people wrote, read and checked before any measuring starts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use h5gauge_model::text;
use h5gauge_study::{Blame, Source, Spec, sha256};

use crate::about::{About, Site};
use crate::citations::{Bibliography, Citation};
use crate::manual::Manual;
use crate::replications::{self, Record, Replicable};
use crate::theme::Theme;
use crate::typed::read_typed;

pub(crate) const STUDY_FILES: [&str; 3] = ["study.toml", "about.toml", "analysis.md"];

pub struct Workspace {
    pub(crate) root: PathBuf,
    pub(crate) site: Site,
    pub(crate) theme: Theme,
    pub(crate) manual: Manual,
    pub(crate) bibliography: Arc<Bibliography>,
    /// In the order of the index page.
    pub(crate) studies: Vec<Study>,
}

pub(crate) struct Study {
    pub(crate) slug: String,
    pub(crate) source: Source,
    pub(crate) spec: Spec,
    pub(crate) about_source: Source,
    pub(crate) about: About,
    pub(crate) article: Source,
    /// Those that `about.toml` lists. The article may cite more.
    pub(crate) citations: Vec<Citation>,
    /// A record that is stale or spoilt only earns a warning.
    pub(crate) replications: Result<Option<Record>, String>,
}

/// A slug is a folder's name and part of a URL.
pub(crate) fn check_slug(slug: &str) -> Result<()> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    ensure!(
        (1..=100).contains(&slug.len()) && slug.chars().all(allowed) && !slug.starts_with('-'),
        "`{}` cannot be a study's slug: use lower-case letters, digits and hyphens, as in my-study",
        text::printable(slug)
    );
    Ok(())
}

impl Workspace {
    pub fn load(root: &Path) -> Result<Self> {
        let research = std::fs::read_dir(root.join("research")).ok().with_context(|| {
            format!("{} has no `research` folder. Name a workspace, as in `h5gauge publish --root DIR`, or start one with `h5gauge init DIR`", root.display())
        })?;
        let mut slugs: Vec<_> =
            research.map(|entry| Ok(entry?.file_name())).collect::<Result<_>>()?;
        slugs.sort();
        // A folder with none of the written files is what a removed study leaves behind.
        slugs.retain(|slug| {
            STUDY_FILES.iter().any(|file| root.join("research").join(slug).join(file).exists())
        });
        let bibliography = Arc::new(Bibliography::load(root));
        let mut studies: Vec<Study> = slugs
            .iter()
            .map(|slug| Study::load(root, &slug.to_string_lossy(), &bibliography))
            .collect::<Result<_>>()?;
        studies.sort_by_key(|study| study.about.position);

        let source = read_typed(root, "site/site.toml")?;
        let site: Site = source.parse()?;
        site.check().map_err(|problem| source.locate(problem))?;
        let (theme, manual) = (Theme::load(root)?, Manual::load(root, &site, &source)?);
        Ok(Self { root: root.into(), site, theme, manual, bibliography, studies })
    }

    /// Each study's `study.toml`.
    pub fn sources(&self) -> Vec<Source> {
        self.studies.iter().map(|study| study.source.clone()).collect()
    }

    #[doc(hidden)]
    pub fn replicable(&self) -> Vec<Replicable> {
        let of = |study: &Study| {
            Some(Replicable {
                study_path: study.path("study.toml"),
                record_path: study.path(replications::FILE),
                script: study.spec.replication_script()?,
                source_sha256: sha256(&study.source.text),
            })
        };
        self.studies.iter().filter_map(of).collect()
    }
}

impl Study {
    fn load(root: &Path, slug: &str, bibliography: &Bibliography) -> Result<Self> {
        let folder = format!("research/{slug}");
        check_slug(slug).with_context(|| format!("rename {}", text::printable(&folder)))?;
        if root.join(&folder).is_symlink() {
            bail!(
                "{folder}: it is a link, so publishing would write outside the workspace. Copy the folder in"
            );
        }
        let [source, about_source, article] =
            STUDY_FILES.map(|file| format!("{folder}/{file}")).map(|name| read_typed(root, &name));
        let (source, about_source, article) = (source?, about_source?, article?);
        let spec = Spec::parse(&source)?;
        let about: About = about_source.parse()?;
        about.check().map_err(|problem| about_source.locate(problem))?;
        let mut citations = Vec::new();
        for (nth, declared) in about.citations.iter().enumerate() {
            let resolved = declared.resolve(bibliography).at(nth).at("citations");
            citations.push(resolved.map_err(|problem| about_source.locate(problem))?);
        }
        let record = Record::read(root, &format!("{folder}/{}", replications::FILE), &source);
        let replications = record.map_err(|error| error.to_string());
        Ok(Self {
            slug: slug.into(),
            source,
            spec,
            about_source,
            about,
            article,
            citations,
            replications,
        })
    }

    pub(crate) fn path(&self, file: &str) -> String {
        format!("research/{}/{file}", self.slug)
    }
}
