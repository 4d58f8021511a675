"""Prints, as JSON, the verdict of another's script on each file named on standard input.

Usage: ask_oracle.py SCRIPT h5py|hdf5|netcdf. It spares starting Python once for each file.
"""

import functools
import json
import runpy
import sys

import h5py

from common import apart

if __name__ == "__main__":
    script, reader = runpy.run_path(sys.argv[1]), sys.argv[2]
    if reader == "hdf5":
        h5py.h5z.unregister_filter(h5py.h5z.FILTER_LZF)
    elif reader == "netcdf":
        import netCDF4  # noqa: F401  (once, and not in each child)
    read = script["with_netcdf" if reader == "netcdf" else "with_h5py"]
    names = {script["OK"]: "ok", script["PARTIAL"]: "partial"}
    paths = sys.stdin.read().splitlines()
    print(json.dumps([names.get(apart(functools.partial(read, path), 5), "fails") for path in paths]))
