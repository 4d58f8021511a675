//! Runs the fuzz targets of `xtask/fuzz`, from the project's own files.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use h5gauge_study::sha256;
use xshell::{Shell, cmd};

use crate::build;

/// What libFuzzer steers by. There is no sanitizer: these parsers have no `unsafe` for one to watch.
const RUSTFLAGS: &str = "--cfg fuzzing -Clto=off -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=4 -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table -Cllvm-args=-sanitizer-coverage-trace-compares";
/// Ends a process that has had its CPU time. libFuzzer's own limit goes by the clock.
const SIGXCPU: i32 = 24;

/// Each target, and how the names of its seeds end.
const TARGETS: [(&str, &[&str]); 5] = [
    ("flags", &["seeds/flags.txt"]),
    ("hdf5-bytes", &[".h5"]),
    ("prose", &[".bib", "analysis.md"]),
    ("traces", &[".trace"]),
    ("typed-toml", &["study.toml", "about.toml", "site.toml", "cache.toml", "settings.toml"]),
];

/// Stops at the first input that makes a target fail. What each has learnt is kept for its next run.
pub(crate) fn fuzz(sh: &Shell, only: Option<&str>, seconds: u32) -> Result<()> {
    let names = TARGETS.map(|(name, _)| name);
    ensure!(only.is_none_or(|it| names.contains(&it)), "choose from {}", names.join(", "));
    let folder = build::target_folder(sh)?.join("fuzz");
    let programs = compile(sh, &folder)?;
    for (name, endings) in TARGETS.into_iter().filter(|it| only.is_none_or(|only| only == it.0)) {
        let corpus = sh.create_dir(folder.join("corpus").join(name))?;
        sow(sh, &corpus, endings)?;
        let limited = format!("ulimit -c 0; ulimit -S -t {seconds}; exec \"$0\" \"$@\"");
        let run = cmd!(
            sh,
            "sh -c {limited} {programs}/{name} {corpus} -max_len=8192 -timeout=60 -artifact_prefix={folder}/{name}-"
        );
        println!("Running {}", programs.join(name).display());
        let status = Command::from(run).status()?;
        ensure!(status.signal() == Some(SIGXCPU), "{name} failed on the input that is named above");
        println!("{name}: nothing failed in {seconds} CPU seconds.");
    }
    Ok(())
}

/// Gives the folder of the programs. With a target named, build scripts do not get the flags.
fn compile(sh: &Shell, folder: &Path) -> Result<PathBuf> {
    let host = cmd!(sh, "rustc --print host-tuple").read()?;
    cmd!(sh, "cargo build --locked --package xtask-fuzz --target {host} --target-dir {folder}")
        .env("RUSTFLAGS", RUSTFLAGS)
        .run()?;
    Ok(folder.join(host).join("debug"))
}

fn sow(sh: &Shell, corpus: &Path, endings: &[&str]) -> Result<()> {
    let files = cmd!(sh, "git ls-files").read()?;
    for file in files.lines().filter(|file| endings.iter().any(|it| file.ends_with(it))) {
        let seeds = match file.ends_with(".txt") {
            true => sh.read_file(file)?.lines().map(Vec::from).collect(),
            false => vec![sh.read_binary_file(file)?],
        };
        seeds.iter().try_for_each(|seed| sh.write_file(corpus.join(sha256(seed)), seed))?;
    }
    Ok(())
}
