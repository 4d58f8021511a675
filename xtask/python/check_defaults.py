"""Asks each reader for the cache that it gives a dataset, and holds `--reader` against the answer.

It also asks netCDF what shape it gives a variable that is stored short.
"""

import ctypes
import json
import os
import sys
import tempfile
from pathlib import Path

import h5py
import netCDF4

from common import output, report, require

ASK_H5PY = """
import h5py, json, sys
print(json.dumps(h5py.File(sys.argv[1])["data"].id.get_access_plist().get_chunk_cache()))
"""
ASK_NETCDF4 = """
import netCDF4, json, sys
nbytes, nslots, w0 = netCDF4.Dataset(sys.argv[1])["data"].get_var_chunk_cache()
print(json.dumps([nslots, nbytes, w0]))
"""


def ask_netcdf_c(path: str) -> list[float]:
    netcdf = ctypes.CDLL(str(Path(os.environ["NETCDF_TOOLS"], "lib", "libnetcdf.so")))
    file, nbytes, nslots, w0 = ctypes.c_int(), ctypes.c_size_t(), ctypes.c_size_t(), ctypes.c_float()
    require(netcdf.nc_open(path.encode(), 0, ctypes.byref(file)) == 0, f"netCDF-C cannot open {path}")
    # It looks at a variable's chunks only when it is first asked about them.
    netcdf.nc_inq_var_chunking(file, 0, None, None)
    netcdf.nc_get_var_chunk_cache(file, 0, ctypes.byref(nbytes), ctypes.byref(nslots), ctypes.byref(w0))
    return [nslots.value, nbytes.value, w0.value]


def check(path: Path) -> None:
    answers = {
        "hdf5-1.14": json.loads(output(os.environ["OLDER_PYTHON"], "-c", ASK_H5PY, path)),
        "hdf5-2.0": json.loads(output(sys.executable, "-c", ASK_H5PY, path)),
        "netcdf-4.9": ask_netcdf_c(str(path)),
        "netcdf-4.9.3": json.loads(output(os.environ["OLDER_NETCDF4_PYTHON"], "-c", ASK_NETCDF4, path)),
        "netcdf-4.10": json.loads(output(sys.executable, "-c", ASK_NETCDF4, path)),
    }
    for reader, answer in answers.items():
        ours = list(
            report("reads", path, "data", "--select", "0", "--predict", "--reader", reader)["cache"].values()
        )
        require(ours == answer, f"{reader} on {path.name}: we say {ours}, and it says {answer}")


def check_short_variables(path: Path) -> None:
    with netCDF4.Dataset(path, "w") as file:
        axes = [file.createDimension("time", None), file.createDimension("x", 3)]
        file.createVariable("time", "f4", axes[:1])[:2] = 0
        file.createVariable("long", "f4", axes)[:9] = 0
        file.createVariable("short", "f4", axes)[:5] = 0
        shown = {f"/{name}": list(file[name].shape) for name in ("time", "short")}
    marked = {
        it["path"]: it["netcdfShape"] for it in report("storage", path)["datasets"] if it["netcdfShape"]
    }
    require(marked == shown, f"we mark {marked} as short, and netCDF4 shows {shown}")
    print("netCDF: variables stored shorter than their dimensions are marked")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for mebibytes in (1, 17, 70):
            path = Path(folder, f"chunks-of-{mebibytes}-MiB.h5")
            with h5py.File(path, "w") as file:
                file.create_dataset("data", (2, mebibytes << 20), "u1", chunks=(1, mebibytes << 20))
            check(path)
        check_short_variables(Path(folder, "short.nc"))
    print("defaults: those of 5 readers agree, for chunks of 1, 17 and 70 MiB")


if __name__ == "__main__":
    main()
