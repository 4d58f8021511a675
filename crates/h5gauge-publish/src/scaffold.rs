//! Starts workspaces and studies. Nothing that exists is ever overwritten.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use h5gauge_model::text;

use crate::workspace::{STUDY_FILES, check_slug};

macro_rules! starter {
    ($kind:literal) => {
        (
            $kind,
            [
                starter!($kind, "study.toml"),
                starter!($kind, "about.toml"),
                starter!($kind, "analysis.md"),
            ],
        )
    };
    ($folder:literal, $file:literal) => {
        include_str!(concat!("../starters/", $folder, "/", $file))
    };
}
const STARTERS: [(&str, [&str; 3]); 3] =
    [starter!("reads"), starter!("storage"), starter!("attributes")];
const WORKSPACE: [(&str, &str); 3] = [
    ("site/site.toml", starter!("workspace", "site.toml")),
    (".github/workflows/verify.yml", starter!("workspace", "verify.yml")),
    (".gitattributes", starter!("workspace", "gitattributes")),
];

/// A workspace with one study and a workflow that verifies it. Returns the files made.
pub fn init(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = study_files(&root.join("research/my-first-study"), STARTERS[0].1)?;
    files.extend(WORKSPACE.map(|(path, text)| (root.join(path), text.to_owned())));
    create(files)
}

/// A study of the given kind that publishes as it is.
pub fn new_study(root: &Path, kind: &str, slug: &str) -> Result<Vec<PathBuf>> {
    let Some((_, texts)) = STARTERS.iter().find(|starter| starter.0 == kind) else {
        bail!(
            "unknown kind `{}`: choose from {}",
            text::printable(kind),
            STARTERS.map(|starter| starter.0).join(", ")
        );
    };
    check_slug(slug)?;
    ensure!(
        root.join("research").is_dir(),
        "{} is not a workspace. Start one with `h5gauge init DIR`",
        root.display()
    );
    create(study_files(&root.join("research").join(slug), *texts)?)
}

/// A study of reads in `folder`, with this `study.toml`. Its cases are `before` and `after`.
pub fn question_as_study(folder: &Path, study: &str) -> Result<Vec<PathBuf>> {
    check_slug(&folder.file_name().unwrap_or_default().to_string_lossy())?;
    let [_, about, analysis] = STARTERS[0].1;
    create(study_files(folder, [study, about, analysis])?)
}

fn study_files(folder: &Path, texts: [&str; 3]) -> Result<Vec<(PathBuf, String)>> {
    let now = crate::traces::now()?;
    let today = now.split('T').next().unwrap_or_default();
    Ok(STUDY_FILES
        .into_iter()
        .zip(texts)
        .map(|(name, text)| (folder.join(name), text.replace("= TODAY", &format!("= {today}"))))
        .collect())
}

fn create(files: Vec<(PathBuf, String)>) -> Result<Vec<PathBuf>> {
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        bail!(
            "{} exists already, so nothing was written. Choose another folder or name",
            path.display()
        );
    }
    for (path, text) in &files {
        let written = path
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::File::create_new(path)?.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(files.into_iter().map(|(path, _)| path).collect())
}
