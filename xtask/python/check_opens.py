"""Holds the verdicts of `h5gauge check` against what real readers do.

Usage: check_opens.py FOLDER, which holds the fixtures that `observe_opens.py` wrote.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas

from common import H5GAUGE, Word, beside_corpus, output, require, run
from observe_opens import HERE, TABLE
from opens_fixtures import file_name

EVERY_READER = [f"--reader={name}" for name in TABLE["readers"]]
VERDICTS = {"whole": "ok", "unknown": "unknown", "refused": "fails", "crashed": "fails"}
ORACLES = {
    "h5py": ("READERS_PYTHON", "h5py"),
    "hdf5-1.14": ("OLDER_PYTHON", "hdf5"),
    "netcdf-4.10": ("READERS_PYTHON", "netcdf"),
}


def checked(*arguments: Word, cwd: Path | None = None) -> dict[str, Any]:
    """Reports by the name of their file."""
    done = run(H5GAUGE, "check", *arguments, "--format", "json", cwd=cwd)
    require(not done.stderr, done.stderr)
    return {report["file"]: report for report in map(json.loads, done.stdout.splitlines())}


def check_fixtures(folder: Path) -> None:
    """The table says what a trait does. This shows that h5gauge sees each trait, and no other."""
    names = [file_name(fixture["rule"]) for fixture in TABLE["fixtures"]]
    reports, wrong = checked(*names, *EVERY_READER, cwd=folder), []
    reports |= checked(file_name("corrupt chunk"), "--deep", *EVERY_READER, cwd=folder)
    for name, fixture in zip(names, TABLE["fixtures"], strict=True):
        seen = {reader: VERDICTS.get(it, "partial") for reader, it in fixture["readers"].items()}
        said = reports[name]["readers"]
        wrong += [f"{name}: {it} is {seen[it]}, not {said[it]}" for it in seen if seen[it] != said[it]]
        blamed = {reader for finding in reports[name]["findings"] for reader in finding["readers"]}
        unexplained = {it for it in said if said[it] in ("partial", "fails")} - blamed
        wrong += [f"{name}: no finding says what {it} loses" for it in unexplained]
    require(not wrong, "\n".join(wrong))
    print(f"check: the verdicts on {len(names)} fixtures are what {len(EVERY_READER)} readers did.")


def is_too_large_to_read(path: Path) -> bool:
    """The oracle reads each dataset at once, in 4 GiB."""
    done = run(H5GAUGE, "storage", path, "--format", "json")

    def cells(it: Any) -> int:
        return math.prod(-(-a // b) for a, b in zip(it["shape"], it["chunkShape"], strict=True))

    datasets = json.loads(done.stdout)["datasets"] if done.returncode == 0 else []
    return any(it["nominalBytes"] > 1 << 30 or it["chunkShape"] and cells(it) > 500_000 for it in datasets)


def check_public_files(folder: Path) -> None:
    oracle, trouble = beside_corpus("oracle/opens.py"), beside_corpus("cases/trouble.py")
    homes = [home for name in ("corpus", "products") if (home := beside_corpus(name))]
    if not (oracle and trouble):
        print("check: skipped the public files, since H5GAUGE_CORPUS leads to no oracle.")
        return
    output(sys.executable, trouble, folder)
    found = map(Path, checked(*homes, folder, "--ignore=trap"))
    paths = [path for path in found if not is_too_large_to_read(path)]
    reports, wrong, unknown = checked(*paths, "--deep", "--ignore=trap", *EVERY_READER), [], 0
    for reader, (python, mode) in ORACLES.items():
        command = [os.environ[python], str(HERE / "ask_oracle.py"), str(oracle), mode]
        names = "".join(f"{path}\n" for path in paths)
        done = subprocess.run(command, input=names, capture_output=True, text=True, check=True)
        for path, truth in zip(paths, json.loads(done.stdout), strict=True):
            said = reports[str(path)]["readers"][reader]
            unknown += said == "unknown"
            if said != "unknown" and (said == "ok") != (truth == "ok"):
                wrong.append(f"{path}: {reader} is {truth}, not {said}")
    require(not wrong, "\n".join(wrong))
    verdicts = len(paths) * len(ORACLES)
    require(unknown <= verdicts / 10, f"{unknown} of {verdicts} verdicts are unknown")
    print(f"check: of {verdicts} verdicts on {len(paths)} public files, {unknown} are unknown; none wrong.")


def check_conventions(folder: Path) -> None:
    """A file is not at fault for the sake of a reader that it was never meant for."""
    table = pandas.DataFrame(
        {"kind": pandas.Categorical(["a", "b", "a"]), "good": [True, False, True], "size": [1.5, 2, 3]},
        index=["x", "y", "z"],
    )
    anndata.AnnData(np.ones((3, 2), "f4"), obs=table).write_h5ad(folder / "cells.h5ad")
    table.to_hdf(folder / "table.h5", key="it", format="table", complib="blosc", complevel=5)
    table.drop(columns="kind").to_hdf(folder / "fixed.h5", key="it")
    for name in ("cells.h5ad", "table.h5", "fixed.h5"):
        output(H5GAUGE, "check", folder / name)
        refusal = run(H5GAUGE, "check", folder / name, "--reader", "netcdf-4.9")
        require(refusal.returncode == 1, f"netCDF is said to read all of {name}")


def check_wide_group(folder: Path) -> None:
    for libver, expected in (("earliest", ["wide-group"]), ("v108", [])):
        with h5py.File(folder / "wide.h5", "w", libver=(libver, "v110")) as file:
            file["first"] = 1
            for nth in range(150):
                file[f"{nth:030000}"] = file["first"]
        for command in ("check", "storage"):
            report = json.loads(output(H5GAUGE, command, folder / "wide.h5", "--format", "json"))
            found = [it["finding"] for it in report["findings"] if it["finding"] == "wide-group"]
            require(found == expected, f"{command} finds {found} in a group of format {libver}")


if __name__ == "__main__":
    # hdf5plugin has named its folder here, and no reader is to have it.
    os.environ.pop("HDF5_PLUGIN_PATH", None)
    check_fixtures(Path(sys.argv[1]))
    for check in (check_conventions, check_wide_group, check_public_files):
        with tempfile.TemporaryDirectory() as scratch:
            check(Path(scratch))
