//! The project's tasks. This does not link HDF5, so it starts quickly on a fresh clone.
#![forbid(unsafe_code)]

mod build;
mod checks;
mod dist;
mod fuzz;
mod interop;
mod notices;
mod replicate;
mod serve;
mod tools;
mod wheel;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser};
use h5gauge_publish::{self as publish, Artifacts, Lock, Trace, Workspace};
use xshell::Shell;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure every study, and write the data and the site
    Publish {
        /// Render from the committed traces, without building HDF5
        #[arg(long)]
        no_measure: bool,
        /// Move files that are in the way or stray into a new folder, set-aside-N
        #[arg(long)]
        set_aside: bool,
        #[command(flatten)]
        patience: Patience,
    },
    /// Measure afresh, and list every difference from what is committed
    Verify {
        /// Fail if this host differs from the recorded one
        #[arg(long)]
        strict: bool,
        #[command(flatten)]
        patience: Patience,
    },
    /// Preview the site on loopback, rebuilding it when a file is saved
    Serve {
        #[arg(long, default_value_t = 8000)]
        port: u16,
        #[command(flatten)]
        patience: Patience,
    },
    /// Start a study
    New {
        #[arg(value_parser = h5gauge_study::KNOWN_KINDS.map(|kind| kind.0))]
        kind: String,
        slug: String,
    },
    /// Run the tests
    Test,
    /// Run rustfmt, clippy, ruff, mypy and actionlint
    Lint,
    /// Hold h5gauge against h5py, netCDF and the HDF5 tools, and record what they do with our studies
    Interop {
        /// Write nothing, and fail if the recorded observations are out of date
        #[arg(long)]
        check: bool,
        /// Random cases for each version of h5py
        #[arg(long, default_value_t = 2000)]
        cases: u32,
    },
    /// Only the part of interop that runs replicate.py on each study, and records what it prints
    Replicate {
        /// Write nothing, and fail if a record is out of date
        #[arg(long)]
        check: bool,
    },
    /// Check the pages in a browser, and the metadata with outside validators
    CheckSite,
    /// Install a wheel in a new environment, and try the command and the Python module
    CheckWheel {
        /// Without it, one is made of the dev build
        wheel: Option<PathBuf>,
    },
    /// Run the fuzz targets of our own parsers
    Fuzz {
        /// Without it, each in turn
        target: Option<String>,
        /// Of CPU time, for each target
        #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
        seconds: u32,
    },
    /// Time h5gauge beside its peers, rewrite docs/benchmarks.md, and publish it
    Bench,
    /// Build the release archive and the wheel in target/dist
    Dist,
    /// Print the licence notices that the archive and the wheel carry
    Notices,
    /// Fetch CMake if it is missing, so that plain cargo commands work
    Setup,
}

#[derive(Args)]
struct Patience {
    /// Give up on a study's file after libhdf5 has made no progress for this long
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(publish::exit_status(&error))
        }
    }
}

/// False if a check failed.
fn run(task: Task) -> Result<bool> {
    build::shed_library_variables()?;
    let sh = Shell::new()?;
    // Cargo sets this when it runs the alias, so a checkout that has moved is still found.
    sh.change_dir(
        Path::new(&sh.var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into()))
            .join(".."),
    );
    sh.change_dir(sh.current_dir().canonicalize()?);
    let root = sh.current_dir();
    match task {
        Task::Publish { no_measure, set_aside, patience } => {
            publish(&sh, (!no_measure).then_some(patience), set_aside)?
        }
        Task::Verify { strict, patience } => {
            let workspace = Workspace::load(&root)?;
            let traces = publish::measure(&workspace, build::measurer(&sh, patience.timeout)?)?;
            let artifacts = render(&workspace, &traces)?;
            std::env::set_current_dir(&root)?;
            let verification = publish::compare(Path::new("."), &artifacts, strict)?;
            verification.report("cargo xtask publish")?;
            return Ok(verification.passed());
        }
        Task::New { kind, slug } => {
            publish::scaffold::new_study(&root, &kind, &slug)?;
            println!("Started research/{slug}. Next: cargo xtask publish");
        }
        Task::Serve { port, patience } => serve::serve(&sh, port, patience.timeout)?,
        Task::Test => checks::test(&sh)?,
        Task::Lint => checks::lint(&sh)?,
        Task::Replicate { check } => replicate::record(&sh, check)?,
        Task::CheckSite => checks::site(&sh)?,
        Task::CheckWheel { wheel } => wheel::check(&sh, wheel)?,
        Task::Fuzz { target, seconds } => fuzz::fuzz(&sh, target.as_deref(), seconds)?,
        Task::Interop { check, cases } => interop::interop(&sh, check, cases)?,
        Task::Bench => {
            interop::bench(&sh)?;
            // The site carries the page.
            publish(&sh, None, false)?
        }
        Task::Dist => dist::dist(&sh)?,
        Task::Notices => print!("{}", notices::notices(&sh)?),
        Task::Setup => build::ensure_cmake(&sh)?,
    }
    Ok(true)
}

fn render(workspace: &Workspace, traces: &[Trace]) -> Result<Artifacts> {
    let artifacts = publish::render(workspace, traces)?;
    artifacts.warnings().for_each(|warning| eprintln!("{warning}"));
    Ok(artifacts)
}

/// Without `measuring`, the committed traces serve.
fn publish(sh: &Shell, measuring: Option<Patience>, set_aside: bool) -> Result<()> {
    let workspace = Workspace::load(&sh.current_dir())?;
    let lock = Lock::acquire(&sh.current_dir())?;
    let traces = match measuring {
        Some(patience) => publish::measure(&workspace, build::measurer(sh, patience.timeout)?)?,
        None => publish::committed_traces(&workspace)?,
    };
    let artifacts = render(&workspace, &traces)?;
    let moved = if set_aside { publish::set_aside(&lock, &artifacts)? } else { String::new() };
    let _ = write!(std::io::stdout(), "{moved}");
    let changes = publish::write(&lock, &artifacts)?;
    // The work is done, whether or not anyone is still reading.
    let _ = writeln!(std::io::stdout(), "{changes}");
    Ok(())
}
