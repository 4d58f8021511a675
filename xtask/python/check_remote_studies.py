"""Repeats each published study of remote reads with h5py, the real clients and a server's log."""

import csv
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from check_remote import open_remote, totals
from common import require
from range_server import RangeServer
from remote_files import Task

REPOSITORY = Path(__file__).parents[2]
UNITS = {"KiB": 1 << 10, "MiB": 1 << 20}
FILE_KEYS = {"fixture", "variables", "meta_block_size", "page_size"}
FIXTURE_KEYS = {"shape", "chunks", "dtype", "format"}


def size(typed: int | str) -> int:
    return typed if isinstance(typed, int) else int(typed[:-3]) * UNITS[typed[-3:]]


def write(path: Path, spec: dict[str, Any]) -> None:
    require(spec.keys() <= FILE_KEYS and spec["fixture"].keys() <= FIXTURE_KEYS, f"cannot write {spec}")
    array, layout = spec["fixture"], dict[str, Any]()
    if "meta_block_size" in spec:
        layout.update(meta_block_size=size(spec["meta_block_size"]))
    if "page_size" in spec:
        layout.update(fs_strategy="page", fs_page_size=size(spec["page_size"]))
    values = np.ones(array["shape"], array["dtype"])
    with h5py.File(path, "w", libver=tuple(array.get("format", ["v110"] * 2)), **layout) as file:
        for suffix in ["", *range(2, spec.get("variables", 1) + 1)]:
            file.create_dataset(f"data{suffix}", data=values, chunks=tuple(array["chunks"]))


def repeat(server: RangeServer, slug: str, study: dict[str, Any]) -> None:
    for name, spec in study["files"].items():
        write(server.folder / f"{name}.h5", spec)
    tasks = {name: Task(it["select"], dataset="data") for name, it in study.get("patterns", {}).items()}
    cases = {case["id"]: tasks.get(case.get("pattern"), Task()) for case in study["cases"]}
    rows = list(csv.DictReader((REPOSITORY / f"data/datasets/{slug}.csv").read_text().splitlines()))
    for row in rows:
        remote = open_remote(
            server.url(server.folder / f"{row['file']}.h5"), row["cache"], int(row["blockBytes"])
        )
        with h5py.File(remote, page_buf_size=int(row["pageBufferBytes"] or 0)) as file:
            cases[row["case"]].run(file)
        logged = totals(server.take_log())
        require(logged == (int(row["requests"]), int(row["fetchedBytes"])), f"{slug}: {row} logs {logged}")
    print(f"{slug}: all {len(rows)} rows equal the server's log")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        server = RangeServer(Path(scratch))
        for path in sorted(REPOSITORY.glob("research/*/study.toml")):
            if (study := tomllib.loads(path.read_text("utf-8-sig")))["kind"] == "remote":
                repeat(server, path.parent.name, study)


if __name__ == "__main__":
    main()
