//! Tests, linters, and the checks of the site.

use std::path::{Path, PathBuf};

use anyhow::Result;
use h5gauge_publish::SITE;
use xshell::{Shell, cmd};

use crate::build;
use crate::tools::{ACTIONLINT, BROWSER_CHECKERS, CFFCONVERT, PYTHON_CHECKERS, READERS};

pub(crate) fn test(sh: &Shell) -> Result<()> {
    build::h5gauge(sh, false)?;
    // The tests on public files are marked as ignored, since they cannot run without that folder.
    let corpus = sh.var_os("H5GAUGE_CORPUS").map(|_| "--include-ignored");
    Ok(cmd!(sh, "cargo test --locked --workspace --no-fail-fast -- {corpus...}").run()?)
}

pub(crate) fn lint(sh: &Shell) -> Result<()> {
    build::ensure_cmake(sh)?;
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "cargo clippy --locked --workspace --all-targets -- -D warnings").run()?;

    let (checkers, readers) = (PYTHON_CHECKERS.install(sh)?, READERS.install(sh)?);
    let _inside = sh.push_dir("xtask/python");
    let scripts = [
        ".",
        "../../crates/h5gauge-study/src/reads/replicate.py",
        "../../crates/h5gauge/python/h5gauge",
    ];
    cmd!(sh, "{checkers}/bin/ruff check --no-cache --config pyproject.toml {scripts...}").run()?;
    cmd!(sh, "{checkers}/bin/ruff format --check --no-cache --config pyproject.toml {scripts...}")
        .run()?;
    cmd!(sh, "{checkers}/bin/mypy --python-executable {readers}/bin/python {scripts...}").run()?;
    drop(_inside);

    let bin = ACTIONLINT.install(sh)?.join("bin");
    let mut workflows = sh.read_dir(".github/workflows")?;
    workflows.push("crates/h5gauge-publish/starters/workspace/verify.yml".into());
    cmd!(sh, "{bin}/actionlint -shellcheck {bin}/shellcheck {workflows...}").run()?;
    Ok(cmd!(sh, "{bin}/shellcheck xtask/cmake.sh xtask/cargo-for-maturin.sh .ci/run").run()?)
}

/// Checks the committed site, a build of it as if deployed, and a page of each kind of report.
pub(crate) fn site(sh: &Shell) -> Result<()> {
    let (h5gauge, checkers, readers) =
        (build::h5gauge(sh, false)?, PYTHON_CHECKERS.install(sh)?, READERS.install(sh)?);
    let (cffconvert, browser) = (CFFCONVERT.install(sh)?, BROWSER_CHECKERS.install(sh)?);
    let (reports, screenshots) = ("target/site-checks/reports", "target/site-checks/screenshots");
    sh.remove_path("target/site-checks")?;
    let (root, deployed) = (sh.current_dir(), as_if_deployed(sh, &h5gauge)?);
    for workspace in [&root, &deployed] {
        let _inside = sh.push_dir(workspace);
        cmd!(sh, "{checkers}/bin/frictionless validate data/datapackage.json").run()?;
        cmd!(sh, "{cffconvert}/bin/cffconvert --validate").run()?;
        for script in ["check_schemas", "check_pages"] {
            cmd!(sh, "{checkers}/bin/python -B {root}/xtask/python/{script}.py").run()?;
        }
    }

    sh.create_dir(reports)?;
    cmd!(sh, "{readers}/bin/python -B xtask/python/sample_reports.py {reports}")
        .env("H5GAUGE", h5gauge)
        .run()?;
    let (pages, deployed) = ([SITE, reports], deployed.join(SITE));
    cmd!(sh, "{browser}/node_modules/.bin/html-validate --config xtask/site-checks/html-validate.json {pages...} {deployed}").run()?;
    cmd!(sh, "node xtask/site-checks/browser.cjs {screenshots} {deployed} {pages...}")
        .env("NODE_PATH", browser.join("node_modules"))
        .run()?;
    Ok(())
}

/// Publishes a copy of the workspace with `base_url` and `repository` set, and gives its root.
fn as_if_deployed(sh: &Shell, h5gauge: &Path) -> Result<PathBuf> {
    let copy = sh.create_dir("target/site-checks/deployed")?;
    cmd!(sh, "cp -r research site data docs CITATION.cff {copy}").quiet().run()?;
    let settings = sh.read_file("site/site.toml")?;
    let is_replaced = |line: &&str| line.starts_with("base_url") || line.starts_with("repository");
    let kept: Vec<_> = settings.lines().filter(|line| !is_replaced(line)).collect();
    let addresses =
        "base_url = 'https://example.org/a&b/'\nrepository = 'https://example.org/source'";
    sh.write_file(copy.join("site/site.toml"), format!("{addresses}\n{}\n", kept.join("\n")))?;
    cmd!(sh, "{h5gauge} publish --no-measure --root {copy}").quiet().ignore_stdout().run()?;
    Ok(copy)
}
