"""Holds the model of writes against the HDF5 in this Python's h5py, request for request.

Each element that is written holds its chunk's index and its place there, and the fill value has a mark of its
own, so that a request shows whether it is raw data and where it belongs.
"""

import io
import json
import math
import random
import subprocess
import sys
import zlib
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t

from common import require

MARK, FILL = 0xC7, 0xC6 << 56
Case = dict[str, Any]
Slab = list[list[int]]


def random_slab(dice: random.Random, shape: list[int], chunks: list[int]) -> Slab:
    slab, is_aligned = [], dice.random() < 0.3
    for length, chunk in zip(shape, chunks, strict=True):
        if is_aligned:
            start = dice.randrange(length) // chunk * chunk
            slab.append([start, 1, min(chunk * dice.randint(1, 2), length - start)])
        elif dice.random() < 0.25:
            slab.append([0, 1, length])
        else:
            start, stride = dice.randrange(length), dice.choice([1, 1, 1, 1, 2, 3])
            slab.append(
                [start, stride, dice.randint(1, min(math.ceil((length - start) / stride), 2 * chunk))]
            )
    return slab


def random_case(dice: random.Random) -> Case:
    chunks = [dice.randint(1, 4) for _ in range(dice.randint(1, 3))]
    shape = [dice.randint(1, 4 * chunk) for chunk in chunks]
    unlimited = [axis for axis, chunk in enumerate(chunks) if dice.random() < 0.5 or chunk > shape[axis]]
    if unlimited and dice.random() < 0.3:
        shape[unlimited[0]] = 0
    chunk_bytes, filtered, fills = 8 * math.prod(chunks), dice.random() < 0.6, dice.random() < 0.7
    slots = dice.choice([0, 1, 2, 3, 5, 7, 13, 29, 521, 521, 8191])
    room = chunk_bytes * dice.choice([0, 1, 2, 3, 4, 6, 10, 40]) + dice.randrange(chunk_bytes)
    is_direct = not filtered and (room < chunk_bytes or not slots)
    calls: list[dict[str, Any]] = [{"open": list(shape)}]
    greatest = list(shape)
    for _ in range(dice.randint(5, 40)):
        turn = dice.random()
        if 0 in shape or (turn < 0.25 and unlimited):
            axis = shape.index(0) if 0 in shape else dice.choice(unlimited)
            start, more = shape[axis], dice.choice([1, 1, 1, 2, chunks[axis]])
            shape[axis] += more
            calls.append({"resize": list(shape)})
            if 0 not in shape and dice.random() < 0.85:
                slab = [[start, 1, more] if nth == axis else [0, 1, n] for nth, n in enumerate(shape)]
                calls.append({"write": slab})
        # A chunk that is not filled could show the marks of one that had its place before.
        elif turn < 0.3 and unlimited and (fills or not is_direct):
            shape = [dice.randrange(n + 3) if axis in unlimited else n for axis, n in enumerate(shape)]
            calls.append({"resize": list(shape)})
        elif turn < 0.33:
            axes = zip(shape, chunks, strict=True)
            calls.append({"store": [[dice.randrange(n) // chunk * chunk, 1, 1] for n, chunk in axes]})
        elif turn < 0.84:
            kind = dice.choice(["write", "write", "read", "write" if is_direct else "convert"])
            calls.append({kind: random_slab(dice, shape, chunks)})
        else:
            calls.append({"flush": None} if turn < 0.94 else {"open": list(shape)})
        greatest = [max(pair) for pair in zip(greatest, shape, strict=True)]
    w0 = dice.choice([0, 1, 0.75, dice.random()])
    return {
        "greatest": greatest,
        "chunks": chunks,
        "unlimited": unlimited,
        "filtered": filtered,
        "fills": fills,
        "format": dice.choice(["earliest", "latest"]),
        "cache": {"rdccNslots": slots, "rdccNbytes": room, "rdccW0": w0},
        "calls": calls,
    }


def marked(case: Case, slab: Slab) -> Any:
    index = place = np.zeros((), "u8")
    for (start, stride, count), chunk, length in zip(slab, case["chunks"], case["greatest"], strict=True):
        along = np.arange(start, start + stride * count, stride, dtype="u8")
        index = index[..., None] * math.ceil(length / chunk) + along // chunk
        place = place[..., None] * chunk + along % chunk
    return np.uint64(MARK << 56) | index << 24 | place


class Witness(io.BytesIO):
    """Notes each request for raw data. Metadata is never read, since the file stays open."""

    def __init__(self, case: Case) -> None:
        super().__init__()
        self.filtered, self.op = case["filtered"], 0
        self.requests: list[list[Any]] = []

    def note(self, is_write: bool, data: bytes) -> None:
        try:
            elements = np.frombuffer(zlib.decompress(data) if self.filtered else data, "<u8").tolist()
        except (zlib.error, ValueError):
            return
        if is_write and not (any(elements) and all(it >> 56 == MARK or it in (0, FILL) for it in elements)):
            return
        marks = ((nth, it) for nth, it in enumerate(elements) if it >> 56 == MARK)
        places = ([it >> 24 & 0xFFFFFFFF, 8 * ((it & 0xFFFFFF) - nth)] for nth, it in marks)
        self.requests.append([self.op, is_write, *next(places, [None, None]), 8 * len(elements)])

    def readinto(self, buffer: Any) -> int:
        start, wanted = self.tell(), len(buffer)
        self.note(False, self.getbuffer()[start : start + wanted].tobytes().ljust(wanted, b"\0"))
        return super().readinto(buffer)

    def write(self, buffer: Any) -> int:
        self.note(True, bytes(buffer))
        return super().write(buffer)


def create(file: Any, case: Case, access: Any) -> Any:
    creation, shape = h5p.create(h5p.DATASET_CREATE), case["calls"][0]["open"]
    creation.set_chunk(tuple(case["chunks"]))
    creation.set_fill_value(np.array(FILL, "u8"))
    creation.set_fill_time(h5d.FILL_TIME_IFSET if case["fills"] else h5d.FILL_TIME_NEVER)
    if case["filtered"]:
        creation.set_deflate(1)
    most = [h5s.UNLIMITED if axis in case["unlimited"] else length for axis, length in enumerate(shape)]
    space = h5s.create_simple(tuple(shape), tuple(most))
    return h5d.create(file.id, b"data", h5t.STD_U64LE, space, dcpl=creation, dapl=access)


def transfer(dataset: Any, case: Case, kind: str, slab: Slab) -> None:
    starts, strides, counts = zip(*slab, strict=True)
    if kind == "store":
        chunk = marked(
            case, [[start, 1, n] for start, n in zip(starts, case["chunks"], strict=True)]
        ).tobytes()
        dataset.write_direct_chunk(starts, zlib.compress(chunk) if case["filtered"] else chunk)
        return
    space, memory = dataset.get_space(), h5s.create_simple(counts)
    space.select_hyperslab(starts, counts, strides)
    if kind == "read":
        dataset.read(memory, space, np.empty(counts, "u8"))
    else:
        # x86's long double holds all 64 bits.
        dataset.write(memory, space, marked(case, slab).astype("g" if kind == "convert" else "u8"))


def measure(case: Case) -> list[list[Any]]:
    witness, access = Witness(case), h5p.create(h5p.DATASET_ACCESS)
    access.set_chunk_cache(*case["cache"].values())
    with h5py.File(witness, "w", libver=case["format"]) as file:
        dataset = create(file, case, access)
        for call in case["calls"][1:]:
            witness.op += 1
            [(kind, argument)] = call.items()
            if kind == "open":
                dataset.close()
                dataset = h5d.open(file.id, b"data", access)
            elif kind == "resize":
                dataset.set_extent(tuple(argument))
            elif kind == "flush":
                (file if witness.op % 2 else dataset).flush()
            else:
                transfer(dataset, case, kind, argument)
        witness.op += 1
        dataset.close()
    return witness.requests


def agree(predicted: list[Any], measured: list[Any]) -> bool:
    return all(theirs is None or ours == theirs for ours, theirs in zip(predicted, measured, strict=True))


def main(model: str, reader: str, cases: int) -> None:
    version = h5py.version.hdf5_version
    require(f"hdf5-{version}".startswith(f"{reader}."), f"this h5py has HDF5 {version}, not {reader}")
    compared = declined = requests = 0
    with subprocess.Popen(model, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as predictor:
        assert predictor.stdin and predictor.stdout
        while compared < cases:
            seed = compared + declined
            case = random_case(random.Random(seed)) | {"reader": reader}
            print(json.dumps(case), file=predictor.stdin, flush=True)
            if (predicted := json.loads(predictor.stdout.readline())) is None:
                declined += 1
                require(declined <= 5 + compared // 100, f"the model gives no number for {declined} cases")
                continue
            measured = measure(case)
            if len(predicted) != len(measured) or not all(map(agree, predicted, measured)):
                require(False, f"seed {seed}, {case}:\n{predicted}\n{measured}")
            compared, requests = compared + 1, requests + len(measured)
    print(
        f"model of writes: equal to HDF5 {version} in {cases} of {cases} cases, over {requests} requests; "
        f"{declined} more got no number"
    )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
