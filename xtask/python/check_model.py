"""Holds the model against the HDF5 in this Python's h5py, request for request, on seeded random cases."""

import itertools
import json
import math
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from common import Chunks, Request, TracingFile, require


def write_random_array(path: Path, dice: random.Random) -> tuple[list[int], int]:
    """Returns the shape, and the bytes in a chunk."""
    rank = dice.randint(1, 4)
    shape = [dice.randint(1, (60, 16, 8, 5)[rank - 1]) for _ in range(rank)]
    chunks = [dice.randint(1, max(1, length // dice.randint(1, 3))) for length in shape]
    unlimited = [dice.random() < 0.2 for _ in shape]
    # h5py lists chunks at wrong coordinates under the newer index, if a later axis is unlimited.
    oldest = "earliest" if any(unlimited[1:]) else dice.choice(["earliest", "v110"])
    dtype = np.dtype(dice.choice(["u1", "<i2", ">i4", "<f8"]))
    with h5py.File(path, "w", libver=(oldest, "v110")) as file:
        dataset = file.create_dataset(
            "data",
            shape,
            dtype,
            chunks=tuple(chunks),
            maxshape=[None if grows else length for grows, length in zip(unlimited, shape, strict=True)],
            compression=dice.choice([None, 1]),
            fill_time=dice.choice(["ifset", "ifset", "never"]),
        )
        share_written = dice.choice([1, 1, 0.6])
        for chunk in dataset.iter_chunks():
            if dice.random() < share_written:
                dataset[chunk] = dice.randrange(100)
    return shape, math.prod(chunks) * dtype.itemsize


def random_pattern(shape: list[int], dice: random.Random) -> dict[str, Any]:
    indices, loops = [], []
    for axis, length in enumerate(shape):
        width, step = dice.randint(1, length), dice.choice([1, 1, 2, 3])
        indices.append(dice.choice([f"i{axis}", f"i{axis}:i{axis}+{width}:{step}", f"::{step}"]))
        values = [dice.randrange(length) for _ in range(dice.randint(1, (30, 7, 4, 3)[len(shape) - 1]))]
        loops.append(f"i{axis}={','.join(map(str, values))}")
    dice.shuffle(loops)
    return {"select": ",".join(indices), "for": loops, "reopen": dice.choice([None] * 7 + ["dataset"])}


def measure(path: Path, settings: dict[str, Any], pattern: dict[str, Any]) -> list[Request]:
    names, lists = zip(*(loop.split("=") for loop in pattern["for"]), strict=True)
    index = compile(f"np.s_[{pattern['select']}]", "select", "eval")
    traced = TracingFile(path)
    with h5py.File(traced, **{f"rdcc_{name}": value for name, value in settings.items()}) as file:
        kept_open = None if pattern["reopen"] else file["data"]
        for values in itertools.product(*([int(value) for value in each.split(",")] for each in lists)):
            selection = eval(index, {"np": np}, dict(zip(names, values, strict=True)))
            (file["data"] if kept_open is None else kept_open)[selection]
    return Chunks(path).raw(traced.reads)


def main(model: str, reader: str, cases: int) -> None:
    version = h5py.version.hdf5_version
    require(f"hdf5-{version}".startswith(f"{reader}."), f"this h5py has HDF5 {version}, not {reader}")
    requests = 0
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(model, stdin=pipe, stdout=pipe, text=True) as predictor,
    ):
        assert predictor.stdin and predictor.stdout
        path = Path(folder, "case.h5")
        for seed in range(cases):
            dice = random.Random(seed)
            shape, chunk_bytes = write_random_array(path, dice)
            pattern = random_pattern(shape, dice)
            settings = {
                "nslots": dice.choice([0, 1, 2, 3, 5, 7, 16, 521, 521, 521]),
                "nbytes": chunk_bytes * dice.choice([0, 1, 2, 3, 4, 6, 9, 20]) + dice.randrange(chunk_bytes),
                "w0": dice.choice([0, 1, 0.75, dice.random()]),
            }
            print(json.dumps([str(path), reader, settings, pattern]), file=predictor.stdin, flush=True)
            predicted = [tuple(request) for request in json.loads(predictor.stdout.readline())]
            measured = measure(path, settings, pattern)
            require(
                predicted == measured,
                f"seed {seed}, {shape}, {settings}, {pattern}:\n{predicted}\n{measured}",
            )
            requests += len(measured)
    print(f"model: equal to HDF5 {version} in {cases} of {cases} cases, over {requests} requests")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
