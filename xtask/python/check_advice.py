"""Runs the lines that `h5gauge advise` prints, and counts whether they keep its promise."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np

from common import output, report, require, under_strace, write_array

AWKWARD_NAME = 'it\'s a "name" $(with) spaces'

# The array, the arguments that describe its reads, and the same reads in Python.
CASES: list[tuple[dict[str, Any], list[str], str]] = [
    (
        {"shape": (180, 360), "chunks": (90, 180), "compression": 4, "name": AWKWARD_NAME},
        ["--select", "i,:", "--for", "i=179:-1:-1", "--nbytes", "41943"],
        "for i in range(179, -1, -1): data[i, :]",
    ),
    (
        {"shape": (100, 2000), "chunks": (22, 448), "compression": 4},
        ["--select", ":,:", "--for", "p=0:10", "--nslots", "25"],
        "for p in range(10): data[:, :]",
    ),
    (
        {"shape": (200, 16, 16), "chunks": (20, 16, 16), "compression": 4},
        ["--pattern", "frames", "--reopen", "dataset"],
        "for i in range(200): data[i]",
    ),
    (
        {"shape": (5, 510, 1068), "chunks": (1, 510, 1068)},
        ["--select", "0:5,0:2,0:2", "--nbytes", "4MiB"],
        "data[0:5, 0:2, 0:2]",
    ),
]


def check_lines(path: Path, name: str, arguments: list[str], loop: str) -> None:
    for reader, python, module, handle in [
        ("hdf5-1.14", os.environ["OLDER_PYTHON"], "h5py", "dset"),
        ("hdf5-2.0", sys.executable, "h5py", "dset"),
        ("netcdf-4.10", sys.executable, "netCDF4", "var"),
    ]:
        advice = report("advise", path, name, *arguments, "--reader", reader)
        promised, lines = advice["recommended"], advice["snippets"][module.lower()]
        requests, _ = under_strace(
            path, python, "-c", f"import {module}\n{lines}\ndata = {handle}\n{loop}", name=name
        )
        counted = [len(requests), sum(request[2] for request in requests)]
        require(
            counted == [promised["rawReads"], promised["rawBytes"]], f"{reader}: {counted}, not {promised}"
        )

        if advice["blockLoop"] and module == "h5py":
            now = advice["current"]["cache"]
            cache = f"rdcc_nbytes={now['rdccNbytes']}, rdcc_nslots={now['rdccNslots']}"
            script = f"import h5py\ndset = h5py.File({str(path)!r}, {cache})[{name!r}]\n"
            script += advice["snippets"]["blockLoop"]
            requests, _ = under_strace(path, python, "-c", script, name=name)
            require(len(requests) == advice["blockLoop"]["rawReads"], f"the loop made {len(requests)} reads")


def check_rewrite(path: Path, name: str, program: str, environment: str, made: str) -> None:
    advice = report("advise", path, name, "--pattern", "columns", "--nbytes", "1KiB", "--max-chunk", "16KiB")
    command = advice["snippets"][program]
    output(
        "env",
        f"PATH={os.environ[environment]}/bin:{os.environ['PATH']}",
        "bash",
        "-c",
        command,
        cwd=path.parent,
    )
    with h5py.File(path) as before, h5py.File(path.parent / made) as after:
        require(
            list(after[name].chunks) == advice["chunkShapes"][0]["chunkShape"],
            f"{command} gave {after[name].chunks}",
        )
        require(np.array_equal(before[name], after[name]), f"{command} changed the values")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        for array, arguments, loop in CASES:
            path = write_array(folder / "a file's name.h5", **array)
            check_lines(path, array.get("name", "data"), arguments, loop)

        path = write_array(folder / "a file's name.h5", **CASES[0][0])
        check_rewrite(path, AWKWARD_NAME, "h5repack", "HDF5_TOOLS", "rechunked.h5")
        with netCDF4.Dataset(folder / "grid.nc", "w") as file:
            axes = [file.createDimension(axis, 200) for axis in "yx"]
            file.createVariable("sea level", "f4", axes, chunksizes=(1, 200), zlib=True)[:] = np.eye(200)
        check_rewrite(folder / "grid.nc", "sea level", "nccopy", "NETCDF_TOOLS", "rechunked.nc")
    print(f"advice: {len(CASES)} cases give the promised reads in 3 readers; h5repack and nccopy work")


if __name__ == "__main__":
    main()
