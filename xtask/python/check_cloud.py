"""Holds `repack --profile cloud`, and `check URL` on its copy, against the log of a server."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import fsspec
import h5py
import numpy as np

from common import H5GAUGE, beside_corpus, output, report, require, run
from range_server import RangeServer
from remote_files import Task

SERIES, SAMPLES = 188, 50_000


def write_recording(path: Path) -> None:
    """As NWB files are written: each series has its metadata beside its data."""
    with h5py.File(path, "w") as file:
        for nth in range(SERIES):
            series = file.create_group(f"acquisition/series{nth}")
            series.attrs["kind"] = "TimeSeries"
            samples = np.full(SAMPLES, nth, "f4")
            series.create_dataset("data", data=samples, chunks=(SAMPLES // 2,)).attrs["unit"] = "V"


def logged(server: RangeServer) -> tuple[int, int]:
    ranges = server.take_log()
    return len(ranges), sum(end - start for start, end in ranges)


def listing(server: RangeServer, path: Path, lines: str, told: Any) -> int:
    """The requests of a listing after these lines, which must be what the report told."""
    names: dict[str, Any] = {"fsspec": fsspec, "h5py": h5py, "url": server.url(path)}
    exec(lines, names)
    with names["f"] as file:
        Task().run(file)
    real = logged(server)
    require(real == (told["requests"], told["fetchedBytes"]), f"listing {path.name} takes {real}, not {told}")
    return real[0]


def main(folder: Path) -> None:
    server, source, copy = RangeServer(folder), folder / "mouse.nwb", folder / "cloud.nwb"
    write_recording(source)
    costs = report("repack", source, copy, "--profile=cloud")["cloud"]["tasks"][0]
    gates = [run(H5GAUGE, "check", server.url(it), "--profile=cloud").returncode for it in (source, copy)]
    require(gates == [1, 0], f"the gate gives {gates} for the source and the copy")
    if same := beside_corpus("oracle/same.py"):
        output(sys.executable, same, source, copy)

    server.take_log()
    fetched, real = report("check", server.url(copy))["fetched"], logged(server)
    require(real == (fetched["requests"], fetched["bytes"]), f"check takes {real}, and says {fetched}")
    # A file of this size is 2% metadata.
    require(real[1] < copy.stat().st_size / 20, f"check fetches {fetched}")

    advised = [report("remote", server.url(it))["snippets"]["fsspec"] for it in (source, copy)]
    server.take_log()
    before = listing(server, source, advised[0], costs["before"]["recommended"])
    after = listing(server, copy, advised[1], costs["after"]["recommended"])
    require(after <= 3, f"with the advised settings, listing the copy takes {after} requests")
    (usual,) = (it for it in costs["after"]["clients"] if it["name"] == "fsspec-http")
    listing(server, copy, 'f = h5py.File(fsspec.filesystem("http").open(url))', usual)
    print(
        f"cloud: the requests of a listing go from {before} to {after}, and check fetches {real[1]:,} bytes"
    )


if __name__ == "__main__":
    os.environ.update(NO_PROXY="*", no_proxy="*")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
