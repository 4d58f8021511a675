"""Holds `h5gauge remote` against what h5py really asks of a server, over fsspec, s3fs and remfile.

Usage: check_remote.py CASES
"""

import contextlib
import functools
import io
import itertools
import os
import random
import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

import fsspec
import h5py
import numpy as np
import remfile
import s3fs
import xarray as xr

from common import H5GAUGE, apart, beside_corpus, output, report, require
from range_server import Ranges, RangeServer
from remote_files import LAYOUTS, Task, random_task, write_random

CACHES = ["none", "bytes", "readahead", "blockcache", "first"]
CASES_FOR_A_FILE = 10
KIB, MIB = 1 << 10, 1 << 20


def open_remote(url: str, client: str, block: int | None) -> Any:
    if client == "remfile":
        return remfile.File(url, **({"_min_chunk_size": block} if block else {}))
    if client == "s3fs":
        return s3fs.S3FileSystem().open(f"s3://bucket/{Path(url).name}")
    settings = {"cache_type": client, "block_size": block} if block else {}
    return fsspec.filesystem("http").open(url, **settings)


def read_remote(task: Task, client: str, block: int | None, buffer: int, url: str) -> None:
    with h5py.File(
        open_remote(url, client, block), page_buf_size=buffer, rdcc_nbytes=task.chunk_cache
    ) as file:
        task.run(file)


def check_ranges(server: RangeServer, cases: int) -> None:
    oracle = beside_corpus("oracle/remote.py")
    serving, requests = oracle and runpy.run_path(str(oracle))["serving"], 0
    for case in range(cases):
        rng, (nth, turn) = random.Random(case), divmod(case, CASES_FOR_A_FILE)
        path, layout = server.folder / f"{nth}.h5", LAYOUTS[nth % len(LAYOUTS)]
        if turn == 0:
            shape = write_random(path, layout, rng)
            page = 0 if report("remote", path)["pageBufferMayFail"] else layout.get("fs_page_size", 0)
        task, client = random_task(shape, rng), rng.choice([*CACHES, "remfile"] * 4 + ["fsspec-http", "s3fs"])
        blocks = [1000, 4 * KIB, 20_000, 64 * KIB, MIB] if client in CACHES else [None]
        block = rng.choice([None, 4 * KIB] if client == "remfile" else blocks)
        buffer = page * rng.choice([0, 1, 3, 64])
        flags = [f"--client={client}", f"--page-buffer={buffer}"] + [f"--block-size={block}"] * bool(block)

        read = functools.partial(read_remote, task, client, block, buffer)
        read(server.url(path))
        logged, told = server.take_log(), report("remote", path, *task.flags(), *flags, "--ranges")
        if serving and client != "s3fs":
            # That server logs, and complains of, the request that remfile breaks off to learn the length.
            with contextlib.redirect_stderr(io.StringIO()), serving(path) as (url, second):
                read(url)
            # It does so from a thread of its own, and so at no fixed place.
            whole = [0, path.stat().st_size] if client == "remfile" else None
            ours, theirs = ([it for it in map(list, log) if it != whole] for log in (logged, second))
            require(ours == theirs, f"case {case}, {client}: the second server logs {theirs}, not {ours}")
        name = f"case {case}, {layout} {task} {flags}"
        pairs = enumerate(itertools.zip_longest(told["ranges"], logged))
        wrong = [(place, *pair) for place, pair in pairs if pair[0] != pair[1]]
        require(not wrong, f"{name}: predicted and logged: {wrong[:3]}")
        require((told["requests"], told["fetchedBytes"]) == totals(logged), f"{name}: the totals differ")
        requests += len(logged)
    print(f"remote: in {cases} cases, all {requests:,} ranges equal the server's log")


def totals(ranges: Ranges) -> tuple[int, int]:
    return len(ranges), sum(end - start for start, end in ranges)


class Traced(io.FileIO):
    """A file that notes each read that h5py makes of it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.ranges: Ranges = []

    def readinto(self, buffer: Any) -> int:
        start, length = self.tell(), super().readinto(buffer) or 0
        self.ranges += [[start, start + length]] * bool(length)
        return length


def listed_by_h5py(path: Path) -> Ranges | None:
    def work() -> Ranges:
        with Traced(path) as traced, h5py.File(traced) as file:
            Task().run(file)
        return traced.ranges

    ranges: Ranges | None = apart(work)
    return ranges


def check_public_listings() -> None:
    folders = [folder for name in ("corpus", "products") if (folder := beside_corpus(name))]
    paths = [path for folder in folders for path in sorted(folder.iterdir()) if h5py.is_hdf5(path)]
    compared, exact, worst = 0, 0, 0.0
    for path in paths:
        if (real := listed_by_h5py(path)) is None:
            print(f"remote: h5py cannot list {path.name}")
            continue
        told = report("remote", path, "--client=none", "--ranges")["ranges"]
        error = max(abs(ours / theirs - 1) for ours, theirs in zip(totals(told), totals(real), strict=True))
        require(error <= 0.05, f"listing {path.name} takes {totals(real)}, and not {totals(told)}")
        compared, exact, worst = compared + 1, exact + (told == real), max(worst, error)
    print(f"remote: {compared} public files are listed within {worst:.1%} of h5py, {exact} read for read")


class Local(fsspec.spec.AbstractBufferedFile):  # type: ignore[misc]
    """fsspec's caches with no server behind them, which makes a grid quick."""

    def __init__(self, path: Path, **settings: Any) -> None:
        super().__init__(None, str(path), size=path.stat().st_size, **settings)
        self.ranges: Ranges = []
        self.image = memoryview(np.memmap(path, mode="r").data)

    def _fetch_range(self, start: int, end: int) -> bytes:
        self.ranges.append([start, min(end, self.size)])
        return bytes(self.image[start:end])


def seconds(ranges: Ranges, told: Any) -> float:
    requests, fetched = totals(ranges)
    return float(requests * told["latencySeconds"] + fetched / told["bytesPerSecond"])


def best_on_a_grid(path: Path, task: Task, told: Any) -> float:
    costs = []
    blocks = [8 * KIB, 50 * KIB, 256 * KIB, 700 * KIB, 2 * MIB, 5 * MIB, 16 * MIB]
    for cache, block, buffer in itertools.product(CACHES, blocks, {0, 16 * (told["pageBytes"] or 0)}):
        local = Local(path, cache_type=cache, block_size=block)
        with h5py.File(local, page_buf_size=buffer, rdcc_nbytes=task.chunk_cache) as file:
            task.run(file)
        costs.append(seconds(local.ranges, told))
    return min(costs)


def paste(lines: str, url: str) -> dict[str, Any]:
    names = {"fsspec": fsspec, "h5py": h5py, "s3fs": s3fs, "xr": xr, "url": url}
    exec(lines, names)
    return names


def check_advice(server: RangeServer) -> None:
    values = np.random.default_rng(1).random((36, 64, 256), "f4")
    layouts: list[dict[str, Any]] = [{}, {"fs_strategy": "page", "fs_page_size": 256 * KIB}]
    tasks = [Task(), Task(":,50,:", dataset="/g/v5"), Task("i,:9,:", range(0, 24, 7), 0, "/g/v1")]
    worst, count = 0.0, 0
    for nth, layout in enumerate(layouts):
        path = server.folder / f"advice-{nth}.h5"
        with h5py.File(path, "w", **layout) as file:
            for variable in range(6):
                file.create_dataset(f"g/v{variable}", data=values, chunks=(1, 1, 256)).attrs["units"] = "K"
        for task, network in zip(
            tasks * 2, [[]] * 3 + [["--latency=2ms", "--bandwidth=5MB/s"]] * 3, strict=True
        ):
            told, name = report("remote", path, *task.flags(), *network), f"{layout} {task} {network}"
            promised = told["recommended"]["requests"], told["recommended"]["fetchedBytes"]
            for key, url in [("fsspec", server.url(path)), ("s3fs", f"s3://bucket/{path.name}")]:
                with paste(told["snippets"][key], url)["f"] as file:
                    task.run(file)
                logged = server.take_log()
                require(totals(logged) == promised, f"{name}: {key} takes {totals(logged)}, not {promised}")
            excess = seconds(logged, told) / best_on_a_grid(path, task, told) - 1
            require(excess <= 0.1, f"{name}: the advice costs {excess:.0%} more than the best on the grid")
            worst, count = max(worst, excess), count + 1
            if task.index and not network:
                with paste(told["snippets"]["xarray"], server.url(path))["ds"] as variables:
                    require(
                        (variables["v5"][:, 50].values == values[:, 50]).all(), f"{name}: xarray's values"
                    )
                server.take_log()
    print(f"remote: {count} pieces of advice cost what they promise, at most {worst:.1%} over a grid's best")


def check_page_buffer(folder: Path) -> None:
    """The library fails through a page buffer on a fixed array that is larger than a page."""
    path, values = folder / "long-index.h5", np.arange(9000.0)
    with h5py.File(path, "w", libver="v110", fs_strategy="page", fs_page_size=64 * KIB) as file:
        file["short"] = values[:9]
        file.create_dataset("long", data=values, chunks=(1,))

    def read(**buffer: int) -> bool:
        with h5py.File(path, **buffer) as file:
            return bool((file["long"][:] == values).all())

    require(not apart(lambda: read(page_buf_size=MIB)) and read(), "the page buffer no longer fails")
    for task in [[], ["short"], ["long"]]:
        told = report("remote", path, *task)
        require(told["pageBufferMayFail"] and told["snippets"]["ros3"] is None, f"{task}: no warning")
        require("page_buf_size" not in str(told["snippets"]), f"{task}: a page buffer is advised")


PROGRAM = """import fsspec, h5py, sys
fs, url = fsspec.filesystem("http"), sys.argv[1]
{}
with h5py.File(remote) as file:
    file["cube"][:, 30]
"""


def check_recorded(server: RangeServer) -> None:
    path, trace = server.folder / "index-in-front.h5", server.folder / "job.trace"
    with h5py.File(path, "w", meta_block_size=MIB) as file:
        file.create_dataset("cube", data=np.ones((100, 60, 256)), chunks=(1, 1, 256))

    def advice(opening: str) -> tuple[Any, Ranges]:
        program = [sys.executable, "-c", PROGRAM.format(opening), server.url(path) + "?Signature=secret"]
        output(H5GAUGE, "record", "--output", trace, "--", *program)
        require(b"secret" not in trace.read_bytes(), "the trace holds the URL's signature")
        return report("advise", "--trace", trace), server.take_log()

    told, before = advice("remote = fs.open(url)")
    require(not told["warnings"], f"a file-like object earns warnings: {told['warnings']}")
    ranges = report("remote", "--trace", trace, "--ranges")["ranges"]
    require(ranges == before, "the ranges of a recorded program differ from the log")
    (remote,), fix = told["remote"], told["fixes"][0]
    require((remote["causes"][0]["cause"], fix["fix"]) == ("index-apart", "remote-cache"), f"{remote} {fix}")
    told, after = advice(fix["code"])
    promised = remote["recommended"]["requests"], remote["recommended"]["fetchedBytes"]
    require(totals(after) == promised, f"the mended program takes {totals(after)}, and not {promised}")
    again = [it["fix"] for it in told["fixes"] if it["fix"] == "rechunk"]
    require(not again, "chunks that are priced for a disk are advised for a remote file")
    copy = report("repack", path, path.with_suffix(".copy"), "--trace", trace, "--profile=cloud", "--dry-run")
    require(copy["datasets"][0]["gain"], "repack does not find the file's reads in the trace")
    print(f"remote: a recorded program's {len(before)} ranges equal the log, and its fix leaves {len(after)}")


def check_public_report(folder: Path) -> None:
    """A program that browses an NWB file through a file-like object of its own, which counts requests."""
    if not (script := beside_corpus("cases/reports/neurosift-52.py")):
        return
    counted = output(sys.executable, script, cwd=folder).split()[1]
    output(H5GAUGE, "record", "--output=browse.trace", "--", sys.executable, script, "job", cwd=folder)
    trace, its_cache = (
        folder / "browse.trace",
        ["--client=blockcache", "--block-size=100KiB", "--max-blocks=999"],
    )
    requests = report("remote", "--trace", trace, *its_cache)["requests"]
    require(str(requests) == counted, f"browsing takes {counted} requests, and not {requests}")
    told = report("advise", "--trace", trace)
    require(not told["warnings"] and told["fixes"][0]["fix"] == "gather-metadata", f"browsing gets {told}")
    waited = told["remote"][0]["waiting"]["seconds"]
    require(told["program"]["hdf5Seconds"] >= waited, "the time in HDF5 leaves out a wait for the object")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # These fork, so they come before there are threads.
        check_public_listings()
        check_page_buffer(Path(scratch))
        server = RangeServer(Path(scratch))
        # s3fs must ask no one but this server, not even for credentials.
        os.environ.update(AWS_EC2_METADATA_DISABLED="true")
        fsspec.config.conf["s3"] = {"anon": True, "endpoint_url": server.address}
        check_ranges(server, int(sys.argv[1]))
        check_advice(server)
        check_recorded(server)
        check_public_report(server.folder)


if __name__ == "__main__":
    main()
