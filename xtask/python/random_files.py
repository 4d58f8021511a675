"""Seeded random files with all that a rewrite must keep, and random new layouts for them."""

import math
import random
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np

PLAIN_TYPES: list[Any] = [
    *["u1", "<i2", ">i4", "<u8", "<f2", "<f4", ">f8", "<c8", "?", "S5", "V3"],
    h5py.enum_dtype({"off": 0, "on": 1, "odd": 7}, "i2"),
    np.dtype([("a", "u1"), ("b", "<f8"), ("c", "<i2", (3,))], align=True),
]
INDIRECT_TYPES: list[Any] = [
    h5py.string_dtype(),
    h5py.vlen_dtype("i4"),
    h5py.ref_dtype,
    h5py.regionref_dtype,
    np.dtype([("id", "i4"), ("target", h5py.ref_dtype), ("part", h5py.regionref_dtype)]),
    np.dtype([("name", h5py.string_dtype()), ("size", "f4")]),
]
OLD_FILTERS: list[Any] = [
    {},
    {"compression": 1},
    {"compression": "lzf"},
    {"compression": 6, "shuffle": True, "fletcher32": True},
    hdf5plugin.Zstd(),
    hdf5plugin.Blosc(),
    hdf5plugin.BZip2(),
]
NEW_FILTERS = [
    "none",
    "auto",
    "gzip:1",
    "shuffle+gzip:4",
    "shuffle+gzip:9+fletcher32",
    "zstd:3",
    "lzf",
    "blosc",
]
NAMES = ["a", "data", "x y", "größe", "a=b", "-n", "z" * 70]


class Writer:
    def __init__(self, file: h5py.File, dice: random.Random) -> None:
        self.file, self.dice = file, dice
        self.numbers = np.random.default_rng(dice.getrandbits(32))
        self.groups: list[h5py.Group] = [file["/"]]
        self.datasets: list[h5py.Dataset] = [file.create_dataset("first", data=np.arange(12).reshape(3, 4))]
        self.types: list[h5py.Datatype] = []
        self.count = 0

    def chance(self, share: float) -> bool:
        return self.dice.random() < share

    def name(self) -> str:
        self.count += 1
        return f"{self.dice.choice(NAMES)}{self.count}"

    def any_object(self) -> Any:
        return self.dice.choice([*self.groups, *self.datasets, *self.types])

    def element(self, dtype: Any) -> Any:
        if dtype.names:
            return tuple(self.element(dtype[name]) for name in dtype.names)
        if reference := h5py.check_ref_dtype(dtype):
            if self.chance(0.1):
                return reference()
            corner = self.datasets[0].regionref[self.dice.randrange(3) :, : self.dice.randint(1, 4)]
            return corner if reference is h5py.RegionReference else self.any_object().ref
        if h5py.check_string_dtype(dtype):
            return self.dice.choice(NAMES) * self.dice.randrange(4)
        return np.arange(self.dice.randint(1, 9), dtype="i4") if dtype.hasobject else self.dice.randrange(99)

    def values(self, shape: tuple[int, ...], dtype: Any) -> Any:
        if not dtype.hasobject:
            top = 2 if dtype.kind == "b" else self.dice.choice([1, 3, 256])
            raw = self.numbers.integers(0, top, math.prod(shape) * dtype.itemsize, "u1")
            return raw.view(dtype).reshape(shape)
        values = np.empty(shape, dtype)
        for place in np.ndindex(shape):
            values[place] = self.element(dtype)
        return values

    def shape(self, most_elements: int) -> tuple[int, ...]:
        rank = self.dice.choice([0, 1, 1, 2, 2, 3, 3, 4])
        longest = int(most_elements ** (1 / max(rank, 1)))
        return tuple(0 if self.chance(0.02) else self.dice.randint(1, longest) for _ in range(rank))

    def add_dataset(self) -> None:
        named = self.dice.choice(self.types) if self.types and self.chance(0.2) else None
        kinds = INDIRECT_TYPES if self.chance(0.25) else PLAIN_TYPES
        dtype = named.dtype if named else np.dtype(self.dice.choice(kinds))
        shape = self.shape(60 if dtype.hasobject else self.dice.choice([100, 40_000]))
        options: dict[str, Any] = {"track_order": self.chance(0.3)}
        if shape and self.chance(0.75):
            limits = [self.dice.choice([None, size or 1, size or 1, size + 5]) for size in shape]
            options |= {"chunks": chunks_for(self.dice, shape, limits), "maxshape": tuple(limits)}
            options |= self.dice.choice(OLD_FILTERS[: 3 if dtype.hasobject else None])
        if dtype.kind in "iuf" and self.chance(0.4):
            options["fillvalue"] = 7
        data = self.dice.choice(self.groups).create_dataset(self.name(), shape, named or dtype, **options)
        for _ in range(self.dice.choice([0, 1, 1, 1, 2]) if data.size else 0):
            starts = [0 if self.chance(0.7) else self.dice.randrange(size) for size in shape]
            counts = [size - at if self.chance(0.7) else 1 for size, at in zip(shape, starts, strict=True)]
            space = data.id.get_space()
            if shape:
                space.select_hyperslab(tuple(starts), tuple(counts))
            data.id.write(h5py.h5s.create_simple(tuple(counts)), space, self.values(tuple(counts), dtype))
        self.datasets.append(data)

    def add_group(self) -> None:
        group = self.dice.choice(self.groups).create_group(self.name(), track_order=self.chance(0.4))
        for _ in range(120 if self.chance(0.05) else 0):
            group[self.name()] = self.datasets[0]
        self.groups.append(group)

    def add_type(self) -> None:
        group, name = self.dice.choice(self.groups), self.name()
        dtype = np.dtype(self.dice.choice(PLAIN_TYPES + INDIRECT_TYPES))
        h5py.h5t.py_create(dtype, logical=True).copy().commit(group.id, name.encode())
        self.types.append(group[name])

    def add_link(self) -> None:
        target = self.any_object()
        links = [
            target,
            target,
            h5py.SoftLink(target.name),
            h5py.SoftLink("/gone"),
            h5py.ExternalLink("b", "/c"),
        ]
        self.dice.choice(self.groups)[self.name()] = self.dice.choice(links)

    def add_attributes(self) -> None:
        attrs = self.any_object().attrs
        for _ in range(self.dice.choice([1, 2, 12])):
            dtype = np.dtype(self.dice.choice(PLAIN_TYPES + INDIRECT_TYPES))
            is_huge = self.file.libver[0] != "earliest" and not dtype.hasobject and self.chance(0.1)
            shape = (70_000,) if is_huge else tuple(size or 1 for size in self.shape(9))
            attrs.create(self.name(), self.values(shape, dtype), dtype=dtype)
        if self.chance(0.2):
            attrs[self.name()] = h5py.Empty("f4")

    def add_scale(self) -> None:
        """Its two attributes hold references in a sequence and in a compound."""
        scale = self.file.create_dataset(self.name(), data=np.arange(3.0))
        scale.make_scale("x")
        self.datasets[0].dims[0].attach_scale(scale)

    def add_data_elsewhere(self) -> None:
        layout = h5py.VirtualLayout((2, 3, 4), "i8")
        layout[1] = h5py.VirtualSource(".", "first", (3, 4))
        self.file.create_virtual_dataset(self.name(), layout, fillvalue=-1)
        self.file.create_dataset(self.name(), (9,), "u1", external=[("raw.bin", 3, 9)])

    def add_dead_space(self) -> None:
        self.file["junk"] = np.ones(3000)
        self.add_dataset()
        del self.file["junk"]


def chunks_for(dice: random.Random, shape: tuple[int, ...], limits: Any) -> tuple[int, ...]:
    """At most a few hundred cover the array."""
    most_along = int(300 ** (1 / len(shape)))
    longest = [limit or size + 3 for size, limit in zip(shape, limits, strict=True)]
    shortest = [max(1, size // most_along) for size in shape]
    return tuple(
        dice.choice([low, dice.randint(low, high)]) for low, high in zip(shortest, longest, strict=True)
    )


def write(path: Path, dice: random.Random) -> None:
    # PyTables, once imported, has put a blosc of its own in this one's place.
    hdf5plugin.register("blosc", force=True)
    options: dict[str, Any] = {
        "libver": (dice.choice(["earliest", "earliest", "v108", "v110", "latest"]), "latest"),
        "track_order": dice.random() < 0.3,
    }
    options |= dice.choice([{}, {}, {"userblock_size": 512}, {"fs_strategy": "page"}])
    with h5py.File(path, "w", **options) as file:
        it = Writer(file, dice)
        often = [it.add_dataset, it.add_dataset, it.add_group, it.add_link, it.add_attributes]
        seldom = [it.add_type, it.add_scale, it.add_data_elsewhere, it.add_dead_space]
        for step in dice.choices(often * 3 + seldom, k=dice.randint(3, 16)):
            step()
    with path.open("r+b") as raw:
        raw.write(dice.randbytes(options.get("userblock_size", 0)))


def new_layouts(path: Path, dice: random.Random) -> tuple[list[str], dict[str, Any]]:
    """Flags for `repack`, and the chunks that they give to datasets by name."""
    flags = ["--max-memory", dice.choice(["1KiB", "16KiB", "256KiB", "1GiB"]), "--jobs", dice.choice("123")]
    flags += [flag for flag in ["--unchunk-small", "--index-groups", "--drop-pages"] if dice.random() < 0.2]
    flags += ["--filter", dice.choice(NEW_FILTERS)] * (dice.random() < 0.3)
    flags += dice.choices([[], ["--profile", "cmip7"], ["--newer-indexes"]], [8, 1, 1])[0]
    chunks: dict[str, Any] = {}

    def consider(name: str, data: Any) -> None:
        if not isinstance(data, h5py.Dataset) or not data.shape or data.is_virtual or data.external:
            return
        if 0 in data.maxshape or str(hdf5plugin.BZIP2_ID) in data._filters:
            return
        if data.shape == data.maxshape and dice.random() < 0.2:
            chunks[name] = None
            return flags.append(f"--chunks={name}=contiguous")
        if dice.random() < 0.7:
            chunks[name] = chunks_for(dice, data.shape, data.maxshape)
            flags.append(f"--chunks={name}={'x'.join(map(str, chunks[name]))}")
        if dice.random() < 0.5:
            flags.append(f"--filter={name}={dice.choice(NEW_FILTERS)}")

    with h5py.File(path) as file:
        file.visititems(consider)
    return flags, chunks
