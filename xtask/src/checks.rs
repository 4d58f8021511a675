//! Tests, linters, and the checks of the site.

use anyhow::Result;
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
    cmd!(sh, "{checkers}/bin/ruff check --no-cache").run()?;
    cmd!(sh, "{checkers}/bin/ruff format --check --no-cache").run()?;
    cmd!(sh, "{checkers}/bin/mypy --python-executable {readers}/bin/python .").run()?;
    drop(_inside);

    let bin = ACTIONLINT.install(sh)?.join("bin");
    let mut workflows = sh.read_dir(".github/workflows")?;
    workflows.push("crates/h5gauge-publish/starters/workspace/verify.yml".into());
    cmd!(sh, "{bin}/actionlint -shellcheck {bin}/shellcheck {workflows...}").run()?;
    Ok(cmd!(sh, "{bin}/shellcheck xtask/cmake.sh .ci/run").run()?)
}

/// Checks the committed site, and a page of each kind of report.
pub(crate) fn site(sh: &Shell) -> Result<()> {
    let (h5gauge, checkers, readers) =
        (build::h5gauge(sh, false)?, PYTHON_CHECKERS.install(sh)?, READERS.install(sh)?);
    let (cffconvert, browser) = (CFFCONVERT.install(sh)?, BROWSER_CHECKERS.install(sh)?);
    cmd!(sh, "{checkers}/bin/frictionless validate data/datapackage.json").run()?;
    cmd!(sh, "{cffconvert}/bin/cffconvert --validate").run()?;
    cmd!(sh, "{checkers}/bin/python -B xtask/python/check_schemas.py").run()?;

    let (reports, screenshots) = ("target/site-checks/reports", "target/site-checks/screenshots");
    sh.remove_path("target/site-checks")?;
    sh.create_dir(reports)?;
    cmd!(sh, "{readers}/bin/python -B xtask/python/sample_reports.py {reports}")
        .env("H5GAUGE", h5gauge)
        .run()?;
    let pages = [h5gauge_publish::SITE, reports];
    cmd!(sh, "{browser}/node_modules/.bin/html-validate --config xtask/site-checks/html-validate.json {pages...}").run()?;
    cmd!(sh, "node xtask/site-checks/browser.cjs {screenshots} {pages...}")
        .env("NODE_PATH", browser.join("node_modules"))
        .run()?;
    Ok(())
}
