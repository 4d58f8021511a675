"""Seeded files and reads for the checks of `h5gauge remote`, and what h5py does with them."""

import random
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

DATASET = "/run/data"
LAYOUTS: list[dict[str, Any]] = [
    {},
    {"libver": "v110"},
    {"meta_block_size": 64 << 10},
    {"userblock_size": 512, "track_order": True},
    {"fs_strategy": "page", "fs_page_size": 4 << 10},
    {"fs_strategy": "page", "fs_page_size": 64 << 10, "libver": "v110"},
]


@dataclass
class Task:
    """With no index it is a listing. Otherwise the index is read for each i in `turns`."""

    index: str | None = None
    turns: range = range(1)
    chunk_cache: int | None = None
    dataset: str = DATASET

    def flags(self) -> list[str]:
        if self.index is None:
            return []
        loop = f"i={self.turns.start}:{self.turns.stop}:{self.turns.step}"
        cache = [] if self.chunk_cache is None else [f"--nbytes={self.chunk_cache}"]
        return [self.dataset, f"--select={self.index}", f"--for={loop}", *cache]

    def run(self, file: Any) -> None:
        if self.index is None:
            return list_all(file, set())
        dataset = file[self.dataset]
        for i in self.turns:
            dataset[eval(f"s[{self.index}]", {"s": np.s_, "i": i})]


def list_all(item: Any, seen: set[Any]) -> None:
    """The loop over keys and attributes."""
    for name in item.attrs:
        with suppress(OSError, TypeError, ValueError):  # NumPy has no such type
            item.attrs[name]
    seen.add(item.id)
    for name in item if isinstance(item, h5py.Group) else []:
        is_own = item.id.links.get_info(item._e(name)).type != h5py.h5l.TYPE_EXTERNAL
        child = item.get(name) if is_own else None
        if child is not None and child.id not in seen:
            list_all(child, seen)


def add_neighbours(group: Any, rng: random.Random) -> None:
    for _ in range(rng.choice([1, 4, 12])):
        child = group.create_group(f"series {rng.random()}", track_order=rng.random() < 0.3)
        values = child.create_dataset("values", data=np.zeros(rng.choice([5, 9000])))
        for nth in range(rng.choice([0, 2, 12])):
            rng.choice([child, values]).attrs[f"{rng.random()}"] = rng.choice([nth, "text" * nth, [0.5] * 40])


def write_random(path: Path, layout: dict[str, Any], rng: random.Random) -> tuple[int, ...]:
    shape = (rng.randint(20, 70), rng.randint(8, 40), rng.randint(8, 120))
    values: Any = np.random.default_rng(rng.getrandbits(32)).integers(0, 99, shape).astype("f4")
    storage: dict[str, Any] = {}
    if rng.random() < 0.85:
        storage = {
            "chunks": (rng.choice([1, 2, 7]), rng.choice([1, 3, 8]), rng.choice([8, shape[2]])),
            "compression": rng.choice([None, "gzip"]),
            "maxshape": rng.choice([shape, shape, (None, *shape[1:]), (shape[0], None, None)]),
            "fill_time": rng.choice(["alloc", "never"]),
        }
    if rng.random() < 0.1:
        values, storage["fill_time"] = values.astype("S4").astype(h5py.string_dtype()), "alloc"
    with h5py.File(path, "w", **layout) as file:
        add_neighbours(file, rng)
        dataset = file.create_dataset(DATASET, shape, values.dtype, **storage)
        rows = rng.choice([range(shape[0]), range(shape[0])[::-1], range(0, shape[0], 9)])
        for row in rows:
            dataset[row] = values[row]
        add_neighbours(file["run"], rng)
        file["soft"], file["dangling"] = h5py.SoftLink(DATASET), h5py.SoftLink("/nothing")
    return shape


def random_task(shape: tuple[int, ...], rng: random.Random) -> Task:
    if rng.random() < 0.2:
        return Task()
    rows, columns, _ = (rng.randrange(length - 4) for length in shape)
    index = rng.choice(
        [
            f"{rows}+i,:,:",
            f":,{columns}+i,:8",
            f"{rows}:{rows + 4},{columns}:,i",
            "::5,i,2:5",
            f"[1,{rows + 2},{rows + 3}],{columns},i:",
            f"{rows + 3}-i,::4,:",
        ]
    )
    return Task(index, range(rng.choice([1, 3])), rng.choice([None, None, 0, 4000]))
