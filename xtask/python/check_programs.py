"""Records programs whose time goes on something other than their data, and checks what is said of each."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np

from common import H5GAUGE, output, report, require

START = "import sys\npath = sys.argv[1]\n"


def advice(script: str, path: Path) -> tuple[Any, str]:
    trace = path.with_suffix(".trace")
    output(H5GAUGE, "record", "--output", trace, "--", sys.executable, "-c", START + script, path)
    return report("advise", "--trace", trace), " ".join(output(H5GAUGE, "advise", "--trace", trace).split())


def check(name: str, script: str, path: Path, cause: str, fix: str, words: str) -> None:
    found, text = advice(script, path)
    causes = [it["cause"] for it in found["program"]["causes"]]
    fixes = [it["fix"] for it in found["fixes"]]
    require(cause in causes and fix in fixes and words in text, f"{name}: {text}")
    print(f"programs: {name}: {cause}, mended by {fix}")


def check_callback(path: Path) -> None:
    script = "import h5py, time\nh5py.File(path).visititems(lambda name, item: time.sleep(0.5))"
    found, text = advice(script, path)
    require(found["program"]["hdf5Seconds"] < 0.25 and "nothing to gain" in text, f"a slow callback: {text}")
    print("programs: time in a callback is the program's, and there is nothing to gain")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        many, grid = (Path(scratch).resolve() / name for name in ("many.nc", "grid.h5"))
        with netCDF4.Dataset(many, "w") as variables:
            variables.createDimension("x", 4)
            for nth in range(600):
                variables.createVariable(f"v{nth}", "f4", ("x",))[:] = nth
        with h5py.File(grid, "w") as file:
            file["data"] = np.ones((200, 100))

        one = "import netCDF4\nnetCDF4.Dataset(path)['v7'][:]"
        check("opening everything", one, many, "metadata", "open-less", "opens 601 datasets to read 1")
        each = "import h5py\nfor n in range(600):\n    with h5py.File(path) as file: file[f'v{n}'][:]"
        check("a file for each read", each, many, "metadata", "keep-open", "opens 1 file 600 times")
        singly = (
            "import netCDF4\nv = netCDF4.Dataset(path)['data']\nfor n in range(5000): v[n // 100, n % 100]"
        )
        check("a call for each element", singly, grid, "many-calls", "batch", "block = var[0:50, :]")
        check_callback(grid)


if __name__ == "__main__":
    main()
