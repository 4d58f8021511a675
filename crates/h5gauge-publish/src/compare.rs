//! Compares fresh artifacts with the files on disk, and reports every difference.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use h5gauge_model::text::{self, printable};
use h5gauge_report::github;
use h5gauge_study::quoted;

use crate::artifacts::{Artifacts, SITE};
use crate::differences::{Category, Difference, between};
use crate::ownership::Survey;
use crate::typed::read_if_regular;

pub struct Verification {
    differences: Vec<Difference>,
    /// What is worth a mention and is no failure.
    notes: Vec<String>,
    files: usize,
    root: std::path::PathBuf,
    survey: Survey,
}

/// With `strict`, a host that differs from the recorded one is a difference. Writes nothing.
pub fn compare(root: &Path, artifacts: &Artifacts, strict: bool) -> Result<Verification> {
    let mut differences = Vec::new();
    let on_disk = |path: &str| read_if_regular(&root.join(path));
    for (path, fresh) in &artifacts.files {
        let Some(old) = on_disk(path) else {
            differences.push(Difference::new(
                Category::Missing,
                path,
                "a fresh build has this file",
            ));
            continue;
        };
        // The site holds copies. One that differs just as its original does need not be spelled out twice.
        let original = path.strip_prefix(SITE).map(|path| path.trim_start_matches('/'));
        let original = original.filter(|original| artifacts.files.get(*original) == Some(fresh));
        if old != *fresh {
            let found = between(
                path,
                &old,
                fresh,
                artifacts.keys.get(original.unwrap_or(path)).map_or(&[], Vec::as_slice),
            );
            match original.filter(|original| on_disk(original).as_ref() == Some(&old)) {
                Some(original) => {
                    differences.extend(found.iter().map(|it| it.category).min().map(|category| {
                        Difference::new(category, path, format!("as in {original}"))
                    }))
                }
                None => differences.extend(found),
            }
        }
    }
    let survey = Survey::of(root, artifacts)?;
    for path in &survey.orphans {
        differences.push(Difference::new(Category::Orphaned, path, "it is no longer generated"));
    }
    for path in &survey.strays {
        let detail = "it lies among the generated files, and is not one";
        differences.push(Difference::new(Category::Stray, path, detail));
    }
    for (path, obstacle) in &survey.obstacles {
        differences.push(Difference::new(Category::Foreign, path, obstacle.reason()));
    }

    let mut notes: Vec<String> = Vec::new();
    for (path, hosts) in &artifacts.other_hosts {
        if strict {
            differences.push(Difference::new(Category::Host, path, hosts));
        } else if !notes.contains(hosts) {
            notes.push(hosts.clone());
        }
    }
    differences.sort_by_key(|difference| difference.category);
    Ok(Verification { differences, notes, files: artifacts.files.len(), root: root.into(), survey })
}

impl Verification {
    pub fn passed(&self) -> bool {
        self.differences.is_empty()
    }

    /// Each command that mends something, with what it mends. None loses anything that people wrote.
    fn remedies(&self, publish: &str) -> Vec<(String, String)> {
        let needs_measuring = |it: &Difference| match it.category {
            Category::Measurement | Category::Environment | Category::Host => true,
            _ => it.category == Category::Missing && it.path.starts_with("research/"),
        };
        let from_here = |it: &Difference| {
            quoted(self.root.join(&it.path).to_string_lossy().trim_start_matches("./"))
        };
        let is_empty = |it: &Difference| {
            let facts = self.root.join(&it.path).symlink_metadata();
            facts.is_ok_and(|facts| facts.is_file() && facts.len() == 0)
        };
        let mut remedies = Vec::new();
        let (mut mended, mut sets_aside) = (Vec::new(), false);
        for difference in &self.differences {
            let removal = |why: &str| (format!("rm {}", from_here(difference)), why.to_owned());
            match difference.category {
                Category::Stray if is_empty(difference) => {
                    remedies.push(removal("an empty stray file"));
                    continue;
                }
                Category::Stray | Category::Foreign => sets_aside = true,
                Category::Host => {
                    remedies.push(removal("to record this host"));
                    // The pages that name the host will change, and nothing may say that they are ours.
                    sets_aside |= !self.survey.has_manifest;
                }
                _ => {}
            }
            mended.push(difference.category.name());
        }
        mended.dedup();
        let measuring =
            if self.differences.iter().any(needs_measuring) { "" } else { " --no-measure" };
        let (flag, note) = if sets_aside {
            (" --set-aside", "; what is not h5gauge's is moved, and kept")
        } else {
            ("", "")
        };
        if !mended.is_empty() {
            remedies.push((format!("{publish}{measuring}{flag}"), mended.join(", ") + note));
        }
        remedies
    }

    /// Prints the outcome and, in GitHub Actions, annotations and a job summary. `publish` is the
    /// command that publishes this workspace.
    pub fn report(&self, publish: &str) -> Result<()> {
        let mut report = String::new();
        self.describe(publish, &mut report)?;
        let mut out = std::io::stdout().lock();
        if github::is_in_actions() {
            let folder = github::from_repository(&self.root);
            for Difference { category, path, detail } in &self.differences {
                let title = format!("verify: {}", category.name());
                writeln!(
                    out,
                    "{}",
                    github::annotation("error", &folder.join(path), &title, detail)
                )?;
            }
            if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") {
                // Indented as code, so that no text in it is taken for markup.
                let code: String = report.lines().map(|line| format!("    {line}\n")).collect();
                let summary = std::fs::OpenOptions::new().create(true).append(true).open(path);
                let heading = if self.passed() { "passed" } else { "failed" };
                summary
                    .and_then(|mut file| write!(file, "## h5gauge verify {heading}\n\n{code}"))
                    .context("cannot write the job summary")?;
            }
        }
        Ok(writeln!(out, "{report}")?)
    }

    fn describe(&self, publish: &str, out: &mut impl std::fmt::Write) -> std::fmt::Result {
        self.notes
            .iter()
            .try_for_each(|note| writeln!(out, "Note: results were {}.", printable(note)))?;
        if self.passed() {
            return write!(out, "Verified: all {} files equal a fresh build.", self.files);
        }
        for category in self.differences.chunk_by(|a, b| a.category == b.category) {
            writeln!(out, "{}", category[0].category.name())?;
            for file in category.chunk_by(|a, b| a.path == b.path) {
                writeln!(out, "  {}", printable(&file[0].path))?;
                file.iter().try_for_each(|difference| {
                    writeln!(out, "    {}", printable(&difference.detail))
                })?;
            }
        }
        write!(
            out,
            "\n{} from a fresh build (committed -> fresh). To mend:",
            text::counted(self.differences.len() as u64, "difference")
        )?;
        for link in self.survey.fixed_links() {
            write!(out, "\n  # First replace the link {link} with a real folder.")?;
        }
        self.remedies(publish)
            .iter()
            .try_for_each(|(command, what)| write!(out, "\n  {command}    # {what}"))
    }
}
