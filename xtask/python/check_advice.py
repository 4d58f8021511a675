"""Runs the lines that `h5gauge advise` prints, and counts whether they keep its promise."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import report, require, under_strace, write_array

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
        ("netcdf-4.9.3", os.environ["OLDER_NETCDF4_PYTHON"], "netCDF4", "var"),
        ("netcdf-4.10", sys.executable, "netCDF4", "var"),
        ("netcdf-4.10", sys.executable, "xarray", "var"),
    ]:
        advice = report("advise", path, name, *arguments, "--reader", reader)
        promised, lines = advice["recommended"], advice["snippets"][module.lower()]
        # xarray reads nothing until it is asked for the values.
        imports, reads = ("netCDF4, xarray as xr", f"{loop}.values") if module == "xarray" else (module, loop)
        script = f"import {imports}\n{lines}\ndata = {handle}\n{reads}"
        requests, _ = under_strace(path, python, "-c", script, name=name)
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


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        for array, arguments, loop in CASES:
            path = write_array(folder / "a file's name.h5", **array)
            check_lines(path, array.get("name", "data"), arguments, loop)
    print(f"advice: {len(CASES)} cases give the promised reads in 4 readers and xarray")


if __name__ == "__main__":
    main()
