"""Holds `repack` and `storage --try-filters` against h5py, the conventions' readers and CMIP7's checker.

Usage: check_repack.py RANDOM_FILES [FIRST_SEED]

From 1,000 random files on, each public file also gets every flag, every reader and every estimate.
"""

import collections
import hashlib
import json
import os
import random
import runpy
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np

import awkward_files
import content
import random_files
import readings
from common import (
    H5GAUGE,
    TOO_LARGE,
    Word,
    apart,
    beside_corpus,
    output,
    report,
    require,
    run,
    tool,
    write_array,
)

Tally = collections.Counter[str]

FLAGS = [["--filter", "shuffle+gzip:4"], [], ["--unchunk-small", "--index-groups"]]
XARRAY = """
import hashlib, sys, xarray
file = xarray.open_dataset(sys.argv[1], decode_times=False)
parts = [(name, it.dims, it.attrs, it.values.tolist()) for name, it in file.variables.items()]
print(file.attrs, hashlib.sha256(repr(parts).encode()).hexdigest())
"""


class Judge:
    """Compares copies with one source: by `oracle/same.py` if it is at hand and can, else by our own."""

    def __init__(self, source: Path, tally: Tally) -> None:
        self.tally, self.script = tally, beside_corpus("oracle/same.py")
        self.expected = self.facts_of(source)
        if self.expected is None:
            self.script = None
            self.expected = self.facts_of(source)

    def facts_of(self, path: Path) -> Any:
        if not self.script:
            return content.facts_of(path)
        return apart(lambda: runpy.run_path(str(self.script))["Content"](path).facts, 60)

    def compare(self, copy: Path, flags: list[str]) -> None:
        found = self.facts_of(copy)
        require(found is not None, f"h5py fails after {flags}")
        require(found == self.expected, f"{flags} changes {content.differences(self.expected, found)}")
        self.tally["copies, by same.py" if self.script else "copies, by content.py"] += 1


def try_random_file(seed: int) -> Tally:
    dice, tally = random.Random(seed), Tally()
    source, copy = Path("source.h5"), Path("copy.h5")
    random_files.write(source, dice)
    flags, chunks = random_files.new_layouts(source, dice)
    output(H5GAUGE, "repack", source, copy, *flags)
    Judge(source, tally).compare(copy, flags)
    with h5py.File(copy) as file:
        require(all(file[name].chunks == it for name, it in chunks.items()), f"{flags} is not obeyed")
    return tally


def readers_of(source: Path) -> dict[str, Callable[[Path], Any]]:
    def by(reader: str) -> Callable[[Path], Any]:
        return lambda path: apart(lambda: list(readings.READERS[reader](path)))

    def older_library(path: Path) -> Any:
        return run(tool("NETCDF_TOOLS", "h5dump"), "-H", path).returncode == 0 or None

    def with_xarray(path: Path) -> Any:
        return run(os.environ["READERS_PYTHON"], "-c", XARRAY, path).stdout or None

    with h5py.File(source) as file:
        marks = {
            "netcdf": True,
            "pandas": "PYTABLES_FORMAT_VERSION" in file.attrs,
            "anndata": "obs" in file,
        }
    others = {"HDF5 1.12": older_library} | ({"xarray": with_xarray} if ".nc" in source.suffix else {})
    return others | {name: by(name) for name, is_marked in marks.items() if is_marked}


def check_estimates(source: Path, tally: Tally) -> None:
    """Each filter's estimate for each dataset over 100 KB, against what is then stored."""
    datasets = report("storage", source, "--try-filters")["datasets"]
    large = [it for it in datasets if max(it["nominalBytes"], it["storedBytes"]) > 100_000 and it["trials"]]
    for trials in zip(*(it["trials"] for it in large), strict=True):
        flags = [f"--filter={it['path']}={trials[0]['filter']}" for it in large]
        output(H5GAUGE, "repack", source, "tried.h5", "--force", *flags)
        with h5py.File("tried.h5") as file:
            for dataset, trial in zip(large, trials, strict=True):
                stored = file[dataset["path"]].id.get_storage_size()
                require(abs(trial["estimatedBytes"] - stored) <= stored / 10, f"{trial} stores {stored}")
                tally["estimates"] += 1


def try_file(source: Path, is_thorough: bool) -> Tally:
    tally, digest = Tally(), hashlib.sha256(source.read_bytes()).digest()
    is_sound = run(H5GAUGE, "storage", source).returncode == 0 and apart(lambda: bool(h5py.File(source)))
    if not is_sound or source.name in TOO_LARGE:
        return tally
    # Beside the copy, the names that it gives for other files lead where they did.
    for neighbour in source.parent.iterdir():
        Path(neighbour.name).symlink_to(neighbour)
    copy, readers, judge = Path("copy.h5"), readers_of(source) if is_thorough else {}, Judge(source, tally)
    before = {name: read(source) for name, read in readers.items()}
    for flags in FLAGS if is_thorough else FLAGS[:1]:
        done = run(H5GAUGE, "repack", source, copy, "--force", "--format", "json", *flags)
        if source.name == "corrupt_chunk.h5" and "--filter" in flags:
            require("(100, 0, 0) does not decode" in done.stderr, "a corrupt chunk passes")
            continue
        if "which only its own program can make" in done.stderr:
            return Tally({f"refusal of {source.name}": 1})
        require(done.returncode == 0 and json.loads(done.stdout)["verified"], f"{flags}: {done.stderr}")
        judge.compare(copy, flags)
        for name, read in readers.items():
            if before[name] is not None:
                require(read(copy) == before[name], f"{name} reads something else after {flags}")
                tally[f"readings by {name}"] += 1
    if is_thorough:
        check_estimates(source, tally)
    require(hashlib.sha256(source.read_bytes()).digest() == digest, "the source was written to")
    return tally


def try_trace() -> Tally:
    """A program that reads columns must read less of the copy."""
    source = write_array(Path("rows.h5"), (300, 4000), (1, 4000), compression=1)
    program = "import h5py, sys; f = h5py.File(sys.argv[1]); [f['data'][:, n] for n in (0, 1000, 3000)]"
    output(H5GAUGE, "record", "--output", "job.trace", "--", sys.executable, "-c", program, source)
    done = report("repack", source, "copy.h5", "--trace", "job.trace")
    require(done["datasets"][0]["gain"] > 10, f"the trace gains little: {done}")
    with h5py.File("copy.h5") as file:
        rows, columns = file["data"].chunks
        decoded = -(-300 // rows) * rows * columns
        require(decoded < 300 * 4000 / 10, f"in chunks of {rows}x{columns}, a column decodes over a tenth")
    refusal = run(H5GAUGE, "repack", "copy.h5", "again.h5", "--trace", "job.trace").stderr
    require("no reads of this file" in refusal, "a trace of another file is taken")
    tally = Tally()
    Judge(source, tally).compare(Path("copy.h5"), ["--trace"])
    return tally


def try_cmip7(seed: int) -> Tally:
    dice, source, copy = random.Random(seed), Path("source.nc"), Path("copy.nc")
    steps, side = dice.choice([(3, 20), (150, 100), (5, 700)])
    is_unlimited = dice.random() < 0.6
    with netCDF4.Dataset(source, "w") as file:
        file.variable_id = "tas"
        for name, length in [("time", None if is_unlimited else steps), ("two", 2), ("y", side), ("x", side)]:
            file.createDimension(name, length)
        for name, axes in [("time", ["time"]), ("limits", ["time", "two"]), ("tas", ["time", "y", "x"])]:
            shape = [steps, *(len(file.dimensions[axis]) for axis in axes[1:])]
            chunks = [1, *(dice.choice([length, length // 2]) for length in shape[1:])]
            layout: Any = {"chunksizes": chunks, "zlib": True} if is_unlimited or dice.random() < 0.6 else {}
            file.createVariable(name, "f4", axes, **layout)[:] = np.indices(shape).sum(0)
        file["time"].bounds = "limits"
    output(H5GAUGE, "repack", source, copy, "--profile", "cmip7")
    tally, checker = Tally(), tool("CMIP7", "check_cmip7_packing")
    Judge(source, tally).compare(copy, ["cmip7"])
    output(checker, copy)
    return tally + Tally({"CMIP7 files": 1, "of them mended": run(checker, source).returncode != 0})


def try_cloud(seed: int, original: Path | None = None) -> Tally:
    """A random file or a given one, with enough added in small chunks to be laid out anew."""
    dice, tally, source = random.Random(seed), Tally(), Path(original.name if original else "source.h5")
    if original:
        source.write_bytes(original.read_bytes())
    else:
        random_files.write(source, dice)
    values = np.random.default_rng(seed).random((40, 128, 256), "f4")
    chunks = dice.choice([(1, 16, 256), (40, 8, 8), (3, 50, 50)])
    if source.suffix == ".nc":
        with netCDF4.Dataset(source, "a") as file:
            axes = [file.createDimension(f"added{n}", n).name for n in values.shape]
            file.createVariable("added", "f4", axes, chunksizes=chunks)[:] = values
    else:
        with h5py.File(source, "a") as file:
            file.create_dataset("added", data=values, chunks=chunks)
    copy, flags = Path("copy.h5"), ["--profile=cloud", *dice.choice([[], [], [], ["--drop-pages"]])]
    fixed = report("repack", source, copy, *flags)["fixed"]
    require("/added" in fixed[-1]["datasets"], f"{flags} fixes only {fixed}")
    Judge(source, tally).compare(copy, flags)
    for name, read in (readers_of(source) if original else {}).items():
        require(read(source) in (None, read(copy)), f"{name} reads something else after {flags}")
    gate = run(H5GAUGE, "check", copy, "--profile=cloud", "--ignore=compressible", "--format=json")
    errors = {it["finding"] for it in json.loads(gate.stdout)["findings"] if it["severity"] == "error"}
    require(not errors & {"scattered-metadata", "small-chunks"}, f"after {flags}, the gate finds {errors}")
    return tally + Tally({"files for a bucket": 1})


def in_a_folder(work: Callable[..., Tally], *arguments: Word) -> Tally:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            return work(*arguments)
        finally:
            os.chdir("/")


def main(count: int, first_seed: int = 0) -> None:
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        own = Path(scratch)
        awkward_files.write_all(own)
        folders = [own, *filter(None, map(beside_corpus, ["corpus", "products"]))]
        if trouble := beside_corpus("cases/trouble.py"):
            output(sys.executable, trouble, own / "trouble")
            folders.append(own / "trouble")
        files = [path for folder in folders for path in sorted(folder.iterdir()) if path.is_file()]
        is_thorough = {
            it: count >= 1000 or it.name in ("rechunked.nc", "pandas.h5", "cells.h5ad") for it in files
        }
        trials = {it.name: pool.submit(in_a_folder, try_file, it, is_thorough[it]) for it in files}
        trials["a trace"] = pool.submit(in_a_folder, try_trace)
        trials["netCDF for a bucket"] = pool.submit(in_a_folder, try_cloud, 1, own / "rechunked.nc")
        for work, seeds in [(try_random_file, count), (try_cmip7, count // 15), (try_cloud, count // 10)]:
            for seed in range(first_seed, first_seed + seeds):
                trials[f"{work.__name__}({seed})"] = pool.submit(in_a_folder, work, seed)
        failures = [f"{name}: {error}" for name, trial in trials.items() if (error := trial.exception())]
    require(not failures, "\n".join(failures))
    tally = sum((trial.result() for trial in trials.values()), Tally())
    kinds = [
        "of them mended",
        "estimates",
        *(f"readings by {reader}" for reader in [*readings.READERS, "xarray"]),
    ]
    require(all(tally[kind] for kind in kinds), f"something was never tried: {tally}")
    counts = ", ".join(f"{n} {kind}" for kind, n in tally.items())
    print(f"repack: nothing lost in {len(files)} files and {count} random ones: {counts}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
