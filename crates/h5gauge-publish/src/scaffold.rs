//! Starts workspaces and studies. Nothing that exists is ever overwritten, and no link is followed.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use h5gauge_model::text;

use crate::ownership::{holds, obstacle_above};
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
const STARTERS: [(&str, [&str; 3]); 6] = [
    starter!("reads"),
    starter!("storage"),
    starter!("attributes"),
    starter!("opens"),
    starter!("writes"),
    starter!("remote"),
];
const WORKSPACE: [(&str, &str); 3] = [
    ("site/site.toml", starter!("workspace", "site.toml")),
    (".github/workflows/verify.yml", starter!("workspace", "verify.yml")),
    (".gitattributes", starter!("workspace", "gitattributes")),
];

/// A workspace with one study and a workflow that verifies it. Returns the files made.
pub fn init(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = study_files("research/my-first-study", STARTERS[0].1)?;
    files.extend(WORKSPACE.map(|(path, text)| (path.to_owned(), text.into())));
    create(root, files)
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
    create(root, study_files(&format!("research/{slug}"), *texts)?)
}

/// A study of reads in `folder`, with this `study.toml`. Its cases are `before` and `after`.
pub fn question_as_study(folder: &Path, study: &str) -> Result<Vec<PathBuf>> {
    question_with_files(folder, study, Vec::new())
}

/// As [`question_as_study`], with more files for the study's folder, by name.
#[doc(hidden)]
pub fn question_with_files(folder: &Path, study: &str, more: Vec<NewFile>) -> Result<Vec<PathBuf>> {
    let slug = folder.file_name().unwrap_or_default().to_string_lossy();
    check_slug(&slug)?;
    let parent = folder.parent().unwrap_or(folder);
    let (root, folder) = match parent.parent().filter(|_| parent.ends_with("research")) {
        Some(workspace) => (workspace, format!("research/{slug}")),
        None => (parent, slug.into_owned()),
    };
    let [_, about, analysis] = STARTERS[0].1;
    let mut files = study_files(&folder, [study, about, analysis])?;
    files.extend(more.into_iter().map(|(name, bytes)| (format!("{folder}/{name}"), bytes)));
    create(root, files)
}

/// A relative path, and the bytes to put there.
type NewFile = (String, Vec<u8>);

fn study_files(folder: &str, texts: [&str; 3]) -> Result<Vec<NewFile>> {
    let today = crate::traces::now()?.strftime("%F").to_string();
    let dated = |text: &str| text.replace("= TODAY", &format!("= {today}")).into_bytes();
    Ok(STUDY_FILES
        .into_iter()
        .zip(texts)
        .map(|(name, text)| (format!("{folder}/{name}"), dated(text)))
        .collect())
}

/// Makes all the files or none. One that has its bytes already is left out, unless all have.
fn create(root: &Path, mut files: Vec<NewFile>) -> Result<Vec<PathBuf>> {
    let is_done = |(path, bytes): &NewFile| holds(&root.join(path), bytes);
    if !files.iter().all(is_done) {
        files.retain(|file| !is_done(file));
    }
    let mut obstacles = BTreeMap::new();
    for (path, _) in &files {
        let above = obstacle_above(root, path).map(|(folder, it)| (folder, it.reason()));
        let existing = root.join(path).symlink_metadata().map(|_| (&**path, "it exists already"));
        obstacles.extend(above.or(existing.ok()));
    }
    let named = obstacles.iter().map(|(path, reason)| {
        format!("  {}: {reason}\n", text::printable(&root.join(path).to_string_lossy()))
    });
    ensure!(
        obstacles.is_empty(),
        "something is in the way, so nothing was written:\n{}Move it away, or choose another folder or name",
        named.collect::<String>()
    );
    let create = |(path, bytes): NewFile| {
        let path = root.join(path);
        let written = path
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::File::create_new(&path)?.write_all(&bytes));
        written.with_context(|| format!("cannot write {}", path.display())).map(|()| path)
    };
    files.into_iter().map(create).collect()
}
