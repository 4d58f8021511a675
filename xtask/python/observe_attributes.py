"""Shows each fixture in a folder to each reader, and prints what they did as JSON."""

import json
import os
import re
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np

from common import output, run, tool

Probe = dict[str, Any]
Seen = tuple[str, str]
"""A verdict, and a few words on what the reader gave."""

NUMBER = re.compile(r"(?<![\w.])-?\d+\.?\d*(?:e[-+]?\d+)?")


def flatten(value: Any, file: Any = None) -> list[Any]:
    if isinstance(value, h5py.Empty):
        return []
    if isinstance(value, h5py.Reference):
        return [file[value].name]
    if isinstance(value, np.ndarray | np.generic) and not isinstance(value, np.longdouble):
        return flatten(value.tolist(), file)
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in flatten(item, file)]
    if isinstance(value, complex):
        return [value.real, value.imag]
    return [value.decode() if isinstance(value, bytes) else value]


def describe(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.names:
        kind = "record"
    elif isinstance(value, np.ndarray | np.generic):
        kind = {"S": "bytes", "V": "opaque"}.get(value.dtype.kind, value.dtype.name)
    else:
        kind = type(value).__name__
    return kind + (str(list(value.shape)) if isinstance(value, np.ndarray) else "")


def judge(probe: Probe, value: Any, file: Any = None) -> Seen:
    """Whether a Python reader gave the stored values, and numbers of the stored size."""
    members = probe["members"]
    expected = [members.index(leaf) if members else leaf for leaf in probe["values"]]
    given = flatten(value, file)
    dtype = getattr(value, "dtype", np.dtype(object))
    resized = probe["number_bytes"] and dtype.kind in "iuf" and dtype.itemsize != probe["number_bytes"]
    if given == expected or (not expected and given == [""]):
        return "changed" if resized else "ok", describe(value) if expected else "empty"
    return "changed", describe_change(given, expected)


def describe_change(given: list[Any], expected: list[Any]) -> str:
    trimmed = [leaf.rstrip(" ") if isinstance(leaf, str) else leaf for leaf in given]
    return "padding kept" if trimmed == expected else "other values"


def with_h5py(path: Path, probe: Probe) -> Seen:
    with h5py.File(path) as file:
        return judge(probe, file[probe["object"]].attrs[probe["name"]], file)


def with_hdf5_under_h5py(path: Path, probe: Probe) -> Seen:
    """The library alone: it reads the attribute in the type that the attribute has in the file."""
    with h5py.File(path) as file:
        attribute = file[probe["object"]].attrs.get_id(probe["name"])
        stored = attribute.get_type()
        if attribute.shape is not None:
            attribute.read(np.zeros(attribute.shape, f"V{stored.get_size()}"), mtype=stored)
    return "ok", "as stored"


def with_netcdf4(path: Path, probe: Probe) -> Seen:
    with netCDF4.Dataset(path) as file:
        holder = file if probe["object"] == "/" else file[probe["object"]]
        if probe["name"] not in holder.ncattrs():
            return "hidden", "left out"
        return judge(probe, holder.getncattr(probe["name"]))


def with_h5dump(path: Path, probe: Probe) -> Seen:
    name = f"{probe['object'].rstrip('/')}/{probe['name']}"
    done = run(tool("HDF5_TOOLS", "h5dump"), "-a", name, path)
    return ("ok", "as stored") if done.returncode == 0 and "DATA {" in done.stdout else ("fails", "exit 1")


def with_ncdump(path: Path, probe: Probe) -> Seen:
    done = run(tool("NETCDF_TOOLS", "ncdump"), "-h", path)
    if done.returncode != 0:
        return "fails", "exit 1" if done.returncode == 1 else "crash"
    line = re.search(rf":{re.escape(probe['name'])} = (.*?) ?;\n", done.stdout, re.DOTALL)
    if not line:
        return "hidden", "left out"
    printed, expected = line[1], probe["values"]
    given: list[Any]
    if not expected:
        return "ok", "empty"
    if probe["members"]:
        given = re.findall(r"\w+", printed)
    elif "0X" in printed:
        given = [bytes.fromhex(digits).decode() for digits in re.findall(r"0X(\w+)", printed)]
    elif '"' in printed:
        given = re.findall(r'"(.*?)"', printed)
    else:
        given = [float(number) for number in NUMBER.findall(printed)]
    if given != expected:
        return "changed", describe_change(given, expected)
    if isinstance(expected[0], float) and probe["number_bytes"] in (2, 16):
        return "changed", "float" if "f" in printed else "double"
    return "ok", "text" if isinstance(expected[0], str) else "values"


READERS: dict[str, Callable[[Path, Probe], Seen]] = {
    "h5py": with_h5py,
    "hdf5-1.14": with_h5dump,
    "hdf5-2.0": with_hdf5_under_h5py,
    "hdf5-2.3": lambda _, probe: (probe["linked"][1]["verdict"], probe["linked"][1]["shown"]),
    "netcdf-4.9": with_ncdump,
    "netcdf-4.10": with_netcdf4,
}


def attempt(reader: Callable[[Path, Probe], Seen], path: Path, probe: Probe) -> dict[str, str]:
    warnings.simplefilter("ignore")
    try:
        verdict, shown = reader(path, probe)
    except (AttributeError, KeyError, OSError, RuntimeError, TypeError) as error:
        verdict, shown = "fails", type(error).__name__
    return {"verdict": verdict, "shown": shown}


def observe(path: Path, probe: Probe) -> dict[str, Any]:
    readers = {name: attempt(reader, path, probe) for name, reader in READERS.items()}
    return {"id": probe["id"], "sha256": probe["sha256"], "rule": probe["rule"], "readers": readers}


def netcdf4_version() -> str:
    return f"netCDF4 {netCDF4.__version__} on netCDF-C {netCDF4.__netcdf4libversion__}"


def versions(linked: str) -> dict[str, str]:
    h5dump = output(tool("HDF5_TOOLS", "h5dump"), "--version").split()[-1]
    ncdump = output(tool("NETCDF_TOOLS", "nc-config"), "--version").split()[-1]
    h5py_version = f"h5py {h5py.__version__}"
    return {
        "h5py": f"{h5py_version} on HDF5 {h5py.version.hdf5_version}",
        "hdf5-1.14": f"h5dump {h5dump}",
        "hdf5-2.0": f"HDF5 {h5py.version.hdf5_version}, through the low-level interface of {h5py_version}",
        "hdf5-2.3": linked,
        "netcdf-4.9": f"ncdump of netCDF-C {ncdump}",
        "netcdf-4.10": netcdf4_version(),
    }


def main(folder: Path, netcdf4_only: bool) -> None:
    probes = json.loads((folder / "probes.json").read_text())
    paths = [folder / probe["file"] for probe in probes]
    if netcdf4_only:
        seen = [attempt(with_netcdf4, path, probe) for path, probe in zip(paths, probes, strict=True)]
        print(json.dumps([netcdf4_version(), seen]))
        return
    with ProcessPoolExecutor() as pool:
        fixtures = list(pool.map(observe, paths, probes))
    readers = versions(probes[0]["linked"][0])
    older = output(os.environ["OLDER_NETCDF4_PYTHON"], __file__, folder, "--netcdf4-only")
    readers["netcdf-4.9.3"], seen = json.loads(older)
    for fixture, verdict in zip(fixtures, seen, strict=True):
        fixture["readers"]["netcdf-4.9.3"] = verdict
    print(json.dumps({"schemaVersion": 1, "readers": readers, "fixtures": fixtures}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--netcdf4-only" in sys.argv)
