//! The release archive: the binary, shell completions, and the licence of everything linked in.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use h5gauge_study::sha256;
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::build;

pub(crate) fn dist(sh: &Shell) -> Result<()> {
    let binary = build::h5gauge(sh, true)?;
    let name = format!(
        "h5gauge-{}-{}-{}",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::ARCH,
        std::env::consts::OS
    );
    let out = build::target_folder(sh)?.join("dist");
    sh.remove_path(&out)?;
    let folder = sh.create_dir(out.join(&name))?;
    for file in
        [binary.as_path(), "README.md".as_ref(), "LICENSE-MIT".as_ref(), "LICENSE-APACHE".as_ref()]
    {
        sh.copy_file(file, &folder)?;
    }
    for shell in ["bash", "zsh", "fish"] {
        sh.write_file(
            folder.join(format!("completions/h5gauge.{shell}")),
            cmd!(sh, "{binary} completions {shell}").read()? + "\n",
        )?;
    }
    sh.write_file(folder.join("THIRD-PARTY-NOTICES.txt"), notices(sh)?)?;

    let archive = format!("{name}.tar.gz");
    let _inside = sh.push_dir(&out);
    cmd!(sh, "tar --sort=name --owner=0 --group=0 --numeric-owner --create --gzip --file {archive} {name}").quiet().run()?;
    sh.write_file(
        "SHA256SUMS",
        format!("{}  {archive}\n", sha256(sh.read_binary_file(&archive)?)),
    )?;
    sh.remove_path(&folder)?;
    println!("Built {}, with SHA256SUMS beside it.", out.join(archive).display());
    Ok(())
}

/// Each dependency's licence files, those of the C libraries that it carries included.
fn notices(sh: &Shell) -> Result<String> {
    let tree = cmd!(
        sh,
        "cargo tree --locked --package h5gauge --edges normal,no-proc-macro --prefix none --format"
    )
    .arg("{p}")
    .read()?;
    let linked: BTreeSet<&str> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let metadata: Value =
        serde_json::from_str(&cmd!(sh, "cargo metadata --locked --format-version 1").read()?)?;
    let mut text =
        String::from("h5gauge is built with the software below, under these licences.\n");
    for package in metadata["packages"].as_array().context("cargo metadata lists no packages")? {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let title = format!("{} v{}", field("name"), field("version"));
        if !linked.contains(title.as_str()) {
            continue;
        }
        text += &format!(
            "\n{}\n{title} {}\n{}\n",
            "=".repeat(72),
            field("license"),
            field("repository")
        );
        let folder =
            Path::new(field("manifest_path")).parent().context("a manifest has no folder")?;
        for entry in
            walkdir::WalkDir::new(folder).max_depth(4).sort_by_file_name().into_iter().flatten()
        {
            let path = entry.path().strip_prefix(folder)?.to_string_lossy().into_owned();
            if entry.file_type().is_file()
                && ["LICEN", "COPYING", "NOTICE"]
                    .iter()
                    .any(|word| path.to_uppercase().contains(word))
            {
                text += &format!(
                    "\n--- {path}\n\n{}",
                    String::from_utf8_lossy(&sh.read_binary_file(entry.path())?)
                );
            }
        }
    }
    Ok(text)
}
