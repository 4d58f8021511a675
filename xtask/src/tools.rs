//! Outside programs at pinned versions, each in an environment of its own under `target/tools`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

pub(crate) enum Source {
    Pip,
    CondaForge,
    Npm,
    Cargo,
}

pub(crate) struct Tool {
    name: &'static str,
    source: Source,
    packages: &'static [&'static str],
}

pub(crate) const READERS: Tool = Tool {
    name: "readers",
    source: Source::Pip,
    packages: &["h5py==3.16.0", "netCDF4==1.7.6", "numpy==2.4.6", "xarray==2026.9.0"],
};
pub(crate) const OLDER_H5PY: Tool =
    Tool { name: "h5py-3.15", source: Source::Pip, packages: &["h5py==3.15.0", "numpy==2.4.6"] };
/// Its wheel carries netCDF-C 4.9.3.
pub(crate) const OLDER_NETCDF4: Tool = Tool {
    name: "netcdf-4.9.3",
    source: Source::Pip,
    packages: &["netCDF4==1.7.4", "numpy==2.4.6", "h5py==3.16.0"],
};
/// Libraries that lay conventions of their own over HDF5, and the filters that h5py lacks.
pub(crate) const CONVENTIONS: Tool = Tool {
    name: "conventions",
    source: Source::Pip,
    packages: &[
        "anndata==0.12.19",
        "pandas==2.3.3",
        "tables==3.11.1",
        "hdf5plugin==7.1.0",
        "h5py==3.16.0",
        "numpy==2.4.6",
        "netCDF4==1.7.6",
    ],
};
/// It has `check_cmip7_packing`.
pub(crate) const CMIP7: Tool =
    Tool { name: "cmip7", source: Source::Pip, packages: &["cmip7-repack==1.1.1"] };
/// What the programs use whose slow reads the benchmark mends.
pub(crate) const PROGRAMS: Tool = Tool {
    name: "programs",
    source: Source::Pip,
    packages: &[
        "anndata==0.12.19",
        "dask==2026.11.0",
        "h5py==3.16.0",
        "netCDF4==1.7.6",
        "numpy==2.4.6",
        "xarray==2026.9.0",
    ],
};
/// The clients whose caches `h5gauge remote` models.
pub(crate) const REMOTE_CLIENTS: Tool = Tool {
    name: "remote-clients",
    source: Source::Pip,
    packages: &[
        "aiohttp==3.14.5",
        "fsspec==2026.9.0",
        "h5netcdf==1.9.0",
        "h5py==3.16.0",
        "numpy==2.4.6",
        "remfile==0.1.17",
        "s3fs==2026.9.0",
        "xarray==2026.9.0",
    ],
};
pub(crate) const PYTHON_CHECKERS: Tool = Tool {
    name: "checkers",
    source: Source::Pip,
    packages: &["ruff==0.17.8", "mypy==2.5.0", "frictionless==5.21.0"],
};
/// It needs an older jsonschema than frictionless does.
pub(crate) const CFFCONVERT: Tool =
    Tool { name: "cffconvert", source: Source::Pip, packages: &["cffconvert==2.0.0"] };
pub(crate) const HDF5_TOOLS: Tool =
    Tool { name: "hdf5-1.14", source: Source::CondaForge, packages: &["hdf5=1.14.6"] };
pub(crate) const NETCDF_TOOLS: Tool = Tool {
    name: "netcdf-4.9",
    source: Source::CondaForge,
    packages: &["libnetcdf=4.9.0", "hdf5=1.12.2"],
};
pub(crate) const ACTIONLINT: Tool = Tool {
    name: "actionlint",
    source: Source::CondaForge,
    packages: &["actionlint=1.7.12", "shellcheck=0.11.0"],
};
pub(crate) const BROWSER_CHECKERS: Tool = Tool {
    name: "browser",
    source: Source::Npm,
    packages: &["axe-core@4.14.1", "html-validate@10.9.0", "playwright-core@1.66.1"],
};
pub(crate) const CARGO_ABOUT: Tool = Tool {
    name: "cargo-about",
    source: Source::Cargo,
    packages: &["cargo-about@0.9.3", "--features=cli"],
};
pub(crate) const MATURIN: Tool =
    Tool { name: "maturin", source: Source::Pip, packages: &["maturin==1.17.1"] };
/// What people use the Python module with.
pub(crate) const NOTEBOOK: Tool = Tool {
    name: "notebook",
    source: Source::Pip,
    packages: &[
        "--no-compile",
        "dask==2026.11.0",
        "distributed==2026.11.0",
        "h5py==3.16.0",
        "ipykernel==7.4.0",
        "nbclient==0.11.0",
        "numpy==2.4.6",
    ],
};

impl Tool {
    /// The environment's folder. It is made anew unless it holds exactly these pins.
    pub(crate) fn install(&self, sh: &Shell) -> Result<PathBuf> {
        let folder = sh.current_dir().join("target/tools").join(self.name);
        // Environments hold their own path, so one that has moved is stale too.
        let (stamp, pins) = (
            folder.join("h5gauge-pins.txt"),
            format!("{}\n{}\n", folder.display(), self.packages.join("\n")),
        );
        if sh.read_file(&stamp).is_ok_and(|installed| installed == pins) {
            return Ok(folder);
        }
        eprintln!("Installing {} into target/tools/{}.", self.packages.join(" "), self.name);
        sh.remove_path(&folder)?;
        let packages = self.packages;
        match self.source {
            Source::Pip => cmd!(sh, "python3 -m venv {folder}")
                .quiet()
                .run()
                .and_then(|()| cmd!(sh, "{folder}/bin/pip install --quiet {packages...}").quiet().run())
                .context("this needs Python 3.11 or later, with venv")?,
            Source::CondaForge => cmd!(sh, "micromamba create --quiet --yes --prefix {folder} --override-channels --channel conda-forge {packages...}")
                .quiet()
                .run()
                .context("this needs micromamba on the PATH")?,
            Source::Npm => cmd!(sh, "npm install --silent --no-audit --no-fund --ignore-scripts --prefix {folder} {packages...}")
                .quiet()
                .run()
                .context("this needs Node.js 20 or later, with npm")?,
            // Unoptimised, since it is built for longer than it runs.
            Source::Cargo => cmd!(sh, "cargo install --quiet --locked --debug --root {folder} {packages...}").quiet().run()?,
        }
        sh.write_file(stamp, pins)?;
        Ok(folder)
    }
}
