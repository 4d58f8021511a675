//! The parsers of this crate, for the fuzz targets, without the disk and the rest of a site.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use h5gauge_study::{Results, Source};

use crate::about::{About, Site};
use crate::article::{self, Material};
use crate::charts::Rows;
use crate::citations::{Bibliography, REFERENCES};
use crate::{Workspace, committed_traces, engine, markers};

/// A published study, whose words can be exchanged for others.
pub struct Study {
    workspace: Workspace,
    results: Results,
}

impl Study {
    /// The first in the workspace.
    pub fn load(root: &Path) -> Result<Self> {
        let workspace = Workspace::load(root)?;
        let (study, trace) = (&workspace.studies[0], &committed_traces(&workspace)?[0]);
        let results = study.spec.tabulate(&study.source, &trace.raw)?;
        Ok(Self { workspace, results })
    }

    /// The HTML of an `analysis.md`.
    pub fn article(&self, source: &Source) -> Result<String> {
        markers::sides(&source.text);
        markers::check(&source.name, source.text.as_bytes())?;
        let study = &self.workspace.studies[0];
        let charts =
            study.about.charts.iter().map(|it| (it.id.clone(), "<figure></figure>".into()));
        let material = Material {
            rows: Rows::of(&self.results),
            charts: BTreeMap::from_iter(charts),
            citations: study.citations.clone().into(),
            bibliography: self.workspace.bibliography.clone(),
        };
        let render = || article::render(source, &self.results, &Default::default(), material);
        engine::on_a_deep_stack(render).map(|article| article.lead + &article.body)
    }

    /// Checks an `about.toml`, and lays out its charts.
    pub fn about(&self, source: &Source) -> Result<()> {
        let about: About = source.parse()?;
        about.check().map_err(|problem| source.locate(problem))?;
        for declared in &about.citations {
            declared.resolve(&self.workspace.bibliography).map_err(|it| source.locate(it))?;
        }
        let (rows, tones) = (Rows::of(&self.results), self.workspace.studies[0].spec.tones());
        for chart in &about.charts {
            chart.draw(&rows, &self.results, tones).map_err(|problem| source.locate(problem))?;
        }
        Ok(())
    }
}

/// Checks a `site.toml`.
pub fn site(source: &Source) -> Result<()> {
    source.parse::<Site>()?.check().map_err(|problem| source.locate(problem))
}

/// Cites each entry of a `references.bib`, and counts those that can be.
pub fn bibliography(text: &str) -> usize {
    let bibliography = Bibliography::of(Ok(Source::new(REFERENCES, text)));
    bibliography.keys().filter(|key| bibliography.get(key).is_ok()).count()
}
