"""Writes the fixtures of `opens_fixtures.py` into a folder, and prints what each reader makes of each."""

import contextlib
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py

import opens_fixtures
from common import H5GAUGE, output, run, tool
from read_whole import (
    CRASHED,
    ERROR,
    LEFT_OUT,
    REFUSED,
    UNKNOWN,
    WHOLE,
    WRONG,
    Seen,
    objects,
    own_attributes,
    text_length,
)

HERE = Path(__file__).resolve().parent
TABLE = json.loads((HERE.parents[1] / "crates/h5gauge-file/src/observed/files.json").read_text())
KEPT: dict[str, dict[str, Seen]] = {fixture["rule"]: fixture["readers"] for fixture in TABLE["fixtures"]}


def in_python(variable: str, reader: str, paths: list[Path]) -> list[Seen]:
    command = [os.environ[variable], str(HERE / "read_whole.py"), reader]
    names = "".join(f"{path}\n" for path in paths)
    done = subprocess.run(command, input=names, capture_output=True, text=True, check=True)
    seen: list[Seen] = json.loads(done.stdout)
    return seen


def with_linked_library(folder: Path, paths: list[Path]) -> list[Seen]:
    """The library that is compiled into h5gauge, without the filters that h5gauge adds."""
    build = Path(H5GAUGE).parent / "build"
    hdf5, zlib = (
        max(build.glob(pattern), key=os.path.getmtime)
        for pattern in ("hdf5-metno-src-*/out/lib/libhdf5*.a", "libz-sys-*/out/lib/libz.a")
    )
    program = folder / "read_whole"
    output(
        "cc",
        HERE / "read_whole.c",
        "-I",
        hdf5.parents[1] / "include",
        hdf5,
        zlib,
        "-lm",
        "-ldl",
        "-o",
        program,
    )
    outcomes = {0: WHOLE, 1: ERROR, 2: WRONG, 3: REFUSED}
    # szip is built in where its library is at hand, so this build speaks for no other.
    return [
        UNKNOWN if "szip" in path.name else outcomes.get(run(program, path).returncode, CRASHED)
        for path in paths
    ]


def with_ncdump(path: Path) -> Seen:
    def dump(*flags: str) -> "subprocess.CompletedProcess[str]":
        return run("prlimit", "--cpu=2", "--as=1000000000", tool("NETCDF_TOOLS", "ncdump"), *flags, path)

    header, whole = dump("-h"), dump()
    if header.returncode != 0 or whole.returncode < 0:
        return REFUSED if header.returncode == 1 else CRASHED
    if whole.returncode != 0:
        return ERROR
    with h5py.File(path) as file:
        items = []
        # Only old releases open a narrow type, and h5py's is not one.
        with contextlib.suppress(KeyError):
            for item in objects(file["/"], set()):
                items += [] if isinstance(item, h5py.Datatype) else [item]
        names = [name for item in items for name in own_attributes(item)]
        names += [
            name for item in items if isinstance(item, h5py.Group) for name in item if "type" not in str(name)
        ]
        datasets = [item for item in items if isinstance(item, h5py.Dataset)]
        values = ["d = 1" if it.is_virtual else "a" * text_length(it) for it in datasets]
    texts = [name.decode(errors="replace") if isinstance(name, bytes) else name for name in names]
    if not all(re.search(rf"[ :]{re.escape(name)}[ (]", header.stdout) for name in texts):
        return LEFT_OUT
    return WHOLE if all(value in whole.stdout for value in values) else WRONG


def steadied(rule: str, reader: str, seen: Seen) -> Seen:
    """netCDF corrupts its memory on some files, and chance decides what follows, so the table stands."""
    kept = KEPT.get(rule, {}).get(reader, seen)
    is_another_failure = (seen == CRASHED or "name too long" in rule) and WHOLE not in (kept, seen)
    return kept if reader.startswith("netcdf") and (kept == CRASHED or is_another_failure) else seen


def programs() -> dict[str, str]:
    """The program and version behind each reader's name."""

    def ask(variable: str, module: str, words: str) -> str:
        return output(os.environ[variable], "-c", f"import {module} as it; print(f'{words}')").strip()

    library = "HDF5 {it.version.hdf5_version}, through h5py {it.__version__} without its lzf filter"
    netcdf = "netCDF4 {it.__version__} on netCDF-C {it.__netcdf4libversion__}, with the filters in its wheel"
    oldest = output(tool("NETCDF_TOOLS", "nc-config"), "--version").split()[1]
    linked = output(H5GAUGE, "--version").split("(")[1].rstrip(")\n")
    return {
        "h5py": ask("READERS_PYTHON", "h5py", "h5py {it.__version__} on HDF5 {it.version.hdf5_version}"),
        "hdf5-1.14": ask("OLDER_PYTHON", "h5py", library),
        "hdf5-2.0": ask("READERS_PYTHON", "h5py", library),
        "hdf5-2.3": f"{linked} with zlib alone, from a C program",
        "netcdf-4.9": f"ncdump of netCDF-C {oldest}",
        "netcdf-4.10": ask("READERS_PYTHON", "netCDF4", netcdf),
        "netcdf-4.9.3": ask("OLDER_NETCDF4_PYTHON", "netCDF4", netcdf),
    }


def main(folder: Path) -> None:
    by_rule = opens_fixtures.write_all(folder)
    paths = list(by_rule.values())
    # hdf5plugin has named its folder here, and no reader is to have it.
    os.environ.pop("HDF5_PLUGIN_PATH", None)
    # Memory that a reader uses without setting it then holds the same bytes in every run.
    os.environ |= {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    versions = programs()
    if versions != TABLE["readers"]:
        KEPT.clear()
    with ThreadPoolExecutor(2) as pool:
        readers = {
            "h5py": pool.submit(in_python, "READERS_PYTHON", "h5py", paths),
            "hdf5-1.14": pool.submit(in_python, "OLDER_PYTHON", "hdf5", paths),
            "hdf5-2.0": pool.submit(in_python, "READERS_PYTHON", "hdf5", paths),
            "hdf5-2.3": pool.submit(with_linked_library, folder, paths),
            "netcdf-4.9": pool.submit(lambda: [with_ncdump(path) for path in paths]),
            "netcdf-4.10": pool.submit(in_python, "READERS_PYTHON", "netcdf", paths),
            "netcdf-4.9.3": pool.submit(in_python, "OLDER_NETCDF4_PYTHON", "netcdf", paths),
        }
    fixtures = [
        {
            "rule": rule,
            "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
            "readers": {name: steadied(rule, name, seen.result()[nth]) for name, seen in readers.items()},
        }
        for nth, (rule, path) in enumerate(by_rule.items())
    ]
    print(json.dumps({"schemaVersion": 1, "readers": versions, "fixtures": fixtures}))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
